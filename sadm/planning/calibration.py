"""Run the user's command on a sample of each category, and fit what it costs."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE
from typing import IO

import numpy as np

from pipelines.facts import CATEGORIES
from sadm.errors import SadmError
from sadm.ingestion.progress import Progress
from sadm.paths import shown
from sadm.planning import costs, processes
from sadm.planning.workload import Places, Workload

# Linux counts the memory of whoever starts a command towards its peak, so a small process does.
_METER = """
import os, sys, time
started = time.perf_counter()
to_log = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_log)
_, status, used = os.wait4(child, 0)
print(status, time.perf_counter() - started, used.ru_maxrss * 1024)
"""


def measure(words: Sequence[bytes], path: bytes, log: IO[bytes]) -> tuple[float, float] | None:
    """The seconds and the peak bytes of one run, if it succeeds."""
    filled = [word.replace(b"{}", path) for word in words]
    meter = processes.start([sys.executable, "-IS", "-c", _METER, *filled], stdout=PIPE, stderr=log)
    try:
        said = meter.stdout.readline().split() if meter.stdout else []
    finally:
        processes.end(meter)
    return (float(said[1]), float(said[2])) if said[:1] == [b"0"] else None


def sample(load: Workload, count: int) -> list[Places]:
    """For each category its share, spread half over its files and half over their work."""
    present = np.unique(load.category)
    seconds = costs.Model().estimate(load)[0]
    chosen = []
    for share, category in zip(np.array_split(range(count), len(present)), present, strict=True):
        own = np.flatnonzero(load.category == category)
        own = own[np.lexsort((load.format[own], seconds[own]))]
        if len(own) > len(share):
            weights = np.cumsum(seconds[own] / seconds[own].sum() + 1 / len(own)) / 2
            ranks = np.searchsorted(weights, (np.arange(len(share)) + 0.5) / max(len(share), 1))
            # A giant spans several ranks, so each is held below the next.
            below = np.minimum.accumulate((ranks - np.arange(len(share)))[::-1])[::-1]
            own = own[below.clip(0) + np.arange(len(share))]
        chosen.append(own)
    return chosen


def calibrate(
    load: Workload, words: Sequence[bytes], count: int, log: Path, progress: Progress | None
) -> tuple[costs.Model, list[int]]:
    """The model, and the files on which the command has now been run with success."""
    strata = sample(load, count)
    fitted, done, tried = {}, [], 0
    with open(log, "ab") as said:
        for own in strata:
            found = {}
            for place in own.tolist():
                if result := measure(words, load.paths[place], said):
                    found[place] = result
                if progress:
                    progress(tried := tried + 1, sum(map(len, strata)))
            if good := list(found):
                terms = costs.features(load.work[good], load.size[good])
                name = CATEGORIES[load.category[good[0]]]
                fitted[name] = costs.fit(terms, *np.array(list(found.values())).T)
                done += good
    if not done:
        program = os.fsdecode(words[0])
        raise SadmError(f"{program} failed on every file of the sample: see {shown(log)}")
    return costs.Model.model_validate({"costs": fitted}), done
