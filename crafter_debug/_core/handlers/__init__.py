"""One function for each operation. The table in `_protocol.operations` says where each runs."""

from __future__ import annotations

from typing import Any

from ..._protocol import operations as ops
from ..core import Core, Handler
from ..requests.request import Request
from . import (
    conditions,
    control,
    heap,
    injected_input,
    inspection,
    lines,
    mutation,
    quitting,
    screenshots,
    state,
    stepping,
    traces,
)


def _in_frame(handler: Handler) -> Handler:
    def run(core: Core, request: Request, params: Any) -> Any:
        if params.stack_frame is None and not core.names.stopped:
            return handler(core, request, params)
        with core.names.in_stack_frame(params.stack_frame):
            return handler(core, request, params)

    return run


HANDLERS: dict[type[ops.Params], Handler] = {
    ops.Status: state.status,
    ops.Describe: state.describe,
    ops.Metrics: state.metrics,
    ops.Stack: state.stack,
    ops.Log: state.log,
    ops.Pause: control.pause,
    ops.Resume: control.resume,
    ops.Changes: control.changes,
    ops.Cancel: control.cancel,
    ops.Quit: quitting.quit_loop,
    ops.ForcedQuit: quitting.quit_now,
    ops.Speed: injected_input.speed,
    ops.Call: mutation.call,
    ops.Set: _in_frame(mutation.set_value),
    ops.Exec: _in_frame(mutation.execute),
    ops.Get: _in_frame(inspection.get),
    ops.Inspect: _in_frame(inspection.inspect),
    ops.Locals: lines.local_variables,
    ops.Modules: lines.modules,
    ops.ReadSource: lines.source,
    ops.Next: lines.step_line,
    ops.Into: lines.step_line,
    ops.Out: lines.step_line,
    ops.Find: heap.find,
    ops.Screenshot: screenshots.screenshot,
    ops.AddBreak: conditions.add_break,
    ops.RemoveBreak: conditions.remove_break,
    ops.Breaks: conditions.breaks,
    ops.Wait: conditions.wait,
    ops.Step: stepping.step,
    ops.Trace: traces.trace,
    ops.Observe: traces.observe,
    ops.Press: injected_input.play,
    ops.Type: injected_input.play,
    ops.Move: injected_input.play,
    ops.Click: injected_input.play,
    ops.Drag: injected_input.play,
}
