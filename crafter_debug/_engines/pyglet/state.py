"""Tells a game's state from pyglet's and arcade's own, in an object that holds both."""

from __future__ import annotations

from ..._values.fields import assigned_by
from ..._values.shapes import ancestry, full_name

#: On a window: its place in the order of their making.
ORDER = "_debug_order"

_ENGINE = ("pyglet.", "arcade.")


def engines_attributes(cls: type) -> frozenset[str]:
    """Those that the engine's classes among the bases define, or that their methods assign.

    They differ from one platform and version to the next, so they are read from the code.
    """
    names = {ORDER}
    for base in ancestry(cls):
        if (name := full_name(base)).startswith(_ENGINE) and ".examples." not in name:
            names.update(vars(base), *map(assigned_by, vars(base).values()))
    return frozenset(names)
