"""`plan`: size a command's work on the files of 4V XML, and write it for a scheduler."""

import math
import os
import subprocess
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mapreduce.machine import cores
from pipelines.facts import CATEGORIES
from pipelines.figures import Classification
from pipelines.history import DAY, HOUR, outermost
from sadm.classification import read_files, read_xml
from sadm.errors import SadmError, UsageError, check_choice
from sadm.ingestion.progress import Progress
from sadm.paths import PathLike, shown
from sadm.planning import calibration, costs, jobs, local, packing, schedulers
from sadm.planning.command import checked
from sadm.planning.folder import Folder
from sadm.planning.jobs import Plan
from sadm.planning.workload import Floats, Places, Workload, gather
from sadm.units import parse_duration, parse_size, show_duration, show_size


def plan(
    xml: PathLike,
    command: Sequence[str],
    *,
    scheduler: str,
    out: PathLike,
    categories: Sequence[str] = CATEGORIES,
    shard_length: str | float | None = None,
    shards: int | None = None,
    max_time: str | float | None = None,
    max_memory: str | int | None = None,
    cpus: int = 1,
    slots: int | None = None,
    calibrate: int | None = None,
    model: PathLike | None = None,
    image: str | None = None,
    submit: bool = False,
    progress: Progress | None = None,
) -> Plan:
    """Write a plan in the folder `out`. A `local` one is also run; others only with `submit`."""
    check_choice("scheduler", scheduler, (*schedulers.SCHEDULERS, "local"))
    words, chosen = checked(command), _categories(categories)
    for name, number in {
        "shards": shards,
        "cpus": cpus,
        "slots": slots,
        "calibrate": calibrate,
    }.items():
        if number is not None and number < 1:
            raise UsageError(f"--{name} must be at least 1, not {number}")
    if (shards and shard_length is not None) or (calibrate and model):
        raise UsageError(
            "give one of --shards and --shard-length, and one of --calibrate and --model"
        )
    if scheduler == "kubernetes" and not image:
        raise UsageError("Kubernetes needs an image with bash and your command: add --image NAME")
    length = HOUR if shard_length is None else parse_duration(shard_length, "shard length")
    most_time = math.inf if max_time is None else parse_duration(max_time, "time limit")
    most_memory = math.inf if max_memory is None else parse_size(max_memory, "memory limit")
    if scheduler == "local":
        slots = slots or max(cores() // cpus, 1)
        most_memory = min(most_memory, local.memory("MemTotal"))
    fitted, folder = costs.load_model(model) if model else costs.Model(), Folder(out)
    if calibrate and folder.started:
        raise folder.refusal()

    figures, load = read_xml(xml), gather(read_files(xml), chosen)
    if not load.paths:
        raise SadmError(f"{shown(xml)} has no files to process; {len(load.aside):,} were set aside")
    done: list[int] = []
    if calibrate:
        folder.create()
        log = folder.path / "log/calibration.out"
        fitted, done = calibration.calibrate(load, words, calibrate, log, progress)
        costs.save_model(fitted, folder.path / "model.json")
    seconds, spread, memory = fitted.estimate(load)
    standing = cpus * _standing_slots(figures, load, seconds)
    kept = _within_limits(
        load, jobs.time_needed(seconds, spread**2), memory, most_time, most_memory
    )
    seconds, spread, format = seconds[kept], spread[kept], load.format[kept]
    memory = jobs.memory_request(memory[kept], most_memory)
    if scheduler == "local" and shard_length is None and slots:  # enough shards to end together
        length = min(length, seconds.sum() / slots / 4)
    length = min(length, most_time / (jobs.MARGIN + jobs.SIGMAS * (spread / seconds).max()))
    if min(shards or seconds.sum() / length, len(kept)) > jobs.MAX_SHARDS:
        raise UsageError(f"that gives over {jobs.MAX_SHARDS:,} shards: make them longer")
    if shards:
        packed = packing.by_count(seconds, memory, format, shards)
        if (
            jobs.time_needed(*(np.bincount(packed, w) for w in (seconds, spread**2))).max()
            > most_time
        ):
            raise UsageError(f"{shards} shards would pass the time limit: ask for more")
    else:
        packed = packing.by_length(seconds, memory, format, length)
    tiers, members = jobs.arrange(packed, seconds, spread, memory, most_time)
    slots = slots or len(members)
    present = (CATEGORIES[number] for number in np.unique(load.category))
    result = Plan(
        tiers=tiers,
        files=len(kept),
        set_aside=len(load.aside),
        core_hours=float(cpus * seconds.sum() / HOUR),
        peak_memory_mb=int(memory.max()),
        finish_seconds=packing.finish_time(np.bincount(packed, seconds), slots),
        slots=slots,
        standing_cores=standing,
        assumed=tuple(name for name in present if not fitted.of(name).samples),
    )

    folder.create()
    places = {shard: kept[own] for shard, own in members.items()}
    manifests = {shard: [load.paths[n] for n in own.tolist()] for shard, own in places.items()}
    folder.write_shards(words, manifests)
    for shard, own in places.items() if done else ():  # the sample is not to be processed twice
        numbers = np.flatnonzero(np.isin(own, done))
        folder.write({f"log/{shard}.done": "".join(f"{number}\n" for number in numbers)})
    folder.write_summary(result, load.aside)
    if scheduler == "local":
        return replace(result, failed=local.run(folder.path, tiers, slots, progress))
    here = os.fspath(folder.path)
    mounts = _mounts(load.paths, here) if scheduler == "kubernetes" else []
    site = schedulers.Site(folder.name, cpus, here, image or "", mounts)
    folder.write(schedulers.submit_files(scheduler, tiers, site))
    if submit and subprocess.run(["/bin/sh", f"{here}/submit"], stdout=2, check=False).returncode:
        raise SadmError(f"the plan is written, but {shown(here)}/submit failed")
    return result


def _categories(given: Sequence[str]) -> set[str]:
    listed = given if isinstance(given, str) else ",".join(given)
    names = {word.removesuffix("s") for word in listed.lower().replace(",", " ").split()}
    for name in names:
        check_choice("category", name, CATEGORIES)
    return names or set(CATEGORIES)


def _standing_slots(figures: Classification, load: Workload, seconds: Floats) -> float:
    """The jobs that must always be running, if what arrives is like what is there."""
    work, size = (np.bincount(load.category, w, len(CATEGORIES)) for w in (seconds, load.size))
    arriving = {category.name: category.velocity.bytes_per_day for category in figures.categories}
    return float((work / size.clip(1)) @ [arriving.get(name, 0) for name in CATEGORIES] / DAY)


def _within_limits(
    load: Workload, time: Floats, memory: Floats, most_time: float, most_memory: float
) -> Places:
    """The places of the files that fit a job. The others are set aside."""
    beyond = (time > most_time) | (memory.clip(jobs.LEAST_MEMORY) > most_memory)
    for place in np.flatnonzero(beyond):
        needs = f"{show_duration(time[place])} and {show_size(memory[place])}"
        load.aside.append((load.paths[place], f"beyond a job's limits: it needs {needs}"))
    if beyond.all():
        raise UsageError(f"every file is {load.aside[-1][1]}")
    return np.flatnonzero(~beyond)


def _mounts(paths: Sequence[bytes], plan_folder: str) -> list[str]:
    """What a container must see: under each top folder, the least that holds its files."""
    tops: dict[bytes, list[bytes]] = {}
    for folder in {path.rpartition(b"/")[0] or b"/" for path in paths}:
        tops.setdefault(folder.split(b"/")[1], []).append(folder)
    folders = [os.fsdecode(os.path.commonpath(own)) for own in tops.values()]
    slashed = (f"{path.rstrip('/')}/" for path in (*folders, plan_folder, os.getcwd()))
    return [path.rstrip("/") or "/" for path in outermost(slashed)]
