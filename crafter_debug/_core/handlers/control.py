"""Operations that stop and start things."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any

from ..._platform.code_origin import is_our_thread
from ..._protocol import operations as ops
from ..core import Core
from ..gate import EVERYONE
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.tasks import DEFERRED, Tasks


def holder_of(request: Request, owned: bool) -> Hashable:
    return request.client if owned else EVERYONE


def pause(core: Core, request: Request, params: ops.Pause) -> dict[str, Any]:
    was_paused, holder = core.run_state.paused, holder_of(request, params.owned)
    message = f"paused: {params.reason}" if params.reason else "paused by a client"
    core.pause("pause", message, holder)
    if params.take_over:
        core.gate.hand_to(holder)
    if params.at_line:
        core.line_debugger.interrupt(holder)
    return {"paused": True, "changed": not was_paused}


def resume(core: Core, request: Request, params: ops.Resume) -> object:
    result = {"paused": False, "changed": core.run_state.paused}
    core.resume()
    return await_stop(core, request, result) if params.wait else result


def await_stop(core: Core, request: Request, result: dict[str, Any]) -> object:
    def outcome() -> dict[str, Any]:
        stop = core.run_state.stop if core.is_stopped() else None
        return result | {"paused": stop is not None, "stop": stop}

    core.state_waiters.answer_when(request, core.is_stopped, outcome)
    return DEFERRED


def changes(core: Core, request: Request, params: ops.Changes) -> object:
    def revision() -> int:
        return core.gate.generation << 32 | core.state_waiters.count

    def state() -> dict[str, Any]:
        gate, run_state, owner = core.gate, core.run_state, core.diagnosis.owning_thread()
        found: dict[str, Any] = {"revision": revision()}  # First, so that no change is missed.
        with gate.lock:
            stop = run_state.stop if core.is_stopped() else None
            found |= {"stop": stop, "stop_count": run_state.stop_count}
        threads = [x for x in threading.enumerate() if not is_our_thread(x.name)]
        return found | {
            "generation": gate.generation,
            "frame": gate.frame,
            "seeking": core.run_state.is_seeking(),
            # Otherwise its loop goes round while it is paused.
            "held": run_state.is_at_line() or run_state.has_ended() or gate.engine_frame_seen(),
            "tape": core.tape and core.tape.describe(),
            "breaks": [each.describe() for each in core.breaks.table.copy().values()],
            "threads": [
                {"id": x.ident, "name": x.name, "owner": x.ident == owner} for x in threads
            ],
        }

    core.state_waiters.answer_when(request, lambda: revision() != params.since, state)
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
