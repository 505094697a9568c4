"""Tells a game's state from pyglet's and arcade's own, in an object that holds both."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterator
from types import FunctionType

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
            names.update(vars(base), *map(_assigned_by, vars(base).values()))
    return frozenset(names)


def _assigned_by(member: object) -> Iterator[str]:
    function = member.fset if type(member) is property else member
    if type(function) is FunctionType:
        steps = dis.get_instructions(inspect.unwrap(function))
        yield from (step.argval for step in steps if step.opname == "STORE_ATTR")
