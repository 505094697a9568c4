"""Passes pygame's events through a tape.

Only those from outside are recorded. What the game posts itself, and its timers' events, may hold
any object and must follow edited code, so they come from the queue every time. The tape holds
just their places among the others. For what other threads post, see `thread_events.py`.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from ..._core.loop.tape_hooks import MISSING, Tape
from ..._platform.patches import Patches
from ..base import is_version_1
from . import windows
from .thread_events import Posting, ThreadEvents

_MOST_POSTED = 10_000  # Events that were posted and then cleared are never seen again.
_SCALARS = (type(None), bool, int, float, str, bytes)
#: One of these alone is most likely part of a switch to another window.
MODIFIER_SCANCODES = range(224, 232)

#: An event, and who made it: the game itself, another thread, or the world outside.
_Entry = tuple[Any, Literal["own", "outside"] | Posting]


def _is_plain(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return type(value) in _SCALARS and (type(value) is not int or abs(value) < 2**63)


def _is_new(entry: _Entry) -> bool:
    """False for a thread's event that the game has had from the tape."""
    return not (isinstance(origin := entry[1], Posting) and origin.is_delivered)


def as_tuples(value: Any) -> Any:
    return tuple(map(as_tuples, value)) if type(value) is list else value


class TapedEvents:
    """The patches on `pygame.event` that record events, or in a replay hand out the tape's."""

    def __init__(self, tape: Tape, patches: Patches, pygame: Any, shown: Callable[[], Any]) -> None:
        self._tape = tape
        self._pygame = pygame
        self._shown = shown
        self._post = pygame.event.post
        # pygame hands back the very dict that was posted. By its id: the dict, and how often.
        self._posted: dict[int, list[Any]] = {}
        self._threads = ThreadEvents(tape, pygame)
        self._due: deque[Any] = deque()  # from the tape, and not yet handed over
        self._releases: dict[tuple[int, object], Any] = {}  # of what the tape holds down
        self._release_of = {
            pygame.KEYDOWN: pygame.KEYUP,
            pygame.MOUSEBUTTONDOWN: pygame.MOUSEBUTTONUP,
            pygame.JOYBUTTONDOWN: pygame.JOYBUTTONUP,
        }
        self._inputs = {*self._release_of, *self._release_of.values(), pygame.MOUSEMOTION}
        #: Where the tape last had the mouse.
        self.mouse: tuple[int, int] | None = None
        patches.wrap(pygame.event, "post", self._note_post)
        patches.wrap(pygame.event, "get", self._get)
        patches.wrap(pygame.event, "poll", self._poll)
        patches.wrap(pygame.event, "peek", self._peek)
        tape.on_live.append(self._let_go)
        for table in (self._posted, self._threads, self._releases):
            patches.on_undo(table.clear)

    def _note_post(self, post: Callable[[Any], Any], event: Any) -> Any:
        if not isinstance(event, self._pygame.event.EventType):
            return post(event)  # It raises pygame's own error.
        attributes, is_own = event.__dict__, self._tape.is_games()
        if is_version_1(self._tape):  # There, another thread's is recorded only if it is flat.
            is_own = is_own or not all(map(_is_plain, attributes.values()))
        if not is_own:
            return post(event) if self._tape.has_ended else self._threads.post(post, event)
        outcome = post(event)
        self._posted.setdefault(id(attributes), [attributes, 0])[1] += 1
        if len(self._posted) > _MOST_POSTED:
            self._posted.pop(next(iter(self._posted)), None)
        return outcome

    def is_posted(self, event: Any) -> bool:
        """Whether the game or one of its threads has posted an event that is in the queue."""
        return id(event.__dict__) in self._posted or self._threads.find(event) is not None

    def _entry(self, event: Any) -> _Entry:
        """Ask once for each event that leaves the queue."""
        if not self._posted or (entry := self._posted.get(key := id(event.__dict__))) is None:
            return event, self._threads.dequeue(event) or "outside"
        entry[1] -= 1
        if not entry[1]:
            self._posted.pop(key, None)
        return event, "own"

    def _encode(self, event: Any) -> list[Any]:
        attributes = event.__dict__.items()
        return [event.type, {k: v if _is_plain(v) else self._mark(v) for k, v in attributes}]

    def _mark(self, value: Any) -> dict[str, int]:
        """What stands for a value that is not plain. Of SDL's own, only a Window is such."""
        if is_version_1(self._tape) or not hasattr(value, "set_windowed"):
            return {}
        return {"window": windows.position_of(self._pygame, value)}

    def _restore(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {
            name: self._marked(value) if type(value) is dict else as_tuples(value)
            for name, value in attributes.items()
        }

    def _marked(self, mark: dict[str, int]) -> Any:
        return windows.window_at(self._pygame, mark["window"]) if mark else self._shown()

    def _decode(self, taped: Any) -> list[_Entry]:
        """Empty if the event cannot be had."""
        if taped[2:]:
            posting = self._threads.from_tape(taped)
            return [(posting.event, posting)] if posting else []
        kind, attributes = taped[0], self._restore(taped[1])
        self._note_input(kind, attributes)
        return [(self._pygame.event.Event(kind, attributes), "outside")]

    def _note_input(self, kind: int, attributes: dict[str, Any]) -> None:
        """Also while the game is live, since a checkpoint of it may come to replay."""
        which = attributes.get("key", attributes.get("button"))
        self._releases.pop((kind, which), None)
        if (release := self._release_of.get(kind)) is not None:
            self._releases[release, which] = self._pygame.event.Event(release, dict(attributes))
        self.mouse = attributes.get("pos", self.mouse)

    def _to_tape(self, entry: _Entry) -> list[Any] | None:
        event, origin = entry
        if origin == "own":
            return None
        if origin != "outside":
            self._threads.deliver(origin)
            if not is_version_1(self._tape):
                return origin.for_tape()
        if event.type in self._inputs and not self._tape.replaying:
            self._note_input(event.type, event.__dict__)
        return self._encode(event)

    def _get(self, get: Callable[..., list[Any]], *args: Any, **kwargs: Any) -> list[Any]:
        tape, events = self._tape, get(*args, **kwargs)
        if not tape.is_games():
            return self._off_tape(events)
        if not (events or self._due or tape.replaying):  # as on most ticks
            tape.note("events", [])
            return events
        entries = [*map(self._entry, events)]
        if tape.replaying and not self._takes_over(entries):
            own = deque(entry for entry in entries if entry[1] == "own")
            entries = []
            for taped in self._draw(all_due=True):
                if taped is not None:
                    entries += self._decode(taped)
                elif own:
                    entries.append(own.popleft())
            entries += own
        elif entries or self._due:
            due = [x for taped in self._drain() if taped is not None for x in self._decode(taped)]
            entries = [*due, *filter(_is_new, entries)]
        tape.note("events", [*map(self._to_tape, entries)])
        return [event for event, _ in entries]

    def _poll(self, poll: Callable[[], Any]) -> Any:
        tape, entries = self._tape, []
        if not tape.is_games():
            return self._off_tape([poll()])[0]
        if tape.replaying and (taped := self._draw(all_due=False)) and taped[0] is not None:
            entries = self._decode(taped[0])
        while not entries and (event := poll()):
            entry = self._entry(event)
            if entry[1] == "own" or not tape.replaying or self._takes_over([entry]):
                entries = [*filter(_is_new, [entry])]
        tape.note("events", [*map(self._to_tape, entries)])
        return entries[0][0] if entries else event

    def _off_tape(self, events: list[Any]) -> list[Any]:
        """Another thread has taken these from the queue, so none is to be kept for the game."""
        for posting in filter(None, map(self._threads.dequeue, events)):
            self._threads.deliver(posting)
        return events

    def _draw(self, *, all_due: bool) -> list[Any]:
        """Edited code may poll for events in another way than the recorded code did."""
        if (taped := self._tape.take("events")) is not MISSING:
            self._due += taped
        return self._drain() if all_due else [self._due.popleft()] if self._due else []

    def _drain(self) -> list[Any]:
        due = list(self._due)
        self._due.clear()
        return due

    def _peek(self, peek: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        ask = functools.partial(peek, *args, **kwargs)
        if not self._tape.is_games():
            return ask()
        if is_version_1(self._tape):
            seen = self._tape.read(
                "event.peek", lambda: x if type(x := ask()) is bool else self._encode(x)
            )
            return seen if type(seen) is bool else self._pygame.event.Event(seen[0], dict(seen[1]))
        real = plain = ask()
        if type(real) is not bool:  # Plain pygame gives the next event if no type is named.
            posting = self._threads.find(real)
            plain = posting.for_tape() if posting else self._encode(real)
            plain = None if id(real.__dict__) in self._posted else plain
        if (seen := self._tape.read("event.peek", lambda: plain)) is None or seen is plain:
            return real
        if type(seen) is bool:
            return seen
        if seen[2:]:
            return posting.event if (posting := self._threads.from_tape(seen)) else real
        return self._pygame.event.Event(seen[0], self._restore(seen[1]))

    def _takes_over(self, real: list[_Entry]) -> bool:
        """Whether a person at the window has pressed something, and so left the tape."""
        pygame = self._pygame
        for event, origin in real:
            if origin != "outside":
                continue
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self._tape.branch("the window was asked to close", to_end=True)
            elif self._tape.fast_forwarding or getattr(event, "scancode", 0) in MODIFIER_SCANCODES:
                continue
            elif event.type in self._release_of:
                self._releases.pop((pygame.KEYUP, getattr(event, "key", None)), None)
                self._tape.branch("input in the window")
        return not self._tape.replaying

    def _let_go(self) -> None:
        """The releases that were to come are in the future that is left behind."""
        if self._pygame.display.get_init():
            for release in self._releases.values():
                self._post(release)
            if not is_version_1(self._tape):
                self._threads.go_live(self._post)
        self._releases.clear()
