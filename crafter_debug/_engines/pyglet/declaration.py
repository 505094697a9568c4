"""What the debugger knows of pyglet and arcade without importing them."""

from __future__ import annotations

from ..base import EngineCode, EngineSpec


def _load() -> EngineCode:
    from .adapter import PygletAdapter

    return EngineCode(PygletAdapter)


PYGLET = EngineSpec(
    package="pyglet",
    names=("pyglet", "arcade"),
    load=_load,
    built_on_it=("arcade",),
    missing_device_error=r"NoSuchDisplay|audio|alsa|dsp|video (device|driver)",
)
