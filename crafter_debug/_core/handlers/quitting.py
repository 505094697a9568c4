"""The `quit` operation."""

from __future__ import annotations

import contextlib
from time import monotonic
from typing import Any

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..core import Core
from ..gate import StepBudget
from ..requests.request import Request
from ..requests.tasks import ReplyThen, WaitFor, Waiting
from ..user_code import failure_of
from .tick_helpers import TickParts, holding_gate

# What a game gets to act on the close event. Some play an outro first.
_TICKS_TO_CLOSE = 180
_SECONDS_TO_CLOSE = 3.0


def quit_now(core: Core, request: Request, params: ops.ForcedQuit) -> ReplyThen:
    core.timeline.add("quit", "forced to quit", "warning")
    return ReplyThen({"forced": True}, core.host.exit_now)


def quit_loop(core: Core, request: Request, params: ops.Quit) -> Waiting[Any]:
    if not core.pump.quit_requested:
        core.branch(request, "quit", to_end=True)
        core.pump.request_quit()
        core.timeline.add("quit", "asked to quit")
        # After the reply, since the callback may well close the session.
        core.pump.afterwards.append(lambda: _tell_app(core))
    if not core.run_state.has_ended() and core.engine is not None and core.engine.send_close():
        yield from _see_it_close(core, request)
    return {"forced": False}


def _tell_app(core: Core) -> None:
    try:
        core.host.tell_quit()
    except Exception as error:
        core.timeline.add("quit", f"on_quit raised\n{failure_of(error).data['traceback']}", "error")


def _see_it_close(core: Core, request: Request) -> Waiting[None]:
    """Returns only by raising: a game that does close ends the session, which answers."""
    gate, first_tick, deadline = core.gate, core.gate.tick, monotonic() + _SECONDS_TO_CLOSE
    request.result_at_close = {"forced": False}
    with contextlib.ExitStack() as stack:
        holds_gate = False
        while (left := first_tick + _TICKS_TO_CLOSE - gate.tick) > 0 and monotonic() < deadline:
            if core.run_state.paused and gate.step_budget is None and not holds_gate:
                stack.enter_context(
                    holding_gate(TickParts.of(core), request, StepBudget(left, gate.epoch, request))
                )
                holds_gate = True
            yield WaitFor.ANY_CHANGE
    core.pump.withdraw_quit()
    ticks = gate.tick - first_tick
    message = f"The game ignored its window's close event for {count(ticks, 'tick')}."
    core.timeline.add("quit", message, "warning")
    raise DebugError("unmet", f"{message} Use `quit --force`.", {"ticks": ticks})
