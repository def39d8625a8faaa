"""Ingest of a 3 GB file for each core, beside SHA-256 alone. Needs ffmpeg."""

import os
import shutil
import sys
from functools import partial

from common import CORES, fresh_ingest, heading, per_core, quietly, race, row, workspace

HASH = "import hashlib, sys; hashlib.file_digest(open(sys.argv[1], 'rb'), 'sha256')"
NOISE = ["-f", "lavfi", "-i", "testsrc=d=4:s=1280x720,noise=alls=60:allf=t"]
NOISE += ["-f", "lavfi", "-i", "anoisesrc=d=4:r=48000", "-c:v", "mpeg2video", "-b:v", "50M"]

if __name__ == "__main__":
    heading("Format", "sadm (s)", "SHA-256 (s)", "Ratio")
    for extension in ("mp4", "mkv", "ts", "wav"):
        with workspace() as folder:
            quietly("ffmpeg", *NOISE, "-ac", "2", seed := folder / f"seed.{extension}")
            (tree := folder / "tree").mkdir()
            files = [tree / f"{n}.{extension}" for n in range(CORES)]
            loops = str((3 << 30) // seed.stat().st_size)
            quietly("ffmpeg", "-stream_loop", loops, "-i", seed, "-c", "copy", files[0])
            for copy in files[1:]:
                shutil.copy(files[0], copy)
            os.sync()
            hashing = partial(per_core, [sys.executable, "-c", HASH], files)
            ours, theirs = race(fresh_ingest(tree), hashing)
            row(extension, ours, theirs, ours / theirs)
