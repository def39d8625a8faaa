"""Commands that measure."""

from typing import Annotated

import typer

import sadm
from sadm.cli.ingest import progress_bar, say
from sadm.cli.options import Master, Runner, Store, text


def blocks(
    synthetic: Annotated[
        int | None, text("N", "Time N invented records, in a catalogue that is then dropped.")
    ] = None,
    block_size: Annotated[
        list[str], text("SIZE", "A size to try. Repeatable.  [default: 64MB to 2048MB]")
    ] = [],  # noqa: B006
    repeats: Annotated[int, text("N", "Runs of each setting.")] = 3,
    runner: Runner = None,
    master: Master = None,
    out: Annotated[str, text("DIR", "The folder for the CSV file and the charts.")] = "sadm-bench",
    store: Store = None,
) -> None:
    """Time both engines for each category and block size, and recommend a setting."""
    from sadm.bench.blocks import SIZES
    from sadm.paths import shown
    from sadm.units import show_size

    with progress_bar("runs") as progress:
        result = sadm.bench_blocks(
            store=store,
            synthetic=synthetic,
            block_sizes=[size for given in block_size for size in given.split(",")] or SIZES,
            repeats=repeats,
            runner=runner or "inline",
            master=master,
            out=out,
            progress=progress,
        )
    row = "{:<10}{:>10}{:>8}{:>26}{:>26}"
    print(f"Seconds on {result.database}: the median of {repeats} (fastest to slowest)\n")
    print(row.format("CATEGORY", "BLOCK", "BLOCKS", "MATCH-AGGREGATE", "MAPREDUCE"))
    for pair in zip(result.timings[::2], result.timings[1::2], strict=True):
        cells = (f"{t.median:.3f} ({t.fastest:.3f} to {t.slowest:.3f})" for t in pair)
        print(row.format(pair[0].category, show_size(pair[0].block_bytes), pair[0].blocks, *cells))
    size = show_size(result.block_bytes).replace(".0", "").replace(" ", "")
    where = f" --runner {runner}" if runner and result.engine == "mapreduce" else ""
    print(f"\nAll results were equal. Fastest: --engine {result.engine}{where} --block-size {size}")
    say(f"Wrote blocks.csv and a chart for each category in {shown(out)}")


app = typer.Typer(help="Measure sadm on your own catalogue.", rich_markup_mode=None)
app.command()(blocks)
