"""Tells the game's file operations from our own.

Every operation is the game's unless it is known to be ours. The frames on the stack do not settle
it: a finalizer runs on top of whatever code dropped the last reference or set off a collection,
and a command may be a function of the standard library.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from types import FrameType

from ..._platform.code_origin import acts_for_itself, does_our_own_work, outward


class _ThreadState(threading.local):
    """Whether one thread's file operations are watched at the moment."""

    is_unwatched = False
    #: The audit events that a stand-in has already dealt with.
    handled: tuple[str, ...] = ()
    #: During a collection: the frame that set it off, and `is_unwatched` as it was there.
    collection: tuple[FrameType | None, bool] | None = None


_here = _ThreadState()


@contextlib.contextmanager
def unwatched(state: bool = True) -> Iterator[None]:
    """Within it, this thread's file operations are not led into the sandbox or onto the tape."""
    earlier, _here.is_unwatched = _here.is_unwatched, state
    try:
        yield
    finally:
        _here.is_unwatched = earlier


@contextlib.contextmanager
def handling(*events: str) -> Iterator[None]:
    """Within it, the caller sees to these audit events, and the watch lets them pass."""
    earlier, _here.handled = _here.handled, events
    try:
        yield
    finally:
        _here.handled = earlier


def is_handled(event: str) -> bool:
    return event in _here.handled


def note_collection(phase: str, details: object) -> None:
    """For `gc.callbacks`. Whatever runs during a garbage collection is the game's."""
    if phase == "start":
        _here.collection, _here.is_unwatched = (sys._getframe().f_back, _here.is_unwatched), False
    elif _here.collection is not None:
        _here.is_unwatched = _here.collection[1]
        _here.collection = None


def caller() -> FrameType | None:
    """The nearest frame that is neither the standard library's nor one of our stand-ins."""
    collector = _here.collection and _here.collection[0]
    for frame in outward(sys._getframe(1)):
        if frame is collector:
            return None
        if acts_for_itself(frame):
            return frame
    return None


def is_our_work() -> bool:
    frame = caller()
    return frame is not None and does_our_own_work(frame)


def is_games_call() -> bool:
    """Whether a stand-in should treat its call as the game's, and not pass it straight on."""
    return not _here.is_unwatched and not is_our_work()
