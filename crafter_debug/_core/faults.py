"""Keeps a failure of our own from reaching the game, or from ending one of our threads."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator

from .._protocol.errors import DebugError, shorten
from .._values.shapes import class_name
from .timeline import Timeline
from .user_code import is_from_handler


class Faults:
    """Reports our own exceptions on the timeline. Any thread may use it."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._reported: set[tuple[str, str]] = set()

    def report(self, error: Exception, doing: str) -> DebugError:
        """Returns the error for a request that it has spoilt. One that repeats is logged once.

        What a signal handler of the game's has raised on top of our code is raised on.
        """
        if is_from_handler(error):
            raise error
        kind, trace = class_name(type(error)), "".join(traceback.format_exception(error))
        last_line = shorten(trace.rstrip().rpartition("\n")[2], 200)
        message = f"crafter-debug itself failed while {doing} ({last_line}). Please report it."
        if (doing, kind) not in self._reported:
            self._reported.add((doing, kind))
            self._timeline.add("debugger", f"{message}\n{trace.rstrip()}", "error")
        return DebugError("failed", message, {"internal": True, "type": kind, "traceback": trace})

    def as_error(self, error: Exception, doing: str) -> DebugError:
        """`error` itself if it was meant for a client, and otherwise its report."""
        return error if isinstance(error, DebugError) else self.report(error, doing)

    @contextlib.contextmanager
    def contained(self, doing: str) -> Iterator[None]:
        """An exception ends the block, and is reported. Ctrl-C and an exit pass through."""
        try:
            yield
        except Exception as error:
            self.report(error, doing)
