"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from mapreduce.mpi import Mpi
from sadm.errors import UsageError

Command = Callable[..., None]
Given = dict[str, Any]  # the values of a group of options, as keyword arguments for the API

Store = Annotated[
    str | None,
    Option(
        metavar="FILE|URI",
        help="The catalogue: a file, or mongodb://HOST/DB.  [default: $SADM_STORE or sadm.db]",
    ),
]
Workers = Annotated[int | None, Option(metavar="N", help="Worker processes.  [default: all cores]")]
Runner = Annotated[
    Literal["inline", "local", "spark", "hadoop", "mpi"] | None,
    Option(case_sensitive=False, help="Where MapReduce runs.  [default: in this process]"),
]
Spread = Annotated[
    Literal["local", "spark"], Option(case_sensitive=False, help="Where the work is done.")
]
Master = Annotated[
    str | None,
    Option(metavar="URL", help="Spark's master, such as spark://HOST:7077.  [default: local[*]]"),
]
Folder = Annotated[str | None, Argument(metavar="[DIR]", help="Only the files under it.")]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="The time for a file, and again for each 100 MB.")
]
Memory = Annotated[str, Option(metavar="SIZE", help="The most memory that a worker may use.")]
Best = Annotated[int, Option("-k", metavar="N", help="How many to show.")]
Listing = Annotated[Literal["table", "jsonl", "csv"], Option("--format", case_sensitive=False)]


def show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("sadm", version("sadm-4v"))
        raise Exit


def text(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help)


def choice(help: str) -> Any:
    return Option(case_sensitive=False, help=help)


def launching(
    runner: Runner = None,
    master: Master = None,
    send_size: Annotated[
        str | None, text("SIZE", "MPI: what a mapper gathers before it sends.  [default: 1MB]")
    ] = None,
    ratio: Annotated[
        float | None, text("N", "MPI: mappers for each reducer.  [default: 1]")
    ] = None,
    no_overlap: Annotated[bool, flag("--no-overlap", "MPI: send once all mapping ends.")] = False,
) -> Given:
    given = {"send_size": send_size, "ratio": ratio, "overlap": False if no_overlap else None}
    tuning: Given = {name: value for name, value in given.items() if value is not None}
    if tuning and runner != "mpi":
        raise UsageError("--send-size, --ratio and --no-overlap are for MPI: add --runner mpi")
    return {"runner": Mpi(**tuning) if tuning else runner, "master": master}


def groups(**declared: Callable[..., Given | None]) -> Callable[[Command], Command]:
    """Give a command the options that a function declares, gathered in the named parameter.

    If the function returns something, the command gets that instead.
    """

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in declared.items()}

        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            values = {name: {key: given.pop(key) for key in keys} for name, keys in members.items()}
            command(**given, **{name: declared[name](**v) or v for name, v in values.items()})

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in (members[name].values() if name in members else [own])
        ]
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {
            parameter.name: parameter.annotation for parameter in parameters
        }
        return gathered

    return decorate
