"""Points, boxes, and the maps that take them from one surface to another."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle whose sides are parallel to the axes."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> Box:
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    def corners(self) -> list[Point]:
        left, top, right, bottom = self.x, self.y, self.x + self.width, self.y + self.height
        return [(left, top), (right, top), (right, bottom), (left, bottom)]

    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def has(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def touches(self, other: Box) -> bool:
        is_level = -other.height <= other.y - self.y <= self.height
        return is_level and -other.width <= other.x - self.x <= self.width


class Affine(NamedTuple):
    """A map that may move, scale, mirror and turn: x' = xx x + xy y + dx, and y' likewise."""

    xx: float = 1
    xy: float = 0
    yx: float = 0
    yy: float = 1
    dx: float = 0
    dy: float = 0

    def point(self, x: float, y: float) -> Point:
        return self.xx * x + self.xy * y + self.dx, self.yx * x + self.yy * y + self.dy

    def points(self, points: Iterable[Point]) -> list[Point]:
        return [*itertools.starmap(self.point, points)]

    def box(self, box: Box) -> Box:
        return Box.around(self.points(box.corners()))

    def then(self, after: Affine) -> Affine:
        return Affine(
            after.xx * self.xx + after.xy * self.yx,
            after.xx * self.xy + after.xy * self.yy,
            after.yx * self.xx + after.yy * self.yx,
            after.yx * self.xy + after.yy * self.yy,
            *after.point(self.dx, self.dy),
        )

    def determinant(self) -> float:
        return self.xx * self.yy - self.xy * self.yx

    def inverse(self) -> Affine:
        size = self.determinant()
        linear = Affine(self.yy / size, -self.xy / size, -self.yx / size, self.xx / size)
        return moving(-self.dx, -self.dy).then(linear)


IDENTITY = Affine()


def moving(dx: float, dy: float) -> Affine:
    return Affine(1, 0, 0, 1, dx, dy)


def scaling(x: float, y: float) -> Affine:
    return Affine(x, 0, 0, y)


def turning(degrees: float) -> Affine:
    """Anticlockwise, in a picture whose y grows downwards."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return Affine(cos, sin, -sin, cos)


def is_inside(polygon: Sequence[Point], x: float, y: float) -> bool:
    """It is, if a ray from there to the right crosses an odd number of sides."""
    sides = itertools.pairwise([*polygon, *polygon[:1]])
    crossed = sum(
        (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        for (x1, y1), (x2, y2) in sides
    )
    return crossed % 2 == 1
