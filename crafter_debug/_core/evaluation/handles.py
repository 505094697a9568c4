"""Names such as `_7` for the objects that `find` came across."""

from __future__ import annotations

import re
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

from ..._protocol.limits import MAX_HANDLES
from ..user_code import Failure


class Handles:
    """The objects that clients may name as `_1`, `_2` and so on."""

    def __init__(self) -> None:
        self._objects: dict[str, Callable[[], Any]] = {}
        self._by_id: dict[int, str] = {}
        self._numbering = threading.Lock()
        self.made = 0

    def _new_name(self) -> str:
        with self._numbering:
            self.made += 1
            return f"_{self.made}"

    def name_past(self, tick: int) -> str:
        """A name for an object that was found at a past tick. Any thread may ask."""

        def refuse() -> NoReturn:
            message = f"{name} was found at tick {tick}, so it names an object only in the past."
            raise Failure("not_found", f"{message} Add --tick {tick}, or ask `why` or `history`.")

        self._objects[name := self._new_name()] = refuse
        return name

    def name(self, value: object) -> str:
        known = self._by_id.get(id(value), "")
        if known in self._objects and self._objects[known]() is value:
            return known
        name = self._by_id[id(value)] = self._new_name()
        try:
            self._objects[name] = weakref.ref(value)
        except TypeError:
            self._objects[name] = _Strong(value)
        if len(self._objects) > MAX_HANDLES:
            del self._objects[next(iter(self._objects))]
        if len(self._by_id) > MAX_HANDLES:
            del self._by_id[next(iter(self._by_id))]
        return name

    def bind(self, name: str, value: object) -> Callable[[], object]:
        """Make `name` stand for `value`, until the result is called."""
        earlier, self._objects[name] = self._objects.get(name), _Strong(value)
        if earlier is None:
            return lambda: self._objects.pop(name, None)
        return lambda: self._objects.update({name: earlier})

    def has(self, name: str) -> bool:
        """Any thread may ask."""
        return name in self._objects

    def read(self, name: str) -> Any:
        if (reference := self._objects.get(name)) is None:
            if re.fullmatch(r"_[1-9]\d{0,15}", name) and int(name[1:]) <= self.made:
                message = f"{name} is forgotten: handles are dropped by a seek, and when old."
                raise Failure("not_found", f"{message} Run `find` again.")
            raise KeyError(name)
        if (value := reference()) is None:
            raise Failure("not_found", f"The object that was {name} is gone. Run `find` again.")
        return value

    def release_unused(self) -> None:
        """Lets go of what takes no weak reference, and is alive only for having a handle."""
        probe = _Strong(object())
        unused = sys.getrefcount(probe.value)
        for name, reference in list(self._objects.items()):
            if isinstance(reference, _Strong) and sys.getrefcount(reference.value) <= unused:
                self._objects[name] = lambda: None


class _Strong:
    """A reference with the interface of a weak one."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value
