"""The requests that come during a seek, and are meant for the game as it is afterwards."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from ..._core import dispatch
from ..._core.core import Core
from ..._core.requests.request import Request
from ..._protocol.errors import DebugError
from ..._protocol.requests import params_as_sent
from .messages import CarriedRequest


def _as_sent(request: Request) -> dict[str, Any]:
    message: dict[str, Any] = {"id": request.id, "op": request.params.original().op}
    message["params"] = params_as_sent(request.params)
    return message | {"deadline": request.deadline, "patience": request.patience}


class CarriedRequests:
    """One seek's request and those that wait for it. One generation or the other answers each."""

    def __init__(self, core: Core, seek: Request) -> None:
        self._core = core
        self._seek = seek
        self._held: list[Request] = []
        #: Those that are no longer pending here, and have no answer yet.
        self.withdrawn: list[Request] = []

    def hold(self, request: Request) -> None:
        """For one that has started, and would not have waited for the pump."""
        self._held.append(request)

    def withdraw(
        self, clients: Mapping[Hashable, int]
    ) -> tuple[CarriedRequest | None, list[CarriedRequest]]:
        """The seek and the others, for the new generation. `clients` are those that it gets."""
        requests, seek = self._core.requests, self._seek
        pending = requests.everything()
        later = pending[pending.index(seek) + 1 :] if seek in pending else pending
        waiting = (x for x in later if x.started_at is None and x.arrived_at >= seek.arrived_at)
        wanted = {seek, *self._held, *waiting}
        carried = {
            each: CarriedRequest(clients[each.client], _as_sent(each))
            for each in pending
            if each in wanted and each.client in clients
        }
        self.withdrawn = [each for each in carried if requests.withdraw(each)]
        return carried.pop(seek, None), [*carried.values()]

    def cancel_the_rest(self, cause: str) -> None:
        for each in self._core.requests.everything():
            if each is not self._seek:
                self._core.requests.abort(each, "cancelled", cause)

    def answer_here(self, failure: DebugError) -> None:
        """The seek has failed, so the others are meant for this generation."""
        core, seek = self._core, self._seek
        again = [*self.withdrawn, *filter(core.requests.withdraw, self._held)]
        if seek in again:
            again.remove(seek)
            core.requests.refuse(seek.exchange, seek.id, failure, core.gate.stamp())
        else:
            core.requests.fail(seek, failure)
        for each in again:
            message = _as_sent(each) | {"token": core.token}
            dispatch.handle(core, message, each.exchange, each.client)
