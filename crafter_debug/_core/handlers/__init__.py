"""One function for each operation. The table in `_protocol.operations` says where each runs."""

from __future__ import annotations

from typing import Any

from ..._protocol import operations as ops
from ..core import Core, Handler
from ..request import Request
from . import (
    conditions,
    control,
    editing,
    finding,
    lines,
    looking,
    playing,
    quitting,
    sampling,
    seeing,
    state,
    stepping,
)


def _in_frame(handler: Handler) -> Handler:
    def run(core: Core, request: Request, params: Any) -> Any:
        if params.stack_frame is None and not core.names.stopped:
            return handler(core, request, params)
        with core.names.looking_at(params.stack_frame):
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
    ops.Speed: playing.speed,
    ops.Call: editing.call,
    ops.Set: _in_frame(editing.set_value),
    ops.Exec: _in_frame(editing.execute),
    ops.Get: _in_frame(looking.get),
    ops.Inspect: _in_frame(looking.inspect),
    ops.Locals: lines.local_variables,
    ops.Modules: lines.modules,
    ops.ReadSource: lines.source,
    ops.Next: lines.step_line,
    ops.Into: lines.step_line,
    ops.Out: lines.step_line,
    ops.Find: finding.find,
    ops.Screenshot: seeing.screenshot,
    ops.AddBreak: conditions.add_break,
    ops.RemoveBreak: conditions.remove_break,
    ops.Breaks: conditions.breaks,
    ops.Wait: conditions.wait,
    ops.Step: stepping.step,
    ops.Trace: sampling.trace,
    ops.Observe: sampling.observe,
    ops.Press: playing.play,
    ops.Type: playing.play,
    ops.Move: playing.play,
    ops.Click: playing.play,
    ops.Drag: playing.play,
}
