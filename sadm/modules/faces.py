"""Faces in pictures: `sadm map faces`. Boxes are in pixels of the upright picture."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from sadm.content.file import File
from sadm.errors import check_extra

check_extra("faces", "cv2")

accepts = "image"
needs = "content"
skipped = "non-images"

LONGEST = 1280  # pixels on the longer side; a face must be a fortieth of that to be found


def process(file: File, count: Callable[..., None]) -> Iterator[dict[str, int]]:
    from fits_wrappers import pixels

    count("images")
    try:
        picture, (width, _) = pixels.decode(file.open(), LONGEST * 2 // 3)
    except pixels.UndecodableError:
        count("undecodable")
        return
    picture.thumbnail((LONGEST, LONGEST))
    boxes = sorted(find(picture))
    count("faces", len(boxes))
    count("undecodable", 0)
    for box in boxes:
        scaled = (round(length * width / picture.width) for length in box)
        yield dict(zip(("x", "y", "width", "height"), scaled, strict=True))


def find(picture: Any, cascade: str = "alt2", neighbours: int = 4) -> list[list[int]]:
    import numpy as np

    grey = np.asarray(picture.convert("L"))
    boxes = _detector(cascade).detectMultiScale(grey, 1.1, neighbours, minSize=(30, 30))
    return [box.tolist() for box in boxes]


@cache
def _detector(cascade: str) -> Any:
    import cv2.data

    cv2.setNumThreads(1)  # there is a worker for each core
    return cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{cascade}.xml")
