"""The numbers by which an editor names frames and values. They die when the game goes on."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

from ..._protocol.errors import DebugError


class Frame(NamedTuple):
    """A stack frame that the editor has been given a number for."""

    #: None for another thread's, whose variables cannot be read.
    stack_frame: int | None
    #: Whether it is on the stack between ticks too. None if there has been none yet.
    lasting: bool | None = False


class VariableScope(NamedTuple):
    """A frame's locals or globals."""

    frame: Frame
    globals: bool


class Value(NamedTuple):
    """A value that the editor can open, as the expression that reaches it in a frame."""

    expr: str
    frame: Frame
    is_indexed: bool


class Report(NamedTuple):
    """A scope that is no part of the game's code."""

    name: str


class Copy(NamedTuple):
    """A part of one."""

    value: Any


Referent = Frame | VariableScope | Value | Report | Copy


class References:
    """The table from those numbers to what they stand for, during one stop."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)  # None is used twice, so a stale one finds nothing.
        self._table: dict[int, Referent] = {}

    def add(self, referent: Referent) -> int:
        self._table[number := next(self._numbers)] = referent
        return number

    def get(self, number: int) -> Referent:
        if (referent := self._table.get(number)) is None:
            message = f"Reference {number} is not of this stop. Ask for the stack trace again."
            raise DebugError("not_found", message)
        return referent

    def frame(self, number: int | None) -> Frame:
        """With None, the innermost."""
        if number is None:
            return Frame(None, lasting=True)
        if not isinstance(frame := self.get(number), Frame):
            raise DebugError("bad_request", f"Reference {number} is not a stack frame.")
        if frame.stack_frame is None:
            message = "Only the frames of the game's own thread can be read, and while it is held."
            raise DebugError("unsupported", f"{message} Select one of those.")
        return frame

    def clear(self) -> None:
        self._table.clear()
