"""Run the user's work so that none of it outlives sadm."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# The watcher waits for its input to close, as it does however we end, and then ends its group.
_WATCHED = 'exec 3<&0; { read _ <&3; kill -KILL 0; } > /dev/null 2>&1 & exec "$@" < /dev/null 3<&-'


def start(command: Sequence[str | bytes], **options: Any) -> subprocess.Popen[bytes]:
    watched: list[str | bytes] = ["/bin/sh", "-c", _WATCHED, "sadm-watcher", *command]
    return subprocess.Popen(watched, stdin=subprocess.PIPE, start_new_session=True, **options)


def end(process: subprocess.Popen[bytes]) -> None:
    with process, suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
