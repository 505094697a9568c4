"""The interface to Python's own means of tracing a program."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple, Protocol


@functools.cache
def real_file(file: str) -> str:
    """The same for all spellings of a path. It is for comparing: Windows' is in lower case."""
    return file if file.startswith("<") else os.path.normcase(os.path.realpath(file))


class Subscriptions(NamedTuple):
    """The events that a `Hook` is to report. All other code should run at full speed."""

    #: By `real_file`.
    lines: dict[str, frozenset[int]]
    #: The calls of functions with these bare names.
    functions: frozenset[str]
    exceptions: bool
    #: Every line and the end of the code objects with these ids.
    codes: frozenset[int]
    #: Every line of the app's.
    everywhere: bool


NOTHING = Subscriptions({}, frozenset(), False, frozenset(), False)


class HookListener(Protocol):
    """Receives a `Hook`'s events. It may get more than it subscribed to, and on any thread."""

    def on_line(self, frame: FrameType) -> None: ...

    def on_call(self, frame: FrameType) -> None: ...

    def on_return(self, frame: FrameType, value: object) -> None:
        """Not at a `yield`, and not when an exception leaves the frame."""

    def on_exception(self, frame: FrameType, error: BaseException) -> None: ...


class Hook(Protocol):
    """Reports lines, calls, returns and exceptions to a `HookListener`."""

    def other_tool(self) -> str | None:
        """The other tool that holds it. Ask on the owning thread."""

    def subscribe(self, subscriptions: Subscriptions) -> None:
        """Replaces the subscriptions. Call it on the owning thread.

        With `NOTHING`, no hook stays installed. It never displaces another tool.
        """

    def soon(self, thread: int, call: Callable[[], None]) -> bool:
        """Have `call`, which subscribes, made for a busy thread. False if that cannot be done."""
