"""Default ingest beside `exiftool -j -r`, one process per core: ingest.py [FILES [SEED...]]"""

import sys
from functools import partial

from common import fresh_ingest, heading, make_tree, per_core, race, row, workspace

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 4000
    heading("Files", "Seed", "sadm (s)", "ExifTool (s)", "Times as fast")
    for seed in sys.argv[2:] or [1, 2, 3]:
        with workspace() as folder:
            tree = make_tree(folder / "tree", count, seed)
            exiftool = partial(per_core, ["exiftool", "-j", "-r"], sorted(tree.iterdir()))
            ours, theirs = race(fresh_ingest(tree), exiftool, rounds=3 if count < 10000 else 1)
            row(f"{count:,}", seed, ours, theirs, theirs / ours)
