"""The document properties in an RTF file's \\info group."""

import codecs
import re
from contextlib import suppress

from fits_wrappers.report import Profile, Report
from fits_wrappers.source import Source

_TEXTS = {b"title": "title", b"subject": "subject", b"author": "author", b"category": "category"}
_TEXTS |= {b"keywords": "keywords", b"doccomm": "description"}
_COUNTS = {b"nofpages": "pageCount", b"nofwords": "wordCount", b"nofchars": "characterCount"}
_DATES = {b"creatim": "created", b"revtim": "lastmodified"}
_GROUP = re.compile(rb"\{(?:\\\*)?\\([a-z]+) ?((?:[^{}\\]|\\.)*)\}", re.DOTALL)
# A Unicode character with its stand-in, a run of code-page bytes, or an escaped sign.
_ESCAPE = re.compile(
    r"\\u(-?\d{1,5}) ?(?:\\'..|[^\\])?|((?:\\'[0-9a-fA-F]{2})+)|\\([{}\\])|\\\w+ ?"
)
_DATE = re.compile(rb"\\yr(\d+)\\mo(\d+)\\dy(\d+)(?:\\hr(\d+))?(?:\\min(\d+))?(?:\\sec(\d+))?")


def read(source: Source, mime: str, profile: Profile) -> Report:
    report = Report()
    start = source.data.find(b"{\\info")
    if start < 0:
        return report
    codec = _codec(source.head)
    info = re.sub(rb"[\r\n]", b"", source.data[start : start + 16384])
    for word, body in dict(reversed(_GROUP.findall(info))).items():
        if word in _TEXTS:
            report.add("document", **{_TEXTS[word]: _unescape(body, codec)})
        elif word in _COUNTS:
            report.add("document", **{_COUNTS[word]: body.decode("latin-1")})
        elif word in _DATES and (date := _DATE.match(body)):
            parts = (int(part) for part in date.groups(b"0"))
            when = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*parts)
            report.add("document", **{_DATES[word]: when})
    return report


def _codec(head: bytes) -> str:
    """The code page that the file states, if there is such a one."""
    if page := re.search(rb"\\ansicpg(\d{3,4})\b", head):
        with suppress(LookupError):
            return codecs.lookup(f"cp{int(page[1])}").name
    return "cp1252"


def _unescape(body: bytes, codec: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            return chr(int(found[1]) & 0xFFFF)
        if found[2]:
            return bytes.fromhex(found[2].replace("\\'", "")).decode(codec, "replace")
        return found[3] or ""

    units = _ESCAPE.sub(character, body.decode(codec, "replace"))
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
