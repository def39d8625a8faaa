"""Compare `sadm fits` with FITS's own output, value by value: fits_fields.py [FILES OUTPUTS]

A value is one element of FITS's outside <standard> and <statistics>. Where FITS's tools conflict,
it is one value with several candidates, and to match any of them is to agree. The two documents
are read with nothing of ours but the table that brings units to one form.
"""

import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from lxml import etree

import sadm
from fits_wrappers.normalise import agree, normalise

CORPUS = Path(__file__).resolve().parents[2] / "shared/corpus"
# These must be given, but describe the disk that FITS ran on or are free text.
NOT_COMPARED = {"filepath", "fslastmodified", "location", "dateModified", "message"}
SYNONYMS = {"u.s. english": "en-US"}


def values(path):
    """The candidates for each value, by its place."""
    found = defaultdict(list)
    root = etree.parse(path).getroot()
    for element in list(root.iter("{*}standard", "{*}statistics", "{*}tool")):
        element.getparent().remove(element)
    for element in root.iter("{*}*"):
        name, text, parent = (
            etree.QName(element).localname,
            (element.text or "").strip(),
            element.getparent(),
        )
        if name == "identity":
            found["identity format"].append(element.get("format"))
            found["identity mimetype"].append(element.get("mimetype"))
        elif name == "entries":
            found["totalEntries"].append(element.get("totalEntries"))
        elif name == "fontName":
            found[f"font {text} fontName"].append(text)
        elif text and text != "Unknown":  # FITS's word for no value
            track = (
                f"{parent.get('type')} track {parent.get('id')} "
                if parent.tag.endswith("track")
                else ""
            )
            found[track + name].append(text)
    return found


def same(name, ours, theirs):
    ours, theirs = (SYNONYMS.get(text.lower(), text) for text in (ours, theirs))
    one, other = normalise(name, ours), normalise(name, theirs)
    if (
        isinstance(one, float)
        and other is not None
        and (digits := re.fullmatch(r"-?\d+\.?(\d*)", theirs))
    ):
        one = one if agree(name, one, other) else round(one, len(digits[1]))
    return ours == theirs or (one is not None and other is not None and agree(name, one, other))


def compare(files=CORPUS / "files/fits", outputs=CORPUS / "fits-output"):
    """Yield (file, place, FITS's candidates, our winner or None, whether they agree or None)."""
    with tempfile.TemporaryDirectory() as folder:
        sadm.write_fits(files, folder)
        for output in sorted(Path(outputs).glob("*.fits.xml")):
            ours = values(Path(folder, output.name))
            for place, theirs in values(output).items():
                name, winner = place.split()[-1], next(iter(ours.get(place, ())), None)
                compared = winner is not None and name not in NOT_COMPARED
                agrees = any(same(name, winner, text) for text in theirs) if compared else None
                yield output.name.removesuffix(".fits.xml"), place, theirs, winner, agrees


def shares(rows):
    given = [row for row in rows if row[3] is not None]
    compared = [row[4] for row in given if row[4] is not None]
    return len(given) / len(rows), sum(compared) / len(compared)


if __name__ == "__main__":
    rows = list(compare(*sys.argv[1:]))
    for file, place, theirs, ours, agrees in rows:
        if ours is None or agrees is False:
            print(f"{file}: {place}: FITS {str(theirs)[:90]}, sadm {str(ours)[:60]!r}")
    print("{:,} values: {:.1%} given, and {:.1%} of those agree".format(len(rows), *shares(rows)))
