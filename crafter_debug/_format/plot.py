"""A trace as a picture: one panel for each series, over a shared axis of ticks."""

from __future__ import annotations

import io
import itertools
import math
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from .._protocol.errors import shorten
from .rendering import one_line
from .series import Series, number_text

MOST_PANELS = 24

_ZOOM = 2  # Drawn large and scaled down, which smooths the lines.
_WIDTH, _PANEL, _LEFT, _RIGHT, _TITLE, _FOOT = 960, 150, 96, 28, 34, 44
_INK, _FAINT, _GRID = "#1f2937", "#6b7280", "#e5e7eb"
_COLOURS = ("#2563eb", "#d97706", "#059669", "#dc2626", "#7c3aed", "#0891b2")


class _Axis(NamedTuple):
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return (self.start + share * (self.end - self.start)) * _ZOOM

    def marks(self, most: int, *, whole: bool) -> list[float]:
        """Round numbers between its ends."""
        rough = (self.high - self.low) / most
        if rough <= max(abs(self.high) * 1e-12, 1e-300):
            return [self.low]
        unit = 10.0 ** math.floor(math.log10(rough))
        gap = max(next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough), whole)
        return [n * gap for n in range(math.ceil(self.low / gap), math.floor(self.high / gap) + 1)]


def as_png(across: list[int], across_name: str, series: list[Series]) -> bytes:
    height = _PANEL * len(series) + _FOOT
    image = Image.new("RGB", (_WIDTH * _ZOOM, height * _ZOOM), "white")
    draw = ImageDraw.Draw(image)
    x = _Axis(across[0], across[-1], _LEFT, _WIDTH - _RIGHT)
    for index, each in enumerate(series):
        _panel(draw, x, across, each, index * _PANEL, _COLOURS[index % len(_COLOURS)])
    foot = (height - _FOOT + 6) * _ZOOM
    for mark in x.marks(10, whole=True):
        _write(draw, x.place(mark), foot, number_text(mark), "ma")
    _write(draw, (_LEFT + x.end) / 2 * _ZOOM, foot + 17 * _ZOOM, across_name, "ma")
    png = io.BytesIO()
    image.reduce(_ZOOM).save(png, "PNG")
    return png.getvalue()


def _panel(
    draw: ImageDraw.ImageDraw, x: _Axis, across: list[int], series: Series, top: int, colour: str
) -> None:
    heights, labels = series.levels()
    known = [height for height in heights if height is not None]
    low, high = (0, len(labels) - 1) if labels else (min(known), max(known))
    y = _Axis(low, high, top + _PANEL - 8, top + _TITLE + 8)
    left, right = x.start * _ZOOM, x.end * _ZOOM
    upper, lower = (top + _TITLE) * _ZOOM, (top + _PANEL) * _ZOOM

    whole = all(height.is_integer() for height in known)
    for mark in x.marks(10, whole=True):
        draw.line((x.place(mark), upper, x.place(mark), lower), _GRID, _ZOOM)
    for mark in y.marks(5, whole=whole):
        draw.line((left, y.place(mark), right, y.place(mark)), _GRID, _ZOOM)
        label = shorten(one_line(labels[int(mark)]), 13) if labels else number_text(mark)
        _write(draw, left - 8 * _ZOOM, y.place(mark), label, "rm")
    draw.rectangle((left, upper, right, lower), outline="#cbd5e1", width=_ZOOM)
    _write(draw, left, upper - 6 * _ZOOM, shorten(one_line(series.name), 110), "ls", 14, _INK)

    for is_gap, run in itertools.groupby(zip(across, heights, strict=True), lambda p: p[1] is None):
        if not is_gap:
            points = [(x.place(at), y.place(height or 0.0)) for at, height in run]
            _stroke(draw, _stairs(points) if whole else points, colour)


def _stairs(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """A count or a state holds until it changes."""
    corners = ([a, (b[0], a[1])] for a, b in itertools.pairwise(points))
    return [*itertools.chain.from_iterable(corners), points[-1]]


def _stroke(draw: ImageDraw.ImageDraw, points: list[tuple[float, float]], colour: str) -> None:
    if len(points) == 1:
        (x, y), radius = points[0], 2.5 * _ZOOM
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
    else:
        draw.line(points, colour, 2 * _ZOOM, joint="curve" if len(points) < 5_000 else None)


def _write(
    draw: ImageDraw.ImageDraw,
    x: float,
    y: float,
    text: str,
    anchor: str,
    size: int = 12,
    colour: str = _FAINT,
) -> None:
    draw.text((x, y), text, colour, ImageFont.load_default(size * _ZOOM), anchor)
