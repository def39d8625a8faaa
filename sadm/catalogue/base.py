"""What a store must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, NamedTuple

from pipelines.facts import KEY, Change, Facts, Table
from pipelines.history import Scan
from pipelines.measures import Where
from pipelines.stages import Stage
from pipelines.totals import Row
from sadm.errors import SadmError

FORMAT = 1
DOCUMENT = "document"  # a column that `pages` gives beside the facts: the whole record


class Stored(NamedTuple):
    """A record that is ready to be written: `body` is its BSON, which includes the facts."""

    key: str
    facts: Facts
    body: bytes


class Catalogue(ABC):
    database: str  # what does the work: "sqlite" or "mongodb"
    location: str  # may hold a password
    name: str  # safe to show
    own_files: tuple[str, ...] = ()

    @abstractmethod
    def connect(self, create: bool) -> None:
        """Refuse, untouched, anything but a catalogue in a format that we know."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def explained(self) -> AbstractContextManager[None]:
        """Turn the database's exceptions into ours."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """Be the only writer, or raise `self.in_use()`."""

    @abstractmethod
    def busy(self) -> bool:
        """Whether somebody is writing."""

    @abstractmethod
    def page(
        self, table: Table, where: Sequence[Where], columns: Sequence[str], limit: int
    ) -> list[Row]:
        """The first rows in key order. A column is a fact, KEY, STORED or DOCUMENT."""

    @abstractmethod
    def aggregate(self, table: Table, stages: Sequence[Stage]) -> list[dict[str, Any]]:
        """Run a pipeline. Several threads may do so at once."""

    @abstractmethod
    def scans(self) -> list[Scan]:
        """Every scan, oldest first."""

    @abstractmethod
    def write(
        self,
        scan: Scan | None,
        records: Sequence[Stored] = (),
        removed: Sequence[str] = (),
        changes: Mapping[str, Change] | None = None,
    ) -> None:
        """Put and delete by key, so that writing the same again does no harm.

        If this is cut short, a record is never stored without its change or its scan.
        """

    @abstractmethod
    def delete(self, where: Sequence[Where], scans: Sequence[Scan]) -> int:
        """Drop the records and changes within bounds on the key, and `scans`. Count the records."""

    def pages(
        self, table: Table, where: Sequence[Where], columns: Sequence[str]
    ) -> Iterator[list[Row]]:
        """Every row, each ending in its key. No cursor or lock is held between pages."""
        limit = 200 if DOCUMENT in columns else 10_000
        rest = list(where)
        while page := self.page(table, rest, [*columns, KEY], limit):
            yield page
            if len(page) < limit:
                return
            # Of two lower bounds SQLite may seek to either, so give it only the new one.
            rest = [w for w in where if (w.fact, w.operator) != (KEY, "gte")]
            rest.append(Where(KEY, "gt", page[-1][-1]))

    def rows(self, table: Table, where: Sequence[Where], columns: Sequence[str]) -> Iterator[Row]:
        return chain.from_iterable(self.pages(table, where, columns))

    def in_use(self) -> SadmError:
        return SadmError(f"an ingest is writing to {self.name}: try again when it has ended")

    def missing(self) -> SadmError:
        return SadmError(f"there is no catalogue at {self.name}: run `sadm ingest DIR` first")

    def foreign(self) -> SadmError:
        return SadmError(f"{self.name} is not a sadm catalogue: choose another --store")

    def check_format(self, found: int) -> None:
        if found != FORMAT:
            raise SadmError(
                f"{self.name} is in catalogue format {found}, and this sadm reads format {FORMAT}: "
                "upgrade sadm"
            )
