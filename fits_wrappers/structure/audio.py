"""The framing of MP3, FLAC, Ogg and WavPack, and of the tags around them."""

import re
from functools import lru_cache
from struct import unpack_from

from fits_wrappers.structure.layout import DamageError, Data, Layout, within

# MP3's signatures look for frames within a few kilobytes of each end.
_MARGIN = 16 << 10
_KILOBITS = {
    (True, 1): (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
    (False, 3): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_WAVPACK_RATES = (
    *(6000, 8000, 9600, 11025, 12000, 16000, 22050, 24000),
    *(32000, 44100, 48000, 64000, 88200, 96000, 192000, 0),
)
_PADDING = re.compile(rb"\0*")
_FLAC_SYNC = re.compile(rb"\xff[\xf8\xf9]")
_OGG_VIDEO = (b"\x80theora", b"BBCD\0", b"\x01video", b"OVP80", b"\x80daala")


def after_id3(data: Data) -> int:
    """Where the content starts, after any ID3v2 tags and their padding."""
    at = 0
    while len(header := data[at : at + 10]) == 10 and header[:3] == b"ID3" and header[3] < 5:
        at += 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[:5:-1]))
        at += 10 if header[5] & 0x10 else 0
        if at < len(data) and (padding := _PADDING.match(data, at)):
            at = padding.end()
    return at


def _before_tags(data: Data) -> int:
    """Where the content ends, before any ID3v1, Lyrics3 and APE tags."""
    end = len(data)
    while True:
        tail = data[max(end - 128, 0) : end]
        if len(tail) == 128 and tail.startswith(b"TAG"):
            length = 128
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            length = int(tail[-15:-9]) + 15
        elif tail[-32:-24] == b"APETAGEX":
            length, _, flags = unpack_from("<III", tail[-20:])
            length += 32 * (flags >> 31)
        else:
            return end
        if not 0 < length <= end:
            return end
        end -= length


@lru_cache(1024)
def _frame_length(header: bytes) -> int:
    """The length of the MPEG audio frame that starts with these three bytes, or 0 for none."""
    if len(header) < 3 or header[0] != 0xFF or header[1] < 0xE0:
        return 0
    version, layer = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3)
    speed, frequency, padding = header[2] >> 4, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version == 1 or layer == 4 or speed in (0, 15) or frequency == 3:
        return 0
    rate = (44100, 48000, 32000)[frequency] >> {3: 0, 2: 1, 0: 2}[version]
    bits = _KILOBITS[version == 3, layer][speed - 1] * 1000
    if layer == 1:
        return (12 * bits // rate + padding) * 4
    return (72 if layer == 3 and version != 3 else 144) * bits // rate + padding


def _frames(data: Data, at: int, end: int) -> tuple[int, int]:
    """Follow frames from `at`: where they stop, and how many there were."""
    count = 0
    while at < end and (length := _frame_length(data[at : at + 3])):
        at += length
        count += 1
    return at, count


def _next_run(data: Data, at: int, end: int) -> int | None:
    """The start of the next run of frames that is too long to be chance."""
    while (at := data.find(b"\xff", at, end)) >= 0:
        if _frames(data, at, min(at + 6000, end))[1] >= 4:
            return at
        at += 1
    return None


def mp3(data: Data, layout: Layout, deep: bool) -> None:
    start, end = after_id3(data), _before_tags(data)
    if data[start + 2] >> 4 == 0:  # "free format" frames do not state their length
        layout.checked = False
        return
    info = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]", data[start : start + 48])
    if info:
        declared = unpack_from(">I", data, start + info.end() + 4)[0]
        # Encoders differ on whether tags count, so hold it to the whole file.
        within("the audio", start, declared, len(data), len(data))
    at = start if deep or end - start < 2 * _MARGIN else _next_run(data, end - _MARGIN // 2, end)
    if at is None:
        layout.checked = False
        return
    stop, _ = _frames(data, at, end)
    if stop < end and (deep or at == start) and _next_run(data, stop, end) is not None:
        tagged = data[stop : stop + 3] in (b"TAG", b"ID3")  # files joined end to end
        if not tagged:
            raise DamageError(f"the chain of frames breaks at byte {stop}")
        layout.checked = False
    within("the last frame", min(stop, end), stop, len(data), len(data))
    layout.add_payload(start, end, _MARGIN)


def flac(data: Data, layout: Layout, deep: bool) -> None:
    at, size = after_id3(data) + 4, len(data)
    if unpack_from(">I", data, at)[0] & 0x7FFFFFFF != 34:
        raise DamageError("the first block is not STREAMINFO")
    smallest, block, _, packed, layout.checksum = unpack_from(">HH6sQ16s", data, at + 4)
    total = packed & (1 << 36) - 1
    last = False
    while not last:
        header = unpack_from(">I", data, at)[0]
        last, end = bool(header >> 31), at + 4 + (header & 0xFFFFFF)
        within("a metadata block", at, end, size, size)
        at = end
    layout.values = {"audioDataEncoding": "FLAC", "numSamples": total or None}
    layout.values |= {"blockSizeMin": smallest, "blockSizeMax": block}
    layout.add_payload(at, size, 4096)
    if not total:  # written to a pipe, so its length is unknown
        layout.checked = False
        return
    if not _FLAC_SYNC.match(data, at):
        raise DamageError(f"there is no audio frame at byte {at}")
    end = _before_tags(data)
    longest = block * 8 * 4 + 1024  # eight channels of 32 bits, not compressed
    for found in _FLAC_SYNC.finditer(data, max(at, end - longest), end):
        if _samples_through(data[found.start() : found.start() + 16], block) == total:
            return
    raise DamageError(f"the audio is cut short of its {total} samples")


def _samples_through(header: bytes, block: int) -> int:
    """How many samples there are up to the end of the FLAC frame with this header."""
    header = header.ljust(16, b"\0")
    width = max(8 - (header[4] ^ 0xFF).bit_length(), 1)  # the number is coded as UTF-8 is
    number = header[4] & (0x7F if width == 1 else 0x7F >> width)
    for byte in header[5 : 4 + width]:
        number = number << 6 | byte & 0x3F
    code, at = header[2] >> 4, 4 + width
    if code in (6, 7):
        length = int.from_bytes(header[at : at + code - 5]) + 1
    else:
        length = 192 if code == 1 else 144 << code if code < 6 else 1 << code
    return (number if header[1] & 1 else number * block) + length


def ogg(data: Data, layout: Layout, deep: bool) -> None:
    def page(at: int) -> tuple[int, int]:
        body = at + 27 + data[at + 26]
        end = body + sum(data[at + 27 : body])
        within("a page", at, end, len(data), len(data))
        return body, end

    at = 0
    while data[at : at + 6] == b"OggS\0\x02":  # the first page of each stream comes first
        body, at = page(at)
        layout.video |= data[body : body + 8].startswith(_OGG_VIDEO)
    layout.add_payload(at, len(data), 4096)
    page(data.rfind(b"OggS\0"))


def wavpack(data: Data, layout: Layout, deep: bool) -> None:
    start = after_id3(data)
    samples, _, _, flags = unpack_from("<4I", data, start + 12)
    rate = _WAVPACK_RATES[flags >> 23 & 15]
    layout.checked = False
    layout.add_payload(start, len(data), 4096)
    layout.values = {"audioDataEncoding": "WavPack", "bitDepth": 8 * ((flags & 3) + 1)}
    if rate and samples != 0xFFFFFFFF:
        layout.values |= {"sampleRate": rate, "duration": samples * 1000 / rate}
