"""Ingest seeded mutations of the corpus: `python -m tests.mutations [COUNT [SEED]]`."""

import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import sadm
from tests.helpers import CORPUS, cli

# A reader of ours that throws has a bug. A library that throws has merely met a bad file.
OURS = ("structure", "rtf", "wordperfect", "text", "consolidate", "read")
EXTREMES = (bytes(4), b"\xff" * 4, b"\x7f\xff\xff\xff", b"\0\0\0\x01", b"\x01\0\0\0")


def mutate(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        near = int(rng.expovariate(1 / 300))  # headers and indexes lie at the ends
        at = rng.choice([near, near, -near, rng.getrandbits(32)]) % max(len(data), 1)
        length = rng.choice([1, 4, 64, 4096])
        start, end, new = rng.choice(
            [
                (at, at + 1, rng.randbytes(1)),
                (at, at + 4, rng.choice(EXTREMES)),
                (at, at + length, rng.randbytes(length)),
                (at, at + length, b""),
                (at, at, data[at : at + length]),
                (at + 1, len(data), b""),
            ]
        )
        data[start:end] = new
    return bytes(data) or b"\0"


def survive(folder, count, seed):
    """Counts of the problems met, by profile, tool and kind."""
    rng = random.Random(seed)
    originals = sorted(path for path in (CORPUS / "files").rglob("*") if path.is_file())
    (tree := folder / "tree").mkdir()
    for n, original in enumerate(rng.choices(originals, k=count)):
        name = re.sub(r"[^\w.]", "_", original.name)
        (tree / f"{n}-{name}").write_bytes(mutate(original.read_bytes(), rng))
    problems = Counter()
    for profile in ("default", "full"):
        cli("ingest", tree, "--profile", profile, "--store", store := folder / f"{profile}.db")
        records = list(sadm.records(store=store))
        assert sorted(r.path for r in records) == sorted(map(str, tree.iterdir()))
        assert [(r.path, p) for r in records for p in r.problems if p.tool in OURS] == []
        assert [r.path for r in records for p in r.problems if p.kind == "timeout"] == []
        problems.update((profile, p.tool, p.kind) for r in records for p in r.problems)
    return problems


if __name__ == "__main__":
    count, seed = map(int, [*sys.argv[1:], *["10000", "1"][len(sys.argv) - 1 :]])
    with tempfile.TemporaryDirectory() as folder:
        for problem, files in sorted(survive(Path(folder), count, seed).items()):
            print(*problem, files)
    print(f"{count} mutations, each with one record in both profiles")
