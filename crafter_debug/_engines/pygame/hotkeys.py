"""Takes the debugger's hotkeys out of the keyboard's input, before the game or its tape gets it."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable
from typing import Any

from ..._platform.patches import Patches
from ..base import Hotkey
from .sdl_queue import KeyEvent, SdlQueue

_HOTKEYS: dict[int, Hotkey] = {64: "F7", 65: "F8", 66: "F9", 67: "F10"}  # by scancode
_SCANCODES = frozenset(_HOTKEYS)


class PygameHotkeys:
    """The innermost patches on pygame's events and key tables.

    Each call that lets SDL gather input is followed by a sweep of its queue. So a hotkey also works
    in a game that never takes key events, and while the game is paused.
    """

    def __init__(
        self, patches: Patches, pygame: Any, queue: SdlQueue, on_press: Callable[[Hotkey], None]
    ) -> None:
        self._pygame = pygame
        self._queue = queue
        self._on_press = on_press
        self._pump, self._get_pressed = pygame.event.pump, pygame.key.get_pressed
        self._other_modifiers = pygame.KMOD_SHIFT | pygame.KMOD_ALT | pygame.KMOD_GUI
        self._held: set[int] = set()
        self._just_changed: set[int] = set()  # since SDL last gathered input
        self._presses: deque[Hotkey] = deque()
        patches.wrap(pygame.event, "pump", lambda pump, *a, **k: self._gather(*a, **k))
        for name in ("get", "peek", "clear"):
            patches.wrap(pygame.event, name, self._after_gathering)
        for name in ("poll", "wait"):
            patches.wrap(pygame.event, name, self._next_event)
        patches.wrap(pygame.key, "get_pressed", functools.partial(self._without, self._held))
        for name in ("get_just_pressed", "get_just_released"):
            patches.wrap(pygame.key, name, functools.partial(self._without, self._just_changed))

    def _gather(self, *args: Any, **kwargs: Any) -> None:
        self._pump(*args, **kwargs)
        self._just_changed.clear()
        self._sweep()

    def _sweep(self) -> None:
        self._queue.take_keys(_SCANCODES, self._takes)
        if self._held and self._pygame.display.get_init():  # The game may have blocked KEYUP.
            pressed = self._get_pressed()
            self._held -= {x for x in self._held if not tuple.__getitem__(pressed, x)}
        while self._presses:
            self._on_press(self._presses.popleft())

    def _takes(self, event: KeyEvent) -> bool:
        is_down, scancode, modifiers = event
        if scancode in self._held:  # It repeats or comes up, and Ctrl may have come up first.
            if not is_down:
                self._held.remove(scancode)
        elif (
            is_down and modifiers & self._pygame.KMOD_CTRL and not modifiers & self._other_modifiers
        ):
            self._held.add(scancode)
            self._presses.append(_HOTKEYS[scancode])
        else:
            return False
        self._just_changed.add(scancode)
        return True

    def _after_gathering(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """For the calls whose second parameter is `pump`."""
        if args[1] if len(args) > 1 else kwargs.get("pump", True):
            self._gather()
        else:
            self._sweep()
        if len(args) > 1:
            return call(args[0], False, *args[2:], **kwargs)
        return call(*args, **kwargs | {"pump": False})

    def _next_event(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """For the calls that gather input and take the first event in one go."""
        pygame = self._pygame
        self._just_changed.clear()
        while True:
            self._sweep()
            is_swept = not self._queue.is_empty()
            event = call(*args, **kwargs)
            is_taken = (
                not is_swept
                and event.type in (pygame.KEYDOWN, pygame.KEYUP)
                and (scancode := getattr(event, "scancode", None)) in _SCANCODES
                and self._takes(
                    KeyEvent(event.type == pygame.KEYDOWN, scancode, getattr(event, "mod", 0))
                )
            )
            if not is_taken:
                self._sweep()
                return event

    def _without(self, hidden: set[int], ask: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        table = ask(*args, **kwargs)
        if not hidden:
            return table
        return type(table)([x and at not in hidden for at, x in enumerate(tuple.__iter__(table))])
