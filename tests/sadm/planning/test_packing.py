import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sadm import UsageError
from sadm.planning import costs, packing
from sadm.units import parse_duration


@st.composite
def collections(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    count = draw(st.sampled_from([1, 2, 7, 60, 3000]))
    seconds = rng.lognormal(0, draw(st.sampled_from([0, 1, 2.5])), count)
    return seconds, 128.0 * 2 ** rng.integers(0, 4, count), rng.integers(0, 5, count)


@given(collections(), st.integers(1, 80))
def test_a_count_of_shards_ends_near_the_bound(files, count):
    loads = np.bincount(packing.by_count(*files, count), files[0])
    assert len(loads) <= count and loads.all()
    bound = max(files[0].sum() / count, files[0].max())
    assert loads.max() <= (1.05 * bound if len(files[0]) > 100 * count else bound + files[0].max())


@given(collections(), st.sampled_from([0.5, 5, 500]))
def test_shards_of_a_length_isolate_giants_and_do_not_mix_memory(files, length):
    seconds, memory, _ = files
    shards = packing.by_length(*files, length)
    assert ((np.bincount(shards, seconds) <= length) | (np.bincount(shards) == 1)).all()
    assert len(set(zip(shards, memory, strict=True))) == shards.max() + 1


def test_like_formats_stay_together():
    format = np.arange(4000) % 4
    shards = packing.by_count(np.ones(4000), np.ones(4000), format, 4)
    assert [np.bincount(format[shards == n]).max() >= 990 for n in range(4)] == [True] * 4


def test_a_fit_finds_the_line_and_covers_the_memory():
    rng = np.random.default_rng(1)
    terms = costs.features(work := rng.lognormal(14, 1, 40), rng.lognormal(12, 1, 40))
    memory = (3e7 + 12 * work) * rng.uniform(0.9, 1.1, 40)
    cost = costs.fit(terms, 0.1 + 2e-7 * work, memory)
    assert cost.seconds == pytest.approx((0.1, 2e-7, 0), rel=0.01, abs=1e-10)
    assert (terms @ cost.memory >= memory).all() and (terms @ cost.memory < 1.5 * memory).all()


@pytest.mark.parametrize("text", ["90m", "1.5h", "1,5 Hours", "1h30min", "01:30:00", "0-1:30:00"])
def test_durations_as_people_type_them(text):
    assert parse_duration(text, "length") == 5400


@pytest.mark.parametrize("text", ["90", "10:00", "0s", "-1h", "soon"])
def test_a_duration_that_is_ambiguous_or_wrong(text):
    with pytest.raises(UsageError, match="not understood"):
        parse_duration(text, "length")
