"""A long-lived process that extracts batches of files, and shows its supervisor what it is at."""

import ctypes
import gc
import math
import mmap
import os
import resource
import signal
import sys
import time
from multiprocessing.connection import Connection

from sadm.ingestion.job import READ, STATUS, Job, Options

_PR_SET_PDEATHSIG = 1


def main(channel: int, shared: int, parent: int) -> None:
    # A tool stuck in native code sees no closed pipe, so have the kernel end us with the parent.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    os.set_inheritable(channel, False)
    gc.disable()
    from sadm.ingestion.extract import extract

    gc.freeze()
    gc.enable()
    connection, status = Connection(channel), mmap.mmap(shared, STATUS.size)
    options: Options = connection.recv()
    # Not RLIMIT_AS: Go and GraalVM reserve far more address space than they use.
    _lower(resource.RLIMIT_DATA, options.memory)
    _lower(resource.RLIMIT_CORE, 0)
    scratch, index, allowance = os.getcwd(), 0, 0.0

    def announce(step: str) -> None:
        seconds = options.timeout if step == READ else allowance
        STATUS.pack_into(status, 0, index, step.encode(), time.monotonic() + seconds)

    while True:
        jobs: list[Job] = connection.recv()
        results = []
        for index, job in enumerate(jobs):  # noqa: B007  (`announce` reads it)
            allowance = options.timeout * (1 + job.entry.size / (100 << 20))
            announce(READ)
            results.append(extract(job, options, scratch, announce))
        STATUS.pack_into(status, 0, -1, b"idle", math.inf)
        connection.send(results)


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
