"""Gives the game's own objects hashes that are the same in a replay.

Python hashes an object by its address, and a set's order follows the hashes. Here an object gets a
number when it is first hashed instead. The number is kept in a table, so the object is unchanged.
"""

from __future__ import annotations

import abc
import dataclasses
import dis
import gc
import itertools
import sys
import threading
import typing
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..._platform.code_origin import caller_beyond
from ..._platform.patches import Patches, note_lasting
from ..game_tape import GameTape

# Numbers are counted anew in each segment, so that one too many upsets no later tick.
_PER_SEGMENT = 1_021
# Another metaclass may take a `__hash__` for the author's wish.
_METACLASSES = (type, abc.ABCMeta, type(typing.Protocol))
_PREFIXES = (dis.opmap["CACHE"], dis.opmap["EXTENDED_ARG"])
# As unique as `id`, each call of which is an audit event that would add to every look-up's cost.
_address_of = object.__hash__


class _Watch(weakref.ref[Any]):
    """Tells of an object's end."""

    __slots__ = ("address",)
    address: int


class StableHashes:
    """Gives a `__hash__` to each class of the game's that would hash by address.

    Those stay when the session closes, since a set must go on finding its members.
    """

    def __init__(self, tape: GameTape, is_own: Callable[[str], bool], patches: Patches) -> None:
        self._tape = tape
        self._is_own = is_own
        self._numbers: dict[int, int] = {}  # by address
        # Of objects that only a client's expression has hashed, which no replay will repeat. If
        # the game hashes one later, it keeps its number, and that goes on the tape.
        self._provisional: dict[int, int] = {}
        self._watches: dict[int, _Watch] = {}
        # A collection tells of an object's end before it runs the finalizers, which may hash it.
        self._collected: dict[int, int] = {}
        self._is_collecting = False
        self._is_finalizing = sys.is_finalizing
        gc.callbacks.append(self._note_collection)
        self._segment = self._count = 0
        self._of_other_threads = threading.local()
        self._changed: weakref.WeakSet[type] = weakref.WeakSet()
        self._decorated: weakref.WeakSet[type] = weakref.WeakSet()
        self._finalized: weakref.WeakSet[type] = weakref.WeakSet()
        self._watch_classes(patches)
        patches.wrap(dataclasses, "_process_class", self._make_dataclass)
        # `wait` gives its futures in sets.
        patches.after_import("concurrent.futures", lambda x: self._change_library_class(x.Future))

    # Classes

    def _watch_classes(self, patches: Patches) -> None:
        original = vars(object)["__init_subclass__"]

        def __init_subclass__(cls: Any, /, **named: Any) -> None:
            original.__get__(None, cls)(**named)
            if type(cls) in _METACLASSES and cls.__hash__ is object.__hash__:
                self._note_class(cls, sys._getframe())

        patches.set(object, "__init_subclass__", classmethod(__init_subclass__))

    def _note_class(self, cls: type, frame: FrameType) -> None:
        while frame.f_back and frame.f_code.co_name == "__init_subclass__":
            frame = frame.f_back
        frame = caller_beyond(frame, abc, typing)
        if not self._is_own(frame.f_code.co_filename) or typing.Protocol in cls.__bases__:
            return
        if _is_decorating(frame):  # So may a decorator, as those of `attrs` do.
            self._decorated.add(cls)
        else:
            self._change(cls)

    def _make_dataclass(self, make: Callable[..., Any], cls: Any, *args: Any) -> Any:
        is_games = type(cls) in _METACLASSES and (cls in self._changed or cls in self._decorated)
        if is_games and cls in self._changed:
            self._changed.discard(cls)
            del cls.__hash__
        made = make(cls, *args)
        if is_games and made.__hash__ is object.__hash__:
            self._change(made)
        return made

    def _change_library_class(self, cls: type) -> None:
        self._change(cls)
        note_lasting(f"{cls.__module__}.{cls.__qualname__}.__hash__")

    def _change(self, cls: Any) -> None:
        known, address_of, first_hash = self._numbers.get, _address_of, self._first_hash

        def __hash__(self: object) -> int:
            return known(address_of(self)) or first_hash(cls, self)

        cls.__hash__ = __hash__
        self._changed.add(cls)

    # Objects

    def _first_hash(self, cls: type, value: Any) -> int:
        if cls is not type(value) and issubclass(type(value), cls):
            inherited = super(cls, value).__hash__  # type: ignore[arg-type]
            if inherited is None:  # `cls` is a mixin, and another base has the say.
                raise TypeError(f"unhashable type: {type(value).__name__!r}")
            if getattr(inherited, "__objclass__", None) is not object:
                return int(inherited())
        address, tape = _address_of(value), self._tape
        self._watch(value)
        if number := self._collected.get(address):
            return self._numbers.setdefault(address, number)
        if tape.is_games():
            kept = self._provisional.pop(address, 0)
            counted = self._count_in_segment()
            number = tape.read("hash", lambda: kept) or counted
        elif tape.is_on_games_thread() and not tape.has_ended:
            return self._provisional.setdefault(address, object.__hash__(value))
        else:
            counter = vars(self._of_other_threads).setdefault("counter", itertools.count(1))
            number = self._provisional.pop(address, 0) or next(counter)
        return self._numbers.setdefault(address, number)

    def _count_in_segment(self) -> int:
        if (segment := self._tape.recorder.segments) != self._segment:
            self._segment, self._count = segment, 0
        self._count += 1
        return segment * _PER_SEGMENT + self._count

    def _watch(self, value: object) -> None:
        """A later object may have its address."""
        kind = type(value)
        if kind.__weakrefoffset__:
            watch = self._watches[_address_of(value)] = _Watch(value, self._note_end)
            watch.address = _address_of(value)
        elif kind not in self._finalized:
            self._finalized.add(kind)
            self._add_finalizer(kind)

    def _note_end(self, watch: _Watch) -> None:
        self._watches.pop(watch.address, None)
        self._provisional.pop(watch.address, None)
        number = self._numbers.pop(watch.address, None)
        if number and (self._is_collecting or self._is_finalizing()):
            self._collected[watch.address] = number

    def _note_collection(self, phase: str, info: object) -> None:
        self._is_collecting = phase == "start"
        self._collected.clear()

    def _add_finalizer(self, kind: Any) -> None:
        """For a class with `__slots__`, whose objects no weak reference can watch."""
        earlier, address_of = getattr(kind, "__del__", None), _address_of
        numbers, provisional = self._numbers, self._provisional

        def __del__(self: object) -> None:
            try:
                if earlier is not None:
                    earlier(self)
            finally:
                provisional.pop(address_of(self), None)
                if (number := numbers.pop(address_of(self), None)) and earlier is not None:
                    provisional[address_of(self)] = number  # It may have come back to life.

        kind.__del__ = __del__


def _is_decorating(frame: FrameType) -> bool:
    """Whether the class that `frame` is making goes to a call, and not straight to its name."""
    code = frame.f_code.co_code
    later = (code[at] for at in range(frame.f_lasti + 2, len(code), 2))
    name = dis.opname[next(each for each in later if each not in _PREFIXES)]
    return not name.startswith(("STORE_", "RETURN_"))
