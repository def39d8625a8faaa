"""What the jobs on text share: reading a block, and sharing terms out by range."""

import re
from collections.abc import Iterator
from functools import cached_property

from mapreduce.job import BlockJob

BATCH = 16 << 20  # bytes of text that are tokenised at once
_BREAK = re.compile(rb"[\0- ]")


class TextJob(BlockJob):
    """Settings: `store`; `reader(store, uris)`, which yields texts in UTF-8; and `bounds`.

    Reducer n owns the terms from `bounds[n - 1]` up to, but not including, `bounds[n]`.
    """

    @cached_property
    def bounds(self) -> list[str]:
        return list(self.settings["bounds"])

    def batches(self, uris: list[str]) -> Iterator[tuple[list[int], list[bytes]]]:
        """Places in `uris`, and their texts. A long text comes in pieces, cut between words."""
        places: list[int] = []
        texts: list[bytes] = []
        room = BATCH
        for place, text in enumerate(self.function("reader")(self.settings["store"], uris)):
            start = 0
            while start < len(text):
                found = _BREAK.search(text, start + room) if len(text) > start + room else None
                end = found.end() if found else len(text)
                places.append(place)
                texts.append(text[start:end])
                room, start = room - (end - start), end
                if room <= 0:
                    yield places, texts
                    places, texts, room = [], [], BATCH
        if texts:
            yield places, texts
