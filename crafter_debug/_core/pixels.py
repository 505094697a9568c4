"""Raw pixels, as a capture function hands them over."""

from __future__ import annotations

from typing import Any, NamedTuple


class Pixels(NamedTuple):
    """One picture, 8 bits a channel. Alpha is ignored: screenshots are opaque.

    `data` is any buffer, and is copied. `format` names the bytes of one pixel in memory order:
    RGB, BGR, RGBA, BGRA, ARGB, ABGR (X may stand for A), or L for grey. `stride` is the bytes
    from one row to the next, or 0 if rows have no padding.
    """

    data: Any
    size: tuple[int, int]
    format: str = "RGB"
    stride: int = 0
    bottom_up: bool = False
