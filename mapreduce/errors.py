"""Apart from the runners, so that catching it does not load mrjob."""

from importlib.util import find_spec


class JobError(Exception):
    """A task failed, or a runner cannot be used."""


def missing(extra: str, *modules: str) -> str | None:
    """How to get an extra, if one of its modules is not installed."""
    if all(map(find_spec, modules)):
        return None
    return f"this needs the `{extra}` extra: run `pip install '.[{extra}]'` in sadm's folder"


def require(extra: str, *modules: str) -> None:
    if message := missing(extra, *modules):
        raise JobError(message)
