"""Passes the events that are posted to pyglet's loop through a tape.

What the game's thread posts may hold any object and must follow edited code, so it is not taped.
For what another thread posts, the tape holds the turn of the loop on which it came, and its
arguments if they are plain data. A replay waits there for the thread to post it again, since the
event often says that the thread's work is done. If it does not, the tape's copy is used.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from time import monotonic  # Taken before the game's clock is put in its place.
from typing import Any, NamedTuple

from ..._core.loop.tape_hooks import MISSING, Tape
from ..._platform.code_origin import games_other_threads
from ..._values import exact
from ..base import Loop
from .events import EventQueue, is_games_turn
from .numbering import Numbering

#: The kind of pyglet's media players. Their drivers' threads are not waited for.
PLAYER = "player"

_SECONDS_FOR_A_THREAD, _SECONDS_A_LOOK = 30.0, 0.05
# What a thread may ask of the loop's clock.
_SCHEDULING = ("schedule", "schedule_once", "schedule_interval", "schedule_interval_soft")


class Post(NamedTuple):
    """An event for a dispatcher, which is any object with pyglet's `dispatch_event`."""

    dispatcher: Any
    name: str
    args: tuple[Any, ...] = ()


class _Calls:
    """The dispatcher of the calls that threads make on the loop and its clock."""

    def __init__(self) -> None:
        self.by_name: dict[str, Callable[..., object]] = {}

    def dispatch_event(self, name: str, args: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.by_name[name](*args, **named)


class PostedEvents:
    """Takes the place of the queue behind `post_event`. Any thread may post."""

    def __init__(self, loop: Loop, tape: Tape | None, events: EventQueue) -> None:
        self._loop = loop
        self._tape = tape
        self._events = events
        self._changed = threading.Condition()  # guards the two lists
        self._own: list[Post] = []
        self._foreign: list[Post] = []
        # By kind, number and name: the real posts to come that the tape has given already.
        self._given: Counter[tuple[str, int | None, str]] = Counter()
        #: Ends the wait of the loop.
        self.wake: Callable[[], None] = lambda: None
        self._calls = _Calls()
        #: By kind, the dispatchers that are numbered as they are made.
        self.known = {"loop": Numbering()}
        self.known["loop"].add(self._calls)
        #: The others, by the name of their class. They are numbered at their first event.
        self._met: defaultdict[str, Numbering] = defaultdict(Numbering)
        #: Whether the caller takes a post, which then is not queued.
        self.intercept: Callable[[Post], bool] = lambda post: False
        #: Gives more events for a live game, which are taped like a thread's.
        self.due: Callable[[], Iterable[Post]] = tuple
        loop.patches.on_undo(self._own.clear)
        loop.patches.on_undo(self._foreign.clear)

    def patch(self, app: Any) -> None:
        """`app` is `pyglet.app`."""
        patches, platform = self._loop.patches, app.platform_event_loop
        self.wake = platform.notify
        patches.wrap(platform, "post_event", self._post)
        patches.wrap(platform, "dispatch_posted_events", self._dispatch_posted)
        loop = app.event_loop
        calls = [(loop, "exit"), *((loop.clock, name) for name in (*_SCHEDULING, "unschedule"))]
        for owner, name in calls if self._tape is not None else ():
            self._calls.by_name[name] = getattr(owner, name)
            patches.wrap(owner, name, functools.partial(self._call_in_turn, loop, name))

    def _call_in_turn(self, loop: Any, name: str, real: Any, /, *args: Any, **named: Any) -> None:
        if threading.get_ident() == self._loop.thread or not loop.is_running:
            real(*args, **named)
        else:
            self._add(self._foreign, Post(self._calls, name, (args, named)))

    def _post(self, post: Callable[..., None], dispatcher: Any, name: str, *args: Any) -> None:
        try:  # A sound's driver has only a weak proxy of its player.
            dispatcher = getattr(dispatcher.dispatch_event, "__self__", dispatcher)
        except ReferenceError:
            return
        if any(each.__module__.startswith("pyglet.input") for each in type(dispatcher).__mro__):
            post(dispatcher, name, *args)  # What it leads to is gathered, as the platform's doing.
        elif not self.intercept(event := Post(dispatcher, name, args)):
            is_own = self._tape is None or self._tape.is_games()
            self._add(self._own if is_own else self._foreign, event)

    def _add(self, posts: list[Post], post: Post) -> None:
        with self._changed:
            posts.append(post)
            self._changed.notify_all()
            is_first = len(posts) == 1
        if is_first:
            self.wake()

    def _dispatch_posted(self, dispatch: Callable[[], None]) -> None:
        self._events.gather(dispatch)
        self.deliver()

    def deliver(self) -> None:
        tape = self._tape
        if self._events.is_gathering or not is_games_turn(tape):
            return
        if tape is not None and tape.replaying:
            taped = tape.take("posted events")
            entries = [] if taped is MISSING else taped
            posts = [post for entry in entries if (post := self._make_again(*entry))]
            self._drop_given()
        else:
            posts = [*self._take(self._foreign), *self.due()]
            entries = [*map(self._describe, posts)] if tape is not None else []
        if tape is not None and not tape.has_ended:
            tape.note("posted events", entries)
        for post in posts + self._take(self._own):
            with contextlib.suppress(ReferenceError):  # So does pyglet.
                post.dispatcher.dispatch_event(post.name, *post.args)

    def _take(self, posts: list[Post]) -> list[Post]:
        with self._changed:
            taken, posts[:] = posts.copy(), []
        return taken

    # The tape

    def _identify(self, dispatcher: object) -> tuple[str, int | None]:
        for kind, numbering in self.known.items():
            if (number := numbering.number_of(dispatcher)) is not None:
                return kind, number
        kind = f"a {type(dispatcher).__qualname__}"
        return kind, self._met[kind].number_of(dispatcher)

    def _describe(self, post: Post) -> list[Any]:
        kind, number = self._identify(post.dispatcher)
        if number is None:
            number = self._met[kind].add(post.dispatcher)
        try:
            return [kind, number, post.name, exact.encode(post.args)]
        except ValueError:
            return [kind, number, post.name, None]

    def _make_again(self, kind: str, number: int, name: str, args: bytes | None) -> Post | None:
        dispatcher, key = self.known.get(kind, self._met[kind]).get(number), (kind, number, name)
        if dispatcher is None and kind in self.known:
            return None  # It is gone, or edited code has not made it.
        is_whole = dispatcher is not None and args is not None
        # A thread that has failed to come once is not waited for again.
        is_awaited = not is_whole or (kind != PLAYER and key not in self._given)
        post = (
            self._await(kind, None if dispatcher is None else number, name) if is_awaited else None
        )
        if post is None and not is_whole:
            assert self._tape is not None
            self._tape.diverge(f"no thread has posted the event {name!r}, as one had on the tape")
            return None
        if post is None:
            self._given[key] += 1
            post = Post(dispatcher, name)
        elif dispatcher is None:
            self._met[kind].add(post.dispatcher, number)
        return post if args is None else post._replace(args=exact.decode(args))

    def _await(self, kind: str, number: int | None, name: str) -> Post | None:
        deadline = monotonic() + _SECONDS_FOR_A_THREAD
        with self._changed:
            while True:
                self._drop_given()
                for position, post in enumerate(self._foreign):
                    if post.name == name and self._identify(post.dispatcher) == (kind, number):
                        return self._foreign.pop(position)
                if monotonic() > deadline or not _has_game_a_thread():
                    return None
                self._changed.wait(_SECONDS_A_LOOK)

    def _drop_given(self) -> None:
        """The other real posts are kept, until the tape gives them or the game leaves it."""
        with self._changed:
            kept = []
            for post in self._foreign:
                if self._given[key := (*self._identify(post.dispatcher), post.name)]:
                    self._given[key] -= 1
                else:
                    kept.append(post)
            self._foreign[:] = kept


def _has_game_a_thread() -> bool:
    return any(not x.__module__.startswith("pyglet.") for x in games_other_threads())
