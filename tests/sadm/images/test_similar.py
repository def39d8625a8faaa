import json
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance

import sadm
from sadm.images import copies, searching
from sadm.images.nearest import nearest
from tests import samples
from tests.helpers import ROOT, cli, needs
from tests.samples import write_tree

CHANGES = {
    "resized": lambda p: p.resize((70, 50)),
    "brightened": lambda p: ImageEnhance.Brightness(p).enhance(1.25),
    "cropped": lambda p: p.crop((13, 2, 157, 110)),
    "turned": lambda p: p.rotate(90, expand=True),
    "mirrored": lambda p: p.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
}


def names(hits):
    return [os.path.relpath(hit.path, "tree") for hit in hits]


def collection(count=40, store=None):
    files = {f"{n}.jpg": samples.image("JPEG", seed=n) for n in range(count)}
    sadm.ingest(
        write_tree("tree", files | {"cut.png": samples.image("PNG")[:300], "a.txt": "a"}),
        store=store,
    )
    return sadm.index_images(store=store)


def test_an_altered_picture_finds_its_original(monkeypatch):
    monkeypatch.setattr(searching, "CANDIDATES", 10)
    collection(150)
    with sadm.ImageIndex() as index:
        for name, change in CHANGES.items():
            for seed in range(5):
                change(samples.picture(seed=seed)).save("query.jpg", quality=50)
                assert names(index.similar("query.jpg", k=1)) == [f"{seed}.jpg"], name


def test_indexing_is_incremental_and_names_what_it_cannot_decode(store):
    done = collection(5, store)
    assert (done.files, done.computed, [uri[-7:] for uri in done.failures]) == (5, 6, ["cut.png"])
    said = cli("index", "images", "--store", store).stderr
    assert "tree/cut.png: it does not decode" in said and "(0 read now)" in said
    os.rename("tree/0.jpg", "query.jpg")
    sadm.ingest(write_tree("tree", {"new.png": samples.image("PNG", seed=0)}), store=store)
    found = names(sadm.similar("query.jpg", store=store))
    assert found[0] == "new.png" and sorted(found[1:]) == [f"{n}.jpg" for n in range(1, 5)]
    assert names(sadm.similar("query.jpg", sadm.Selection(type="png"), store=store)) == ["new.png"]
    assert sadm.similar("query.jpg", sadm.Selection(category="audio"), store=store) == []


@pytest.mark.parametrize("runner", ["local", "mpi", pytest.param("spark", marks=needs("java"))])
def test_runners_write_the_same_index(runner):
    collection()
    (here,) = (path.read_bytes() for path in Path("sadm.db-indexes").glob("*/pictures"))
    sadm.index_images(runner=runner, force=True)
    assert [path.read_bytes() for path in Path("sadm.db-indexes").glob("*/pictures")] == [here]


@needs("java")
def test_spark_ranks_the_same(monkeypatch):
    monkeypatch.setattr(searching, "CANDIDATES", 12)
    collection()
    with sadm.ImageIndex() as here, sadm.ImageIndex(runner="spark") as there:
        for selection in (None, sadm.Selection(min_size=Path("tree/7.jpg").stat().st_size)):
            assert there.similar("tree/7.jpg", selection, k=6) == here.similar(
                "tree/7.jpg", selection, k=6
            )


def page(seed):
    rng, sheet = random.Random(seed), Image.new("L", (620, 877), 240)
    words = samples.PROSE.split()
    lines = (" ".join(rng.choices(words, k=17))[:78] for _ in range(42))
    ImageDraw.Draw(sheet).text((60, 70), "\n".join(lines), 20, font_size=14)
    return sheet


@pytest.mark.parametrize("exact", [20_000, 10])
def test_near_copies_are_grouped_and_pages_of_one_book_are_not(monkeypatch, exact):
    monkeypatch.setattr(copies, "_EXACT", exact)
    os.makedirs("tree/book")
    changes = CHANGES | {"cropped": lambda p: p.crop((8, 6, 152, 114))}
    for name, change in changes.items():
        change(samples.picture(seed=3)).save(f"tree/3-{name}.jpg")
    for seed in range(12):
        page(seed).save(f"tree/book/{seed}.png")
    page(4).resize((400, 566)).save("tree/book/4-small.jpg", quality=60)
    collection()
    with sadm.ImageIndex() as index:
        assert list(map(names, index.duplicates())) == [
            sorted(["3.jpg", *(f"3-{name}.jpg" for name in CHANGES)]),
            ["book/4-small.jpg", "book/4.png"],
        ]
    lines = cli("similar", "--duplicates", "tree/book", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["group"] for line in lines] == [1, 1]


def test_the_feature_in_the_docs():
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/pictures.md").read_text(), re.S)[1]
    Path("light.py").write_text(source)
    collection(5)
    Image.new("L", (9, 9), 250).save("tree/white.png")
    sadm.ingest("tree")
    cli("index", "images", "--feature", "light.py", "--feature", "colour")
    assert sadm.similar("tree/white.png", features=["light"])[1].score < 0.7
    Path("light.py").write_text(source.replace("picture.mean", "(picture * 0).mean"))
    assert {hit.score for hit in sadm.similar("tree/white.png", features=["light"])} == {1}


def test_messages():
    sadm.ingest(write_tree("tree", {"a.txt": "a"}))
    assert "run `sadm index images`" in cli("similar", "a.jpg", status=1).stderr
    cli("index", "images")
    assert "holds no pictures" in cli("similar", "a.jpg", status=1).stderr
    collection(2)
    assert "No such file" in cli("similar", "a.jpg", status=1).stderr
    assert "not in a picture format" in cli("similar", "tree/a.txt", status=1).stderr
    assert "colour, perceptual" in cli("similar", "tree/0.jpg", "--feature", "x", status=2).stderr
    assert "give a picture" in cli("similar", status=2).stderr


@given(st.integers(1, 400), st.integers(1, 40), st.integers(1, 4))
def test_nearest_takes_the_earliest_of_equals(size, count, levels):
    rng = np.random.default_rng(size)
    sketches, allowed = (
        rng.integers(0, levels, (size, 3)).astype(np.float32),
        rng.random(size) < 0.7,
    )
    expected = sorted(np.flatnonzero(allowed), key=lambda place: -sketches[place].sum())
    assert (
        nearest(sketches, np.ones((1, 3), np.float32), count, allowed)[0].tolist()
        == expected[:count]
    )
