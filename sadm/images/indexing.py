"""`index images`."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mapreduce.arrays import Array, Strings
from sadm import jobs
from sadm.catalogue import Store, open_catalogue
from sadm.content import compute
from sadm.content.compute import How
from sadm.content.results import Results
from sadm.content.shelf import Indexed, Shelf
from sadm.content.survey import Survey
from sadm.images.features import DEFAULT, Features
from sadm.paths import PathLike

_PART = 10_000  # pictures


def index_images(
    *, store: Store = None, features: Sequence[PathLike] = (), rebuild: bool = False, **options: Any
) -> Indexed:
    """Extract the features of new and changed pictures: those named, or else as the last time."""
    started, how = time.monotonic(), How(**options)
    jobs.check_runner(how.runner, how.master, store)
    with (
        open_catalogue(store) as catalogue,
        (shelf := Shelf(catalogue, "images")).updating() as label,
    ):
        used = Features(list(dict.fromkeys(features)) or label.get("features", DEFAULT))
        settings = how.settings(catalogue, used.task) | {"describe": f"{__name__}:describe"}
        survey = Survey(catalogue, used.task, _accepts, force=how.force, retry=how.retry)
        items, results = list(survey), Results(catalogue, used.task.name)
        results.drop(survey.orphans)
        computed = sum(item.stale for item in items)
        content = hashlib.sha256("".join(i.uri + i.version for i in items).encode()).hexdigest()
        if computed or rebuild or label.get("content") != content:
            from mapreduce.pictures import PicturesJob

            path = shelf.renew(label) / "pictures"
            settings["path"] = str(path)
            output = dict(
                jobs.run(PicturesJob, how.blocks(items), settings, how.runner, how.master)
            )
            if output:
                shelf.check_shared(path)
            label |= {"content": content, "count": output.get(0, 0)}
        label |= {"features": used.names, "version": used.task.version}
        failures = {uri: error for error, uri in results.rows(["error"]) if error}
    return Indexed(label["count"], computed, failures, time.monotonic() - started)


def _accepts(mime: str, category: str, puid: str) -> bool:
    return category == "image"


def describe(settings: Mapping[str, Any], block: list[Any]) -> Iterator[dict[str, Array]]:
    """What a mapper does: extract what is stale, and give the features of all its pictures."""
    compute.apply(settings, block)
    features = Features(json.loads(settings["task"]["argument"]))
    with open_catalogue(settings["store"]) as catalogue:
        results = Results(catalogue, features.task.name)
        for start in range(0, len(block), _PART):
            uris = [item[0] for item in block[start : start + _PART]]
            if found := {u: row for u, row in zip(uris, results.values(uris), strict=True) if row}:
                rows = np.frombuffer(b"".join(found.values()), np.uint8).reshape(len(found), -1)
                yield {**Strings.arrays(found), "rows": rows, "sketches": features.sketches(rows)}
