"""Start-up, beside importing typer."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from common import SADM, heading, quietly, race, row, workspace

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"

if __name__ == "__main__":
    with workspace() as folder:

        def run():
            store = tempfile.mktemp(dir=folder)
            quietly(SADM, "run", EXAMPLES, "--store", store, "-o", folder / "4v.xml")

        typer = partial(quietly, sys.executable, "-c", "import typer")
        base, *ours = race(typer, partial(quietly, SADM, "--help"), run, rounds=9)
    heading("Command", "sadm (s)", "import typer (s)", "Ratio")
    for command, seconds in zip(("--help", "run examples"), ours, strict=True):
        row(command, seconds, base, seconds / base)
