"""Word count and index building on each runner, from text that has been extracted."""

from functools import partial

import prose
from common import SADM, heading, measured, quietly, race, row, workspace

RUNNERS = {
    "MPI": "--runner mpi",
    "MPI, no overlap": "--runner mpi --no-overlap",
    "mrjob local": "--runner local",
    "Spark": "--runner spark",
    "Threads": "",
}

if __name__ == "__main__":
    with workspace() as folder:
        prose.write(folder / "tree", 10_000, 56_000)
        size = sum(path.stat().st_size for path in folder.rglob("*.txt")) >> 20
        store = ["--store", folder / "db"]
        quietly(SADM, "ingest", folder / "tree", *store)
        print(f"{size} MB; the first index, with extraction: ", measured("index", "text", *store))
        heading("Job", *RUNNERS, "MPI against the faster peer")
        for job in (["words"], ["index", "text", "--rebuild"]):
            runs = (partial(quietly, SADM, *job, *store, *how.split()) for how in RUNNERS.values())
            seconds = race(*runs)
            row(" ".join(job), *seconds, min(seconds[2:4]) / seconds[0])
