"""Runs the app's code, so that nothing that it raises can end the host or pass for ours."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from .._protocol.errors import DebugError, shorten
from .frames import is_ours

T = TypeVar("T")

_MAX_TRACEBACK = 20_000


class Failure(DebugError):
    """An error of ours, raised from under the app's code. It keeps its code on the way out."""


def run_app(fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    try:
        return fn(*args, **kwargs)
    except (KeyboardInterrupt, Failure):
        raise
    # A DebugError too: the app's own client may time out, and our `timeout` means "never ran".
    except BaseException as error:
        raise failure_of(error) from None


def failure_of(error: BaseException, advice: str = "") -> Failure:
    entry = error.__traceback__
    while entry is not None and is_ours(entry.tb_frame):
        entry = entry.tb_next
    report = traceback.TracebackException(type(error), error, entry, limit=-50)
    name, text = type(error).__name__, shorten(str(report), 2_000)
    return Failure(
        "failed",
        (f"{name}: {text}" if text else name) + advice,
        {"type": name, "traceback": "".join(report.format())[-_MAX_TRACEBACK:]},
    )
