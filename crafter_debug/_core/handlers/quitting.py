"""The `quit` operation."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..core import EnginePort, HostServices
from ..gate import StepBudget
from ..requests.request import Request
from ..requests.tasks import ReplyThen, WaitFor, Waiting
from ..timeline import Timeline
from ..user_code import failure_of
from .tick_helpers import TickParts, holding_gate

# What a game gets to act on the close event. Some play an outro first.
_TICKS_TO_CLOSE = 180
_SECONDS_TO_CLOSE = 3.0


class QuitParts(NamedTuple):
    """What an operation needs of the session to end the game."""

    ticks: TickParts
    host: HostServices
    engine: Callable[[], EnginePort | None]
    #: Leaves the tape, if the game is replaying one, for no more than its way out.
    leave_tape: Callable[[Request], None]


def quit_now(parts: QuitParts, request: Request, params: ops.ForcedQuit) -> ReplyThen:
    parts.ticks.timeline.add("quit", "forced to quit", "warning")
    return ReplyThen({"forced": True}, parts.host.exit_now)


def quit_loop(parts: QuitParts, request: Request, params: ops.Quit) -> Waiting[Any]:
    ticks, engine = parts.ticks, parts.engine()
    if not ticks.pump.quit_requested:
        parts.leave_tape(request)
        ticks.pump.request_quit()
        ticks.timeline.add("quit", "asked to quit")
        # After the reply, since the callback may well close the session.
        ticks.pump.afterwards.append(lambda: _tell_app(parts.host, ticks.timeline))
    if not ticks.gate.run_state.has_ended() and engine is not None and engine.send_close():
        yield from _see_it_close(ticks, request)
    return {"forced": False}


def _tell_app(host: HostServices, timeline: Timeline) -> None:
    try:
        host.tell_quit()
    except Exception as error:
        timeline.add("quit", f"on_quit raised\n{failure_of(error).data['traceback']}", "error")


def _see_it_close(parts: TickParts, request: Request) -> Waiting[None]:
    """Returns only by raising: a game that does close ends the session, which answers."""
    gate, first_tick, deadline = parts.gate, parts.gate.tick, monotonic() + _SECONDS_TO_CLOSE
    request.result_at_close = {"forced": False}
    with contextlib.ExitStack() as stack:
        holds_gate = False
        while (left := first_tick + _TICKS_TO_CLOSE - gate.tick) > 0 and monotonic() < deadline:
            if gate.run_state.paused and gate.step_budget is None and not holds_gate:
                step_budget = StepBudget(left, gate.epoch, request)
                stack.enter_context(holding_gate(parts, request, step_budget))
                holds_gate = True
            yield WaitFor.ANY_CHANGE
    parts.pump.withdraw_quit()
    ticks = gate.tick - first_tick
    message = f"The game ignored its window's close event for {count(ticks, 'tick')}."
    parts.timeline.add("quit", message, "warning")
    raise DebugError("unmet", f"{message} Use `quit --force`.", {"ticks": ticks})
