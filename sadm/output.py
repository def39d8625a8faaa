"""Writing a result so that an earlier one is replaced whole or not at all."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from sadm.errors import SadmError
from sadm.paths import PathLike, shown


def check_writable(target: PathLike) -> None:
    """Fail before long work, not after it."""
    path = os.path.realpath(os.fsdecode(target))
    if os.fspath(target) == "-" or _is_stream(target):
        return
    if os.path.isdir(path):
        raise SadmError(f"cannot write {shown(target)}: it is a folder")
    if not os.access(os.path.dirname(path), os.W_OK):
        raise SadmError(f"cannot write {shown(target)}: its folder is missing or read-only")


def _is_stream(target: PathLike) -> bool:
    return os.path.exists(target) and not os.path.isfile(target) and not os.path.isdir(target)


def _open_nameless(folder: str) -> int | None:
    """A file that vanishes if we are killed, where the file system has them: NFS does not."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        return None


@contextmanager
def atomic(target: PathLike, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the name `target` once it is complete. "-" is standard output."""
    if os.fspath(target) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = os.path.realpath(os.fsdecode(target))
    draft = os.path.join(os.path.dirname(path), f".sadm-{secrets.token_hex(6)}")
    try:
        if _is_stream(target):  # renaming would replace /dev/null or a pipe
            with open(target, "wb") as out:
                yield out
            return
        nameless = _open_nameless(os.path.dirname(path))
        with open(draft, "xb") if nameless is None else open(nameless, "wb") as out:
            with suppress(FileNotFoundError):
                os.fchmod(out.fileno(), stat.S_IMODE(os.stat(path).st_mode))
            yield out
            out.flush()
            if sync:
                os.fsync(out.fileno())
            if nameless is not None:  # given a `dir_fd`, Python follows the link to the file
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        os.replace(draft, path)
    except OSError as error:
        raise SadmError(f"cannot write {shown(target)}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
