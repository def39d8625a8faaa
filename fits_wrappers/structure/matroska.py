"""The framing of Matroska and WebM."""

import zlib
from collections.abc import Iterator

from fits_wrappers.structure.layout import DamageError, Data, Layout, within

_SEGMENT, _INFO, _TRACKS, _CLUSTER = 0x18538067, 0x1549A966, 0x1654AE6B, 0x1F43B675
_CRC = b"\xbf\x84"

Element = tuple[int, int, int | None]  # its ID, and the start and end (if stated) of its body


def walk(data: Data, layout: Layout, deep: bool) -> None:
    size = len(data)
    segment = next((e for e in _elements(data, 0, size) if e[0] == _SEGMENT), None)
    if segment is None:
        raise DamageError("there is no segment after the header")
    seen = set()
    clusters = []
    for code, start, end in _elements(data, segment[1], segment[2] or size):
        seen.add(code)
        if end is None:  # a live recording: there is no length to hold it to
            layout.checked = False
        elif deep or code != _CLUSTER:
            _check_sum(data, start, end)
            if code in (_INFO, _TRACKS, _CLUSTER):
                list(_elements(data, start, end))
        if code == _CLUSTER:
            clusters.append((start, end or size))
            if not deep and segment[2]:  # the segment's length has shown that nothing is cut
                clusters.append((start, segment[2]))
                break
    if layout.checked and _INFO not in seen:
        raise DamageError("the segment has no Info element")
    if clusters:
        layout.add_payload(clusters[0][0], clusters[-1][1], 4096)


def _elements(data: Data, at: int, limit: int) -> Iterator[Element]:
    while at < limit:
        code_width = 9 - data[at].bit_length()
        size_width = 9 - data[at + code_width].bit_length() if code_width <= 4 else 9
        if size_width > 8:
            raise DamageError(f"there is no element at byte {at}")
        code = int.from_bytes(data[at : at + code_width])
        start = at + code_width + size_width
        unknown = (1 << 7 * size_width) - 1
        length = int.from_bytes(data[at + code_width : start]) & unknown
        if length == unknown:
            yield code, start, None
            return
        within(f"element 0x{code:X}", at, start + length, limit, len(data))
        yield code, start, start + length
        at = start + length


def _check_sum(data: Data, start: int, end: int) -> None:
    if end - start >= 6 and data[start : start + 2] == _CRC:
        with memoryview(data) as view:
            actual = zlib.crc32(view[start + 6 : end])
        if actual != int.from_bytes(data[start + 2 : start + 6], "little"):
            raise DamageError(f"the element at byte {start} fails its checksum")
