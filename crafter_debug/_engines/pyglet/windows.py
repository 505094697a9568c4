"""Leads the events of pyglet's windows through the `EventQueue`."""

from __future__ import annotations

import contextlib
import copy
import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from ..base import Loop
from . import headless
from .events import WINDOW, Event, EventQueue, Intent
from .numbering import Numbering
from .window_sizes import RESIZES, SIZES, WindowSizes

#: The number of the game's window, whichever that is when the event is delivered.
MAIN = -1

# pyglet's code for each platform. Whatever else dispatches an event is the game's doing.
_PLATFORM = tuple(f"pyglet.window.{name}" for name in ("xlib", "win32", "cocoa", "headless"))
# The calls in which a platform has events of its own for the window.
_CALLS = ("set_size", "set_visible", "set_fullscreen")
_RELEASES = {"on_key_press": "on_key_release", "on_mouse_press": "on_mouse_release"}
# Events that say how the window is until the next of its pair.
_COMING_BACK = {"on_activate": "on_deactivate", "on_show": "on_hide"}
_PAIR_OF = {name: back for back, away in _COMING_BACK.items() for name in (back, away)}
# Where a window has the mouse. A cursor that is an image is drawn there.
_POINTER = {"_mouse_x": 0, "_mouse_y": 0, "_mouse_in_window": False}
# Shift, Ctrl, the locks, Alt and the like. One alone is most likely part of a switch of windows.
_MODIFIER_KEYS = range(0xFFE1, 0xFFEF)


class WindowEvents:
    """The `Source` for windows. Without a tape, it holds back only the events of a paused game."""

    def __init__(
        self, loop: Loop, events: EventQueue, main: Callable[[], Any], *, taped: bool
    ) -> None:
        self._loop = loop
        self._events = events
        self._main = main
        self._is_taped = taped
        self.numbering = Numbering()
        self._sizes: WindowSizes | None = None
        self._platform: Any = None  # the class of its windows
        self._may_queue = False
        self._real_pointers: dict[int, dict[str, Any]] = {}
        self._releases: dict[tuple[str, object], Event] = {}  # of what the game has seen go down
        # By window and pair: the last event that the game got, and the last real one.
        self._told: dict[tuple[int, str], str] = {}
        self._real: dict[tuple[int, str], str] = {}
        events.sources[WINDOW] = self
        loop.patches.on_undo(self._release_all)

    def patch(self, platform: Any) -> None:
        """`platform` is `pyglet.window.Window`."""
        self._platform, patches = platform, self._loop.patches
        if not self._is_taped:
            return
        if headless.is_egl(platform):  # Unlike the others, it never hands over its first events.
            patches.set(platform, "dispatch_pending_events", platform.dispatch_events)
        self._sizes = WindowSizes(patches, platform, self._events, self.numbering)
        patches.wrap(platform, "__init__", self._open)
        patches.wrap(platform, "dispatch_events", self._poll)
        for name in _CALLS:
            patches.wrap(platform, name, functools.partial(self._call, name))

    def _adopt(self, window: Any) -> None:
        if self.numbering.number_of(window) is None:
            # On the object, so as to come before a subclass's method and arcade's timings.
            number, reference = self.numbering.add(window), weakref.ref(window)
            window.dispatch_event = functools.partial(self._on_event, number, reference)

    def _release_all(self) -> None:
        for _, window in self.numbering.items():
            vars(window).pop("dispatch_event", None)

    def _on_event(self, number: int, reference: Callable[[], Any], name: str, *args: Any) -> Any:
        is_held_back = self._is_taped or self._events.is_gathering
        if is_held_back and sys._getframe(1).f_globals.get("__name__", "").startswith(_PLATFORM):
            return self._events.add(Event(WINDOW, number, name, args))
        return type(window := reference()).dispatch_event(window, name, *args)

    # The game's calls

    def _open(self, init: Callable[..., None], window: Any, /, *args: Any, **named: Any) -> None:
        self._adopt(window)
        try:
            self._call("open", init, window, *args, **named)
        except Exception:  # A game may try settings until one works, which depends on the driver.
            self.numbering.take_back(window)
            raise

    def _call(self, name: str, call: Any, window: Any, /, *args: Any, **named: Any) -> Any:
        events = self._events
        if events.is_gathering:
            return call(window, *args, **named)
        with events.set_aside():
            outcome = events.gather(call, window, *args, **named)
            could_queue, self._may_queue = self._may_queue, True
            try:
                events.deliver(f"window.{name}")
            finally:
                self._may_queue = could_queue
        return outcome

    def _poll(self, poll: Callable[[Any], None], window: Any) -> None:
        if not self._events.is_gathering:
            window.dispatch_pending_events()
        self._events.gather(poll, window)
        self._events.deliver("window.dispatch_events")

    def keep_alive(self, window: Any) -> None:
        """Gather the events of a window whose game stands still, perhaps inside a handler."""
        self._adopt(window)
        pending, is_allowed = window._event_queue, window._allow_dispatch_event
        window._event_queue = type(pending)()
        try:
            self._events.gather(self._platform.dispatch_events, window)
        finally:
            window._event_queue, window._allow_dispatch_event = pending, is_allowed

    # Source

    @contextlib.contextmanager
    def gathering(self) -> Iterator[None]:
        """The platform works out motions from where the real mouse was, not the game's."""
        windows = self.numbering.items() if self._is_taped else []
        pointers = [_swap(window, self._real_pointers.get(n, _POINTER)) for n, window in windows]
        try:
            yield
        finally:
            for (number, window), pointer in zip(windows, pointers, strict=True):
                self._real_pointers[number] = _swap(window, pointer)

    def dispatch(self, event: Event) -> None:
        window = self._window_of(event)
        if window is None or not window.context:
            return
        if event.name == SIZES:
            assert self._sizes is not None
            self._sizes.tell(event)
            return
        self._note(window, event)
        if event.name in RESIZES:
            window.switch_to()
        # Unless the game's own call has caused it, it goes past the queue that a window has for
        # a game with its own loop.
        was_allowed, could_queue = window._allow_dispatch_event, self._may_queue
        window._allow_dispatch_event, self._may_queue = was_allowed or not could_queue, False
        try:
            # The tape has yet to write the arguments, and one may be a list of dropped files.
            type(window).dispatch_event(window, event.name, *map(copy.copy, event.args))
        finally:
            window._allow_dispatch_event, self._may_queue = was_allowed, could_queue

    def _window_of(self, event: Event) -> Any:
        return self._main() if event.number == MAIN else self.numbering.get(event.number)

    def _note(self, window: Any, event: Event) -> None:
        name, args = event.name, event.args
        if name.startswith("on_mouse_") and self._is_taped:
            window._mouse_x, window._mouse_y = args[:2]
            window._mouse_in_window = name != "on_mouse_leave"
        if (release := _RELEASES.get(name)) is not None:
            self._releases[release, args[-2]] = event._replace(name=release)
        elif name in _RELEASES.values():
            self._releases.pop((name, args[-2]), None)
        elif name in _PAIR_OF:
            self._told[event.number, _PAIR_OF[name]] = name

    def withhold(self, event: Event) -> Intent:
        name = event.name
        if name in _PAIR_OF:
            self._real[event.number, _PAIR_OF[name]] = name
        if name == "on_key_press" and event.args[0] in _MODIFIER_KEYS:
            return None
        return "quit" if name == "on_close" else "play" if name in _RELEASES else None

    def catch_up(self, events: list[Event], *, has_left_tape: bool) -> list[Event]:
        late = self._sizes.changes(events) if self._sizes else []
        if has_left_tape:
            # The releases that were to come are in the future that is left behind.
            late += map(self._where_the_mouse_is, self._releases.values())
            late += [
                Event(WINDOW, number, back, ())
                for (number, back), real in self._real.items()
                if real == back and self._told.get((number, back)) == _COMING_BACK[back]
            ]
        return late

    def _where_the_mouse_is(self, release: Event) -> Event:
        window = self._window_of(release)
        if release.name != "on_mouse_release" or window is None:
            return release
        return release._replace(args=(window._mouse_x, window._mouse_y, *release.args[2:]))


def _swap(window: Any, values: dict[str, Any]) -> dict[str, Any]:
    earlier = {name: getattr(window, name) for name in values}
    vars(window).update(values)
    return earlier
