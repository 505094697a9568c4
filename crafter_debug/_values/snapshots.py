"""Copies the app's values into plain data, within limits."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .._format.rendering import count
from .._protocol import limits
from .._protocol.errors import DebugError
from .._protocol.escapes import Escape, escape, map_of
from .shapes import Kind, Shape, name_of_type, shape_of


@dataclass(frozen=True, slots=True)
class Limits:
    """How much of a value a snapshot may hold."""

    depth: int
    #: Of one container.
    items: int
    #: Of one text, in characters.
    text: int
    #: Of the whole value. A number costs 1, a container 4 more, and text 1 for 16 characters.
    total: int

    @classmethod
    def of(cls, depth: int, size: int) -> Limits:
        return cls(depth, size, text=100 * size, total=min(20 * size, limits.MAX_RESULT_VALUES))


DEFAULT = Limits.of(limits.DEFAULT_DEPTH, limits.DEFAULT_SIZE)
PREVIEW = Limits(depth=2, items=8, text=200, total=100)
_COMPARED = Limits(depth=16, items=50_000, text=800_000, total=50_000)
_WHOLE = Limits(
    limits.MAX_NESTING, limits.MAX_RESULT_VALUES, limits.MAX_MESSAGE, limits.MAX_RESULT_VALUES
)
_MOST_INNER_PIXELS = 256 * 256
_PAIRS = Shape(Kind.MAP, len, iter)  # the items of a `map` escape


def snapshot(value: object, within: Limits = DEFAULT) -> Any:
    """`value` as plain data, with a `cut` wherever it passes a limit."""
    return Snapshotter(within).copy(value)


def whole(value: object) -> Any:
    """`value` as plain data with nothing left out. Raises `too_large` otherwise."""
    return _WholeSnapshotter(_WHOLE).copy(value)


def comparable(value: object, *, pixels: bool = True) -> Any:
    """A copy for `same`, in which no change can hide behind a cut."""
    snapshotter = (_PixelSnapshotter if pixels else Snapshotter)(_COMPARED)
    copied = snapshotter.copy(value)
    if snapshotter.cuts:
        raise DebugError("too_large", "The value is too large to compare. Name a part of it.")
    return copied


def error_value(error: DebugError) -> Escape:
    """What stands in for one value of many when it could not be had."""
    return escape("error", code=error.code, message=error.message)


def same(old: Any, new: Any) -> bool:
    """Whether two snapshots are equal. NaN equals NaN here, or it would change on every tick."""
    if old == new:
        return True
    if type(old) is list and type(new) is list:
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(same(old[key], new[key]) for key in old)
    return bool(old != old and new != new)


class Snapshotter:
    """Makes one snapshot, and counts how much of its limits that has used."""

    def __init__(self, within: Limits) -> None:
        self._limits = within
        self._path: set[int] = set()
        self._cycles = 0
        self.spent = 0
        self.cuts = 0

    def copy(self, value: Any) -> Any:
        cls = type(value)
        if cls is float or cls is bool or value is None:
            return value
        if cls is int:
            self.spent += value.bit_length() >> 7
            return value
        if cls is str or cls is bytes:
            return self._text(value)
        if cls is Escape:  # A snapshot is being cut down further.
            return self._escape(value)
        if id(value) in self._path:
            return self._cycle(value)
        self._path.add(id(value))
        try:
            return self._composite(value, shape_of(value))
        except DebugError:
            raise
        # Another thread changed it under us, it is a dead view of something in C, or it is odd.
        except Exception as error:
            return escape(
                "error", code="failed", message=f"unreadable {name_of_type(value)}: {error}"
            )
        finally:
            self._path.discard(id(value))

    def _escape(self, value: Escape) -> Any:
        """Like the value that it stands for, it is cut only between whole fields and pairs."""
        match value["$"]:
            case "map":
                return self._copy_as(value["items"], _PAIRS, "dict")
            case "object":
                fields = self.copy(value["fields"])
                if _is_cut(fields) and "head" not in fields:
                    text = _object_text(value.get("text"), fields["omitted"])
                    return Escape(fields, type=value["type"], text=text)
                return Escape(value, fields=fields)
            case "cut" if "head" in value:
                if _is_cut(head := self.copy(value["head"])):
                    return Escape(
                        head, type=value["type"], omitted=head["omitted"] + value["omitted"]
                    )
                return Escape(value, head=head)
        return Escape(value)

    def _copy_as(self, value: object, shape: Shape, type_name: str) -> Any:
        self._path.add(id(value))
        copied = self._composite(value, shape)
        self._path.discard(id(value))
        return Escape(copied, type=type_name) if _is_cut(copied) else copied

    def _text(self, text: str | bytes) -> Any:
        room = min(self._limits.text, max(64, 16 * (self._limits.total - self.spent)))
        self.spent += min(len(text), room) >> 4
        if len(text) <= room:
            return text
        return self._cut(text, len(text) - room, head=text[:room])

    def _composite(self, value: Any, shape: Shape) -> Any:
        kind = shape.kind
        if kind is Kind.LEAF:
            return self.copy(shape.plain(value))
        self.spent += 4
        length = 0 if kind is Kind.NAMESPACE else shape.length(value)
        if length and (len(self._path) > self._limits.depth or self.spent >= self._limits.total):
            if kind is Kind.OBJECT or kind is Kind.RECORD:
                return self._cut(value, length, text=_object_text(shape.plain(value), length))
            return self._cut(value, length)
        parts = list(islice(shape.parts(value), self._room(value, length)))
        self.spent += len(parts)
        copied: Any
        if kind is Kind.SEQUENCE or kind is Kind.BAG:
            copied = [self.copy(part) for part in parts]
            if issubclass(type(value), set | frozenset):
                copied = _in_order(copied)
        else:
            copied = map_of([[self.copy(key), self.copy(part)] for key, part in parts])
        if len(parts) < length:
            copied = self._cut(value, length - len(parts), head=copied)
        if kind is not Kind.OBJECT and kind is not Kind.NAMESPACE:
            return copied
        text = shape.plain(value)
        named = {} if text is None else {"text": text}
        return escape("object", type=name_of_type(value), **named, fields=copied)

    def _room(self, value: object, length: int) -> int:
        return max(0, min(length, self._limits.items, self._limits.total - self.spent))

    def _cycle(self, value: object) -> Escape:
        self._cycles += 1
        return escape("cycle", type=name_of_type(value))

    def _cut(self, value: object, omitted: int, **head: Any) -> Escape:
        self.cuts += 1
        return escape("cut", type=name_of_type(value), omitted=omitted, **head)


class _PixelSnapshotter(Snapshotter):
    """Adds a digest of its pixels to the text of a picture, so that two of one size differ."""

    def _composite(self, value: Any, shape: Shape) -> Any:
        copied = super()._composite(value, shape)
        if shape.pixels is not None and not _is_cut(copied):
            # A large one inside an object is most often the screen, which always changes.
            most = _MOST_INNER_PIXELS if len(self._path) > 1 else math.inf
            if (digest := shape.pixels(value, most)) is not None:
                copied["text"] += f" #{digest:08x}"
        return copied


class _WholeSnapshotter(Snapshotter):
    """A `Snapshotter` for a value that is wanted whole, such as a command's result."""

    def __init__(self, within: Limits) -> None:
        super().__init__(within)
        # What leads into a cycle is shown again only nearer the top. Sprites that share groups
        # would otherwise be shown once for every path between them.
        self._tangled: dict[int, tuple[object, int]] = {}

    def _composite(self, value: Any, shape: Shape) -> Any:
        depth, cycles = len(self._path), self._cycles
        if (seen := self._tangled.get(id(value))) and seen[1] <= depth:
            return self._cycle(value)
        copied = super()._composite(value, shape)
        if self._cycles > cycles:
            self._tangled[id(value)] = value, depth
        return copied

    def _room(self, value: object, length: int) -> int:
        if super()._room(value, length) < length:
            self._cut(value, length)
        return length

    def _cut(self, value: object, omitted: int, **head: Any) -> Escape:
        raise DebugError(
            "too_large",
            f"The command ran, but its result passes a limit ({limits.MAX_NESTING} levels, "
            f"{limits.MAX_RESULT_VALUES:,} values or {limits.MAX_MESSAGE >> 20} MiB). "
            "Return less, or look at it with `get` or `inspect`.",
        )


def _is_cut(copied: object) -> bool:
    return type(copied) is Escape and copied["$"] == "cut"


def _object_text(text: str | None, fields: int) -> str:
    """For an object that is cut whole. A bare count would pass for that of its items."""
    return text or f"with {count(fields, 'field')}"


def _in_order(items: list[Any]) -> list[Any]:
    """A set's items in an order that is the same on every run, where they have one."""
    try:
        return sorted(items)
    except TypeError:
        return items
