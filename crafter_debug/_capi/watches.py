"""A C host's watches, whose dotted names make groups that expressions can reach into."""

from __future__ import annotations

import struct
from types import SimpleNamespace
from typing import Any

from .._core.registry import Registry, Watch
from .._core.user_code import Failure

Tree = dict[str, "Tree | Watch"]

#: By `crafter_debug_type`.
C_TYPES = dict(
    enumerate(
        [
            "bool",
            *(f"{u}int{bits}_t" for bits in (8, 16, 32, 64) for u in ("", "u")),
            "float",
            "double",
        ],
        start=1,
    )
)


def number_at(ffi: Any, c_type: str, address: Any) -> Watch:
    pointer = ffi.cast(f"{c_type} *", address)

    def write(value: Any) -> None:
        try:
            if c_type == "float":
                struct.pack("<f", value)  # C would make an infinity of what is too large.
            pointer[0] = value
        except (OverflowError, TypeError, struct.error):
            raise Failure("bad_request", f"That does not fit the host's {c_type}.") from None

    if c_type == "float":  # 0.1, not 0.10000000149: the shortest text that gives it back.
        return Watch(lambda: _shortest(ffi, pointer[0]), write)
    return Watch(lambda: pointer[0], write)


def _shortest(ffi: Any, exact: float) -> float:
    candidates = (float(f"{exact:.{digits}g}") for digits in (6, 7, 8))
    return next((x for x in candidates if float(ffi.cast("float", x)) == exact), exact)


def _group(tree: Tree) -> Any:
    """Its values as they are now. An assignment goes through to the host."""
    group = Group(**{name: _read(part) for name, part in list(tree.items())})
    _TREE.__set__(group, tree)
    return group


def _read(part: Tree | Watch) -> object:
    return part.read() if isinstance(part, Watch) else _group(part)


class Group(SimpleNamespace):
    """The watches whose names share a prefix, as an object with their values for attributes."""

    __slots__ = ("__tree__",)

    def __setattr__(self, name: str, value: object) -> None:
        watch = _TREE.__get__(self).get(name)
        if not isinstance(watch, Watch) or watch.write is None:
            raise Failure("unsupported", f"The host does not let {name!r} be set.")
        watch.write(value)
        vars(self)[name] = watch.read()


_TREE: Any = vars(Group)["__tree__"]


class Watches:
    """A C host's watches, as a tree by the parts of their names."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._tree: Tree = {}

    def put(self, name: str, watch: Watch | None) -> None:
        """With None, it is removed."""
        path = name.split(".") if all(map(str.isidentifier, name.split("."))) else [name]
        _put(self._tree, path, watch)
        if (top := self._tree.get(path[0])) is None:
            self._registry.names.pop(path[0], None)
        else:
            entry = top if isinstance(top, Watch) else Watch(lambda: _read(top), None)
            self._registry.names[path[0]] = entry


def _put(tree: Tree, path: list[str], watch: Watch | None) -> None:
    head, *rest = path
    part: Tree | Watch | None = watch
    if rest:
        if not isinstance(part := tree.get(head), dict):
            if watch is None:
                return
            part = {}
        _put(part, rest, watch)
    if part:
        tree[head] = part
    else:
        tree.pop(head, None)
