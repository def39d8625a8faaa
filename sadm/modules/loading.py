"""Find a module by its path or its entry point, and check what it declares."""

import hashlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from fits_wrappers import formats
from pipelines.facts import CATEGORIES
from sadm.content.task import Task
from sadm.errors import SadmError, UsageError, check_choice
from sadm.paths import PathLike, shown

GROUP = "sadm.modules"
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
    name = os.fsdecode(given)
    if name.endswith(".py") or os.sep in name:
        name = os.path.abspath(name)
        code, sources = _from_path(Path(name))
        label = Path(name).stem
    else:
        code, sources = _from_entry_point(name)
        label = name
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
    version = hashlib.sha256(repr((sources, getattr(code, "version", ""))).encode()).hexdigest()
    task = Task(f"map:{label}", "sadm.modules.running:make", name, version, needs != "content")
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


def _from_path(path: Path) -> tuple[ModuleType, list[bytes]]:
    """With the source of the module, and of those that it imports from beside it."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise SadmError(f"cannot read the module {shown(path)}: {error.strerror}") from None
    code = sys.modules["sadm_module"] = ModuleType("sadm_module")
    code.__file__, before = str(path), set(sys.modules)
    sys.path.insert(0, str(path.parent))
    no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(source, path, "exec"), vars(code))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise SadmError(f"{shown(path)}{where}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.append(sys.path.pop(0))  # for what it imports later, and now shadowing nothing
        sys.dont_write_bytecode = no_bytecode
    sources = [source]
    for name in sorted(sys.modules.keys() - before):
        file = Path(getattr(sys.modules[name], "__file__", None) or "/")
        if file.is_relative_to(
            top := path.parent / name.partition(".")[0]
        ) or file == top.with_suffix(".py"):
            sources.append(file.read_bytes())
            del sys.modules[name]  # so that a change to it is seen by the next call too
    return code, sources


def _from_entry_point(name: str) -> tuple[ModuleType, list[bytes]]:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        names = ", ".join(sorted(installed.names))
        raise UsageError(
            f"unknown module {name!r}: give a path that ends in .py, or one of {names}"
        )
    point = installed[name]
    try:
        code = point.load()
    except ImportError as error:
        raise SadmError(f"the module {name} cannot be loaded: {error}") from None
    release = point.dist.version if point.dist else ""
    return code, [Path(sys.modules[point.module].__file__ or "").read_bytes(), release.encode()]
