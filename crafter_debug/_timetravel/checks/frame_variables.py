"""Tells which variables of a function belong to its `for` loops."""

from __future__ import annotations

import dis
from types import CodeType

_for_variables: dict[tuple[str, int, str], frozenset[str]] = {}  # Hashing a code object is slow.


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
