"""What several test modules need."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pipelines.history import Scan
from sadm import record
from sadm.catalogue import open_catalogue

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared/corpus"
SADM = [sys.executable, "-m", "sadm"]

needs_corpus = pytest.mark.skipif(not CORPUS.exists(), reason="../shared is absent")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def expected():
    with open(CORPUS / "expected.tsv", encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def cli(*arguments, status=0, **options):
    done = subprocess.run([*SADM, *arguments], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def without_run(xml):
    stripped, count = re.subn(rb"<run [^>]*/>", b"", Path(xml).read_bytes())
    assert count == 1
    return stripped


def fill(store, records, scans=None, changes=None):
    """Put records straight into a catalogue."""
    scans = scans or [Scan(1, "file:///data/", 1e9, 1e9, finished=True)]
    with open_catalogue(store, create=True) as catalogue:
        for scan in scans:
            catalogue.write(scan)
        catalogue.write(scans[-1], [record.store(one) for one in records], [], changes)
