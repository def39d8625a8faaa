"""Every operator against brute force, on points that crowd the borders, seams and poles."""

import json
import math
import random
import tempfile
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

import sadm
from fits_wrappers.model import Field
from sadm.geo import clusters, joins, pairs, points
from tests.helpers import fill, needs

RADIUS = 6_371_008.8
SEEDS = st.integers(0, 10**6)
MODES = pytest.mark.parametrize(
    ("partitioner", "kept"), list(product(("binary", "grid", "none"), (False, True)))
)
FEW = settings(max_examples=10)


@pytest.fixture(autouse=True)
def _small_partitions(monkeypatch):
    monkeypatch.setattr(points, "PARTITION", 7)
    monkeypatch.setattr(joins, "TASK", 10)
    monkeypatch.setattr(clusters, "LEAST_TASK", 20)


def scatter(rng, count):
    """Longitude, latitude and time. Half are on a lattice, so they coincide and lie on edges."""
    found = []
    for _ in range(count):
        x, y = rng.choice([(0, 0), (180, 10), (0, 89.5), (100, -89.5)])
        dx, dy = (rng.randint(-4, 4) / 4 if len(found) % 2 else rng.gauss(0, 0.3) for _ in "xy")
        x = rng.choice([-180, 180]) if x + dx == 180 else (x + dx + 180) % 360 - 180
        when = rng.choice([None, *range(0, 6 * 3600, 1800)])
        found.append((round(x, 7), round(max(min(y + dy, 90), -90), 7), when and when + 10**9))
    return [(x, y, when or None) for x, y, when in found]


def iso(when):
    return datetime.fromtimestamp(when, UTC).isoformat()[:19]


def opened(spots, partitioner="binary", kept=False, store=None, **options):
    def record(number, x, y, when):
        values = {"gpsLongitude": x, "gpsLatitude": y} | ({"created": iso(when)} if when else {})
        fields = [Field("image", k, v, ["a"], "SINGLE_RESULT") for k, v in values.items()]
        return sadm.Record(uri=f"file:///data/{number // 40}/{number:04}", metadata=fields)

    store = store or tempfile.mktemp(dir=".")
    fill(
        store, [sadm.Record(uri="file:///data/none"), *(record(n, *s) for n, s in enumerate(spots))]
    )
    if kept:
        sadm.index_geo(store=store, partitioner=partitioner)
    return sadm.GeoIndex(store, partitioner=None if kept else partitioner, **options)


def number(spot):
    return int(spot.columns["n"] if isinstance(spot, sadm.Place) else spot.uri[-4:])


def haversine(one, other):
    x1, y1, x2, y2 = map(math.radians, (*one[:2], *other[:2]))
    h = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
    return 2 * RADIUS * math.asin(min(math.sqrt(h), 1))


def in_time(one, other, seconds):
    return seconds is None or bool(one[2] and other[2] and abs(one[2] - other[2]) <= seconds)


def in_box(spot, west, south, east, north, strict):
    x, y, _ = spot
    turn, width = (x - west) % 360, (east - west) % 360
    if strict:
        return 0 < turn < width and south < y < north
    return (turn <= width or abs(y) == 90) and south <= y <= north


BOXES = [
    (-0.5, -0.25, 0.75, 0.5),
    (179.5, 9.5, -179.25, 10.5),
    (179, 9, 180, 11),
    (0.25, 89, 1, 90),
]


@MODES
@FEW
@given(seed=SEEDS)
def test_filter_and_nearest(partitioner, kept, seed):
    spots = scatter(rng := random.Random(seed), 120)
    with opened(spots, partitioner, kept) as geo:
        for box, predicate in product(BOXES, ("intersects", "within")):
            expected = [n for n, s in enumerate(spots) if in_box(s, *box, predicate == "within")]
            assert list(map(number, geo.filter(bbox=box, predicate=predicate))) == expected
        start, end = 10**9 + 3600, 10**9 + 9000
        found = geo.filter(start=iso(start), end=iso(end))
        assert list(map(number, found)) == [
            n for n, s in enumerate(spots) if start <= (s[2] or 0) < end
        ]
        assert (found.unplaced, found.untimed) == (1, sum(s[2] is None for s in spots))
        for target in scatter(rng, 6):
            apart, at = [haversine(target, s) for s in spots], target[1::-1]
            for metres in (0, rng.choice(apart), sorted(apart)[9], 3e7):  # a point is on the limit
                expected = [n for n, d in enumerate(apart) if d <= metres + 1e-6]
                if metres < 1.9e7 or metres == 3e7:  # near the antipode, haversine is too coarse
                    assert list(map(number, geo.filter(at=at, distance=metres))) == expected
            same = geo.filter(region=shapely.Point(target[:2]).wkt, predicate="contains")
            assert list(map(number, same)) == [n for n, d in enumerate(apart) if d < 1e-6]
            nearest = geo.nearest(at, k=(k := rng.choice([1, 9, 20])))
            assert [s.metres for s in nearest] == pytest.approx(sorted(apart)[:k], abs=0.01)
            assert all(s.metres == pytest.approx(apart[number(s)], abs=0.01) for s in nearest)


def places(shapes, times):
    features = [
        {"geometry": shape.__geo_interface__, "properties": {"n": n, "time": when and iso(when)}}
        for n, (shape, when) in enumerate(zip(shapes, times, strict=True))
    ]
    Path("places.json").write_text(json.dumps({"features": features}))
    return "places.json"


def check_joins(geo, other, apart, limit, seconds, slack=0.01):
    """`apart` has the distance of every pair that is in time."""
    found = {
        (number(s), number(s.other)): s.metres
        for s in geo.join(other, distance=limit, tolerance=seconds)
    }
    assert len(found) == len(geo.join(other, distance=limit, tolerance=seconds))
    assert found == pytest.approx(
        {pair: d for pair, d in apart.items() if d <= limit + 1e-6}, abs=slack
    )
    nearest = list(geo.nearest_join(other, k=3, tolerance=seconds))
    for left in {left for left, _ in apart} | set(map(number, nearest)):
        expected = sorted(d for (one, _), d in apart.items() if one == left)[:3]
        own = [s for s in nearest if number(s) == left]
        assert [s.metres for s in own] == pytest.approx(expected, abs=max(slack, 0.5))
        assert [apart[left, number(s.other)] for s in own] == pytest.approx(
            expected, abs=max(slack, 0.5)
        )


@MODES
@FEW
@given(
    seed=SEEDS, seconds=st.sampled_from([None, 1800]), limit=st.sampled_from([0, 40_000, 90_000])
)
def test_joins_with_points(partitioner, kept, seed, seconds, limit):
    spots, theirs = scatter(rng := random.Random(seed), 70), scatter(rng, 30)
    file = places([shapely.Point(s[:2]) for s in theirs], [s[2] for s in theirs])
    sides = [(file, theirs), (sadm.Selection(), spots), (sadm.Selection("/data/0"), spots[:40])]
    with opened(spots, partitioner, kept) as geo:
        for other, right in sides:
            apart = {
                (n, m): haversine(one, two)
                for (n, one), (m, two) in product(enumerate(spots), enumerate(right))
                if in_time(one, two, seconds) and (other == file or n != m)
            }
            check_joins(geo, other, apart, limit, seconds)


SHAPES = shapely.from_wkt(
    [
        "POLYGON ((-1 -1, 1 -1, 0 1, -1 -1), (-0.25 -0.5, 0.25 -0.5, 0 0, -0.25 -0.5))",
        "POLYGON ((179.1 9.1, 179.9 9.1, 179.9 10.6, 179.1 9.1))",
        "LINESTRING (-3 89.3, 40 89.8)",
        "MULTIPOINT (100 -89.9, -179.9 10.1)",
    ]
)


def to_shape(spot, shape):
    if shape.intersects(shapely.Point(spot[:2])):
        return 0
    x, y = np.radians(shapely.get_coordinates(shapely.segmentize(shape, 0.001))).T
    east, north = np.radians(spot[:2])
    h = np.sin((y - north) / 2) ** 2 + np.cos(y) * np.cos(north) * np.sin((x - east) / 2) ** 2
    return 2 * RADIUS * np.arcsin(np.sqrt(h.min()))


@MODES
@pytest.mark.parametrize("seconds", [None, 3600])
def test_joins_with_shapes(partitioner, kept, seconds):
    spots = scatter(random.Random(f"{partitioner}{kept}"), 50)
    times = [10**9 + 3600 * n for n in range(1, 5)]
    file = places(SHAPES, times)
    both = [
        (n, m)
        for n, s in enumerate(spots)
        for m in range(4)
        if in_time(s, (0, 0, times[m]), seconds)
    ]
    with opened(spots, partitioner, kept) as geo:
        for predicate in ("intersects", "within", "contains"):
            found = geo.join(file, predicate=predicate, tolerance=seconds)
            test = getattr(shapely, predicate)
            expected = [(n, m) for n, m in both if test(shapely.Point(spots[n][:2]), SHAPES[m])]
            assert [(number(s), number(s.other)) for s in found] == expected
        apart = {(n, m): to_shape(spots[n], SHAPES[m]) for n, m in both}
        check_joins(geo, file, apart, 45_000, seconds, slack=20)


@MODES
@FEW
@given(
    seed=SEEDS,
    seconds=st.sampled_from([None, 3600]),
    least=st.integers(1, 9),
    limit=st.sampled_from([1, 9e3, 2e4, 5e4]),
)
def test_clusters_are_those_of_scikit_learn(partitioner, kept, seed, seconds, least, limit):
    spots = scatter(random.Random(seed), 240)
    apart = np.array(
        [[haversine(a, b) if in_time(a, b, seconds) else 1e9 for a in spots] for b in spots]
    )
    timed = np.flatnonzero(apart.diagonal() == 0)
    model = DBSCAN(limit, min_samples=least, metric="precomputed").fit(apart[timed][:, timed])
    theirs, core = dict(zip(timed, model.labels_, strict=True)), timed[model.core_sample_indices_]
    with opened(spots, partitioner, kept) as geo:
        found = {
            number(s): s for s in geo.cluster(distance=limit, min_files=least, tolerance=seconds)
        }
    assert sorted(n for n, s in found.items() if s.core) == core.tolist()
    assert [found[n].cluster is None for n in range(240)] == [
        theirs.get(n, -1) < 0 for n in range(240)
    ]
    matched = {(found[n].cluster, theirs[n]) for n in core}
    assert len(matched) == len(dict(matched)) == len(set(model.labels_) - {-1})
    for n in (n for n, s in found.items() if s.cluster and not s.core):
        own = [apart[n, m] for m in core if found[m].cluster == found[n].cluster]
        assert min(own) == pytest.approx(apart[n, core].min(), abs=1e-5)


def test_a_crowd_is_clustered_but_its_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(pairs, "MOST", 1000)
    with opened([(5.0, 5.0, None)] * 300) as geo:
        assert {(s.cluster, s.core) for s in geo.cluster()} == {(1, True)}
        with pytest.raises(sadm.UsageError, match="over 1,000 pairs"):
            geo.join(sadm.Selection())


def test_a_kept_index_is_never_stale(store):
    with opened([(1.0, 1.0, None)], kept=True, store=store) as geo:
        assert len(geo.filter(bbox="0,0,2,2")) == 1
        with opened([(3.0, 3.0, None)] + [(1.0, 1.0, None)] * 41, store=store):
            assert len(geo.filter(bbox="0,0,2,2")) == 41
        sadm.forget("/data/0", store=store)
        assert len(geo.filter(bbox="0,0,2,2")) == 2
        sadm.forget("/data/1", store=store)
        assert not [
            *geo.cluster(),
            *geo.nearest("1,1"),
            *geo.nearest_join(sadm.Selection()),
            *geo.join(sadm.Selection()),
        ]


@needs("java")
def test_spark_gives_the_same_answers():
    spots, file = scatter(random.Random(1), 200), places(SHAPES, [None] * 4)

    def answers(**how):
        with opened(spots, **how) as geo:
            asked = [geo.filter(bbox=BOXES[1]), geo.cluster(distance="20km", tolerance="2h")]
            asked += [geo.join(other, distance="30km") for other in (file, sadm.Selection())]
            return list(map(list, asked))

    assert all(here := answers()) and answers(runner="spark", partitioner="grid") == here
