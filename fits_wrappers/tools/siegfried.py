"""Siegfried: the PRONOM identity.

Siegfried reads a whole file, at about 10 ms a megabyte, whenever a more specific signature might
still turn up. Signatures describe framing and metadata, not coded samples, so it is shown the file
with the samples left out. A marker in mid-file survives that, which a fixed window would lose.
"""

import re
from collections.abc import Iterator

import pygfried

from fits_wrappers import formats
from fits_wrappers.report import Claim, Profile, Report
from fits_wrappers.source import IN_MEMORY, Source, extension_of, plain_link
from fits_wrappers.structure.layout import Data

_SMALL = 8192  # quicker to scan than to abridge
# The body of a PDF stream that starts as zlib, JPEG or JPEG 2000 data does.
_CODED_STREAM = re.compile(
    rb"stream\r?\n(?=[\x48\x58\x68\x78][\x01\x09\x5e\x80-\xff]|\xff\xd8|\0\0\0\x0cjP)"
)
# Streams of packets that PRONOM knows by how they start and end: MPEG, ASF, DV and Flash video.
_PACKETS = re.compile(
    rb"\0\0\x01[\xba\xb3]|(?:....)?G.{187}(?:....)?G.{187}(?:....)?G|0&\xb2u\x8ef\xcf\x11|FLV\x01"
    rb"|\x1f\x07\0|\x06\x0e\x2b\x34\x02\x05",
    re.DOTALL,
)


def read(source: Source, mime: str, profile: Profile) -> Report:
    with source.path(abridge(source), extension=True) as path:
        result = pygfried.identify(path, detailed=True)["files"][0]
    report = Report()
    for match in result["matches"]:
        if match["id"] == "UNKNOWN":
            continue
        name, warning = match["format"], match["warning"]
        ours = formats.by_name(name)
        claim = Claim(
            ours or match["mime"], name, match["version"] or None, match["id"], match["class"]
        )
        found = formats.canonical(claim.mime) or formats.UNKNOWN
        by_chance = (
            source.readable
            and formats.category(found, claim.kind) in ("audio", "video")
            and "Text" not in claim.kind
        )
        report.claims.append(
            claim._replace(
                weak=by_chance or "extension only" in warning or "filename only" in warning,
                fits_name="extension match" in match["basis"],
            )
        )
    return report


def name_of(content: bytes, name: str, scratch: str) -> str | None:
    """PRONOM's name for the format of a file that is held in memory."""
    with plain_link(scratch, extension_of(name.encode(errors="replace")), content) as path:
        matches = pygfried.identify(path, detailed=True)["files"][0]["matches"]
    return (matches[0]["format"] or None) if matches else None


def abridge(source: Source) -> bytes | None:
    """The file without its coded samples, or None where it is best scanned whole."""
    data = source.data
    if source.size < _SMALL or source.readable:
        return None
    if source.head.startswith(b"%PDF-"):
        payload = list(_pdf_streams(data))
    elif source.size > IN_MEMORY and _PACKETS.match(source.head):
        payload = [(1 << 20, source.size - (1 << 20))]
    elif source.layout.damage and source.size > IN_MEMORY and source.layout.mime != "image/tiff":
        payload = [(IN_MEMORY // 4, source.size - IN_MEMORY // 4)]
    else:
        payload = [] if source.layout.damage else source.layout.payload
    kept, at = [], 0
    for start, end in payload:
        kept.append((at, max(at, start)))
        at = max(at, end)
    kept.append((at, source.size))
    if not payload or sum(end - start for start, end in kept) > 4 * IN_MEMORY:
        return None
    return b"".join(data[start:end] for start, end in kept)


def _pdf_streams(data: Data) -> Iterator[tuple[int, int]]:
    at = 0
    while found := _CODED_STREAM.search(data, at):
        start, at = found.end(), data.find(b"endstream", found.end())
        if at < 0:
            return
        # A picture's XMP, or text that zlib merely stored, is as legible as the file's own.
        if data.find(b"xmlns:pdf", start, at) < 0 and data.find(b"%AI", start, start + 64) < 0:
            yield start, at
