"""Passes joysticks through a tape. A replay has no need of the device."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import Tape
from ..._platform.patches import Patches
from ..base import is_version_1
from .events import as_tuples


def tape_joysticks(tape: Tape, patches: Patches, pygame: Any) -> Callable[[], None]:
    """Returns what opens the game's joysticks again, in a copy whose SDL has forgotten them."""
    real_type, open_device = pygame.joystick.JoystickType, pygame.joystick.Joystick
    get_id = real_type.get_id
    opened: set[int] = set()
    reopened: dict[int, Any] = {}  # by number: what the game's own objects now stand for

    def reopen() -> None:
        for number in opened:
            try:
                reopened[number] = open_device(number)
            except pygame.error:  # It is not plugged in now.
                reopened[number] = None

    def ask(name: str, method: Any, stick: Any, /, *args: Any, **named: Any) -> Any:
        def live() -> Any:
            if method is None or (device := reopened.get(number, stick)) is None:
                return (0, 0) if name in ("get_hat", "get_ball") else 0
            return method(device, *args, **named)

        number = stick.number if method is None else get_id(stick)
        source = f"Joystick({number}).{name}{args if name.startswith('get') else ''}"
        return as_tuples(tape.read(source, live, sticky=True))

    class Absent:
        """Stands in for a joystick that is on the tape but not plugged in."""

        def __init__(self, number: int) -> None:
            self.number = number

        @property  # type: ignore[misc]
        def __class__(self) -> Any:
            return real_type

    absent = functools.cache(Absent)  # pygame gives one object for each device.

    def open_stick(open_real: Any, number: int, /) -> Any:
        try:
            real, failure = open_real(number), "Invalid joystick device number"
        except pygame.error as error:
            real, failure = None, str(error)
        if real is not None:
            opened.add(get_id(real))
            if get_id(real) in reopened:
                reopened[get_id(real)] = real
        if not tape.read("Joystick", lambda: real is not None):
            raise pygame.error(failure)
        return absent(number) if real is None else real

    def stand_in(name: str) -> Any:
        return lambda stick, *args, **named: ask(name, None, stick, *args, **named)

    for name in [name for name in vars(real_type) if not name.startswith("_")]:
        setattr(Absent, name, stand_in(name))
        patches.wrap(real_type, name, functools.partial(ask, name))
    # `Joystick` is a function in most versions of pygame.
    if pygame.joystick.Joystick is real_type or is_version_1(tape):
        opener = functools.partial(open_stick, pygame.joystick.Joystick)
        patches.set(pygame.joystick, "Joystick", _as_class(opener, real_type))
    else:
        patches.wrap(pygame.joystick, "Joystick", open_stick)
    if hasattr(pygame, "Joystick"):
        patches.set(pygame, "Joystick", pygame.joystick.Joystick)
    patches.on_undo(reopened.clear)
    return reopen


def _as_class(open_stick: Callable[[int], Any], real_type: type) -> type:
    class Joystick(abc.ABC):  # noqa: B024
        def __new__(cls, id: int) -> Any:
            return open_stick(id)

    Joystick.__module__, Joystick.__qualname__ = real_type.__module__, real_type.__qualname__
    Joystick.register(real_type)
    return Joystick
