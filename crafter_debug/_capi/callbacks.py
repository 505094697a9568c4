"""Calls a C host's callbacks, and takes their answers, which may come frames later."""

from __future__ import annotations

import itertools
import json
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from .._core.user_code import Failure
from .._protocol.errors import shorten


class CallbackCall(Future[Any]):
    """One call of a C callback, whose answer may come frames later."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        super().__init__()
        self.arguments = arguments
        #: What `crafter_debug_text` has handed out.
        self.texts: list[object] = []


class Callbacks:
    """The calls of C callbacks that have not been answered, by number."""

    def __init__(self, ffi: Any) -> None:
        self._ffi = ffi
        self._numbers = itertools.count(1)
        # A call goes when nobody waits for it any more.
        self.open: weakref.WeakValueDictionary[int, CallbackCall] = weakref.WeakValueDictionary()

    def start(self, callback: Any, user: Any, *given: Any) -> CallbackCall:
        """`given` is the one value to pass, if any."""
        try:
            text = json.dumps(given[0], allow_nan=False).encode() if given else self._ffi.NULL
        except (TypeError, ValueError) as error:
            raise Failure("bad_request", f"This host takes only JSON: {error}.") from None
        call = CallbackCall(given[0] if given and type(given[0]) is dict else {})
        self.open[number := next(self._numbers)] = call
        callback(number, text, user)
        return call

    def run(self, callback: Any, user: Any, *given: Any) -> Any:
        if not (call := self.start(callback, user, *given)).done():
            message = "The watch's callback did not answer. It must call crafter_debug_return."
            raise Failure("failed", message)
        return call.result()

    def answer(self, number: int, result: Callable[[], object]) -> None:
        if (call := self.open.pop(number, None)) is None:
            return
        try:
            call.set_result(result())
        except Failure as failure:
            call.set_exception(failure)


def from_json(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"The host answered {shorten(text or '')!r}, which is not JSON: {error}."
        raise Failure("failed", message) from None
