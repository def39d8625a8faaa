"""Run a plan on this machine, within its cores and memory."""

import os
import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

from sadm.errors import SadmError
from sadm.ingestion.progress import Progress
from sadm.paths import shown
from sadm.planning import processes
from sadm.planning.jobs import Tier

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory(kind: str) -> int:
    """The machine's `MemTotal` or `MemAvailable` in bytes, held to a container's limit."""
    limits = [
        int(n) << 10 for n in re.findall(rf"{kind}:\s*(\d+)", Path("/proc/meminfo").read_text())
    ]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def run(folder: Path, tiers: Sequence[Tier], slots: int, progress: Progress | None) -> int:
    """Count the files on which the command failed."""
    queues = [(tier.name, tier.memory_mb, deque(range(len(tier.shards)))) for tier in tiers]
    total = sum(shard.files for tier in tiers for shard in tier.shards)
    running: dict[Popen[bytes], tuple[str, int]] = {}
    free, done, failed = memory("MemAvailable") >> 20, 0, 0

    def lines(shard: str, *kinds: str) -> int:
        logs = (folder / f"log/{shard}.{kind}" for kind in kinds)
        return sum(log.read_bytes().count(b"\n") for log in logs if log.exists())

    try:
        while running or any(indexes for _, _, indexes in queues):
            for name, need, indexes in queues:
                while indexes and len(running) < slots and (need <= free or not running):
                    command = ["bash", os.fspath(folder / "run-shard"), name, str(indexes[0])]
                    running[processes.start(command)] = f"{name}-{indexes.popleft()}", need
                    free -= need
            time.sleep(0.05)
            for process in [process for process in running if process.poll() is not None]:
                shard, need = running.pop(process)
                processes.end(process)
                if process.returncode not in (0, 3):
                    raise SadmError(f"a shard broke off: see {shown(folder)}/log/{shard}.out")
                free += need
                done += lines(shard, "done", "failed")
                failed += lines(shard, "failed")
            if progress:
                progress(done + sum(lines(s, "done", "failed") for s, _ in running.values()), total)
    finally:
        for process in running:
            processes.end(process)
    return failed
