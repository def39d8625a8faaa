"""Commands that fill the catalogue."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer

import sadm
from sadm.cli.options import (
    Given,
    Master,
    Memory,
    Spread,
    Store,
    Timeout,
    Workers,
    choice,
    flag,
    groups,
    text,
)


def reading(
    profile: Annotated[
        Literal["default", "full"], choice("full runs every tool that helps, and deeper checks.")
    ] = "default",
    workers: Workers = None,
    force: Annotated[bool, flag("--force", "Read every file again.")] = False,
    retry: Annotated[bool, flag("--retry", "Read again the files on which a tool failed.")] = False,
    exclude: Annotated[
        list[str], text("GLOB", "Leave out matching names, or paths below DIR. Repeatable.")
    ] = [],  # noqa: B006
    hashes: Annotated[
        list[str], text("NAME", "sha256, md5, sha1, sha512 or none. Repeatable.", "--hash")
    ] = ["sha256"],  # noqa: B006
    follow_links: Annotated[
        bool, flag("--follow-links", "Read what links point to, once each.")
    ] = False,
    timeout: Timeout = 60,
    memory: Memory = "2GB",
) -> None:
    """The options of `sadm.ingest`."""


@groups(how=reading)
def ingest(
    folders: Annotated[list[str], typer.Argument(metavar="DIR...")],
    how: Given,
    runner: Spread = "local",
    master: Master = None,
    store: Store = None,
) -> None:
    """Bring the catalogue up to date with folders."""
    with progress_bar() as progress:
        result = sadm.ingest(
            *folders, store=store, runner=runner, master=master, progress=progress, **how
        )
    counts = (f"{getattr(result, n):,} {n}" for n in ("added", "changed", "unchanged", "removed"))
    say(f"{', '.join(counts)}, in {result.seconds:.1f} s")
    conclude(result.failed, result.unreadable)


def forget(folder: Annotated[str, typer.Argument(metavar="DIR")], store: Store = None) -> None:
    """Drop a folder's records and history. Its files are not touched."""
    say(f"Forgot {sadm.forget(folder, store=store):,} records")


def say(message: str) -> None:
    print(message, file=sys.stderr)


def conclude(failed: int, unreadable: int) -> None:
    if failed:
        say(f"{failed:,} without full details: see `sadm list --failed`")
    if unreadable:
        say(f"{unreadable:,} could not be read: see `sadm list --unreadable`")
        raise typer.Exit(3)


@contextmanager
def progress_bar(unit: str = "files") -> Iterator[Callable[[int, int | None], None] | None]:
    """A bar with the rate and the time left, if a person is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(f"{unit}, {{task.fields[rate]:,.0f}}/s,"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=None, rate=0)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, rate=bar.tasks[0].speed or 0
        )
