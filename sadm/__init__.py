"""Describe a heap of files, and classify it by Volume, Variety, Velocity and Veracity."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sadm.errors import SadmError, UsageError

if TYPE_CHECKING:
    from pipelines.figures import Classification
    from sadm.classification import classify, read_files, read_xml, run
    from sadm.ingestion.scan import Ingested, ingest
    from sadm.listing import Selection, records, show
    from sadm.record import Record
    from xml_out.fourv import FileEntry, schema

# Loaded on first use, so that a worker or `sadm --help` pays only for what it needs.
_HOMES = {
    "pipelines.figures": "Classification",
    "sadm.classification": "classify read_files read_xml run",
    "sadm.ingestion.scan": "Ingested ingest",
    "sadm.listing": "Selection records show",
    "sadm.record": "Record",
    "xml_out.fourv": "FileEntry schema",
}

__all__ = [
    "Classification",
    "FileEntry",
    "Ingested",
    "Record",
    "SadmError",
    "Selection",
    "UsageError",
    "classify",
    "ingest",
    "read_files",
    "read_xml",
    "records",
    "run",
    "schema",
    "show",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'sadm' has no attribute {name!r}")
