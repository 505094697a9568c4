"""The one owner of Python's trace function and of our `sys.monitoring` tool.

A thread has one trace function, and two parts of the debugger want it. The line debugger holds it
on Python 3.11, for as long as there is a breakpoint or a step. `why` borrows it on every version,
to trace one tick of a replay. Meanwhile the line debugger's is set aside, and is put back after.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Mapping
from threading import get_ident
from types import FrameType
from typing import Any

from .._platform.code_origin import outward

Tracer = Callable[[FrameType, Any, Any], Any]  # frame, event and argument
#: Gives the tracer for a frame that is already running.
FrameTracers = Callable[[FrameType], Tracer | None]

_TOOL_NAME = "crafter-debug"


class TraceOwner:
    """Sets the trace function and the monitoring callbacks. Call it on the game's thread."""

    def __init__(self) -> None:
        self._is_lent = False
        # While it is lent: what to put back.
        self._set_aside: Tracer | None = None
        self._frame_tracers: FrameTracers = lambda frame: None

    # sys.settrace

    def tracer(self) -> Tracer | None:
        """The trace function, whoever's it is. While it is lent, the one that will be put back."""
        return self._set_aside if self._is_lent else sys.gettrace()

    def set_tracer(self, tracer: Tracer | None, frame_tracers: FrameTracers) -> None:
        """While the trace function is lent, this takes effect once it is given back."""
        if self._is_lent:
            self._set_aside, self._frame_tracers = tracer, frame_tracers
            return
        for frame in outward(sys._getframe()):
            frame.f_trace = frame_tracers(frame)
        sys.settrace(tracer)

    def borrow(self, on_call: Tracer, running: Iterable[FrameType], on_event: Tracer) -> None:
        """Until `give_back`, calls go to `on_call`, and the events of `running` to `on_event`."""
        if self._is_lent:
            raise RuntimeError("The trace function is already lent.")
        # By id, since a frame that was kept here would keep its locals alive after it returned.
        earlier = {(id(x), x.f_code): x.f_trace for x in outward(sys._getframe())}
        self._set_aside, self._is_lent = sys.gettrace(), True
        self._frame_tracers = lambda frame: earlier.get((id(frame), frame.f_code))
        for frame in outward(sys._getframe()):
            frame.f_trace = None
        for frame in running:
            frame.f_trace = on_event
        sys.settrace(on_call)

    def give_back(self) -> None:
        tracer, frame_tracers = self._set_aside, self._frame_tracers
        self._is_lent, self._set_aside, self._frame_tracers = False, None, lambda frame: None
        self.set_tracer(tracer, frame_tracers)

    # sys.monitoring, from Python 3.12 on. It works beside the trace function, and is never lent.

    def monitoring_constants(self) -> tuple[Any, object]:
        """Its `events`, and its `DISABLE`."""
        api = vars(sys)["monitoring"]
        return api.events, api.DISABLE

    def other_monitor(self) -> str | None:
        """The name of another tool that holds the debugger's slot."""
        api = vars(sys)["monitoring"]
        holder: str | None = api.get_tool(api.DEBUGGER_ID)
        return None if holder == _TOOL_NAME else holder

    def set_callbacks(self, callbacks: Mapping[int, Callable[..., object] | None]) -> None:
        """By event. If all are None, the slot is freed for other tools."""
        api = vars(sys)["monitoring"]
        if api.get_tool(tool := api.DEBUGGER_ID) is None:
            api.use_tool_id(tool, _TOOL_NAME)
        for event, callback in callbacks.items():
            api.register_callback(tool, event, callback)
        api.set_events(tool, wanted := sum(event for event, x in callbacks.items() if x))
        if wanted:
            api.restart_events()
        else:
            api.free_tool_id(tool)

    def keep_profiler_to_this_thread(self) -> None:
        """Call once cProfile is enabled. From Python 3.12 on it hears every thread as if one."""
        if sys.version_info < (3, 12):
            return
        api, thread = vars(sys)["monitoring"], get_ident()

        def on_this_thread(callback: Callable[..., object], *args: object) -> object:
            return callback(*args) if get_ident() == thread else None

        for event in filter(None, vars(api.events).values()):
            if callback := api.register_callback(api.PROFILER_ID, event, None):
                filtered = functools.partial(on_this_thread, callback)
                api.register_callback(api.PROFILER_ID, event, filtered)


#: There is one for the process, as there is one trace function for the game's thread.
trace_owner = TraceOwner()
