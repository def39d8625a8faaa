"""Applying a function to each of many tasks, in threads or on Spark."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from mapreduce.machine import cores

Function = Callable[[Any], Any]
Spread = Callable[[Function, Iterable[Any]], Iterable[Any]]

_WAVE = 64  # tasks for each core: what the driver holds in memory


def in_threads(function: Function, tasks: Iterable[Any]) -> Iterator[Any]:
    """Tasks are made only a little ahead of the threads, since each holds a copy of its points."""
    with ThreadPoolExecutor(cores()) as threads:
        running: deque[Future[Any]] = deque()
        for task in tasks:
            running.append(threads.submit(function, task))
            if len(running) > 2 * cores():
                yield running.popleft().result()
        yield from (future.result() for future in running)


def on_spark(context: Any, function: Function, tasks: Iterable[Any]) -> Iterator[Any]:
    rest, width = iter(tasks), context.defaultParallelism
    while wave := list(islice(rest, _WAVE * width)):
        yield from context.parallelize(wave, min(len(wave), 4 * width)).map(function).collect()
