"""One model of injected input, from which both pygame's event queue and its polling calls feed."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from ..._core.loop.inputs import Point
from ..._plans.keys import KEYS
from ..._platform.patches import Patches

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_CONTROL_TEXTS = {
    "return": "\r",
    "kp_enter": "\r",
    "tab": "\t",
    "backspace": "\b",
    "escape": "\x1b",
}
_SCANCODES = 512


class _Switches:
    """The injected keys or buttons that are down, and those that changed for this tick."""

    def __init__(self) -> None:
        self.down: set[int] = set()
        self.just: dict[bool, set[int]] = {True: set(), False: set()}
        self._coming: list[tuple[int, bool]] = []

    def change(self, code: int, down: bool) -> None:
        (self.down.add if down else self.down.discard)(code)
        self._coming.append((code, down))

    def begin_tick(self) -> None:
        for code, down in self._coming:
            self.just[down].add(code)
        self._coming.clear()

    def end_tick(self) -> None:
        for codes in self.just.values():
            codes.clear()


class PygameInput:
    """The `Device` for pygame. It posts events, and adds its state to what polling calls return."""

    def __init__(self, patches: Patches, pygame: Any, window: Callable[[], Any]) -> None:
        """`window` gives the `Window` that input goes to, or None."""
        self._pygame = pygame
        self._window = window
        self._keys, self._buttons = _Switches(), _Switches()
        self._mods = 0
        self.repeating: dict[str, Any] | None = None
        self._repeats_at: int | None = None
        #: Where we put the mouse. It holds until the real one moves from `_real_position`.
        self._position: Point | None = None
        self._real_position: Point | None = None
        self._motion = (0, 0)
        self._post_event = pygame.event.post  # A tape must not take ours for the game's own.
        self._get_pos, self._get_pressed = pygame.mouse.get_pos, pygame.key.get_pressed
        for module, switches in ((pygame.key, self._keys), (pygame.mouse, self._buttons)):
            patches.wrap(module, "get_pressed", functools.partial(_merge, switches.down))
            patches.wrap(module, "get_just_pressed", functools.partial(_merge, switches.just[True]))
            patches.wrap(
                module, "get_just_released", functools.partial(_merge, switches.just[False])
            )
        self._takes_text = True
        for name, takes in (("start_text_input", True), ("stop_text_input", False)):
            patches.wrap(pygame.key, name, functools.partial(self._switch_text, takes))
        patches.wrap(pygame.key, "get_mods", lambda real: real() | self._mods)
        patches.wrap(pygame.key, "get_focused", lambda real: real() or bool(self._keys.down))
        patches.wrap(pygame.mouse, "get_focused", lambda real: real() or bool(self._position))
        patches.wrap(pygame.mouse, "get_pos", self._get_position)
        patches.wrap(pygame.mouse, "get_rel", self._get_rel)
        patches.wrap(pygame.mouse, "set_pos", self._set_pos)

    def _switch_text(self, takes: bool, real: Callable[[], None]) -> None:
        real()
        self._takes_text = takes

    def _is_up(self) -> bool:
        return bool(self._pygame.display.get_init())

    def post(self, kind: int, **attributes: Any) -> None:
        """An event that counts as coming from outside the game."""
        self._post_event(self._pygame.event.Event(kind, **attributes))

    def _post(self, kind: int, **attributes: Any) -> None:
        if self._is_up():
            self.post(kind, window=self._window(), **attributes)

    def code_of(self, name: str) -> int:
        return int(getattr(self._pygame, f"K_{name if len(name) == 1 else name.upper()}"))

    def key(self, name: str, down: bool, modifiers: set[str], text: str) -> None:
        pygame = self._pygame
        if name in KEYS:
            code = self.code_of(name)
            # Indexed by key code, this sequence answers with the position that it looked up.
            scancode = type(self._get_pressed())(range(_SCANCODES))[code] if self._is_up() else 0
        else:
            code, scancode = ord(name.lower()[0]), 0
        masks = (getattr(pygame, f"KMOD_L{modifier.upper()}") for modifier in modifiers)
        self._mods = functools.reduce(operator.or_, masks, 0)
        if scancode:
            self._keys.change(scancode, down)
        event = {"key": code, "scancode": scancode, "mod": self._mods}
        event["unicode"] = text or _CONTROL_TEXTS.get(name, "")
        if down:
            self.repeating, self._repeats_at = event, None
            self._key_down(event)
        else:
            if self.repeating and self.repeating["key"] == code:
                self.repeating = None
            self._post(pygame.KEYUP, **event)

    def _key_down(self, event: dict[str, Any]) -> None:
        self._post(self._pygame.KEYDOWN, **event)
        if (
            self._takes_text
            and event["unicode"]
            and event["unicode"] not in _CONTROL_TEXTS.values()
        ):
            self._post(self._pygame.TEXTINPUT, text=event["unicode"])

    def repeat_keys(self, now: int) -> None:
        """As `key.set_repeat` asks, for the key that went down last."""
        if self.repeating is None:
            return
        delay, interval = self._pygame.key.get_repeat()
        if self._repeats_at is None:
            self._repeats_at = now + delay
        elif delay and now >= self._repeats_at:
            self._repeats_at = max(self._repeats_at + (interval or delay), now + 1)
            self._key_down(self.repeating)

    def button(self, name: str, down: bool, modifiers: set[str]) -> None:
        self._buttons.change(_BUTTONS[name] - 1, down)
        kind = self._pygame.MOUSEBUTTONDOWN if down else self._pygame.MOUSEBUTTONUP
        self._post(kind, pos=self._position or (0, 0), button=_BUTTONS[name], touch=False, clicks=1)

    def move(self, to: Point) -> None:
        real = self._get_pos() if self._is_up() else (0, 0)
        x, y = self._where(real)
        self._position, self._real_position = to, real
        rel = to[0] - x, to[1] - y
        if rel != (0, 0):
            self._motion = self._motion[0] + rel[0], self._motion[1] + rel[1]
            buttons = tuple(int(index in self._buttons.down) for index in range(3))
            self._post(self._pygame.MOUSEMOTION, pos=to, rel=rel, buttons=buttons, touch=False)

    def _where(self, real: Point) -> Point:
        if real != self._real_position:
            self._position = None
        return self._position or real

    def _get_position(self, real: Callable[..., Point], /, *args: Any, **kwargs: Any) -> Point:
        position = real(*args, **kwargs)
        is_on_desktop = args[0] if args else kwargs.get("desktop")
        return position if is_on_desktop else self._where(position)

    def _get_rel(self, real: Callable[[], Point]) -> Point:
        (x, y), (dx, dy), self._motion = real(), self._motion, (0, 0)
        return x + dx, y + dy

    def _set_pos(self, real: Callable[..., None], *where: Any) -> None:
        real(*where)
        if self._position is not None:
            while len(where) == 1:
                where = where[0]
            x, y = where
            self.place((int(x), int(y)))

    def place(self, at: Point) -> None:
        """The mouse is there, with no motion, until the real one moves."""
        self._position, self._real_position = at, self._get_pos()

    def begin_tick(self) -> None:
        self._keys.begin_tick()
        self._buttons.begin_tick()

    def end_tick(self) -> None:
        self._keys.end_tick()
        self._buttons.end_tick()


def _merge(injected: set[int], poll: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    real = poll(*args, **kwargs)
    if not injected:
        return real
    states = list(tuple.__getitem__(real, slice(None)))
    for index in injected:
        states[index] = True
    return type(real)(states)
