"""The hook on Python 3.11. Every call reports, but only subscribed functions are traced."""

from __future__ import annotations

import ctypes
import dis
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .._platform.code_origin import is_apps, is_ours
from .hook import NOTHING, HookListener, Subscriptions, real_file
from .trace_owner import Tracer, trace_owner

_RETURN_VALUE = dis.opmap["RETURN_VALUE"]


class SettraceHook:
    """A `Hook` that hears of lines and calls through the trace function.

    A frame's tracer returns None, which leaves in place whatever tracer it has by then.
    """

    def __init__(self, listener: HookListener) -> None:
        self._listener = listener
        self._subscriptions = NOTHING
        self._installed: Tracer | None = None
        self._pending: list[Callable[[], None]] = []
        # It must outlive every call that has been scheduled.
        self._run_pending = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(self._drain)

    def other_tool(self) -> str | None:
        if (tracer := trace_owner.tracer()) is None or tracer is self._installed:
            return None
        owner = getattr(tracer, "__self__", tracer)
        return str(getattr(owner, "__module__", None) or type(owner).__module__)

    def soon(self, thread: int, call: Callable[[], None]) -> bool:
        if thread != threading.main_thread().ident:  # Only that one runs pending calls.
            return False
        self._pending.append(call)
        return not ctypes.pythonapi.Py_AddPendingCall(self._run_pending, None)

    def _drain(self, unused: object) -> int:
        while self._pending:
            self._pending.pop()()
        return 0

    def subscribe(self, subscriptions: Subscriptions) -> None:
        # Python takes a tracer away once an exception, such as Ctrl-C, has passed through it.
        if (
            subscriptions == self._subscriptions and trace_owner.tracer() is self._installed
        ) or self.other_tool():
            return
        self._subscriptions = subscriptions
        self._installed = None if subscriptions == NOTHING else self._call_tracer(subscriptions)
        trace_owner.set_tracer(self._installed, lambda x: self._tracer_for(x, subscriptions))

    def _call_tracer(self, subscriptions: Subscriptions) -> Tracer:
        # By file: None, or each function's tracer by its first line and its table of lines.
        files: dict[str, dict[tuple[int, bytes], Tracer | None] | None] = {}

        def for_lines_alone(frame: FrameType, event: str, arg: object) -> Tracer | None:
            code = frame.f_code
            try:
                known = files[code.co_filename]
                return known and known[code.co_firstlineno, code.co_linetable]  # type: ignore[return-value]
            except KeyError:
                if real_file(file := code.co_filename) not in subscriptions.lines:
                    return files.setdefault(file, None)  # type: ignore[return-value]
                key, tracer = (code.co_firstlineno, code.co_linetable), self._line_tracer(code)
                files[file] = (files.get(file) or {}) | {key: tracer}
                return tracer

        def for_anything(frame: FrameType, event: str, arg: object) -> Tracer | None:
            code = frame.f_code
            # The argument of RESUME tells a call from a generator's next turn.
            if code.co_name in subscriptions.functions and not code.co_code[frame.f_lasti + 1]:
                self._listener.on_call(frame)
                return self._tracer_for(frame, self._subscriptions)
            if (
                subscriptions.exceptions
                or subscriptions.everywhere
                or id(code) in subscriptions.codes
            ):
                return self._tracer_for(frame, subscriptions)
            return for_lines_alone(frame, event, arg)

        return for_lines_alone if subscriptions._replace(lines={}) == NOTHING else for_anything

    def _tracer_for(self, frame: FrameType, subscriptions: Subscriptions) -> Tracer | None:
        if is_ours(frame):
            return None
        is_stepped = id(frame.f_code) in subscriptions.codes or (
            subscriptions.everywhere and is_apps(frame)
        )
        for_lines = None if is_stepped else self._line_tracer(frame.f_code)
        is_watched = is_stepped or (subscriptions.exceptions and (is_apps(frame) or for_lines))
        frame.f_trace_lines = bool(is_stepped or for_lines or not is_watched)
        return self._trace_all if is_watched else for_lines

    def _line_tracer(self, code: CodeType) -> Tracer | None:
        lines = self._subscriptions.lines.get(real_file(code.co_filename))
        if not lines or lines.isdisjoint(line for _, _, line in code.co_lines()):
            return None
        on_line = self._listener.on_line

        def trace_lines(frame: FrameType, event: str, arg: object) -> None:
            if frame.f_lineno in lines and event == "line":
                on_line(frame)

        return trace_lines

    def _trace_all(self, frame: FrameType, event: str, arg: Any) -> None:
        if event == "line":
            self._listener.on_line(frame)
        elif event == "exception":
            self._listener.on_exception(frame, arg[1].with_traceback(arg[2]))
        elif event == "return":
            frame.f_trace_lines = True  # A generator's frame comes back, perhaps for another tool.
            if frame.f_code.co_code[frame.f_lasti] == _RETURN_VALUE:
                self._listener.on_return(frame, arg)
