"""Cut a stream of files into batches, for a worker or for a Spark task."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import TypeVar

T = TypeVar("T")


def batches(
    items: Iterable[T], size_of: Callable[[T], int], lengths: range, most_bytes: int
) -> Iterator[list[T]]:
    """Batches grow through `lengths`, so that a small tree is shared out too.

    One ends early once it has `most_bytes`.
    """
    limits = chain(lengths, repeat(lengths[-1]))
    batch: list[T] = []
    size, most = 0, next(limits)
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == most or size >= most_bytes:
            yield batch
            batch, size, most = [], 0, next(limits)
    if batch:
        yield batch
