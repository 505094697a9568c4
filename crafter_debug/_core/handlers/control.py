"""Operations that stop and start things."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ..._platform.code_origin import is_our_thread
from ..._protocol import operations as ops
from ..core import LineDebuggerPort
from ..gate import EVERYONE, Gate
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.state_waiters import StateWaiters
from ..requests.tasks import DEFERRED, Tasks
from .state import ReportParts


class ControlParts(NamedTuple):
    """What an operation needs of the session to stop and start the game."""

    gate: Gate
    state_waiters: StateWaiters
    line_debugger: LineDebuggerPort
    pause: Callable[[str, str, Hashable], None]
    resume: Callable[[], None]


def holder_of(request: Request, owned: bool) -> Hashable:
    return request.client if owned else EVERYONE


def pause(parts: ControlParts, request: Request, params: ops.Pause) -> dict[str, Any]:
    was_paused, holder = parts.gate.run_state.paused, holder_of(request, params.owned)
    message = f"paused: {params.reason}" if params.reason else "paused by a client"
    parts.pause("pause", message, holder)
    if params.take_over:
        parts.gate.hand_to(holder)
    if params.at_line:
        parts.line_debugger.interrupt(holder)
    return {"paused": True, "changed": not was_paused}


def resume(parts: ControlParts, request: Request, params: ops.Resume) -> object:
    result = {"paused": False, "changed": parts.gate.run_state.paused}
    parts.resume()
    return await_stop(parts, request, result) if params.wait else result


def await_stop(parts: ControlParts, request: Request, result: dict[str, Any]) -> object:
    gate = parts.gate

    def outcome() -> dict[str, Any]:
        stop = gate.run_state.stop if gate.is_stopped() else None
        return result | {"paused": stop is not None, "stop": stop}

    parts.state_waiters.answer_when(request, gate.is_stopped, outcome)
    return DEFERRED


def changes(
    parts: ReportParts, waiters: StateWaiters, request: Request, params: ops.Changes
) -> object:
    gate, run_state = parts.gate, parts.gate.run_state

    def revision() -> int:
        return gate.generation << 32 | waiters.count

    def state() -> dict[str, Any]:
        owner = parts.diagnosis.owning_thread()
        found: dict[str, Any] = {"revision": revision()}  # First, so that no change is missed.
        with gate.lock:
            stop = run_state.stop if gate.is_stopped() else None
            found |= {"stop": stop, "stop_count": run_state.stop_count}
        threads = [x for x in threading.enumerate() if not is_our_thread(x.name)]
        return found | {
            "generation": gate.generation,
            "frame": gate.frame,
            "seeking": run_state.is_seeking(),
            # Otherwise its loop goes round while it is paused.
            "held": run_state.is_at_line() or run_state.has_ended() or gate.engine_frame_seen(),
            "tape": parts.describe_tape(),
            "breaks": [each.describe() for each in parts.breaks.table.copy().values()],
            "threads": [
                {"id": x.ident, "name": x.name, "owner": x.ident == owner} for x in threads
            ],
        }

    waiters.answer_when(request, lambda: revision() != params.since, state)
    return DEFERRED


def cancel(
    requests: PendingRequests, tasks: Tasks, request: Request, params: ops.Cancel
) -> dict[str, Any]:
    ended = [
        requests.abort(other, "cancelled", "The client cancelled it.")
        for other in requests.of_client(request.client)
        if other.id == params.id and other is not request
    ]
    for other in tasks.overrunning():
        if (other.client, other.id) == (request.client, params.id):
            other.outlives_deadline = False
            ended.append(True)
    return {"cancelled": any(ended)}
