"""Notices the signals that reach a game that is held in its frame hook."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType


@contextlib.contextmanager
def after_handlers(then: Callable[[str], None]) -> Iterator[None]:
    """Within it, `then` follows a handler of Ctrl-C or SIGTERM that returns.

    Such a handler, as asyncio's is, only asks the loop to end, so the loop must turn to see it.
    """

    def handle(number: int, frame: FrameType | None) -> None:
        handlers[number](number, frame)
        then(signal.Signals(number).name)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers = {int(x): handler for x in numbers if callable(handler := signal.getsignal(x))}
    for number in handlers:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is handle:
                signal.signal(number, handler)
