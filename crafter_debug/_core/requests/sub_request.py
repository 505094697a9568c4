"""Lets a handler put a request of its own to the session, and wait for the result."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire
from ..._protocol.operations import Params
from .inbox import Inbox
from .pending import PendingRequests
from .request import Request
from .tasks import WaitFor, Waiting


def ask(
    requests: PendingRequests, run: Callable[[Request], None], parent: Request, params: Params
) -> Waiting[Any]:
    """For a request that is not queued. It ends with `parent`, whose patience it shares."""
    inbox = _Relay(requests, parent)
    request = Request(None, None, params, inbox, parent.epoch, monotonic(), math.inf, math.inf)
    requests.admit(request, queue=False)
    try:
        run(request)
        parent.track(request.progress)
        while not inbox.replies:
            yield WaitFor.ANY_CHANGE
    finally:
        requests.abort(request, "cancelled", "Nobody waits for it.")
    reply = from_wire(inbox.replies[0])
    parent.add_notice(reply.get("notice"))
    if not reply["ok"]:
        raise DebugError(**reply["error"])
    return reply["result"]


class _Relay(Inbox):
    """An inbox that passes items on to another request's client, and wakes the pump for a reply."""

    def __init__(self, requests: PendingRequests, parent: Request) -> None:
        super().__init__()
        self._requests = requests
        self._parent = parent

    def reply(self, message: dict[str, Any]) -> None:
        super().reply(message)
        self._requests.wakeup.set()

    def stream(self, message: dict[str, Any]) -> bool:
        return self._requests.stream(self._parent, from_wire(message["item"]))
