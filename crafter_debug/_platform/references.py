"""References to the game's objects that keep them alive no longer than they must."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any


def reference_to(value: object) -> Callable[[], Any]:
    """A weak one where that can be had, so that the game's objects end when they did."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value
