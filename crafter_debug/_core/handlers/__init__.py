"""One function for each operation. The table in `_protocol.operations` says where each runs."""

from __future__ import annotations

from ..._protocol import operations as ops
from ..core import Handler
from . import (
    conditions,
    control,
    editing,
    finding,
    looking,
    playing,
    quitting,
    sampling,
    seeing,
    state,
    stepping,
)

HANDLERS: dict[type[ops.Params], Handler] = {
    ops.Status: state.status,
    ops.Describe: state.describe,
    ops.Metrics: state.metrics,
    ops.Stack: state.stack,
    ops.Log: state.log,
    ops.Pause: control.pause,
    ops.Resume: control.resume,
    ops.Cancel: control.cancel,
    ops.Quit: quitting.quit_loop,
    ops.ForcedQuit: quitting.quit_now,
    ops.Speed: playing.speed,
    ops.Call: editing.call,
    ops.Set: editing.set_value,
    ops.Exec: editing.execute,
    ops.Get: looking.get,
    ops.Inspect: looking.inspect,
    ops.Find: finding.find,
    ops.Screenshot: seeing.screenshot,
    ops.AddBreak: conditions.add_break,
    ops.RemoveBreak: conditions.remove_break,
    ops.Breaks: conditions.breaks,
    ops.Wait: conditions.wait,
    ops.Step: stepping.step,
    ops.Trace: sampling.trace,
    ops.Observe: sampling.observe,
    ops.Press: playing.press,
    ops.Type: playing.type_text,
    ops.Move: playing.move,
    ops.Click: playing.click,
    ops.Drag: playing.drag,
}
