"""The hook on Python 3.12 and later. Each place that is not wanted reports once, and no more."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType

from .._platform.code_origin import is_apps
from .hook import NOTHING, HookListener, Subscriptions, real_file
from .trace_owner import trace_owner


def _line_at(code: CodeType, offset: int) -> int | None:
    return next((line for start, end, line in code.co_lines() if start <= offset < end), None)


class SysMonitoringHook:
    """A `Hook` that hears of lines and calls through `sys.monitoring`."""

    def __init__(self, listener: HookListener) -> None:
        self._listener = listener
        self._subscriptions = NOTHING
        self._events, self._disable = trace_owner.monitoring_constants()

    def other_tool(self) -> str | None:
        return trace_owner.other_monitor()

    def soon(self, thread: int, call: Callable[[], None]) -> bool:
        call()
        return True

    def subscribe(self, subscriptions: Subscriptions) -> None:
        if subscriptions == self._subscriptions or self.other_tool() is not None:
            return
        events = self._events
        wants_lines = subscriptions.lines or subscriptions.codes or subscriptions.everywhere
        table = {
            events.LINE: wants_lines and self._line,
            events.JUMP: wants_lines and self._jump,
            events.PY_START: subscriptions.functions and self._start,
            events.PY_RETURN: subscriptions.codes and self._return,
            events.RAISE: subscriptions.exceptions and self._raise,
        }
        self._subscriptions = subscriptions
        trace_owner.set_callbacks({event: callback or None for event, callback in table.items()})

    def _is_wanted(self, code: CodeType, line: int | None) -> bool:
        subscriptions = self._subscriptions
        if (
            line in subscriptions.lines.get(real_file(code.co_filename), ())
            or id(code) in subscriptions.codes
        ):
            return True
        return subscriptions.everywhere and is_apps(sys._getframe(2))

    def _line(self, code: CodeType, line: int) -> object:
        if not self._is_wanted(code, line):
            return self._disable
        self._listener.on_line(sys._getframe(1))
        return None

    def _jump(self, code: CodeType, source: int, target: int) -> object:
        """A loop that stays on one line runs that line again, and Python does not say so."""
        if target > source or (line := _line_at(code, source)) != _line_at(code, target):
            return self._disable
        if not self._is_wanted(code, line):
            return self._disable
        self._listener.on_line(sys._getframe(1))
        return None

    def _start(self, code: CodeType, offset: int) -> object:
        if code.co_name not in self._subscriptions.functions:
            return self._disable
        self._listener.on_call(sys._getframe(1))
        return None

    def _return(self, code: CodeType, offset: int, value: object) -> object:
        if id(code) not in self._subscriptions.codes:
            return self._disable
        self._listener.on_return(sys._getframe(1), value)
        return None

    def _raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        self._listener.on_exception(sys._getframe(1), error)
