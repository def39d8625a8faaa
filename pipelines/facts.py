"""The flat scalars that classification reads in place of whole records."""

from typing import Literal, NamedTuple

Table = Literal["records", "changes", "results"]
CATEGORIES = ("document", "image", "audio", "video", "other")
KEY = "_id"  # a record's URI; a change's key starts with it
STORED = "stored"  # the size of the stored document


class Facts(NamedTuple):
    """Of one record. Counts are 0 or 1, so that each figure is a sum."""

    kind: str  # file, link, special or unreadable
    category: str
    puid: str
    mime: str
    format: str
    bytes: int
    size_class: int
    modified: int  # seconds since 1970
    month: int  # of `modified` in UTC, as YYYYMM
    validity: str
    identified: int
    corroborated: int
    conflict: int
    misnamed: int
    encrypted: int
    failed: int
    sound: int  # identified, and not invalid, in conflict, misnamed or failed
    pages: int
    pixels: int
    milliseconds: int
    pages_unknown: int
    pixels_unknown: int
    duration_unknown: int
    timed_bytes: int  # the bytes of a file whose duration is known
    latitude: float | None
    longitude: float | None
    taken: int | None  # if it has a position: when it was made, as UTC if it gives no zone
    microseconds: int  # spent on extraction
    fields: str  # the names of its metadata elements, sorted, with spaces between
    reason: str  # why it is invalid, failed or unreadable
    digest: str  # of its content, with the algorithm in front
    stamp: str  # its stat when read; empty if it must be read again
    recipe: str  # the profile, hashes and tool versions that it was read with


class Change(NamedTuple):
    """Of one file that a scan found added, changed or removed."""

    event: str
    root: str
    category: str
    bytes: int
    at: int  # seconds since 1970


class Outcome(NamedTuple):
    """Of what was worked out from one file, such as its text or a module's results."""

    uri: str
    version: str  # of the file and of the work; empty if it must be done again
    error: str
    size: int  # a measure of the work, in the task's own unit
    pieces: int  # the further rows that a large value runs on in


COLUMNS: dict[Table, tuple[str, ...]] = {
    "records": Facts._fields,
    "changes": Change._fields,
    "results": Outcome._fields,
}


def size_class(size: int) -> int:
    """Class n holds the sizes from 2**(n-1) up to 2**n - 1; class 0 holds empty files."""
    return size.bit_length()


def size_bounds(number: int) -> tuple[int, int]:
    return (1 << number) >> 1, (1 << number) - 1
