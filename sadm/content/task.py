"""Work that is done once for each file, and done again only when the file or the work changes."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

if TYPE_CHECKING:
    from sadm.content.file import File


class Answer(NamedTuple):
    value: bytes = b""
    size: int = 0  # of the work: bytes of text, or the microseconds that a picture took
    error: str = ""
    passing: bool = False  # the error may be gone next time, with no change to the record


Function = Callable[["File"], Answer]


class Item(Struct, array_like=True, gc=False):
    """A file that a task applies to."""

    uri: str
    mime: str
    size: int
    modified: int
    version: str  # that its result must have
    stale: bool


class Task(Struct, frozen=True):
    name: str  # under which its results are kept
    maker: str  # `module:name` of what a worker calls with `argument`, to get a `Function`
    argument: str = ""
    version: str = ""
    metadata: bool = False  # whether it reads the file's record

    def version_for(self, mime: str, size: int, modified: int, digest: str, recipe: str) -> str:
        """A `touch` or a new tool changes a record, but not the content."""
        seen = (size, modified, recipe) if self.metadata or not digest else ()
        said = repr((self.version, mime, digest, seen)).encode()
        return hashlib.blake2b(said, digest_size=8).hexdigest()
