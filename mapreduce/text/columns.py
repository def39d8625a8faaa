"""The terms of many texts at once, in Arrow's columns rather than as Python's strings.

ASCII is folded and split in bulk. Only the distinct pieces that hold something else go through
`tokens.terms`, which defines the result.
"""

import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapreduce import arrays
from mapreduce.arrays import Array
from mapreduce.text import tokens

Terms: TypeAlias = pa.LargeStringArray

_ASCII = tokens.fold(bytes(range(128)).decode()).encode() + bytes(range(128, 256))


def to_arrays(terms: Terms) -> dict[str, Array]:
    """In the form of `arrays.Strings`."""
    offsets = to_numpy(terms, np.int64, len(terms) + 1)
    utf8 = np.frombuffer(terms.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    return {"utf8": utf8, "offsets": offsets - offsets[0]}


def from_arrays(part: dict[str, Array]) -> Terms:
    buffers = (pa.py_buffer(part[name]) for name in ("offsets", "utf8"))
    return Terms.from_buffers(len(part["offsets"]) - 1, *buffers)


# Arrow's own conversions import pandas, if it is installed, which takes longer than a small job.
def to_numpy(column: pa.Array, kind: type, count: int | None = None) -> Array:
    values: Array = np.frombuffer(column.buffers()[1] or bytes(8), kind)[column.offset :]
    return values[: len(column) if count is None else count]


def take(terms: Terms, places: Array) -> Terms:
    buffers = [None, pa.py_buffer(places.astype(np.int64))]
    return terms.take(pa.Array.from_buffers(pa.int64(), len(places), buffers))


def distinct(terms: Terms) -> tuple[Terms, Array]:
    """Each term once, and the place among those of each that was given."""
    coded = pc.dictionary_encode(terms)
    return coded.dictionary, to_numpy(coded.indices, np.int32)


def in_order(terms: Terms) -> tuple[Terms, Array]:
    """The terms sorted, and where each has gone."""
    order = to_numpy(pc.sort_indices(terms), np.int64)
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return take(terms, order), places


def tokenise(texts: Sequence[bytes]) -> tuple[Terms, Array, Array]:
    """The distinct terms, and for each token in the texts its term and its text, by number."""
    joined = b" ".join([b"", *texts, b""]).translate(_ASCII)
    letters = np.frombuffer(joined, np.uint8) != ord(" ")
    edges = np.flatnonzero(letters[1:] != letters[:-1])
    starts = edges[::2]
    offsets = np.zeros(len(starts) + 1, np.int64)
    np.cumsum(edges[1::2] - starts, out=offsets[1:])
    utf8 = np.frombuffer(joined.translate(None, b" "), np.uint8)
    pieces, codes = distinct(from_arrays({"utf8": utf8, "offsets": offsets}))
    firsts = np.searchsorted(starts, np.cumsum([0, *(len(text) + 1 for text in texts)]))
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(firsts))
    return _refined(pieces, codes, owners)


def _refined(pieces: Terms, codes: Array, owners: Array) -> tuple[Terms, Array, Array]:
    """Replace each piece that is not yet a term by its terms, of which it may have none."""
    flat = to_arrays(pieces)
    rough = np.diff(flat["offsets"]) > tokens.LONGEST
    rough[np.searchsorted(flat["offsets"], np.flatnonzero(flat["utf8"] > 127), "right") - 1] = True
    if not rough.any():
        return pieces, codes, owners
    found = [tokens.terms(piece) for piece in take(pieces, np.flatnonzero(rough)).to_pylist()]
    kept = take(pieces, np.flatnonzero(~rough))
    added = from_arrays(arrays.Strings.arrays(term for some in found for term in some))
    terms, places = distinct(pa.concat_arrays([kept, added]))
    counts = np.array([len(some) for some in found])
    is_rough = rough[codes]
    which = (np.cumsum(rough) - 1)[codes[is_rough]]
    theirs = places[len(kept) :][arrays.spans((np.cumsum(counts) - counts)[which], counts[which])]
    others = (np.cumsum(~rough, dtype=np.int32) - 1)[codes[~is_rough]]
    owners = np.concatenate([owners[~is_rough], np.repeat(owners[is_rough], counts[which])])
    return terms, np.concatenate([others, theirs]), owners


def ranges(terms: Terms, bounds: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """For each reducer that owns some of these sorted terms, where its share starts and ends."""
    strings = arrays.Strings(to_arrays(terms))
    cuts = [0, *(bisect.bisect_left(strings, bound) for bound in bounds), len(terms)]
    return ((owner, *span) for owner, span in enumerate(pairwise(cuts)) if span[0] < span[1])
