"""Snapshots for people and agents to read, in which an object does not bring its whole world.

The object that was asked for is shown field by field. One that it only refers to becomes a `cut`,
whose text is a one-line summary.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from .._format.rendering import render, short_repr, summary_text
from .._protocol.errors import shorten
from .._protocol.escapes import Escape, escape, map_of
from .fields import Field, Role, fields_of
from .shapes import Kind, Shape, name_of_type, shape_of
from .snapshots import DEFAULT, PREVIEW, Limits, Snapshotter, snapshot

#: Of each field of the object that was asked for.
_FIELD = Limits(depth=3, items=12, text=200, total=80)
#: Of each field in a summary.
_GLANCE = Limits(depth=1, items=4, text=24, total=20)
_SUMMARY_WIDTH = 80
_GLANCE_WIDTH = 40
_MOST_FLAT_FIELDS = 8
_MOST_SUMMARIZED_FIELDS = 100
_MOST_CHOSEN_FIELDS = 3
_NOT_SUMMARIZED = (Role.SPRITES, Role.INTERNAL)
_NUMBERS = frozenset(map(id, (int, float)))


def short(value: object, within: Limits = DEFAULT) -> Any:
    """`value` in the short form."""
    return _ShortSnapshotter(within, opened=1, flat=True).copy(value)


def expanded(value: object, within: Limits) -> Any:
    """Like `short`, but every object is shown field by field, as far as the limits allow."""
    return _ShortSnapshotter(within, opened=None).copy(value)


def preview(value: object, first: Sequence[str] = ()) -> Any:
    """`value` for a row of a listing. An object has the fields in `first` after its position."""
    return _ShortSnapshotter(PREVIEW, opened=0, first=first).copy(value)


def summary_of(value: object) -> str:
    """One line that tells an object from others of its class: `rect=[0, 8, 16, 16], hp=3, ...`."""
    return summary_text(preview(value), 2 * _SUMMARY_WIDTH)


def differing_fields(values: Sequence[object]) -> list[str]:
    """The names of the fields that differ between them. The first few tell the most apart."""
    rows: list[dict[str, str]] = []
    position: set[str] = set()
    for value in values if len(values) > 1 else ():
        if _has_fields(value, shape := shape_of(value)):
            fields = _summarized(fields_of(value, shape))
            rows.append({field.name: _glance(field.value) for field in fields})
            position.update(field.name for field in fields if field.role is Role.POSITION)

    def kinds(*names: str) -> int:
        return len({tuple(map(row.get, names)) for row in rows})

    every = islice(dict.fromkeys(name for row in rows for name in row), _MOST_SUMMARIZED_FIELDS)
    differing = [name for name in every if name not in position and kinds(name) > 1]
    first: list[str] = []
    while differing and len(first) < _MOST_CHOSEN_FIELDS:
        first.append(max(differing, key=lambda name: kinds(*position, *first, name)))
        differing.remove(first[-1])
    return first + differing


class _ShortSnapshotter(Snapshotter):
    """Shows objects field by field on the first `opened` levels, or with None on all of them.

    With `flat`, it also does so on any level with an object that holds only a few plain values.
    """

    def __init__(
        self, within: Limits, opened: int | None, first: Sequence[str] = (), *, flat: bool = False
    ) -> None:
        super().__init__(within)
        self._opened = opened
        self._first = {name: turn for turn, name in enumerate(first)}
        self._opens_flat = flat

    def _composite(self, value: Any, shape: Shape) -> Any:
        if _is_point(value, shape):
            self.spent += 4
            return snapshot(value)
        if self._opened == 0 and len(self._path) > 1 and _holds_objects(value, shape):
            return self._cut(
                value, shape.length(value)
            )  # Such as each animation in a list of them.
        if not _has_fields(value, shape):
            return super()._composite(value, shape)
        fields, level = fields_of(value, shape), len(self._path)
        has_room = level <= self._limits.depth and self.spent < self._limits.total
        is_asked_for = self._opened is None or level <= self._opened
        if has_room and (is_asked_for or (self._opens_flat and _is_flat(fields))):
            return self._open(value, shape, fields)
        text = self._summary(shape.plain(value), fields)
        self.spent += 4 + len(text) // 16
        return self._cut(value, shape.length(value), text=text)

    def _summary(self, text: str | None, fields: list[Field]) -> str:
        def rank(field: Field) -> tuple[int, ...]:
            if field.role is Role.POSITION:
                return (-1,)
            turn = self._first.get(field.name, len(self._first))
            return turn, field.role > Role.GAMES, not _is_plain(field.value)

        shown = sorted(_summarized(fields), key=rank)
        parts = []
        if text is not None and not any(field.role is Role.POSITION for field in shown):
            parts, shown = [text], [field for field in shown if field.role is Role.GAMES]
            fields = shown
        left = len(fields)
        for field in shown:
            part = shorten(f"{field.name}={_glance(field.value)}", 2 * _SUMMARY_WIDTH)
            if parts and len(", ".join([*parts, part])) > _SUMMARY_WIDTH:
                break
            parts.append(part)
            left -= 1
        return ", ".join(parts + ["..."] * (left > 0))

    def _open(self, value: object, shape: Shape, fields: list[Field]) -> Any:
        public = [field for field in fields if field.role is not Role.INTERNAL]
        shown = public[: self._room(value, len(public))]
        self.spent += 4 + len(shown)
        copied = map_of([[self.copy(field.name), self._field(field)] for field in shown])
        if len(shown) < len(public):
            copied = self._cut(value, len(public) - len(shown), head=copied)
        if shape.kind is Kind.RECORD and len(public) == len(fields):
            return copied
        more = {"text": shape.plain(value), "internal": len(fields) - len(public)}
        given = {key: part for key, part in more.items() if part}
        return escape("object", type=name_of_type(value), fields=copied, **given)

    def _field(self, field: Field) -> Any:
        if self._opened is None or field.role is Role.SPRITES:
            return self.copy(field.value)
        depth = min(_FIELD.depth, self._limits.depth - len(self._path))
        within = replace(_FIELD, depth=depth, items=min(_FIELD.items, self._limits.items))
        inner = _ShortSnapshotter(within, opened=0, flat=True)
        copied = inner.copy(field.value)
        self.spent += inner.spent
        return copied


class _GlanceSnapshotter(_ShortSnapshotter):
    """For a field in a summary, where an object gives only its position, or its engine's text."""

    def _summary(self, text: str | None, fields: list[Field]) -> str:
        position = [x for x in fields if x.role is Role.POSITION and _is_plain(x.value)]
        parts = [f"{x.name}={render(snapshot(x.value, PREVIEW))}" for x in position]
        return ", ".join([*parts, "..."][: len(fields)]) if parts else text or "..."


def _glance(value: object) -> str:
    copied = _GlanceSnapshotter(_GLANCE, opened=0).copy(value)
    if _is_plain(value):
        return render(copied)
    shape = shape_of(value)
    is_whole = type(copied) is not Escape or "head" not in copied
    if shape.kind in (Kind.SEQUENCE, Kind.BAG, Kind.MAP):
        if is_whole and len(text := render(copied)) <= _GLANCE_WIDTH:
            return text
        return f"<{name_of_type(value)} of {shape.length(value):,}>"
    return short_repr(copied, _SUMMARY_WIDTH)


def _summarized(fields: list[Field]) -> list[Field]:
    shown = (x for x in fields if type(x.name) is str and x.role not in _NOT_SUMMARIZED)
    return list(islice(shown, _MOST_SUMMARIZED_FIELDS))


def _has_fields(value: object, shape: Shape) -> bool:
    return shape.kind in (Kind.OBJECT, Kind.RECORD) and shape.length(value) > 0


def _holds_objects(value: object, shape: Shape) -> bool:
    items = shape.parts(value) if shape.kind in (Kind.SEQUENCE, Kind.BAG) else ()
    return any(shape_of(item).kind is Kind.OBJECT for item in islice(items, _FIELD.items))


def _is_point(value: object, shape: Shape) -> bool:
    """Whether it is a few numbers, as a vector, a rect or a colour is. None of those is cut."""
    if shape.kind not in (Kind.SEQUENCE, Kind.RECORD):
        return False
    # arcade's `Rect` is a named tuple of eight.
    is_named = type(value) is not tuple and issubclass(type(value), tuple)
    if not 0 < shape.length(value) <= (8 if is_named else 4):
        return False
    parts = shape.parts(value)
    numbers = parts if shape.kind is Kind.SEQUENCE else (part for _, part in parts)
    return _NUMBERS.issuperset(id(type(number)) for number in numbers)


def _is_plain(value: object) -> bool:
    return (shape := shape_of(value)).kind is Kind.LEAF or _is_point(value, shape)


def _is_flat(fields: list[Field]) -> bool:
    """Whether the object is hardly longer whole than in a summary."""
    return len(fields) <= _MOST_FLAT_FIELDS and all(
        field.role is not Role.INTERNAL and _is_plain(field.value) for field in fields
    )
