"""Real servers for the tests, on loopback."""

import os
import platform
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def mongod_command():
    if found := shutil.which("mongod"):
        return [found]
    prefix = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "sadm-tests/mongodb")
    if not (prefix / "bin/mongod").exists():
        pytest.skip("mongod is not installed: run tests/install-mongod")
    if platform.machine() == "x86_64":
        return [prefix / "bin/mongod"]
    if not shutil.which("qemu-x86_64-static"):
        pytest.skip("mongod needs qemu-user-static on this processor")
    sysroot = prefix / "x86_64-conda-linux-gnu/sysroot"
    return ["qemu-x86_64-static", "-cpu", "max", "-L", sysroot, prefix / "bin/mongod"]


class Mongod:
    def __init__(self, folder, *options):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.command = [
            *mongod_command(),
            *("--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", str(self.port)),
            *("--nounixsocket", "--logpath", Path(folder, "log"), "--logappend"),
            *("--setParameter", "diagnosticDataCollectionEnabled=false", *options),
        ]

    def launch(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)

    def start(self):
        self.launch()
        wait_for(lambda: self.process.poll() is not None or listening(self.port))
        assert self.process.poll() is None, "mongod did not start"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
