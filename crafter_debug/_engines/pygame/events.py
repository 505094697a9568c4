"""Passes pygame's events through a tape.

Only those from outside are recorded. What the game posts itself, and its timers' events, may hold
any object and must follow edited code, so they come from the queue every time. The tape holds
just their places among the others.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import MISSING, Tape
from ..._platform.patches import Patches
from ..base import is_version_1
from . import windows

_MOST_POSTED = 10_000  # Events that were posted and then cleared are never seen again.
_SCALARS = (type(None), bool, int, float, str, bytes)
#: One of these alone is most likely part of a switch to another window.
MODIFIER_SCANCODES = range(224, 232)


def _is_plain(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return type(value) in _SCALARS and (type(value) is not int or abs(value) < 2**63)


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
        self._of_threads: dict[int, list[Any]] = {}  # likewise; no person has pressed these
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
        for table in (self._posted, self._of_threads, self._releases):
            patches.on_undo(table.clear)

    def _note_post(self, post: Callable[[Any], Any], event: Any) -> Any:
        outcome, attributes = post(event), event.__dict__
        # Another thread's comes from outside, if it can be recorded.
        is_own = self._tape.is_games() or not all(map(_is_plain, attributes.values()))
        if is_own or self._tape.replaying:
            table = self._posted if is_own else self._of_threads
            table.setdefault(id(attributes), [attributes, 0])[1] += 1
            if len(table) > _MOST_POSTED:
                table.pop(next(iter(table)), None)
        return outcome

    def is_posted(self, event: Any) -> bool:
        """Whether the game itself has posted an event that is in the queue."""
        return id(event.__dict__) in self._posted

    def _is_own(self, event: Any) -> bool:
        """Ask once for each event that leaves the queue."""
        if not self._posted or (entry := self._posted.get(key := id(event.__dict__))) is None:
            return False
        entry[1] -= 1
        if not entry[1]:
            self._posted.pop(key, None)
        return True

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

    def _decode(self, taped: Any) -> Any:
        kind, attributes = taped[0], self._restore(taped[1])
        self._note_input(kind, attributes)
        return self._pygame.event.Event(kind, attributes)

    def _note_input(self, kind: int, attributes: dict[str, Any]) -> None:
        """Also while the game is live, since a checkpoint of it may come to replay."""
        which = attributes.get("key", attributes.get("button"))
        self._releases.pop((kind, which), None)
        if (release := self._release_of.get(kind)) is not None:
            self._releases[release, which] = self._pygame.event.Event(release, dict(attributes))
        self.mouse = attributes.get("pos", self.mouse)

    def _to_tape(self, event: Any, is_own: bool) -> list[Any] | None:
        if is_own:
            return None
        if event.type in self._inputs and not self._tape.replaying:
            self._note_input(event.type, event.__dict__)
        return self._encode(event)

    def _get(self, get: Callable[..., list[Any]], *args: Any, **kwargs: Any) -> list[Any]:
        tape, events = self._tape, get(*args, **kwargs)
        if not tape.is_games():
            return events
        sorted_ = [(event, self._is_own(event)) for event in events]
        if tape.replaying and not self._takes_over([x for x, is_own in sorted_ if not is_own]):
            own = deque(entry for entry in sorted_ if entry[1])
            sorted_ = []
            for taped in self._draw(all_due=True):
                if taped is not None:
                    sorted_.append((self._decode(taped), False))
                elif own:
                    sorted_.append(own.popleft())
            sorted_ += own
        elif self._due:
            sorted_[:0] = [(self._decode(x), False) for x in self._drain() if x is not None]
        tape.note("events", [self._to_tape(*each) for each in sorted_])
        return [event for event, _ in sorted_]

    def _poll(self, poll: Callable[[], Any]) -> Any:
        tape = self._tape
        if not tape.is_games():
            return poll()
        if tape.replaying and (taped := self._draw(all_due=False)) and taped[0] is not None:
            event, is_own = self._decode(taped[0]), False
        else:
            is_own = bool(event := poll()) and self._is_own(event)
            while event and not is_own and tape.replaying and not self._takes_over([event]):
                is_own = bool(event := poll()) and self._is_own(event)
        tape.note("events", [self._to_tape(event, is_own)] if event else [])
        return event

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
            plain = None if id(real.__dict__) in self._posted else self._encode(real)
        if (seen := self._tape.read("event.peek", lambda: plain)) is None or seen is plain:
            return real
        if type(seen) is bool:
            return seen
        return self._pygame.event.Event(seen[0], self._restore(seen[1]))

    def _takes_over(self, real: list[Any]) -> bool:
        """Whether a person at the window has pressed something, and so left the tape."""
        pygame = self._pygame
        for event in real:
            if id(event.__dict__) in self._of_threads:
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
        self._releases.clear()
