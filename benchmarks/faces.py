"""Face detectors on labelled photographs: faces.py DLIB/examples/faces

The folder comes with dlib's source, and has boxes for nine PASCAL VOC photographs. Its dogs, and
scikit-image's photographs without people, show false alarms. dlib is measured if it is installed.
"""

import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from common import heading, row
from lxml import etree
from PIL import Image
from skimage import data, feature

from sadm.modules import faces

NO_PEOPLE = "brick cell chelsea coffee coins grass gravel hubble_deep_field moon page retina rocket"


def pictures(folder):
    for labels in ("training.xml", "testing.xml"):
        for image in etree.parse(folder / labels).iter("image"):
            boxes = [[int(b.get(k)) for k in ("left", "top", "width", "height")] for b in image]
            yield Image.open(folder / image.get("file")).convert("RGB"), boxes
    yield Image.open(folder / "dogs.jpg").convert("RGB"), []
    for name in NO_PEOPLE.split():
        yield Image.fromarray(getattr(data, name)()).convert("RGB"), []


def overlap(one, other):
    sides = (
        min(one[n] + one[n + 2], other[n] + other[n + 2]) - max(one[n], other[n]) for n in (0, 1)
    )
    shared = np.prod([max(side, 0) for side in sides])
    return shared / (one[2] * one[3] + other[2] * other[3] - shared)


def detectors():
    for cascade in ("default", "alt", "alt2"):
        for neighbours in (3, 4, 6):
            find = partial(faces.find, cascade=cascade, neighbours=neighbours)
            yield f"OpenCV {cascade}, {neighbours} neighbours", find
    lbp = feature.Cascade(data.lbp_frontal_face_cascade_filename())

    def by_lbp(picture):
        found = lbp.detect_multi_scale(np.asarray(picture), 1.1, 1, (30, 30), (600, 600))
        return [[box[key] for key in ("c", "r", "width", "height")] for box in found]

    yield "scikit-image LBP", by_lbp
    if find_spec("dlib"):
        import dlib

        hog = dlib.get_frontal_face_detector()
        yield (
            "dlib HOG",
            lambda picture: [
                [r.left(), r.top(), r.width(), r.height()] for r in hog(np.asarray(picture), 1)
            ],
        )


if __name__ == "__main__":
    cases = list(pictures(Path(sys.argv[1])))
    total = sum(len(boxes) for _, boxes in cases)
    heading("Detector", f"Found, of {total}", f"False, in {len(cases)} pictures", "ms a picture")
    for name, find in detectors():
        started, found, false = time.process_time(), 0, 0
        for picture, boxes in cases:
            seen = find(picture)
            hits = sum(any(overlap(box, other) > 0.3 for other in seen) for box in boxes)
            found, false = found + hits, false + len(seen) - hits
        row(name, found, false, round(1000 * (time.process_time() - started) / len(cases)))
