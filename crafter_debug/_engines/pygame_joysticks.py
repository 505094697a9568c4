"""Passes joysticks through a tape. A game that follows one has no need of the device."""

from __future__ import annotations

import abc
import functools
from typing import Any

from .._core.tape import Tape
from .patches import Patches
from .pygame_events import as_tuples


def tape_joysticks(tape: Tape, patches: Patches, pygame: Any) -> None:
    real_type, open_real = pygame.joystick.JoystickType, pygame.joystick.Joystick
    get_id = real_type.get_id

    def ask(name: str, method: Any, stick: Any, /, *args: Any, **named: Any) -> Any:
        def live() -> Any:
            if method is None:
                return (0, 0) if name in ("get_hat", "get_ball") else 0
            return method(stick, *args, **named)

        number = stick.number if method is None else get_id(stick)
        source = f"Joystick({number}).{name}{args if name.startswith('get') else ''}"
        return as_tuples(tape.read(source, live, lasts=True))

    class Joystick(abc.ABC):
        """Gives the real one if it is there, and otherwise stands in for it."""

        number: int

        def __new__(cls, id: int) -> Any:
            try:
                real = open_real(id)
            except pygame.error:
                real = None
            if not tape.read("Joystick", lambda: real is not None):
                raise pygame.error("Invalid joystick device number")
            if real is not None:
                return real
            (absent := super().__new__(cls)).number = id
            return absent

    def stand_in(name: str) -> Any:
        return lambda stick, *args, **named: ask(name, None, stick, *args, **named)

    for name in [name for name in vars(real_type) if not name.startswith("_")]:
        setattr(Joystick, name, stand_in(name))
        patches.wrap(real_type, name, functools.partial(ask, name))
    Joystick.register(real_type)
    for owner in (pygame.joystick, pygame):
        if hasattr(owner, "Joystick"):
            patches.set(owner, "Joystick", Joystick)
