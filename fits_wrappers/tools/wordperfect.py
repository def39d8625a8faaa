"""The header of a WordPerfect file, and the document summary of version 5."""

from collections.abc import Iterator
from struct import unpack_from

from fits_wrappers.report import Profile, Report
from fits_wrappers.source import Source

_SUMMARY = 1  # the type of the packet


def read(source: Source, mime: str, profile: Profile) -> Report:
    report = Report()
    if source.head[:4] != b"\xffWPC" or source.size < 26:
        return report
    major, minor, key = unpack_from("<BBH", source.head, 10)
    report.add("document", creatingApplicationName="WordPerfect")
    if key:
        report.add("document", isProtected="yes", inhibitorType="Password protection")
    if major == 0:  # later versions share one file format, so it does not tell which wrote it
        report.add("document", creatingApplicationVersion=f"5.{minor}")
    for packet in () if key or major else _summaries(source.head):
        # A date of fixed width, then texts that each end in a zero.
        texts = packet[26:].decode("latin-1").split("\0")
        report.add("document", **dict(zip(("title", "subject", "author"), texts, strict=False)))
    return report


def _summaries(head: bytes) -> Iterator[bytes]:
    at = 16
    while at + 10 <= len(head):
        _, count, _, following = unpack_from("<HHHI", head, at)
        for entry in range(at + 10, min(at + 10 * count, len(head) - 9), 10):
            kind, length, start = unpack_from("<HII", head, entry)
            if kind == _SUMMARY:
                yield head[start : start + length]
        if following <= at:
            return
        at = following
