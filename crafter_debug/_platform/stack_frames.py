"""Collects stack frames, and describes them for clients. `code_origin` says whose they are."""

from __future__ import annotations

import ctypes
import linecache
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

from . import source_texts
from .code_origin import app_frames, is_apps, outward

#: Before 3.13, `f_locals` is a copy that the frame keeps, and that must be written back.
LOCALS_ARE_COPIED = sys.version_info < (3, 13)

Stack = dict[FrameType, int]  # innermost first, each with its line as its own code numbers it


def set_local(frame: FrameType, name: str, value: object) -> None:
    frame.f_locals[name] = value
    if LOCALS_ARE_COPIED:
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


def stack_from(frame: FrameType) -> Stack:
    """`frame`, whoever's it is, and the app's among its callers."""
    return {each: each.f_lineno for each in [frame, *app_frames(frame.f_back)]}


def frames_but_ours() -> list[FrameType]:
    """This thread's frames, innermost first, without those of this package.

    It goes by their globals, since each read of `f_code` is an audit event, which a recorded game
    pays for.
    """
    found, frame = [], sys._getframe().f_back
    while frame is not None:
        package = dict.get(frame.f_globals, "__package__")
        if type(package) is not str or not package.startswith("crafter_debug."):
            found.append(frame)
        frame = frame.f_back
    return found


def locals_of(frame: FrameType, *, release_cells: bool = False) -> dict[str, Any]:
    """The variables of a frame that is running.

    With `release_cells`, no copy stays behind even of those that it shares with inner functions.
    """
    held = frame.f_locals
    variables = dict(held)
    # Before 3.13 this is a copy that the frame keeps, in which dropped objects would live on
    # until the next tick. Emptying it is safe if nobody else has it, and no tracer may write
    # it back. The references are the frame's, ours, and the call's.
    if type(held) is dict and sys.getrefcount(held) <= 3 and frame.f_trace is None:
        code = frame.f_code
        for name in code.co_varnames + (code.co_cellvars + code.co_freevars) * release_cells:
            held.pop(name, None)
    return variables


def of_traceback(error: BaseException) -> Stack:
    """The frames that `error` came through, innermost first, each with its line at the time."""
    return {entry.tb_frame: _own_line(entry) for entry in reversed([*_entries(error)])}


def _entries(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry is not None:
        yield entry
        entry = entry.tb_next


def _own_line(entry: TracebackType) -> int:
    return -1 - entry.tb_lasti if entry.tb_lasti < -1 else entry.tb_lineno


def renumber(error: BaseException | None) -> None:
    """Make its traceback, and those of its causes, name the lines where a reload has put them."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        inner = None
        for entry in reversed([*_entries(error)]):
            frame, instruction, line = entry.tb_frame, entry.tb_lasti, _own_line(entry)
            if line and (now := source_texts.current_line(frame.f_code, line)) != line:
                # Python takes the line from the instruction unless that is negative, which leaves
                # room for the code's own line.
                instruction, line = -1 - line, now
            inner = TracebackType(inner, frame, instruction, line or 0)
        BaseException.with_traceback(error, inner)
        error = error.__cause__ or error.__context__


def describe(frame: FrameType, line: int | None = None) -> dict[str, Any]:
    return describe_line(frame.f_code, line or frame.f_lineno or 0)


def describe_line(code: CodeType, line: int) -> dict[str, Any]:
    """`source` is the line that the code runs, even if a reload has left it behind."""
    lines = source_texts.text_of(code) or linecache.getlines(code.co_filename)
    return {
        "file": code.co_filename,
        "line": source_texts.current_line(code, line),
        "function": code.co_qualname,
        "source": lines[line - 1].strip()[:200] if 0 < line <= len(lines) else "",
    }


def lines_around(file: str, line: int) -> list[tuple[int, str]]:
    lines, first = linecache.getlines(file), max(line - 3, 1)
    return [(at, text.rstrip()[:200]) for at, text in enumerate(lines[first - 1 : line + 3], first)]


def app_position(thread: int) -> dict[str, Any] | None:
    """The innermost line of the app's own code that `thread` is in."""
    frame = next(filter(is_apps, outward(sys._current_frames().get(thread))), None)
    return describe(frame) if frame else None
