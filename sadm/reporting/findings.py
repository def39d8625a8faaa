"""What the report shows beside the four Vs: duplicates, and files that need attention."""

import heapq
from typing import NamedTuple

from pipelines import stages
from pipelines.facts import KEY
from pipelines.measures import Where
from sadm.catalogue import Catalogue
from sadm.listing import Selection
from sadm.paths import PathLike

SHOWN = 25  # of each list, so that the page is small whatever the catalogue's size

# The option of `sadm list`, its selection, and the reason for a file that has none of its own.
_DOUBTS: dict[str, tuple[dict[str, object], str]] = {
    "--unreadable": ({"unreadable": True}, ""),
    "--validity invalid": ({"validity": "invalid"}, ""),
    "--failed": ({"failed": True}, ""),
    "--encrypted": ({"encrypted": True}, "{}, with a password or restrictions"),
    "--conflicting": ({"conflicting": True}, "Most tools say {}, but not all"),
    "--misnamed": ({"misnamed": True}, "Its content is {}"),
    "--unidentified": ({"unidentified": True}, "Empty, or in no format that the tools know"),
}


class Copies(NamedTuple):
    spare_bytes: int
    files: int
    size: int
    uris: list[str]  # the first few


class Findings(NamedTuple):
    attention: dict[str, list[tuple[str, str]]]  # URIs and reasons, by the option that lists all
    spare_files: int
    spare_bytes: int
    largest: list[Copies]


def find(catalogue: Catalogue, folder: PathLike | None) -> Findings:
    attention = {}
    for option, (filters, usual) in _DOUBTS.items():
        where = Selection(folder, **filters).conditions(catalogue)  # type: ignore[arg-type]
        rows = catalogue.page("records", where, [KEY, "reason", "format"], SHOWN)
        attention[option] = [(uri, usual.format(name) or why) for uri, why, name in rows]

    where = [*Selection(folder, duplicates=True).conditions(catalogue), Where("digest", "ne", "")]
    counted = {"files": {"$sum": 1}, "size": {"$max": "$facts.bytes"}}
    pipeline: list[stages.Stage] = [
        {"$match": stages.match(where)},
        {"$group": {"_id": {"digest": "$facts.digest"}, **counted}},
        {"$match": {"files": {"$gt": 1}}},
    ]
    sets = [
        (
            (found["files"] - 1) * found["size"],
            found["files"],
            found["size"],
            found["_id"]["digest"],
        )
        for found in catalogue.aggregate("records", pipeline)
    ]
    largest = {
        digest: Copies(spare, n, size, []) for spare, n, size, digest in heapq.nlargest(SHOWN, sets)
    }
    chosen = [*where, Where("digest", "in", list(largest))]
    for digest, uri in catalogue.rows("records", chosen, ["digest"]) if largest else ():
        if len(largest[digest].uris) < 3:
            largest[digest].uris.append(uri)
    spare_files, spare_bytes = sum(s[1] - 1 for s in sets), sum(s[0] for s in sets)
    return Findings(attention, spare_files, spare_bytes, list(largest.values()))
