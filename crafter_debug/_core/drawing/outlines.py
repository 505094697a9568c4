"""Turns the value of an expression into outlines in the picture."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

from ..._protocol.errors import shorten
from ..._protocol.limits import MAX_OUTLINES
from ..._values.shapes import Kind, name_of_type, shape_of
from ..evaluation.expressions import Expression, Scope, compile_tree
from ..user_code import Failure, run_app
from .call_sites import path_of
from .draw_log import Camera, DrawLog
from .geometry import IDENTITY, Box, Point
from .owners import attributes, is_object

_POSITIONS = ("pos", "position", "center")
_DEEPEST = 4  # collections inside each other
_MOST_VISITS = 50 * MAX_OUTLINES


class Outline(NamedTuple):
    """A polygon, or a single point, in the picture's pixels."""

    expr: str
    label: str
    points: list[Point]
    #: Whether it was placed by the camera of other objects, or by none.
    is_guess: bool


def _numbers(parts: Iterable[Any]) -> list[float] | None:
    found = [*parts]
    is_numeric = all(isinstance(x, Real) and not isinstance(x, bool) for x in found)
    return [*map(float, found)] if is_numeric and all(map(math.isfinite, found)) else None


def rect_of(value: Any) -> Box | None:
    """If it is an engine's rect."""
    kind = name_of_type(value)
    if kind.endswith("Rect") and hasattr(value, "left"):
        edges = _numbers([value.left, value.top, value.right, value.bottom])
        return Box.around([(edges[0], edges[1]), (edges[2], edges[3])]) if edges else None
    if kind.endswith("Rectangle") and hasattr(value, "width"):
        parts = _numbers([value.x, value.y, value.width, value.height])
        return Box(*parts) if parts else None
    return None


def rects_in(value: object) -> dict[str, Box]:
    """Its attributes that are rects, by their plain names."""
    found = ((str(name).rpartition("__")[2], rect_of(x)) for name, x in attributes(value).items())
    return {name.lstrip("_"): box for name, box in found if box is not None}


def _point_of(value: Any) -> Point | None:
    shape = shape_of(value)
    if shape.kind is Kind.SEQUENCE and shape.length(value) == 2:
        parts = _numbers(shape.parts(value))
    else:
        fields = value if type(value) is dict else attributes(value)
        parts = _numbers([fields.get("x"), fields.get("y")])
    return (parts[0], parts[1]) if parts else None


def position_of(value: object) -> Point | None:
    """Where an object that has no rect says that it is."""
    fields = value if type(value) is dict else attributes(value)
    held = (_point_of(fields.get(name)) for name in _POSITIONS)
    return _point_of(value) or next(filter(None, held), None)


def _figure_of(value: Any) -> list[Point] | None:
    """The corners of a rect or of four numbers, or one point."""
    if (box := rect_of(value)) is not None:
        return box.corners()
    shape = shape_of(value)
    if shape.kind is not Kind.SEQUENCE or "Color" in name_of_type(value):
        return None
    if shape.length(value) == 4 and (parts := _numbers(shape.parts(value))):
        return Box(*parts).corners()
    return [point] if (point := _point_of(value)) else None


def _is_collection(value: object) -> bool:
    """Reading an iterator would use it up."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Iterator)


class Outliner:
    """Outlines values, where the objects that they belong to were drawn in the last frame."""

    def __init__(self, log: DrawLog | None, size: tuple[int, int] | None) -> None:
        self._log = log
        self._picture = Box(0, 0, *size) if size else None
        self._holders: dict[int, object] | None = None
        self._visits = 0

    def of(self, expression: Expression, scope: Scope) -> list[Outline]:
        """Those that are in the picture: one more than the limit, if there are too many."""
        value, self._visits = scope.run(expression.code), 0
        text = expression.text.strip()
        if isinstance(value, Iterator) and path_of(expression.tree) is None:
            value = run_app(list, islice(value, _MOST_VISITS))  # It was made for this.
        figures = self._figures(value, shorten(text), self._owner_in(expression.tree, scope), 0)
        outlines = (Outline(expression.text, *figure) for figure in figures)
        return run_app(lambda: [*islice(filter(self._is_in_sight, outlines), MAX_OUTLINES + 1)])

    def _is_in_sight(self, outline: Outline) -> bool:
        return self._picture is None or self._picture.touches(Box.around(outline.points))

    def _owner_in(self, node: ast.expr, scope: Scope) -> object:
        """The nearest drawn object in an expression such as `player.rect.inflate(4, 4)`."""
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Call) and self._log is not None:
            node = node.func if isinstance(node, ast.Call) else node.value
            if path_of(node) and self._log.boxes(value := scope.run(compile_tree(node))):
                return value
        return None

    def _holder_of(self, value: object) -> object:
        """The drawn object that has it as an attribute."""
        if self._holders is None:
            owners = self._log.owners() if self._log else ()
            self._holders = {id(part): x for x in owners for part in attributes(x).values()}
        return self._holders.get(id(value))

    def _camera(self, owner: object) -> Camera:
        return self._log.camera(owner) if self._log else Camera(IDENTITY, is_guess=True)

    def _figures(
        self, value: Any, label: str, owner: object, depth: int
    ) -> Iterator[tuple[str, list[Point], bool]]:
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise Failure("too_large", f"It has over {_MOST_VISITS:,} parts. Give fewer.")
        drawn = self._log.boxes(value) if self._log else []
        if (points := _figure_of(value)) is not None:
            if owner is None:
                owner = value if drawn else self._holder_of(value)
            camera = self._camera(owner)
            yield label, camera.to_picture.points(points), camera.is_guess
        elif figures := self._parts_of_object(value, bool(drawn)):
            camera = self._camera(value)
            for name, points in figures.items():
                yield label + name, camera.to_picture.points(points), camera.is_guess
        elif _is_collection(value) and depth < _DEEPEST:
            yield from self._members(value, label, owner, depth)
        elif drawn:
            yield from ((label, box.corners(), False) for box in drawn)
        elif value is not None:
            raise Failure(
                "bad_request",
                f"{label} is of type {name_of_type(value)}, which has no place in the picture. "
                "Give a rect, a point, a sprite, or a collection of them.",
            )

    def _parts_of_object(self, value: object, is_drawn: bool) -> dict[str, list[Point]]:
        """By what to add to its label."""
        if self._log is not None and (hit_box := self._log.hit_box(value)) is not None:
            return {"": hit_box}
        if _is_collection(value) and type(value) is not dict and not is_drawn:
            return {}  # A camera's group may have a rect, but it stands for its sprites.
        rects = rects_in(value)
        found = {"" if name == "rect" else f".{name}": x.corners() for name, x in rects.items()}
        if not found and not is_drawn and (position := position_of(value)) is not None:
            return {"": [position]}
        return found

    def _members(
        self, values: Iterable[Any], label: str, owner: object, depth: int
    ) -> Iterator[tuple[str, list[Point], bool]]:
        is_ordered = (
            isinstance(values, list | tuple | Mapping) and label.replace(".", "").isidentifier()
        )
        for key, value in values.items() if isinstance(values, Mapping) else enumerate(values):
            if is_ordered:
                name = f"{label}[{key!r}]"
            else:
                name = name_of_type(value) if is_object(value) else label
            yield from self._figures(value, name, owner, depth + 1)
