"""Generated pictures, and the corpus's photographs."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from common import SHARED
from PIL import Image, ImageOps
from skimage import data

_SOURCES = (
    "astronaut chelsea coffee rocket hubble_deep_field retina immunohistochemistry camera coins"
)


def corpus_photos():
    """Of the eight that show one scene in each EXIF orientation, only one."""
    paths = sorted((SHARED / "corpus/files/exif").rglob("*.jpg"))
    return [path for path in paths if "landscape_" not in path.name or path.stem.endswith("_6")]


@cache
def _photos():
    return [Image.fromarray(getattr(data, name)()).convert("RGB") for name in _SOURCES.split()]


def _cut(rng, photos, size):
    photo = photos[rng.integers(len(photos))]
    width, height = np.multiply(photo.size, rng.uniform(0.15, 0.55))
    left, top = rng.uniform(0, photo.width - width), rng.uniform(0, photo.height - height)
    return photo.resize(size, Image.BILINEAR, (left, top, left + width, top + height))


def _one(folder, size, extra, number):
    """Two cuts from photographs, blended by a cloud, with a sensor's noise."""
    rng, photos = np.random.default_rng(number), _photos() + _opened(extra)
    cloud = Image.fromarray(rng.integers(0, 256, (3, 3), np.uint8)).resize(size, Image.BICUBIC)
    picture = Image.composite(_cut(rng, photos, size), _cut(rng, photos, size), cloud)
    noise = np.resize(rng.integers(0, 12, 100_003, np.uint8), (size[1], size[0], 1))
    Image.fromarray(np.asarray(picture).clip(0, 244) + noise).save(
        folder / f"{number:06}.jpg", quality=88
    )


@cache
def _opened(paths):
    return [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths]


def write(folder, count, size, extra=()):
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_one, folder, size, tuple(extra)), range(count), chunksize=10))
    return sorted(folder.iterdir())
