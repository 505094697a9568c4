"""Tapes what the game's thread finds in a queue, and in which order the workers' items came."""

from __future__ import annotations

import functools
import queue
import zlib
from collections.abc import Callable
from itertools import islice
from types import MemberDescriptorType
from typing import Any

from ..._core.loop.tape_hooks import MISSING
from ..._platform.patches import Patches
from ..._values.shapes import class_name
from .workers import Workers

# What a `get` gave, on the tape. Any larger number is the digest of an item.
_NOTHING, _NEXT_ITEM = 0, 1
_SECONDS_FOR_AN_ITEM = 5.0  # while others lie ready
_MOST_PARTS, _MOST_DEPTH, _MOST_TEXT = 8, 2, 64


class _Backlog:
    """What a replay knows of one queue."""

    def __init__(self, subject: object) -> None:
        self._subject = subject  # So that no other queue gets its id.
        #: The items that it has taken out early, each with its digest.
        self.items: list[tuple[int, Any]] = []
        #: False once an item has not come again, as when each holds the time.
        self.has_repeatable_items = True


class RecordedQueues:
    """The patches on the queues of `queue` and `multiprocessing`."""

    def __init__(self, workers: Workers, patches: Patches) -> None:
        self._workers = workers
        self._backlogs: dict[int, _Backlog] = {}  # by the queue's id
        self._shared: set[int] = set()  # the ids of those that another thread has put into
        self._fed: set[int] = set()  # likewise, of those from which workers may take items
        patches.wrap(queue.Queue, "put", self._note_put)
        self._patch(queue.Queue, queue.SimpleQueue)
        patches.after_import(
            "multiprocessing.queues", lambda x: self._patch(x.Queue, x.SimpleQueue)
        )

    def _patch(self, full_kind: type, simple_kind: type) -> None:
        gets = dict.fromkeys(["get", "get_nowait"], self._get)
        puts = dict.fromkeys(["put", "put_nowait"], self._put)
        common = gets | {"empty": self._empty, "qsize": self._size}
        for owner, wrappers in [
            (full_kind, common | puts | {"full": self._full}),
            (simple_kind, common),
        ]:
            for name in wrappers:
                if hasattr(owner, name):
                    self._workers.wrap(owner, name, wrappers[name])

    def _note_put(self, real: Any, subject: Any, /, *args: Any, **named: Any) -> None:
        if self._workers.count:
            is_games = self._workers.tape.is_on_games_thread()
            (self._fed if is_games else self._shared).add(id(subject))
        real(subject, *args, **named)

    def _early_items(self, subject: Any) -> list[tuple[int, Any]]:
        backlog = self._backlogs.get(id(subject))
        return backlog.items if backlog else []

    def _empty(self, real: Any, subject: Any) -> bool:
        def live() -> bool:
            return not self._early_items(subject) and bool(real(subject))

        return self._workers.ask(
            "Queue.empty()", live, lambda was: was or self._await(subject, lambda: not live())
        )

    def _size(self, real: Any, subject: Any) -> int:
        def live() -> int:
            return len(self._early_items(subject)) + int(real(subject))

        return self._workers.ask(
            "Queue.qsize()", live, lambda size: self._await(subject, lambda: live() >= size)
        )

    def _await(self, subject: Any, has_items: Callable[[], bool]) -> bool:
        """Not for long, since a worker may have taken them already. A `get` waits for itself."""
        if id(subject) not in self._fed and not self._workers.wait_a_while(
            has_items, _SECONDS_FOR_AN_ITEM
        ):
            self._fed.add(id(subject))
        return True

    def _full(self, real: Callable[[Any], bool], subject: Any) -> bool:
        return self._workers.ask("Queue.full()", lambda: real(subject), lambda was: True)

    def _put(self, real: Any, subject: Any, /, *args: Any, **named: Any) -> None:
        self._fed.add(id(subject))

        def try_it() -> bool:
            try:
                real(subject, *args, **named)
            except queue.Full:
                return False
            return True

        if not self._workers.ask("Queue.put()", try_it, lambda fitted: not fitted or try_it()):
            raise queue.Full

    def _get(self, real: Any, subject: Any, /, *args: Any, **named: Any) -> Any:
        workers, get = self._workers, functools.partial(real, subject, *args, **named)
        is_games, item = workers.tape.is_games(), MISSING
        taped = workers.take("Queue.get()") if is_games else MISSING
        if taped is not MISSING and taped != _NOTHING:
            item = self._get_again(subject, get, taped)
        if item is MISSING and taped != _NOTHING:
            early = self._early_items(subject)
            item = early.pop(0)[1] if early else _try_to(get)
            taped = self._describe(subject, item)
        if is_games:
            workers.tape.note("Queue.get()", taped)
        if item is MISSING:
            raise queue.Empty
        return item

    def _describe(self, subject: Any, item: object) -> int:
        if item is MISSING:
            return _NOTHING
        is_shared = id(subject) in self._shared or not isinstance(subject, queue.Queue)
        is_sorted = isinstance(subject, queue.PriorityQueue | queue.LifoQueue)
        has_any_order = is_shared and (is_sorted or self._workers.count > 1)
        return _digest(item) if has_any_order else _NEXT_ITEM

    def _get_again(self, subject: Any, get: Callable[[], Any], digest: int) -> Any:
        """Takes items out until the one that the tape describes is among them."""
        backlog = self._backlogs.pop(id(subject), None) or _Backlog(subject)
        items = backlog.items

        def has_more() -> bool:
            if not subject.empty() and (item := _try_to(get)) is not MISSING:
                items.append((_NEXT_ITEM if digest == _NEXT_ITEM else _digest(item), item))
                return True
            return False

        def has_it() -> bool:
            if any(each == digest for each, _ in items):
                return True
            while has_more():
                if items[-1][0] == digest:
                    return True
            return False

        if not self._workers.wait_for(lambda: items or has_more(), "Queue.get()"):
            return MISSING
        if digest != _NEXT_ITEM and backlog.has_repeatable_items:
            backlog.has_repeatable_items = self._workers.wait_a_while(has_it, _SECONDS_FOR_AN_ITEM)
        _, item = items.pop(next((at for at, x in enumerate(items) if x[0] == digest), 0))
        if items or not backlog.has_repeatable_items:
            self._backlogs[id(subject)] = backlog
        return item


def _try_to(get: Callable[[], Any]) -> Any:
    try:
        return get()
    except queue.Empty:
        return MISSING


def _digest(item: object) -> int:
    return zlib.crc32(ascii(_outline(item, _MOST_DEPTH)).encode()) + _NEXT_ITEM + 1


def _slots_of(kind: type) -> list[str]:
    tables = (vars(each) for each in kind.__mro__ if "__slots__" in vars(each))
    return [name for x in tables for name, y in x.items() if type(y) is MemberDescriptorType]


def _outline(value: Any, depth: int) -> object:
    """Enough to tell one result from another. Floats are left out, since they are often times."""
    kind = type(value)
    if kind in (bool, int):
        return hash(value)
    if kind in (str, bytes):
        return value[:_MOST_TEXT], value[-_MOST_TEXT:]
    if depth and issubclass(kind, tuple | list):
        parts = tuple.__iter__(value) if issubclass(kind, tuple) else list.__iter__(value)
    elif depth and (fields := value if kind is dict else getattr(value, "__dict__", None)):
        parts = iter([*islice(fields.values(), _MOST_PARTS)])
    elif depth and (slots := _slots_of(kind)):
        parts = (getattr(value, name, None) for name in slots)
    else:
        return class_name(kind)
    return [_outline(part, depth - 1) for part in islice(parts, _MOST_PARTS)]
