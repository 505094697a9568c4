"""Operations that stop and start things."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from ..._protocol import operations as ops
from ..core import Core
from ..gate import EVERYONE
from ..request import Request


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
