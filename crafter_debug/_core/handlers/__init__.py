"""One function for each operation. The table in `_protocol.operations` says where each runs.

A handler takes the parts of the session that it needs, then the request and its parameters.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..core import Core
from ..evaluation.name_resolver import NameResolver
from ..evaluation.unknown_names import with_paths
from ..handler_table import Handler
from ..requests.request import Request
from . import (
    conditions,
    control,
    drawing,
    heap,
    injected_input,
    inspection,
    lines,
    memory,
    mutation,
    profiling,
    quitting,
    screenshots,
    searching,
    state,
    stepping,
    traces,
)
from .tick_helpers import TickParts


def register(core: Core) -> None:
    """Give `core` the handlers that every session has."""
    add, names, gate, timeline = core.handlers.add, core.names, core.gate, core.timeline
    ticks = TickParts.of(core)
    controls = injected_input.InputParts(lambda: core.engine, gate, timeline, core.branch)
    draws = drawing.DrawingParts.of(core)
    camera = screenshots.CaptureParts(core.registry, core.host, gate, core.pump, core.worker, draws)
    changes = mutation.MutationParts(
        names, gate, timeline, core.command, core.begin_mutation, core.note_mutation
    )
    report = state.ReportParts(
        gate,
        core.pump,
        core.requests,
        core.tasks,
        core.breaks,
        core.frame_times,
        core.diagnosis,
        core.host.identity,
        lambda: core.engine.clock if core.engine else None,
        lambda: core.tape.describe() if core.tape else None,
    )
    switches = control.ControlParts(
        gate, core.state_waiters, core.line_debugger, core.pause, core.resume
    )
    ending = quitting.QuitParts(
        ticks, core.host, lambda: core.engine, partial(core.branch, cause="quit", to_end=True)
    )
    add(partial(state.status, report), ops.Status)
    add(partial(state.describe, core.registry, core.command, core.handlers), ops.Describe)
    add(partial(state.metrics, report), ops.Metrics)
    add(partial(state.stack, names, core.diagnosis), ops.Stack)
    add(partial(state.log, timeline, core.log_subscribers), ops.Log)
    add(partial(control.pause, switches), ops.Pause)
    add(partial(control.resume, switches), ops.Resume)
    add(partial(control.changes, report, core.state_waiters), ops.Changes)
    add(partial(control.cancel, core.requests, core.tasks), ops.Cancel)
    add(partial(quitting.quit_loop, ending), ops.Quit)
    add(partial(quitting.quit_now, ending), ops.ForcedQuit)
    add(partial(mutation.call, changes), ops.Call)
    add(partial(mutation.set_value, changes), ops.Set)
    add(partial(mutation.execute, changes), ops.Exec)
    add(partial(inspection.get, names), ops.Get)
    add(partial(inspection.inspect, names), ops.Inspect)
    add(partial(lines.local_variables, names, core.line_debugger), ops.Locals)
    add(lines.modules, ops.Modules)
    add(lines.source, ops.ReadSource)
    add(partial(lines.step_line, switches), ops.Next, ops.Into, ops.Out)
    add(partial(heap.find, names), ops.Find)
    add(partial(searching.search, names), ops.Search)
    add(partial(screenshots.screenshot, camera), ops.Screenshot)
    add(partial(drawing.pick, draws), ops.Pick)
    add(partial(drawing.overlay, draws), ops.Overlay)
    add(partial(conditions.add_break, core.breaks, core.add_break, core.requests), ops.AddBreak)
    add(partial(conditions.remove_break, core.breaks), ops.RemoveBreak)
    add(partial(conditions.list_breaks, core.breaks), ops.Breaks)
    add(partial(conditions.wait, names, ticks), ops.Wait)
    add(partial(stepping.step, names, ticks, controls, camera), ops.Step)
    add(partial(traces.trace, names, ticks, controls), ops.Trace)
    add(partial(traces.observe, names, ticks), ops.Observe)
    add(partial(memory.memory, names, ticks), ops.Memory)
    add(partial(profiling.tick_times, core.work_timer), ops.TickTimes)
    add(partial(profiling.list_slowest, core.work_timer), ops.Profile)
    keep_to_this_thread = core.host.keep_profiler_to_this_thread
    add(
        partial(profiling.profile_next, core.work_timer, keep_to_this_thread, ticks),
        ops.ComingProfile,
    )
    add(partial(injected_input.speed, controls), ops.Speed)
    add(partial(injected_input.play, controls), ops.Press, ops.Type, ops.Move, ops.Click, ops.Drag)
    add(partial(injected_input.hold, controls), ops.Hold)
    # Without suggestions, which take a search: a `read` may lack a name many times a second.
    within_read: dict[type[ops.Params], Handler] = {
        **{kind: _in_stack_frame(names, core.handlers[kind]) for kind in (ops.Get, ops.Inspect)},
        **{kind: core.handlers[kind] for kind in (ops.Locals, ops.Search)},
    }
    add(partial(inspection.read, within_read, gate), ops.Read)
    core.handlers.wrap(partial(_suggesting_paths, names), ops.Set, ops.Exec, ops.Get, ops.Inspect)
    core.handlers.wrap(partial(_in_stack_frame, names), ops.Set, ops.Exec, ops.Get, ops.Inspect)


def _in_stack_frame(names: NameResolver, handler: Handler) -> Handler:
    def run(request: Request, params: Any) -> Any:
        if params.stack_frame is None and not names.line_stack:
            return handler(request, params)
        with names.in_stack_frame(params.stack_frame):
            return handler(request, params)

    return run


def _suggesting_paths(names: NameResolver, handler: Handler) -> Handler:
    def run(request: Request, params: Any) -> Any:
        try:
            return handler(request, params)
        except DebugError as error:
            raise with_paths(error, names) from None

    return run
