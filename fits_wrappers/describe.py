"""Run the right tools on one file."""

import importlib
import time
from collections.abc import Callable, Mapping
from typing import cast

from fits_wrappers import formats, identify, registry
from fits_wrappers.consolidate import consolidate, shorten
from fits_wrappers.model import Description, Problem, ProblemKind
from fits_wrappers.registry import Tool
from fits_wrappers.report import LimitError, Profile, Report, Wrapper
from fits_wrappers.source import Source


def describe(
    source: Source,
    profile: Profile = "default",
    lost: Mapping[str, Problem] | None = None,
    announce: Callable[[str], None] = lambda tool: None,
) -> Description:
    """Identify `source`, then read it with the tools that cover its type.

    `announce` hears of each tool before it starts, so that a supervisor knows which to blame.
    `lost` names the tools that cost an earlier worker its life on this file; they are left out.
    """
    reports: dict[str, Report] = {}
    problems = dict(lost or {})
    microseconds: dict[str, int] = {}

    def run(tool: Tool, mime: str) -> None:
        if tool.name in problems or not registry.installed(tool):
            return
        announce(tool.name)
        wrapper = cast(Wrapper, importlib.import_module(f"fits_wrappers.tools.{tool.name}"))
        started = time.perf_counter_ns()
        try:
            reports[tool.name] = wrapper.read(source, mime, profile)
            if reports[tool.name].gave_up:
                raise LimitError(reports[tool.name].gave_up)
        except Exception as error:
            problems[tool.name] = _problem(tool.name, error)
        microseconds[tool.name] = (time.perf_counter_ns() - started) // 1000

    for tool in registry.IDENTIFIERS:
        run(tool, formats.UNKNOWN)
    found = identify.decide(reports, source.extension)
    for tool in registry.READERS:
        if registry.reads(tool, found.mime, found.category, profile) or (
            tool.understudies in problems
        ):
            run(tool, found.mime)
    announce("consolidate")
    return consolidate(reports, source.extension, problems.values(), microseconds)


def _problem(tool: str, error: Exception) -> Problem:
    kind: ProblemKind = "error"
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError):
        kind, message = "memory", "needed more memory than a worker may use"
    elif isinstance(error, LimitError):
        kind, message = "limit", str(error)
    return Problem(kind=kind, tool=tool, message=shorten(message))
