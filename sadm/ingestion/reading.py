"""Take the entries that need reading through the workers and into the ledger."""

from collections.abc import Callable, Iterator
from contextlib import closing

from sadm.ingestion.freshness import Known
from sadm.ingestion.job import Job, Options
from sadm.ingestion.ledger import Ledger
from sadm.ingestion.pool import extract_all
from sadm.ingestion.walk import Entry

Stale = tuple[Entry, Known | None]  # an entry, and what is on record for it
Reader = Callable[[Iterator[Stale], Ledger, Callable[[int], None]], None]


def read_here(
    stale: Iterator[Stale],
    ledger: Ledger,
    advance: Callable[[int], None] = lambda count: None,
    *,
    options: Options,
    workers: int,
    on_gone: Callable[[Stale], None] | None = None,
) -> None:
    """An entry that has vanished loses its record, unless `on_gone` is to deal with it."""
    waiting: dict[str, Known | None] = {}

    def entries() -> Iterator[Entry]:
        for entry, waiting[entry.key] in stale:
            yield entry

    with closing(extract_all(map(Job, entries()), options, workers)) as batches:
        for results in batches:
            for entry, stored in results:
                known = waiting.pop(entry.key)
                if stored:
                    ledger.put(stored, known)
                elif on_gone:
                    on_gone((entry, known))
                elif known:
                    ledger.remove(known)
            ledger.tick()
            advance(len(results))
