"""A map-only job: a function is applied to each block, and there is no reducer."""

from collections.abc import Iterator
from typing import Any

from mapreduce.job import BlockJob


class EachJob(BlockJob):
    """Settings: `apply(settings, block)`, and whatever that needs."""

    def mapper(self, number: int, block: Any) -> Iterator[tuple[int, Any]]:
        yield number, self.function("apply")(self.settings, block)


if __name__ == "__main__":
    EachJob.run()
