"""Runs the app's code, so that nothing that it raises can end the host or pass for ours."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from .._platform.code_origin import is_ours
from .._protocol.errors import DebugError, shorten
from .._values.shapes import class_name

T = TypeVar("T")

_MAX_TRACEBACK = 20_000


class Failure(DebugError):
    """An error of ours, raised from under the app's code. It keeps its code on the way out."""


def run_app(fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    try:
        return fn(*args, **kwargs)
    # A DebugError too: the app's own client may time out, and our `timeout` means "never ran".
    except BaseException as error:
        if type(error) is Failure or is_from_signal(error):
            raise
        raise failure_of(error) from None


def is_from_signal(error: BaseException) -> bool:
    """Whether it is Ctrl-C, or the exit of one of the host's signal handlers."""
    if not issubclass(type(error), SystemExit):
        return issubclass(type(error), KeyboardInterrupt)
    return is_from_handler(error)


def is_from_handler(error: BaseException) -> bool:
    """Whether one of the host's signal handlers has raised it."""
    handlers = [
        getattr(signal.getsignal(each), "__code__", None) for each in signal.valid_signals()
    ]
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))


def failure_of(error: BaseException, advice: str = "") -> Failure:
    name, entry = class_name(type(error)), error.__traceback__
    while entry is not None and is_ours(entry.tb_frame):
        entry = entry.tb_next
    try:
        report = traceback.TracebackException(type(error), error, entry, limit=-50)
        text, lines = shorten(str(report), 2_000), list(report.format())
    except Exception:  # Describing an exception runs its code too.
        text, lines = (
            "",
            ["Traceback (most recent call last):\n", *traceback.format_tb(entry), name],
        )
    return Failure(
        "failed",
        (f"{name}: {text}" if text else name) + advice,
        {"type": name, "traceback": "".join(lines)[-_MAX_TRACEBACK:]},
    )
