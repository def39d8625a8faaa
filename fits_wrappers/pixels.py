"""A picture as a viewer shows it: upright, in sRGB, and on white where it is transparent."""

import io
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from fits_wrappers.report import LimitError
from fits_wrappers.tools.pillow import MAX_PIXELS, register_heif

# Not all that Pillow has: some of the rest run other programs, as EPS runs Ghostscript.
_FORMATS = (
    "JPEG",
    "PNG",
    "GIF",
    "BMP",
    "PPM",
    "TIFF",
    "WEBP",
    "JPEG2000",
    "HEIF",
    "AVIF",
    "PSD",
    "ICO",
)
_PRELOADED = 5


class UndecodableError(Exception):
    """It says why."""


def decode(
    stream: BinaryIO, side: int, most: int = MAX_PIXELS
) -> tuple[Image.Image, tuple[int, int]]:
    """The picture in RGB, and its full size.

    Where it is quicker, it comes smaller, but with at least `side` pixels each way.
    """
    try:
        image = _open(stream)
        full = image.size
        if image.format == "JPEG2000":
            image.reduce = min(max(min(full) // side, 1).bit_length() - 1, _levels(stream))
        image.draft(None, (side, side))
        if image.width * image.height > most:
            raise LimitError(f"it has over {most:,} pixels")
        image.load()
        before = image.size
        with suppress(ValueError, TypeError, SyntaxError):  # damaged EXIF costs only the turn
            ImageOps.exif_transpose(image, in_place=True)
        return _in_rgb(image, side), full if image.size == before else full[::-1]
    except UnidentifiedImageError:
        raise UndecodableError("it is not in a picture format that sadm decodes") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, LimitError) as error:
        raise UndecodableError(f"it does not decode: {error}") from None


def _open(stream: BinaryIO) -> Any:
    with suppress(UnidentifiedImageError):
        return Image.open(stream, formats=_FORMATS[:_PRELOADED])
    return Image.open(stream, formats=_all_formats())


@cache
def _all_formats() -> list[str]:
    register_heif()
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


def _levels(stream: BinaryIO) -> int:
    """How often a JPEG 2000 picture can be halved, as its COD segment says."""
    stream.seek(0)
    head = stream.read(1 << 20)
    start = head.find(b"\xff\x4f\xff\x51")
    at = head.find(b"\xff\x52", start + 4 + int.from_bytes(head[start + 4 : start + 6]))
    return int.from_bytes(head[at + 9 : at + 10]) if 0 <= start < at else 0


def _in_rgb(image: Image.Image, side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        samples = np.nan_to_num(np.asarray(image))
        white = 65535 if image.mode.startswith("I;16") else max(samples.max(), 1)
        grey = np.multiply(samples, 255 / white, dtype=np.float32).clip(0, 255).round()
        image = Image.fromarray(grey.astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode not in ("RGB", "L", "CMYK", "LAB"):
        image = image.convert("RGB")
    if (factor := min(image.size) // side) > 1:
        image = image.reduce(factor)
    if profile and image.mode in ("RGB", "CMYK") and (transform := _to_srgb(profile, image.mode)):
        return Image.Image.point(image, transform)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(16)  # a collection has few profiles, and each takes milliseconds to prepare
def _to_srgb(profile: bytes, mode: str) -> Any:
    from PIL import ImageCms

    with suppress(OSError, ImageCms.PyCMSError):
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not (own.profile.profile_description or "").startswith("sRGB"):
            return ImageCms.buildTransform(own, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None
