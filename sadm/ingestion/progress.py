"""Tell a caller how far an ingest has come."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Self

Progress = Callable[[int, int | None], None]

_EVERY = 0.1  # seconds


class Meter:
    """Counts `entries` in the background, so that work starts before its total is known."""

    def __init__(self, report: Progress | None, entries: Iterable[object]) -> None:
        self._report, self._entries = report, entries
        self._done, self._due, self._ended = 0, 0.0, False
        self._total: int | None = None

    def __enter__(self) -> Self:
        if self._report:
            threading.Thread(target=self._count, daemon=True).start()
        return self

    def _count(self) -> None:
        total = 0
        for _ in self._entries:
            if self._ended:
                return
            total += 1
        self._total = total

    def advance(self, count: int) -> None:
        self._done += count
        if self._report and time.monotonic() > self._due:
            self._due = time.monotonic() + _EVERY
            self._report(self._done, self._total)

    def __exit__(self, failure: object, *_: object) -> None:
        self._ended = True
        if self._report and not failure:
            self._report(self._done, self._done)
