import csv
import os
from collections import Counter
from pathlib import Path

import pymongo
import pytest
from lxml import etree

import sadm
from sadm import engines
from sadm.bench import synthetic
from tests.helpers import ROOT, cli


def test_invented_records_have_the_published_mix():
    counts = Counter(record.category for record in synthetic.records(7517))
    assert counts == {"document": 3247, "image": 1956, "audio": 1674, "video": 640}


def test_a_synthetic_run_leaves_the_users_store_alone(store):
    sadm.ingest(ROOT / "examples", store=store)
    before = list(sadm.records(store=store))
    options = ["--synthetic", "200", "--block-size", "100KB,64MB", "--repeats", "2"]
    said = cli("bench", "blocks", *options, "--store", store).stdout
    assert list(sadm.records(store=store)) == before
    database = "mongodb" if store.startswith("mongodb") else "sqlite"
    assert f"on {database}" in said and "Fastest: --engine m" in said
    rows = list(csv.DictReader(Path("sadm-bench/blocks.csv").read_text().splitlines()))
    assert len(rows) == 4 * 2 * 2
    assert all(float(r["fastest"]) <= float(r["median"]) <= float(r["slowest"]) for r in rows)
    assert [int(r["blocks"]) > 1 for r in rows[:4]] == [True, True, False, False]
    for name in synthetic.MIX:
        assert len(etree.parse(f"sadm-bench/{name}.svg").findall("{*}rect")) == 2 + 4
    if database == "mongodb":
        with pymongo.MongoClient(store) as client:
            assert not [name for name in client.list_database_names() if "scratch" in name]


def test_the_users_catalogue_is_timed_and_unequal_results_are_caught(monkeypatch):
    sadm.ingest(ROOT / "examples")
    result = sadm.bench_blocks(repeats=1)
    assert len(result.timings) == 5 * 6 * 2
    assert os.listdir() == ["sadm.db"]
    monkeypatch.setattr(engines, "by_mapreduce", lambda c, _, w, *r: engines.by_pipeline(c, [], w))
    with pytest.raises(sadm.SadmError, match="results for document differ"):
        sadm.bench_blocks(repeats=1)
