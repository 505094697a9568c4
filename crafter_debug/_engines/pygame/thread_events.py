"""The events that other threads post, on a tape.

The tape decides when the game gets each. One that holds only plain data is on the tape whole, so a
replay does not need the thread. One that holds any other object, such as a Surface that the thread
has loaded, cannot be. A replay waits until the thread posts it again, and hands over that one.
"""

from __future__ import annotations

import contextlib
import enum
import threading
from dataclasses import dataclass
from time import monotonic
from typing import Any

from xxhash import xxh3_64_intdigest

from ..._core.loop.tape_hooks import Tape
from ..._platform.code_origin import is_our_thread
from ..._values import exact

_PATIENCE, _SETS_PATIENCE, _NAP = 30, 2, 0.05  # seconds
_MOST_KEPT = 10_000  # Events that were posted and then cleared are never seen again.
_MOST_PARTS = 100_000  # of one attribute
_SCALARS = (type(None), bool, int, float, complex, str, bytes)

#: A digest of something about a posting, and how many earlier postings had the same.
_Key = tuple[int, int]


def _is_plain(value: object) -> bool:
    """Whether it is made of containers and scalars, and holds no list, dict or set twice."""
    parts: list[Any] = [value]
    seen: set[int] = set()
    for part in parts:
        kind = type(part)
        if kind in _SCALARS or issubclass(type(part), enum.Enum):
            continue
        if kind in (list, dict, set, bytearray) and id(part) not in seen:
            seen.add(id(part))
        elif kind is not frozenset and tuple not in kind.__mro__:
            return False
        parts += part.copy().items() if kind is dict else () if kind is bytearray else part
        if len(parts) > _MOST_PARTS:
            return False
    return True


def _encode_value(value: object) -> bytes | str:
    """The name of its class, if it is not plain."""
    with contextlib.suppress(ValueError, RuntimeError):  # Its thread may change it meanwhile.
        if _is_plain(value):
            return exact.encode(value)
    return type(value).__qualname__


def _encode(event: Any) -> dict[str, bytes | str]:
    return {str(name): _encode_value(value) for name, value in event.__dict__.copy().items()}


def _has_other_threads() -> bool:
    others = set(threading.enumerate()) - {threading.current_thread()}
    return any(thread.is_alive() and not is_our_thread(thread.name) for thread in others)


def _trim(table: dict[Any, Any]) -> None:
    if len(table) > _MOST_KEPT:
        del table[next(iter(table))]


@dataclass
class Posting:
    """One call of `pygame.event.post` on another thread."""

    event: Any
    #: By the event as it was posted.
    key: _Key
    #: By the name of the thread, and the type of the event.
    turn: _Key
    is_in_queue: bool = True
    #: Whether the game has had it, from the queue or from the tape.
    is_delivered: bool = False

    def for_tape(self) -> list[Any]:
        return [self.event.type, _encode(self.event), [*self.key, *self.turn]]


class ThreadEvents:
    """The postings of this process, and which of the tape's events each of them is."""

    def __init__(self, tape: Tape, pygame: Any) -> None:
        self._tape = tape
        self._pygame = pygame
        self._changed = threading.Condition()
        self._counts: dict[int, int] = {}  # by digest
        #: Those in the queue, by the id of their dict. pygame hands back the very one.
        self._queued: dict[int, list[Posting]] = {}
        self._undelivered: dict[_Key, Posting] = {}
        #: The turns of those that the tape has delivered, and that no thread has posted yet.
        self._early: dict[_Key, _Key] = {}
        self._waited_in_vain = 0

    def post(self, post: Any, event: Any) -> Any:
        content, thread = _encode(event), threading.current_thread().name
        with self._changed:  # The game may take it from the queue at once.
            if (outcome := post(event)) is False:  # Its type is blocked.
                return outcome
            key = self._count(event.type, content)
            posting = Posting(event, key, self._count(event.type, thread))
            self._queued.setdefault(id(event.__dict__), []).append(posting)
            posting.is_delivered = self._early.pop(key, None) is not None
            if not posting.is_delivered:
                self._undelivered[key] = posting
            for table in (self._queued, self._undelivered):
                _trim(table)
            self._changed.notify_all()
        return outcome

    def _count(self, *about: object) -> _Key:
        digest = xxh3_64_intdigest(ascii(about).encode())
        self._counts[digest] = (number := self._counts.pop(digest, 0)) + 1
        _trim(self._counts)
        return digest, number

    def find(self, event: Any) -> Posting | None:
        """For an event that is in the queue. None if no other thread posted it."""
        return next(iter(self._queued.get(id(event.__dict__), ())), None)

    def dequeue(self, event: Any) -> Posting | None:
        """Ask once for each event that leaves the queue. None if no other thread posted it."""
        with self._changed:
            if (postings := self._queued.get(key := id(event.__dict__))) is None:
                return None
            (posting := postings.pop(0)).is_in_queue = False
            if not postings:
                del self._queued[key]
            return posting

    def deliver(self, posting: Posting) -> None:
        """The game gets it, or a copy of it from the tape."""
        with self._changed:
            if (real := self._undelivered.pop(posting.key, None)) is not None:
                real.is_delivered = True
            elif not posting.is_delivered:
                self._early[posting.key] = posting.turn
                _trim(self._early)

    def from_tape(self, taped: list[Any]) -> Posting | None:
        """What to deliver for an event of the tape's. None if there is nothing like it."""
        kind, attributes, numbers = taped
        key, turn = tuple(numbers[:2]), tuple(numbers[2:])
        if unrecorded := [f"a {v} in `{k}`" for k, v in attributes.items() if type(v) is str]:
            if (real := self._wait_for(key, _PATIENCE)) is None:
                self._diverge(kind, f"{unrecorded[0]}, which a tape cannot hold")
            return real
        try:
            values = {name: exact.decode(data) for name, data in attributes.items()}
        except ValueError as error:
            if (real := self._wait_for(key, _PATIENCE)) is None:
                self._diverge(kind, f"data that cannot be read back ({error})")
            return real
        copy = Posting(self._pygame.event.Event(kind, values), key, turn)
        # The real one is better than the copy: the game may share a list with the thread, and the
        # order of a set depends on how it was made.
        is_in_order = _encode(copy.event) == attributes
        real = self._undelivered.get(key) if is_in_order else self._wait_for(key, _SETS_PATIENCE)
        return real if real is not None and _encode(real.event) == attributes else copy

    def _wait_for(self, key: _Key, patience: int) -> Posting | None:
        """A wait that has been in vain is not repeated, or each later event would cost as much."""
        end = monotonic() + patience
        with self._changed:
            while key not in self._undelivered and patience > self._waited_in_vain:
                if not _has_other_threads():
                    break
                if monotonic() > end:
                    self._waited_in_vain = patience
                self._changed.wait(_NAP)
            return self._undelivered.get(key)

    def _diverge(self, kind: int, held: str) -> None:
        self._tape.diverge(
            f"a thread had posted an event of type {kind} with {held}, "
            "and no thread has posted the same event this time"
        )

    def go_live(self, post: Any) -> None:
        """Queue again what threads have posted ahead of the tape, and the replay has held back."""
        with self._changed:
            # A thread may have posted other values than on the tape, such as the time.
            replaced = set(self._early.values())
            for key, posting in self._undelivered.copy().items():
                if posting.is_in_queue:
                    continue
                if posting.turn in replaced:
                    del self._undelivered[key]
                elif post(posting.event) is not False:
                    posting.is_in_queue = True
                    self._queued.setdefault(id(posting.event.__dict__), []).append(posting)
            # A thread that is behind the tape repeats no event. But one that posts the same event
            # again and again must not fall silent until it has caught up.
            self._early = {
                (digest, number): turn
                for (digest, number), turn in self._early.items()
                if number == self._counts.get(digest, 0)
            }

    def clear(self) -> None:
        self._queued.clear()
        self._undelivered.clear()
