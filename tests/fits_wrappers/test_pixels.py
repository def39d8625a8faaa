import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from fits_wrappers import pixels
from tests import samples
from tests.helpers import CORPUS, needs_corpus

PICTURE = samples.picture((320, 240))
GREY = PICTURE.convert("L")


def saved(picture, kind, **options):
    picture.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def apart(content, expected):
    found, size = pixels.decode(io.BytesIO(content), 48)
    assert (found.mode, size) == ("RGB", expected.size)
    one, other = (np.asarray(p.convert("RGB").resize((20, 20)), float) for p in (found, expected))
    return np.abs(one - other).mean()


@pytest.mark.parametrize(
    ("picture", "kind", "expected"),
    [
        (PICTURE.convert("CMYK"), "JPEG", PICTURE),
        (PICTURE.convert("CMYK"), "TIFF", PICTURE),
        (PICTURE.quantize(), "GIF", PICTURE),
        (PICTURE, "JPEG2000", PICTURE),
        (PICTURE, "WEBP", PICTURE),
        (GREY, "JPEG", GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "PNG", GREY),
        (Image.fromarray(np.asarray(GREY).astype(">u2") * np.uint16(257)), "TIFF", GREY),
        (Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF", GREY),
    ],
)
def test_kinds_of_pixels(picture, kind, expected):
    assert apart(saved(picture, kind), expected) < 4


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_what_is_transparent_is_white(mode):
    layer = Image.new(mode, GREY.size)
    layer.putalpha(GREY.point(lambda level: 255 - level))
    assert apart(saved(layer, "PNG"), GREY) < 2


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG"])
@pytest.mark.parametrize(
    ("orientation", "undo"), [(3, "ROTATE_180"), (5, "TRANSPOSE"), (6, "ROTATE_90")]
)
def test_orientation(kind, orientation, undo):
    exif = Image.Exif()
    exif[274] = orientation
    assert apart(saved(PICTURE.transpose(Image.Transpose[undo]), kind, exif=exif), PICTURE) < 4


def test_lab():
    lab = ImageCms.profileToProfile(
        PICTURE, *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB"
    )
    assert apart(saved(lab, "TIFF"), PICTURE) < 4


@needs_corpus
def test_heic():
    with open(CORPUS / "files/exif/heic/IMG_5195.HEIC", "rb") as file:
        assert np.asarray(pixels.decode(file, 48)[0]).std() > 20


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved(PICTURE, "JPEG")[:3000], "truncated"),
        (saved(PICTURE, "EPS"), "not in a picture format"),
    ],
    ids=["cut", "eps"],
)
def test_what_does_not_decode(content, words):
    with pytest.raises(pixels.UndecodableError, match=words):
        pixels.decode(io.BytesIO(content), 48)


def test_too_many_pixels():
    with pytest.raises(pixels.UndecodableError, match="over 1,000 pixels"):
        pixels.decode(io.BytesIO(saved(PICTURE, "PNG")), 48, 1000)
