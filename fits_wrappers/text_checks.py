"""Whether text is whole: its encoding, and the syntax of XML, JSON and CSV."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from typing import TextIO

from fits_wrappers import formats, safe_xml
from fits_wrappers.report import LimitError, Report
from fits_wrappers.source import Source

MAX_JSON = 256 << 20  # it is parsed in memory
_SPACE = re.compile(r"\s*")

csv.field_size_limit(1 << 28)


def check(source: Source, mime: str, encoding: str, report: Report) -> None:
    if source.head.startswith(codecs.BOM_UTF8):  # the file's own word, whatever the bytes suggest
        encoding = "utf-8-sig"
    with io.TextIOWrapper(source.stream(), encoding, newline="") as text:
        first = source.head.decode(encoding, "replace").lstrip()[:1]
        # Damage can take away the signature, so here the name has a say.
        meant = formats.promised(source.extension) if mime == formats.TEXT else mime
        # Any bytes are valid in a code page, which was only a guess, so that proves nothing.
        provable = encoding.lower().startswith(("utf", "ascii"))
        try:
            markup = (
                first == "<" and encoding[:6].lower() != "utf-32"
            )  # libxml2 cannot stream UTF-32
            if markup and formats.is_a(meant or "", formats.XML, "application/xhtml+xml"):
                fault = safe_xml.fault(source.chunks())
            elif formats.is_a(meant or "", "application/json"):
                fault = _json(text, source.size)
            elif meant in ("text/csv", "text/tab-separated-values"):
                fault = _csv(text)
            elif provable:
                fault = None
                while text.read(1 << 20):
                    pass
            else:
                return
        except UnicodeError as error:
            if not provable:
                return
            fault = f"the text is not valid {encoding.upper()}: {getattr(error, 'reason', error)}"
        except LookupError:  # the XML declares an encoding that libxml2 lacks
            return
        except LimitError as error:
            report.gave_up = str(error)
            return
    if fault:
        report.reject(fault)
    report.accept()


def _json(text: TextIO, size: int) -> str | None:
    """One value, or one after another as in JSON Lines."""
    if size > MAX_JSON:
        raise LimitError(f"JSON over {MAX_JSON >> 20} MB is not checked")
    content, at = text.read(), 0
    # Values are thrown away as they are parsed, and numbers may have any number of digits.
    decoder = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
    try:
        while (space := _SPACE.match(content, at)) and space.end() < len(content):
            _, at = decoder.raw_decode(content, space.end())
    except json.JSONDecodeError as error:
        return f"the JSON is not well-formed: {error}"
    except RecursionError:
        raise LimitError("the JSON nests too deeply to check") from None
    return None


def _csv(text: TextIO) -> str | None:
    """Title rows, blank rows and ragged rows are all usual, so only the signs of a cut count."""
    unquoted = re.sub(r'"[^"]*(?:"|$)', "", text.read(1 << 16))
    lines = unquoted.splitlines()[:200]
    # The separator is in nearly every line; a decimal comma only in those with numbers.
    delimiter = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    text.seek(0)
    last_line = ""
    widths: Counter[int] = Counter()
    width = 0
    try:
        for row in csv.reader(
            ((last_line := line) for line in text), delimiter=delimiter, strict=True
        ):
            widths[width := len(row)] += 1
    except csv.Error as error:
        if "unexpected end" in str(error):
            return "the file ends inside a quoted field"
        return None  # a stray quote, which spreadsheets take as text
    ended = last_line.endswith(("\n", "\r", "\x1a", "\0"))  # DOS ends a file with Ctrl-Z
    usual, count = widths.most_common(1)[0] if widths else (0, 0)
    if not ended and width < usual and widths[width] == 1 and count >= 3 and len(widths) == 2:
        return f"the last row is cut short: it has {width} of {usual} fields and no line break"
    return None
