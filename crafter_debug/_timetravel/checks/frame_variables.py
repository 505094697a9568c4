"""Reads the local variables of a frame that is running."""

from __future__ import annotations

import dis
import sys
from types import CodeType, FrameType
from typing import Any

_for_variables: dict[tuple[str, int, str], frozenset[str]] = {}  # Hashing a code object is slow.


def locals_of(frame: FrameType) -> dict[str, Any]:
    held = frame.f_locals
    variables = dict(held)
    # Before 3.13 this is a copy that the frame keeps, in which dropped objects would live on
    # until the next tick. Emptying it is safe if nobody else has it, and no tracer may write
    # it back. The references are the frame's, ours, and the call's.
    if type(held) is dict and sys.getrefcount(held) <= 3 and frame.f_trace is None:
        for name in frame.f_code.co_varnames:
            held.pop(name, None)
    return variables


def for_variables(code: CodeType) -> frozenset[str]:
    """The names that its `for` loops assign to, and nothing else does.

    What a loop leaves in them follows the order of a set, even where nothing else does.
    """
    key = code.co_filename, code.co_firstlineno, code.co_name
    if (known := _for_variables.get(key)) is None:
        targets: set[str] = set()
        others: set[str] = set()
        is_target = False
        for each in dis.get_instructions(code):
            if each.opname.startswith("STORE_"):
                stored = each.argval if type(each.argval) is tuple else (each.argval,)
                # With STORE_GLOBAL, some other function assigns to it too.
                names = targets if is_target and each.opname != "STORE_GLOBAL" else others
                if each.opname != "STORE_ATTR":
                    names.update(stored[:1] if "LOAD" in each.opname else stored)
                is_target &= "LOAD" not in each.opname
            elif not each.opname.startswith(("UNPACK_", "EXTENDED_")):
                is_target = each.opname == "FOR_ITER"
        known = _for_variables[key] = frozenset(targets - others)
    return known
