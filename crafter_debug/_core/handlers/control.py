"""Operations that stop and start things."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from ..._protocol import operations as ops
from ..appcode import failure_of
from ..core import Core
from ..gate import EVERYONE
from ..request import Request
from ..tasks import Farewell


def holder_of(request: Request, owned: bool) -> Hashable:
    return request.client if owned else EVERYONE


def pause(core: Core, request: Request, params: ops.Pause) -> dict[str, Any]:
    was_paused = core.gate.paused
    message = f"paused: {params.reason}" if params.reason else "paused by a client"
    core.pause("pause", message, holder_of(request, params.owned))
    return {"paused": True, "changed": not was_paused}


def resume(core: Core, request: Request, params: ops.Resume) -> dict[str, Any]:
    was_paused = core.gate.paused
    core.resume()
    return {"paused": False, "changed": was_paused}


def cancel(core: Core, request: Request, params: ops.Cancel) -> dict[str, Any]:
    ended = [
        core.ledger.abort(other, "cancelled", "The client cancelled it.")
        for other in core.ledger.of_client(request.client)
        if other.id == params.id and other is not request
    ]
    for other in core.tasks.overrunning():
        if (other.client, other.id) == (request.client, params.id):
            other.outlives_deadline = False
            ended.append(True)
    return {"cancelled": any(ended)}


def quit_loop(core: Core, request: Request, params: ops.Quit) -> Any:
    if params.force:
        core.timeline.add("quit", "forced to quit", "warning")
        return Farewell({"forced": True}, core.surroundings.exit_now)
    if not core.pump.quit_requested:
        core.pump.quit_requested = True
        core.timeline.add("quit", "asked to quit")
        # After the reply, since the callback may well close the session.
        core.pump.afterwards.append(lambda: _tell_app(core))
    return {"forced": False}


def _tell_app(core: Core) -> None:
    try:
        core.surroundings.on_quit()
    except Exception as error:
        core.timeline.add("quit", f"on_quit raised\n{failure_of(error).data['traceback']}", "error")
