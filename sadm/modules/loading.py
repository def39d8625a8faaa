"""What a module declares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from fits_wrappers import formats
from pipelines.facts import CATEGORIES
from sadm.content import plugins
from sadm.content.task import Task
from sadm.errors import UsageError, check_choice
from sadm.paths import PathLike, shown

_NEEDS = ("metadata", "content", "both")


@dataclass(frozen=True)
class Module:
    task: Task
    process: Callable[..., Iterable[Any] | None]
    types: tuple[str, ...]
    needs: str
    skipped: str  # the counter for files of other types

    def accepts(self, mime: str, category: str, puid: str) -> bool:
        return any(kind in (category, puid) or fnmatchcase(mime, kind) for kind in self.types)


def load(given: PathLike) -> Module:
    plugin = plugins.load(given, "module")
    code = plugin.code
    accepts, needs = getattr(code, "accepts", None), getattr(code, "needs", None)
    if not callable(getattr(code, "process", None)) or not accepts or not needs:
        raise UsageError(
            f"{shown(given)} must define `accepts`, `needs` and `process(file, count)`"
        )
    needs = "both" if sorted(needs) == ["content", "metadata"] else needs
    check_choice("`needs`", needs, _NEEDS)
    types = tuple(
        map(_type, accepts.replace(",", " ").split() if type(accepts) is str else accepts)
    )
    maker = "sadm.modules.running:make"
    task = Task(f"map:{plugin.label}", maker, plugin.name, plugin.version, needs != "content")
    return Module(task, code.process, types, needs, getattr(code, "skipped", "skipped"))


def _type(given: object) -> str:
    word = str(given).strip().lower()
    if word == "*" or word in CATEGORIES or word.startswith(("fmt/", "x-fmt/")):
        return word
    if "/" in word:
        return formats.canonical(word) or formats.UNKNOWN
    if promised := formats.promised(word.lstrip("*.")):
        return promised
    raise UsageError(f"{given!r} in `accepts` is no MIME type, category, PUID or usual extension")
