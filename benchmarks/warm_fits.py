"""Both profiles beside FITS's tools kept warm, one process per core: warm_fits.py [FILES [SEED]]

Siegfried stands in for DROID. There is no JHOVE and no consolidation, so FITS itself is slower.
"""

import hashlib
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from common import fresh_ingest, heading, make_tree, per_core, race, row, workspace


def examine(folders):
    import pylibmagic  # noqa: F401

    # isort: split
    import magic
    import pygfried
    from exiftool import ExifTool
    from iscc_tika import Extractor, TesseractOcrConfig
    from pymediainfo import MediaInfo

    tika = Extractor().set_ocr_config(TesseractOcrConfig().set_skip_ocr(True))
    with ExifTool() as exiftool:
        for file in (str(path) for folder in folders for path in Path(folder).iterdir()):
            pygfried.identify(file, detailed=True)
            hashlib.md5(Path(file).read_bytes())
            exiftool.execute("-j", file, raw_bytes=True)
            with suppress(TypeError):
                tika.extract_file_metadata(file)
            if magic.from_file(file, mime=True).startswith(("audio/", "video/")):
                MediaInfo.parse(file)


if __name__ == "__main__" and sys.argv[1:2] == ["--peer"]:
    examine(sys.argv[2:])
elif __name__ == "__main__":
    count, seed = [*sys.argv[1:], *["4000", "4"][len(sys.argv) - 1 :]]
    with workspace() as folder:
        tree = make_tree(folder / "tree", count, seed)
        peer = partial(per_core, [sys.executable, __file__, "--peer"], sorted(tree.iterdir()))
        full = fresh_ingest(tree, "--profile", "full")
        theirs, *ours = race(peer, fresh_ingest(tree), full, rounds=1)
    heading("Profile", "sadm (s)", "FITS's tools (s)", "Times as fast")
    for profile, seconds in zip(("default", "full"), ours, strict=True):
        row(profile, seconds, theirs, theirs / seconds)
