"""The interface to Python's own means of following a program."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple, Protocol


@functools.cache
def real_file(file: str) -> str:
    return file if file.startswith("<") else os.path.normcase(os.path.realpath(file))


class Subscriptions(NamedTuple):
    """What to be told of. All else should run at full speed."""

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
    """May be told of more than it wished for, and on any thread."""

    def on_line(self, frame: FrameType) -> None: ...

    def on_call(self, frame: FrameType) -> None: ...

    def on_return(self, frame: FrameType, value: object) -> None:
        """Not at a `yield`, and not when an exception leaves the frame."""

    def on_exception(self, frame: FrameType, error: BaseException) -> None: ...


class Hook(Protocol):
    def other_tool(self) -> str | None:
        """The other tool that holds it. Ask on the owning thread."""

    def subscribe(self, subscriptions: Subscriptions) -> None:
        """On the owning thread. With `NOTHING`, it leaves no trace. It never displaces a rival."""

    def soon(self, thread: int, call: Callable[[], None]) -> bool:
        """Have `call`, which subscribes, made for a busy thread. False if that cannot be done."""
