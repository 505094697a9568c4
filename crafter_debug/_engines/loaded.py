"""The code of every registered engine's folder, for a process that hosts a game.

It is all imported here, before the game starts. Later the clocks are patched, and a game's own
`queue.py` may hide the standard one.
"""

from __future__ import annotations

from .base import Picture
from .registry import ENGINES

_CODE = {engine.package: engine.load() for engine in ENGINES}

#: By the package whose import brings each in.
ADAPTERS = {package: code.adapter for package, code in _CODE.items()}


def display_capture() -> Picture | None:
    """For a session that has no adapter: what reads an engine's display, if one is open."""
    return next(filter(None, (code.display_capture() for code in _CODE.values())), None)


def as_picture(captured: object) -> object:
    """An engine's own type of image as `Pixels`, and anything else as it is."""
    for code in _CODE.values():
        captured = code.as_picture(captured)
    return captured
