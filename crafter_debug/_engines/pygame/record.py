"""Passes all else that reaches a pygame game from outside through a tape."""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from xxhash import xxh3_64, xxh3_64_intdigest

from ..base import Loop, is_version_1
from . import capture
from .devices import PygameDevices
from .events import MODIFIER_SCANCODES, TapedEvents, as_tuples
from .input import PygameInput
from .joysticks import tape_joysticks
from .sound import TapedSound
from .virtual_mixer.mixer import VirtualMixer

_KEY_TABLES = ("get_pressed", "get_just_pressed", "get_just_released")
# By module: those whose answer holds until it changes, and those whose answer is used up.
_STATES = {
    "key": "get_mods get_focused",
    "mouse": "get_pos get_pressed get_focused",
    "joystick": "get_count",
    "display": "get_active get_window_size get_window_position get_num_displays",
}
_REAL_MIXERS_STATES = {"mixer": "get_busy", "mixer_music": "get_busy get_pos"}
_CONSUMED = {
    "mouse": "get_rel get_just_pressed get_just_released",
    "scrap": "get get_text has_text",
}
_SCANCODES = range(512)
_NONE_DOWN = (False,) * len(_SCANCODES)
_BYTES_A_TICK, _LONGEST_STRIDE = 2**20, 8


class PygameTape:
    """The `Recording` for pygame. It patches each call that asks about a device or the desktop."""

    def __init__(
        self,
        loop: Loop,
        pygame: Any,
        device: PygameInput,
        shown: Callable[[], Any],
        virtual_mixer: VirtualMixer | None,
    ) -> None:
        assert loop.tape is not None
        self._tape = tape = loop.tape
        self._loop = loop
        self._pygame = pygame
        self._device = device
        self._shown = shown
        self.version = f"pygame{'-ce' * getattr(pygame, 'IS_CE', 0)} {pygame.version.ver}"
        self._events = TapedEvents(tape, patches := loop.patches, pygame, shown)
        reopen = tape_joysticks(tape, patches, pygame) if self._has("joystick") else lambda: None
        self.devices = PygameDevices(
            patches, pygame, shown, self._events.is_posted, reopen, virtual_mixer
        )
        self._set_mode, self._flags = pygame.display.set_mode, 0
        states = _STATES if virtual_mixer else _STATES | _REAL_MIXERS_STATES
        for table, sticky in ((states, True), (_CONSUMED, False)):
            for module, names in table.items():
                for name in names.split() if self._has(module) else ():
                    plain = functools.partial(self._plain, f"{module}.{name}", sticky)
                    patches.wrap(getattr(pygame, module), name, plain)
        # A replay may be headless where the recorded run was not.
        for module in () if is_version_1(tape) else filter(self._has, ("display", "mixer")):
            plain = functools.partial(self._plain, f"{module}.get_driver", True)
            patches.wrap(getattr(pygame, module), "get_driver", plain)
        for name in _KEY_TABLES:
            patches.wrap(pygame.key, name, functools.partial(self._keys, name))
        for name in ("get", "pump"):
            patches.wrap(pygame.event, name, self._then_fit)
        for name in ("get_desktop_sizes", "list_modes"):
            patches.wrap(pygame.display, name, functools.partial(self._sizes, name))
        patches.wrap(pygame.display, "set_mode", self._open)
        patches.wrap(pygame.display, "Info", self._info)
        if self._has("mixer"):
            TapedSound(tape, patches, pygame, is_virtual=virtual_mixer is not None)
        tape.on_live.append(self._leave_the_mouse)

    def _has(self, module: str) -> bool:
        return type(getattr(self._pygame, module, None)) is type(functools)

    def _plain(self, source: str, sticky: bool, ask: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs:
            source += f"{args}{kwargs or ''}"

        def live() -> Any:
            try:
                return ask(*args, **kwargs)
            except self._pygame.error as error:
                if is_version_1(self._tape):
                    raise
                return {"error": str(error)}  # Or a replay would give the answer before it.

        answer = as_tuples(self._tape.read(source, live, sticky=sticky))
        if type(answer) is dict:
            raise self._pygame.error(answer["error"])
        if source == "mouse.get_pos":
            self._events.mouse = answer
        return answer

    def _keys(self, name: str, ask: Callable[[], Any]) -> Any:
        tape, real = self._tape, ask()
        # pygame-ce's table refuses to be iterated over.
        is_idle = tuple.__eq__(real, _NONE_DOWN)
        down = [] if is_idle else list(itertools.compress(_SCANCODES, tuple.__iter__(real)))
        is_pressed = down and down[0] not in MODIFIER_SCANCODES
        if is_pressed and tape.replaying and not tape.fast_forwarding and tape.is_games():
            tape.branch("input in the window")
        if (taped := tape.read(f"key.{name}", lambda: down, sticky=name == "get_pressed")) == down:
            return real
        table = list(_NONE_DOWN)
        for scancode in taped:
            table[scancode] = True
        return type(real)(table)

    def _leave_the_mouse(self) -> None:
        if self._events.mouse is not None and self._pygame.display.get_init():
            self._device.place(self._events.mouse)

    # The display, which the desktop and the user may size

    def _sizes(self, name: str, ask: Any, *args: Any, **kwargs: Any) -> Any:
        sizes = self._plain(f"display.{name}", True, ask, *args, **kwargs)
        return list(sizes) if type(sizes) is tuple else sizes

    def _info(self, ask: Callable[[], Any]) -> Any:
        real = ask()
        size = real.current_w, real.current_h
        if (taped := tuple(self._tape.read("display.Info", lambda: size, sticky=True))) == size:
            return real
        return _Info(real=real, current_w=taped[0], current_h=taped[1])

    def _open(
        self, set_mode: Any, size: Any = (0, 0), flags: int = 0, *more: Any, **named: Any
    ) -> Any:
        if self._tape.replaying and self._loop.headless:
            flags &= ~self._pygame.FULLSCREEN
        self._flags = flags
        surface = set_mode(size, flags, *more, **named)
        return self._fit() or surface

    def _then_fit(self, poll: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        events = poll(*args, **kwargs)
        if self._flags & self._pygame.RESIZABLE:
            self._fit()
        return events

    def _fit(self) -> Any:
        """Gives the display the size that it had on the tape."""
        if (surface := self._pygame.display.get_surface()) is None or not self._tape.is_games():
            return None
        size = tuple(self._tape.read("display size", surface.get_size, sticky=True))
        return surface if size == surface.get_size() else self._set_mode(size, self._flags)

    # Recording

    def fingerprint(self, tick: int) -> tuple[int, int] | None:
        pygame, shown = self._pygame, self._shown()
        if shown is None or capture.is_fleeting(pygame, shown):
            return None
        surface = shown if isinstance(shown, pygame.Surface) else shown.get_surface()
        (width, height), (red, _, blue, alpha) = surface.get_size(), surface.get_masks()
        seed, pitch = width << 16 | height, surface.get_pitch()
        if height * pitch <= 2 * _BYTES_A_TICK:
            checksum = xxh3_64_intdigest(surface.get_buffer(), seed)
        else:
            digest, bands = xxh3_64(seed=seed), _bands(height, pitch)
            with memoryview(surface.get_buffer()) as pixels:
                rows = map(pixels.__getitem__, bands[tick % len(bands)])
                deque(map(digest.update, rows), maxlen=0)
            checksum = digest.intdigest()
        return (red + 3 * blue + 5 * alpha) % 65_521, checksum & 0xFFFF_FFFF

    def is_constant(self, name: str, value: object) -> bool:
        return vars(self._pygame).get(name, self) is value


@functools.lru_cache(maxsize=4)
def _bands(height: int, pitch: int) -> list[list[slice]]:
    """The bytes of a large picture to hash on each tick in turn: every few rows."""
    stride = min(math.ceil(height * pitch / _BYTES_A_TICK), _LONGEST_STRIDE)
    rows = [slice(row * pitch, (row + 1) * pitch) for row in range(height)]
    return [rows[phase::stride] for phase in range(stride)]


class _Info(SimpleNamespace):
    """A `VidInfo` with the desktop's size on the tape."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)
