"""How often an altered photograph finds its original first, among 10,000 distractors.

The distractors are blends of cuts from other photographs, and from these very ones.
"""

import io
import shutil
from concurrent.futures import ProcessPoolExecutor

import imagehash
import numpy as np
import scenes
from common import heading, row, workspace
from PIL import Image, ImageEnhance, ImageOps

import sadm

HASHES = ("average_hash", "phash", "dhash", "whash", "colorhash")


def cropped(left, top, right, bottom):
    return lambda p: p.crop(np.rint(np.multiply((left, top, right, bottom), p.size * 2)).tolist())


CHANGES = {
    "Resized to 40%": lambda p: p.resize((p.width * 2 // 5, p.height * 2 // 5)),
    "Recompressed at quality 20": lambda p: Image.open(saved(p, 20)),
    "Brightened by 30%": lambda p: ImageEnhance.Brightness(p).enhance(1.3),
    "Cropped by 10%, centred": cropped(0.05, 0.05, 0.95, 0.95),
    "Cropped by 10%, off centre": cropped(0.075, 0.02, 0.975, 0.92),
    "Cropped by 10% on every side": cropped(0.1, 0.1, 0.9, 0.9),
    "Turned by a right angle": lambda p: p.rotate(90, expand=True),
}


def saved(picture, quality=90):
    picture.save(out := io.BytesIO(), "JPEG", quality=quality)
    return io.BytesIO(out.getvalue())


def hashes(source):
    picture = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
    return [getattr(imagehash, name)(picture).hash.ravel() for name in HASHES]


if __name__ == "__main__":
    with workspace() as folder:
        photos = scenes.corpus_photos()
        small = [path for path in photos if path.stat().st_size < 300_000]
        paths = scenes.write(folder / "tree", 10_000, (200, 150), small)
        originals = [shutil.copy(path, folder / "tree") for path in photos]
        sadm.ingest(folder / "tree", store=folder / "db")
        sadm.index_images(store=folder / "db")
        with ProcessPoolExecutor() as pool:
            known = zip(*pool.map(hashes, [*originals, *paths], chunksize=20), strict=True)
            tables = [np.array(table) for table in known]
        heading(f"First, of {len(photos)} (%)", "sadm", *HASHES)
        firsts = []
        with sadm.ImageIndex(folder / "db") as index:
            for name, change in CHANGES.items():
                for place, original in enumerate(originals):
                    query = saved(
                        change(ImageOps.exif_transpose(Image.open(original)).convert("RGB"))
                    )
                    ours = index.similar(query, k=1)[0].path == original
                    # The originals come first, so a tie counts for imagehash.
                    pairs = zip(tables, hashes(query), strict=True)
                    firsts.append(
                        [ours, *((t != h).sum(axis=1).argmin() == place for t, h in pairs)]
                    )
                row(name, *(f"{100 * share:.0f}" for share in np.mean(firsts[-len(photos) :], 0)))
            row("All", *(f"{100 * share:.1f}" for share in np.mean(firsts, 0)))
            print(f"\nGroups of near-copies, where none was made: {len(index.duplicates())}")
