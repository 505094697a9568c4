"""Reads Python text as a syntax tree, in a process where other threads may do the same.

CPython 3.11 counts the depth of the tree that it builds in one place for all threads. A garbage
collection in the middle can let another thread build one too, and the first then fails with a
SystemError. Nothing is wrong with its text, so it is read again.
"""

from __future__ import annotations

import ast
import contextlib
from typing import Any

_ATTEMPTS = 20


def parse(text: str | bytes, file: str = "<unknown>", mode: str = "exec") -> Any:
    """As `ast.parse`."""
    for _ in range(_ATTEMPTS - 1):
        with contextlib.suppress(SystemError):
            return ast.parse(text, file, mode)
    return ast.parse(text, file, mode)


def literal(text: str) -> Any:
    """As `ast.literal_eval`."""
    return ast.literal_eval(parse(text, mode="eval"))
