"""The two ways to total the measures over a catalogue's blocks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from pipelines import stages
from pipelines.facts import COLUMNS, STORED, Table
from pipelines.measures import Block, Measure, measures
from pipelines.totals import Group, Totals
from sadm.catalogue import Catalogue
from sadm.errors import SadmError, UsageError
from sadm.ingestion.pool import cores
from sadm.paths import end_of, under
from sadm.scratch import scratch_folder

if TYPE_CHECKING:
    from mapreduce.runners import Runner

MAX_BLOCKS = 100_000


def blocks(catalogue: Catalogue, folder: str, size: int | None) -> list[Block]:
    """Cut the rows under `folder` into runs of at most `size` stored bytes, or of one row."""
    found = []
    for table in COLUMNS:
        for block in _cut(catalogue, table, folder, size):
            found.append(block)
            if len(found) > MAX_BLOCKS:
                raise UsageError(f"that block size gives over {MAX_BLOCKS:,} blocks: raise it")
    return found


def _cut(catalogue: Catalogue, table: Table, folder: str, size: int | None) -> Iterator[Block]:
    low, filled = folder, 0
    if size is None:
        filled = len(catalogue.page(table, under(folder), [STORED], 1))
    else:
        for stored, key in catalogue.rows(table, under(folder), [STORED]):
            if filled and filled + stored > size:
                yield Block(table, low, key)
                low, filled = key, 0
            filled += stored
    if filled:
        yield Block(table, low, end_of(folder))


def by_pipeline(catalogue: Catalogue, parts: Sequence[Block], window: tuple[int, int]) -> Totals:
    totals = Totals(measures(*window))

    def aggregate(task: tuple[Measure, Block]) -> list[Group]:
        results = catalogue.aggregate(task[1].table, stages.pipeline(*task))
        return [stages.group(task[0], result) for result in results]

    tasks = [
        (m, block) for block in parts for m in totals.measures.values() if m.table == block.table
    ]
    with ThreadPoolExecutor(cores()) as threads:  # the database works without the GIL
        for (measure, _), groups in zip(tasks, threads.map(aggregate, tasks), strict=True):
            for key, outputs in groups:
                totals.add(measure.name, key, outputs)
    return totals


def by_mapreduce(
    catalogue: Catalogue, parts: Sequence[Block], window: tuple[int, int], runner: "Runner"
) -> Totals:
    from mapreduce import runners
    from mapreduce.classify import ClassifyJob

    totals = Totals(measures(*window))
    settings = {
        "reader": "sadm.catalogue:read_block",
        "store": catalogue.location,
        "window": window,
    }
    try:
        with scratch_folder() as scratch:
            for name, groups in runners.run(ClassifyJob, parts, settings, runner, scratch):
                for key, outputs in groups:
                    totals.add(name, tuple(key), outputs)
    except runners.JobError as error:
        raise SadmError(f"the MapReduce job failed: {error}") from None
    return totals
