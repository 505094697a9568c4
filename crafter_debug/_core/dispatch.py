"""The way in: checks a request, then runs it or leaves it for the pump."""

from __future__ import annotations

import hmac
import math
from collections.abc import Hashable, Mapping
from time import monotonic

from .._protocol.errors import DebugError
from .._protocol.limits import DEFAULT_TIMEOUT
from .._protocol.messages import Exchange, id_of
from .._protocol.operations import Lane
from .._protocol.requests import Envelope, parse
from .core import Core
from .requests.request import Request

_MAPS = (dict, Mapping)  # The first is the usual one, and far quicker to ask about.
_PUMPED = (Lane.PUMP, Lane.LATER)
_NEEDS_A_TAPE = "It is not supported without a tape: start the game with `crafter-debug run`."


def has_token(core: Core, message: object) -> bool:
    token = message.get("token") if isinstance(message, _MAPS) else None
    return type(token) is str and token.isascii() and hmac.compare_digest(token, core.token)


def handle(core: Core, message: object, exchange: Exchange, client: Hashable) -> None:
    if not isinstance(message, _MAPS):
        error = DebugError("bad_request", 'A request is a map, such as {"token": ..., "op": ...}.')
        core.requests.refuse(exchange, None, error, None)
        return
    if not has_token(core, message):
        error = DebugError("unauthorized", "Wrong or missing token. Use the descriptor's.")
        core.requests.refuse(exchange, id_of(message), error, None)
        return
    try:
        envelope, params = parse(message)
        if type(params) not in core.handlers:
            advice = _NEEDS_A_TAPE if params.lane is Lane.AGAIN else "`describe` lists what it can."
            raise DebugError("unsupported", f"This host cannot do `{params.op}`. {advice}")
        now = monotonic()
        deadline, patience = _timing(envelope, now)
        request = Request(
            envelope.id, client, params, exchange, core.gate.epoch, now, deadline, patience
        )
        core.requests.admit(request, queue=params.lane in _PUMPED)
    except DebugError as error:
        core.requests.refuse(exchange, id_of(message), error, core.gate.stamp())
        return
    if params.lane not in _PUMPED:
        core.run(request)
    if request.is_open():
        core.deadline_timer.expect(deadline)


def _timing(envelope: Envelope, now: float) -> tuple[float, float | None]:
    """The deadline, and how long the request may go on without progress, if that is its limit."""
    deadline = math.inf if envelope.deadline is None else envelope.deadline
    if envelope.timeout is not None:
        return min(deadline, now + envelope.timeout), None
    if envelope.patience is None and envelope.deadline is not None:
        return deadline, None
    patience = DEFAULT_TIMEOUT if envelope.patience is None else envelope.patience
    return min(deadline, now + patience), patience
