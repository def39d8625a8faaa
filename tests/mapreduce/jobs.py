"""Jobs that show what a runner does."""

import os
import signal
import time
from itertools import chain

from mapreduce.job import BlockJob


class Timed(BlockJob):
    """Values are the times at which they were made and folded, padded to fill a message."""

    FOLDS = True

    def mapper(self, number, count):
        for _ in range(count):
            time.sleep(self.settings["map"])
            yield 0, ([time.time()], [], bytes(2000))

    def reducer(self, key, values):
        made, folded, _ = zip(*values, strict=True)
        time.sleep(self.settings["fold"])
        yield key, ([*chain(*made)], [*chain(*folded), time.time()], b"")


class Failing(BlockJob):
    def fail(self, stage):
        if self.settings["stage"] == stage and self.settings["kill"]:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.settings["stage"] == stage:
            raise ValueError(f"no luck in {stage}")

    def mapper(self, number, block):
        self.fail(f"map {number}")
        yield number, block

    def reducer(self, key, values):
        self.fail(f"reduce {key}")
        yield key, sum(values)
