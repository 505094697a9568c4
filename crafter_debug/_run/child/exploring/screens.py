"""Tells one screen of a game from another, such as a menu from a level."""

from __future__ import annotations

import zlib

from ...._core.pixels import Pixels

_COLUMNS, _ROWS = 6, 4
_SAMPLES = 4  # across and down each part
_LEVELS = 4  # of brightness


def digest(pixels: Pixels) -> int:
    """Of how much green each part of the picture has, which a sprite's moving hardly changes."""
    (width, height), size = pixels.size, len(pixels.format)
    stride, green = pixels.stride or width * size, max(pixels.format.find("G"), 0)
    step = max(width // (_COLUMNS * _SAMPLES), 1) * size
    sums = [0] * (_COLUMNS * _ROWS)
    for line in range(_ROWS * _SAMPLES):
        start = (2 * line + 1) * height // (2 * _ROWS * _SAMPLES) * stride
        samples = pixels.data[start + green : start + width * size : step]
        for column in range(_COLUMNS):
            part = samples[column * _SAMPLES : (column + 1) * _SAMPLES]
            sums[line // _SAMPLES * _COLUMNS + column] += sum(part)
    return zlib.crc32(bytes(total * _LEVELS // (256 * _SAMPLES**2) for total in sums))
