"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Exit, Option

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
    Literal["inline", "local", "spark", "hadoop"] | None,
    Option(case_sensitive=False, help="Where MapReduce runs.  [default: inline]"),
]
Master = Annotated[
    str | None,
    Option(metavar="URL", help="Spark's master, such as spark://HOST:7077.  [default: local[*]]"),
]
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


def groups(**declared: Callable[..., None]) -> Callable[[Command], Command]:
    """Give a command the options that a function declares, gathered in the named parameter."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in declared.items()}

        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            values = {name: {key: given.pop(key) for key in keys} for name, keys in members.items()}
            command(**given, **values)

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
