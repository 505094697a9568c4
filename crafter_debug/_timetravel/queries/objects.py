"""Follows one object through a replay, in which its address means nothing.

An object is known by an *anchor*: a moment, and a route that leads to it from a variable then.
Locating it from the start of a span gives its *origin* there: either a route at that start, or its
place among the instances of its class that the game has made since. Other replays of the span then
have the object from its origin on.
"""

from __future__ import annotations

import builtins
import contextlib
import enum
import functools
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from ..._core.core import Core
from ..._core.user_code import Failure
from ..._platform.references import reference_to
from ..._platform.stack_frames import Stack
from ..._protocol.errors import DebugError
from ..._values.shapes import Kind, all_classes, full_name, shape_of
from ..interceptors import Interceptors
from ..object_paths import MOST_VISITS, Route, parts_of

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_PLAIN = (bool, int, float, str, type(None))
_VALUES = (tuple, frozenset, range, enum.Enum)


class Anchor(Struct, array_like=True):
    """A way to one object at one moment."""

    #: The full name of its class.
    kind: str
    route: Route | None
    #: The number of segments before that moment. None for the present, which is the tape's end.
    segments: int | None = None
    #: If the game is stopped at a line: what tells that passing of the line from the others.
    line: tuple[str, int, int] | None = None
    #: The local variable that holds the object at a line stop or a crash, if one does.
    local: str | None = None


class Origin(Struct, array_like=True):
    """Where a replay of one span first has an object."""

    kind: str
    #: Either a sync point, as a number of segments, and a route there,
    segments: int | None = None
    route: Route | None = None
    #: or how many instances of its class the game makes in the span before this one.
    serial: int | None = None
    #: Whether it was only noticed there, and may have been somewhere else before.
    is_late: bool = False


def has_identity(value: object) -> bool:
    """Whether it is an object that may change, and not a value such as a number or a tuple."""
    is_plain = shape_of(value).kind is Kind.LEAF and not hasattr(type(value), "__setitem__")
    return not is_plain and not issubclass(type(value), _VALUES)


def is_made_in_python(cls: type) -> bool:
    return not cls.__flags__ & _IMMUTABLE


class Routes:
    """Finds routes to objects, and follows them. Use it inside the pump."""

    def __init__(self, core: Core, interceptors: Interceptors) -> None:
        self._names = core.names
        self._files = interceptors.files
        self._tape = interceptors.tape

    def _root(self, name: str) -> Any:
        """A variable in sight, or `module:global`. Raises KeyError."""
        module, _, variable = name.rpartition(":")
        if module:
            return (self._files.globals_of(module) or {})[variable]
        return self._names.read(name, self._names.frames, {})

    def _roots(self) -> Iterator[str]:
        names = self._names
        yield from sorted(names.known() - names.registry.names.keys() - names.given.keys())
        for module in self._files.modules.copy():
            variables = self._files.globals_of(module) or {}
            yield from (f"{module}:{x}" for x in variables.copy() if not str(x).startswith("__"))

    def to_all(self, is_wanted: Callable[[Any], bool]) -> Iterator[tuple[Any, Route]]:
        """Each wanted object that a variable leads to, the nearest first."""
        queue: deque[tuple[Any, Route]] = deque()
        for name in self._roots():
            with contextlib.suppress(KeyError, DebugError):
                queue.append((self._root(name), (name, [])))
        seen: dict[int, object] = {}
        while queue:
            value, (name, steps) = queue.popleft()
            if id(value) in seen:
                continue
            seen[id(value)] = value
            if is_wanted(value):
                yield value, (name, steps)
            parts = enumerate(islice(parts_of(value), max(MOST_VISITS - len(seen) - len(queue), 0)))
            queue += [(x, (name, [*steps, at])) for at, x in parts if type(x) not in _PLAIN]

    def to(self, value: object) -> Route | None:
        return next((route for _, route in self.to_all(lambda each: each is value)), None)

    def follow(self, route: Route, kind: str) -> Any:
        """None if it leads to no object of that class."""
        try:
            value = self._root(route[0])
            for at in route[1]:
                value = next(islice(parts_of(value), at, None))
        except (KeyError, StopIteration, DebugError):
            return None
        return value if full_name(type(value)) == kind else None

    @contextlib.contextmanager
    def from_the_loop(self, stack: Stack) -> Iterator[None]:
        """In the middle of a tick: within it, routes begin only at variables that outlast that."""
        loop = self._tape.loop() or []
        lasting = {
            x: line
            for x, line in stack.items()
            if x.f_code in loop or x.f_code.co_name == "<module>"
        }
        earlier = self._names.pin(lasting)
        try:
            with self._names.unfocused():
                yield
        finally:
            self._names.pin(earlier)


def count_instances(
    kind: str, is_games: Callable[[], bool], on_new: Callable[[Any, int], None]
) -> None:
    """From now on, tell of each instance of a class that the game makes, before its `__init__`."""
    made = [0]

    def watch(cls: Any) -> None:
        if not isinstance(cls, type) or full_name(cls) != kind or not is_made_in_python(cls):
            return
        inherited: Any = cls.__new__

        def __new__(wanted: type, /, *args: Any, **named: Any) -> Any:
            is_plain = inherited is object.__new__
            value = inherited(wanted) if is_plain else inherited(wanted, *args, **named)
            if full_name(type(value)) == kind and is_games():
                on_new(value, made[0])
                made[0] += 1
            return value

        type.__setattr__(cls, "__new__", staticmethod(__new__))

    def build_class(*args: Any, **named: Any) -> Any:
        watch(cls := build(*args, **named))
        return cls

    for cls in all_classes():
        watch(cls)
    build, builtins.__build_class__ = builtins.__build_class__, build_class


class Follower:
    """Makes names stand for objects in one replay, from their origins on."""

    def __init__(self, core: Core, interceptors: Interceptors, origins: dict[str, Origin]) -> None:
        self._core = core
        self._recorder = interceptors.tape.recorder
        self._routes = Routes(core, interceptors)
        self._origins = origins
        self._found: dict[str, Callable[[], Any]] = {}
        for kind in {each.kind for each in origins.values() if each.serial is not None}:
            count_instances(kind, interceptors.tape.is_games, self._on_new)
        core.names.give({name: functools.partial(self._read, name) for name in origins})

    def _on_new(self, value: object, serial: int) -> None:
        for name, origin in self._origins.items():
            if (origin.kind, origin.serial) == (full_name(type(value)), serial):
                self._found[name] = reference_to(value)

    def at_sync_point(self) -> None:
        for name, origin in self._origins.items():
            if origin.route is not None and origin.segments == self._recorder.segments:
                with self._core.pump.inside(), self._core.names.as_in_the_live_game():
                    self._core.names.note_pumping_module()
                    if (value := self._routes.follow(origin.route, origin.kind)) is not None:
                        self._found[name] = reference_to(value)

    def _read(self, name: str) -> Any:
        if (reference := self._found.get(name)) is None:
            origin = self._origins[name]
            is_made_later = origin.serial is not None
            cause = "has not been made yet" if is_made_later else "cannot be followed back this far"
            raise Failure(
                "not_found", f"The object that is {name} {cause}.", {"unborn": is_made_later}
            )
        if (value := reference()) is None:
            raise Failure("not_found", f"The object that is {name} is gone by then.")
        return value
