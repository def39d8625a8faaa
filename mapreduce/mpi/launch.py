"""Find ranks for a job: those of `mpiexec` or `srun` if it started us, or else our own."""

import atexit
import ctypes
import os
import pickle
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from mapreduce.errors import JobError, require
from mapreduce.inbox import Pair
from mapreduce.mpi import ranks
from mapreduce.mpi.ranks import Orders
from mapreduce.mpi.wire import Wire

_LAUNCHERS = ("PMI_RANK", "PMI_PORT", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
_PR_SET_PDEATHSIG = 1


class _World:
    """The ranks that were started together with this one, which is rank 0."""

    def __init__(self, wire: Wire) -> None:
        self.wire, self.in_job = wire, False
        atexit.register(self.end)

    def run(self, orders: Orders, blocks: Sequence[object]) -> list[Pair]:
        if self.in_job:
            raise JobError("the ranks were lost to an earlier failure")
        self.in_job = True
        output = ranks.lead(self.wire, orders, blocks)
        self.in_job = False
        return output

    def end(self) -> None:
        if self.in_job:
            self.wire.abort()
        ranks.dismiss(self.wire)


@cache
def join() -> _World | None:
    """Under a launcher this returns in rank 0 alone: the others do its jobs, and then exit."""
    require("mpi", "mpi4py")
    if not any(name in os.environ for name in _LAUNCHERS):
        if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
            raise JobError("srun started these tasks without MPI: add --mpi=pmi2")
        return None
    wire = Wire()
    if wire.size < 2:
        raise JobError("MPI needs a mapper and a reducer: start at least 2 ranks, with one MPI")
    if wire.rank:
        ranks.follow(wire)
        sys.exit(0)
    return _World(wire)


def run(orders: Orders, blocks: Sequence[object], scratch: Path) -> list[Pair]:
    if world := join():
        return world.run(orders, blocks)
    mappers = len(os.sched_getaffinity(0))
    count = mappers + max(round(mappers / orders.ratio), 1)
    # Unlike plain mpiexec, this launcher listens on no network.
    launcher = shutil.which("mpiexec.gforker", path=sysconfig.get_path("scripts"))
    if not launcher:
        raise JobError("MPI cannot start itself: run `pip install mpich`, or start sadm by mpiexec")
    (scratch / "orders").write_bytes(pickle.dumps((orders, blocks)))
    ended = subprocess.run(
        [launcher, "-n", str(count), sys.executable, "-P", "-m", __name__, scratch],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"MPIR_CVAR_NOLOCAL": "0", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=_end_with_parent,
        check=False,
    )
    if (scratch / "failure").exists():
        raise JobError((scratch / "failure").read_text(encoding="utf-8"))
    if ended.returncode or not (scratch / "output").exists():
        said = ended.stdout.decode(errors="replace").strip().rpartition("\n")[2]
        raise JobError(f"a rank died: {said or f'exit status {ended.returncode}'}")
    return list(pickle.loads((scratch / "output").read_bytes()))


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _main(scratch: Path) -> None:
    _end_with_parent()
    world = join()
    assert world
    try:
        output = world.run(*pickle.loads((scratch / "orders").read_bytes()))
        (scratch / "output").write_bytes(pickle.dumps(output, 5))
    except Exception as error:
        said = error if isinstance(error, JobError) else f"rank 0: {type(error).__name__}: {error}"
        (scratch / "failure").write_text(str(said), encoding="utf-8", errors="replace")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
