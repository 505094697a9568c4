"""Raw pixels, as a capture function hands them over."""

from __future__ import annotations

from typing import Any, NamedTuple


class Pixels(NamedTuple):
    """A picture as raw pixels, for the function that you give to `set_capture` to return.

    `data` is any buffer with 8 bits a channel, and is copied. `size` is the width and the height.
    `format` names the bytes of one pixel in memory order: RGB, BGR, RGBA, BGRA, ARGB, ABGR (X may
    stand for A), or L for grey. Alpha is ignored, since screenshots are opaque. `stride` is the
    number of bytes from one row to the next, or 0 if rows have no padding. `bottom_up` says that
    the bottom row comes first.
    """

    data: Any
    size: tuple[int, int]
    format: str = "RGB"
    stride: int = 0
    bottom_up: bool = False
