"""The errors that sadm raises on purpose. Each message is one line that names the cause."""

from collections.abc import Collection


class SadmError(Exception):
    """The work could not be done."""

    status = 1


class UsageError(SadmError, ValueError):
    """The request makes no sense."""

    status = 2


def check_choice(what: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise UsageError(f"unknown {what} {given!r}: choose from {', '.join(choices)}")


def check_master(runner: str | None, master: str | None) -> None:
    if master is not None and runner != "spark":
        raise UsageError("a master is for Spark: add --runner spark")
