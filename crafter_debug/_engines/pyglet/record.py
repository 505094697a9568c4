"""Passes all else that reaches a pyglet game from outside through a tape."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ..._core.loop.tape_hooks import Tape
from ..base import Loop
from . import desktop
from .controllers import Controllers
from .events import EventQueue

# Those from which games import `*`.
_CONSTANTS = ("pyglet.gl", "pyglet.window.key", "arcade", "arcade.key", "arcade.color")
_SEARCHES = ("get_sprites_near_sprite", "get_sprites_near_point", "get_sprites_near_rect")


class PygletTape:
    """The `Recording` for pyglet."""

    devices = None  # A forked copy cannot use its parent's OpenGL context.

    def __init__(self, loop: Loop, tape: Tape, pyglet: Any, events: EventQueue) -> None:
        self.version = f"pyglet {pyglet.version}"
        self._patches = patches = loop.patches
        patches.after_import(
            "pyglet.window", lambda module: desktop.tape_window_calls(tape, patches, module.Window)
        )
        for name in ("pyglet.display", "pyglet.canvas"):  # the second in pyglet 2.0
            patches.after_import(name, functools.partial(desktop.tape_screens, tape, patches))
        patches.after_import("pyglet.input", functools.partial(Controllers, loop, tape, events))
        patches.after_import("pyglet.app.base", self._wait_while_dragged)
        patches.after_import("arcade.sprite_list.spatial_hash", self._order_searches)

    def _wait_while_dragged(self, module: Any) -> None:
        """Windows would run the game from a timer of its own while its window is moved."""
        self._patches.wrap(module.EventLoop, "enter_blocking", lambda *args: None)

    def _order_searches(self, module: Any) -> None:
        """A collision's sprites would come in the order of their addresses."""

        def search(real: Callable[..., set[Any]], /, *args: Any, **named: Any) -> set[Any]:
            return _Sprites(real(*args, **named))

        for name in _SEARCHES:
            self._patches.wrap(module.SpatialHash, name, search)

    def fingerprint(self, tick: int) -> None:
        """Reading the pixels stalls the graphics card, and two drivers do not draw them alike."""

    def is_constant(self, name: str, value: object) -> bool:
        modules = filter(None, map(sys.modules.get, _CONSTANTS))
        return any(vars(module).get(name, self) is value for module in modules)


class _Sprites(set[Any]):
    """A set of arcade's sprites, whose order is the same on every run."""

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=_place))


def _place(sprite: Any) -> tuple[list[int], tuple[float, ...]]:
    return [each.sprite_slot.get(sprite, -1) for each in sprite.sprite_lists], (*sprite.position,)
