"""The folder that holds a plan, and the logs of what has been done."""

import csv
import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from sadm.errors import SadmError
from sadm.paths import PathLike, shown, to_uri
from sadm.planning.jobs import Plan

_OURS = re.compile(r"tier\d+(-\d+\.files|\.sbatch|\.sub|\.json)|submit")


class Folder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(os.path.realpath(os.fsdecode(path)))
        taken = any(self.path.iterdir()) if self.path.is_dir() else self.path.exists()
        if taken and not (self.path / "run-shard").exists():
            raise SadmError(f"{shown(path)} is not a plan or an empty folder: choose another")
        self.name = f"sadm-{hashlib.sha256(bytes(self.path)).hexdigest()[:8]}"  # for its jobs
        self.started = any(log.stat().st_size for log in self.path.glob("log/*.done"))

    def refusal(self) -> SadmError:
        return SadmError(
            f"{shown(self.path)} holds another plan that has been started. To finish it, plan as "
            "before, with --model in place of any --calibrate. Otherwise choose another --out"
        )

    def create(self) -> None:
        (self.path / "log").mkdir(parents=True, exist_ok=True)
        if not self.started:
            script = files("sadm.planning").joinpath("run-shard").read_text("utf-8")
            places = {"@PLAN@": os.fspath(self.path), "@FOLDER@": os.getcwd()}
            self.write(
                {"run-shard": re.sub("@[A-Z]+@", lambda m: shlex.quote(places[m[0]]), script)}
            )

    def write(self, contents: Mapping[str, str | bytes]) -> None:
        for name, content in contents.items():
            (self.path / name).write_bytes(data := os.fsencode(content))
            if data.startswith(b"#!"):
                (self.path / name).chmod((self.path / name).stat().st_mode | 0o110)

    def write_shards(self, words: Sequence[bytes], shards: Mapping[str, Sequence[bytes]]) -> None:
        """The logs go by place in a manifest, so those must not move."""
        contents = {f"{name}.files": b"\0".join([*paths, b""]) for name, paths in shards.items()}
        contents["command"] = b"\0".join([*words, b""])
        if self.started:
            there = [self.path / "command", *self.path.glob("*.files")]
            if {path.name: path.read_bytes() for path in there} != contents:
                raise self.refusal()
        else:
            for path in self.path.iterdir():
                if _OURS.fullmatch(path.name):
                    path.unlink()
            self.write(contents)

    def write_summary(self, plan: Plan, aside: Iterable[tuple[bytes, str]]) -> None:
        self.write({"plan.json": json.dumps(asdict(plan), indent=2)})
        with open(self.path / "set-aside.csv", "w", encoding="utf-8", newline="") as table:
            rows = ((to_uri(path), shown(path), reason) for path, reason in aside)
            csv.writer(table).writerows([("uri", "path", "reason"), *rows])
