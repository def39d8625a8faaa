"""Launch a job over a list of blocks, and collect what it yields."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from mrjob.step import StepFailedException

from mapreduce.job import BlockJob

Runner = Literal["inline", "local"]

logging.getLogger("mrjob").addHandler(logging.NullHandler())


class JobError(Exception):
    """A task failed. The message is the last that it said."""


def run(
    job_class: type[BlockJob],
    blocks: Sequence[object],
    settings: Mapping[str, Any],
    runner: Runner,
    scratch: Path,
) -> Iterator[tuple[Any, Any]]:
    """Run one map task per block, keeping all temporary files in the private folder `scratch`."""
    (scratch / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    # A file for each block, since mrjob's own runners ignore split sizes but never join files.
    (scratch / "blocks").mkdir()
    for number, block in enumerate(blocks):
        line = f"{number}\t{json.dumps(block)}\n"
        (scratch / "blocks" / f"{number:06}").write_text(line, encoding="utf-8")
    cores = 1 if runner == "inline" else len(os.sched_getaffinity(0))
    job = job_class(
        [
            *("--runner", runner, "--no-conf", "--no-bootstrap-mrjob"),
            *("--python-bin", sys.executable, "--num-cores", str(cores)),
            *("--local-tmp-dir", str(scratch), "--settings", str(scratch / "settings.json")),
            str(scratch / "blocks"),
        ]
    )
    with job.make_runner() as launched:
        try:
            launched.run()
        except StepFailedException as error:
            raise JobError(_last_words(scratch) or str(error)) from None
        yield from job.parse_output(launched.cat_output())


def _last_words(scratch: Path) -> str:
    logs = (log.read_text(errors="replace").strip() for log in scratch.rglob("stderr"))
    return next((log.splitlines()[-1] for log in logs if "Traceback" in log), "")
