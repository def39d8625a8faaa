"""Whether a record still stands for its file. Pure rules, with no I/O."""

import os
import zlib
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

_DEPTHS = {"default": 1, "full": 2}


def stamp_of(found: os.stat_result) -> str:
    """The change time catches an edit that put the modification time back; the inode, a swap."""
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"


def is_racy(found: os.stat_result, read_at_ns: int) -> bool:
    """Whether the file could be written again within the same tick of its file system's clock."""
    tick = 2 * 10**9 if found.st_ctime_ns % 10**7 == 0 else 2 * 10**7
    return abs(read_at_ns - found.st_ctime_ns) < tick


def recipe_of(profile: str, hashes: tuple[str, ...], versions: Mapping[str, str]) -> str:
    tools = zlib.crc32(repr(sorted(versions.items())).encode())
    return f"{profile} {','.join(hashes)} {tools:08x}"


@cache
def satisfies(stored: str, wanted: str) -> bool:
    """Whether a record made to one recipe has all that the other would give it."""
    if not stored:
        return False
    (had, had_hashes, had_tools), (profile, hashes, tools) = (
        r.split(" ") for r in (stored, wanted)
    )
    enough_hashes = set(hashes.split(",")) - {""} <= set(had_hashes.split(","))
    return had_tools == tools and _DEPTHS[had] >= _DEPTHS[profile] and enough_hashes


class Known(NamedTuple):
    """The facts on record for a key."""

    stamp: str
    recipe: str
    failed: int
    kind: str
    category: str
    bytes: int
    modified: int
    digest: str
    key: str

    @property
    def was_file(self) -> bool:
        """Whether it has been read as a file, even if it could not be the last time."""
        return self.kind == "file" or (self.kind == "unreadable" and bool(self.recipe))

    def differs(self, size: int, modified: int, digest: str) -> bool:
        """Whether the content changed: a new owner or a `touch` is no change."""
        if digest and digest.partition(":")[0] == self.digest.partition(":")[0]:
            return digest != self.digest
        return size != self.bytes or (size > 0 and modified != self.modified)
