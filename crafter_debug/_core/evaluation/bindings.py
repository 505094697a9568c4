"""Which variable a name stands for, where an expression is evaluated on tick after tick.

The stack is not the same at the end of every tick: a game may draw from several functions. Looked
up afresh each time, `self` would be now one object and now another.
"""

from __future__ import annotations

import dis
from types import CodeType, FrameType
from typing import Any, NamedTuple

_loops: dict[tuple[str, int, str], list[range]] = {}  # by function; hashing its code is slow


class Binding(NamedTuple):
    """Where a name was found. It means the same in another process of the same program."""

    #: The function's file, or "" for a global.
    file: str
    #: The function's qualified name, or the module's name.
    owner: str
    #: The class of its value. Where the owner is out of sight, a variable of this name and class
    #: takes its place, as the `player` of the next level does.
    type: str


#: By name.
Bindings = dict[str, Binding]


def place_of(home: FrameType | dict[str, Any]) -> tuple[str, str]:
    """A binding's `file` and `owner`."""
    if isinstance(home, FrameType):
        return home.f_code.co_filename, home.f_code.co_qualname
    return "", str(home.get("__name__", ""))


def from_loop_outward(frames: list[FrameType]) -> list[FrameType]:
    """Without the innermost frames that are in no loop, and so are only passing through."""
    for at, frame in enumerate(frames):
        if any(frame.f_lasti in loop for loop in _loops_in(frame.f_code)):
            return frames[at:]
    return frames


def _loops_in(code: CodeType) -> list[range]:
    key = code.co_filename, code.co_firstlineno, code.co_qualname
    if (loops := _loops.get(key)) is None:
        loops = _loops[key] = [
            range(jump.argval, jump.offset)
            for jump in dis.get_instructions(code)
            if "JUMP_BACKWARD" in jump.opname and "NO_INTERRUPT" not in jump.opname
        ]
    return loops
