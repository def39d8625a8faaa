"""Commands on pictures, and the web page."""

from typing import Annotated

import typer

import sadm
from sadm.cli.content import Rebuild, report, updating, working
from sadm.cli.ingest import progress_bar, say
from sadm.cli.options import (
    Best,
    Folder,
    Given,
    Listing,
    Master,
    Spread,
    Store,
    groups,
    launching,
    text,
)
from sadm.cli.records import selecting
from sadm.errors import UsageError

Features = Annotated[
    list[str], text("NAME", "Repeatable.  [default: colour and perceptual]", "--feature")
]


@groups(how=working, where=launching)
def index_images(
    how: Given,
    where: Given,
    features: Features = [],  # noqa: B006
    rebuild: Rebuild = False,
    store: Store = None,
) -> None:
    """Index the colours and patterns of pictures."""
    with progress_bar() as progress:
        done = sadm.index_images(
            store=store, features=features, rebuild=rebuild, progress=progress, **how, **where
        )
    report(done, "pictures", "could not be decoded")


@groups(chosen=selecting)
def similar(
    chosen: Given,
    image: Annotated[str | None, typer.Argument(metavar="IMAGE")] = None,
    folder: Folder = None,
    k: Best = 10,
    features: Features = [],  # noqa: B006
    threshold: Annotated[float, text("SCORE", "With --duplicates: the least for a copy.")] = 0.9,
    runner: Spread = "local",
    master: Master = None,
    style: Listing = "table",
    store: Store = None,
) -> None:
    """Find pictures like IMAGE. With --duplicates [DIR] instead, group near-copies."""
    import os

    from sadm.cli import tables

    grouping = chosen.pop("duplicates")
    if grouping and (folder or os.path.isfile(image or "") or features or runner != "local"):
        raise UsageError(
            "--duplicates takes a folder and filters, but no picture, feature or runner"
        )
    if not grouping and image is None:
        raise UsageError("give a picture, or --duplicates")
    with sadm.ImageIndex(store, updating, runner=runner, master=master) as index:
        selection = sadm.Selection(image if grouping else folder, **chosen)
        if grouping:
            found = index.duplicates(selection, threshold=threshold)
        else:
            found = [index.similar(image or "", selection, k=k, features=features)]
    group = ["group"] * grouping
    rows = (
        tables.located(hit.uri) | {"score": hit.score} | dict.fromkeys(group, number)
        for number, hits in enumerate(found, 1)
        for hit in hits
    )
    tables.write(rows, style, ["uri", "path", "score", *group], [*group, "score", "path"])


def serve(
    port: Annotated[int, text("N", "On 127.0.0.1.  [default: any that is free]")] = 0,
    store: Store = None,
) -> None:
    """Offer the report and the searches as a web page, on this machine only."""

    def ready(address: str) -> None:
        print(address, flush=True)
        say("Open that address, and keep it to yourself. Ctrl-C stops the server.")

    sadm.serve(store=store, port=port, on_ready=ready)
