"""Building the index of pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mapreduce import arrays
from mapreduce.job import BlockJob


class PicturesJob(BlockJob):
    """Settings: `describe(settings, block)`, and the `path` of the index.

    `describe` yields parts: arrays with a row for each picture, and the `utf8` and `offsets` of
    their URIs. The one reducer joins the parts in order, and yields the number of pictures.
    """

    def mapper(self, number: int, block: Any) -> Iterator[tuple[int, bytes]]:
        for place, part in enumerate(self.function("describe")(self.settings, block)):
            yield 0, arrays.pack(**part, origin=np.array([number, place]))

    def reducer(self, key: int, packed: Iterator[bytes]) -> Iterator[tuple[int, int]]:
        parts = sorted(map(arrays.unpack, packed), key=lambda part: part.pop("origin").tolist())
        offsets = np.cumsum(
            np.concatenate([[0], *(np.diff(part.pop("offsets")) for part in parts)])
        )
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        arrays.save(Path(self.settings["path"]), **joined, offsets=offsets)
        yield key, len(offsets) - 1


if __name__ == "__main__":
    PicturesJob.run()
