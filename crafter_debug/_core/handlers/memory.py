"""The operation that finds what grows in the game's memory."""

from __future__ import annotations

from typing import Any

from ..._protocol import operations as ops
from ..evaluation.name_resolver import NameResolver
from ..requests.request import Request
from ..requests.tasks import Waiting
from .tick_helpers import TickParts, following_ticks, watching


def memory(
    names: NameResolver, ticks: TickParts, request: Request, params: ops.Memory
) -> Waiting[dict[str, Any]]:
    from ..memory.survey import Survey

    survey = Survey(names, params.ticks)
    request.track(lambda: survey.progress)
    survey.begin()
    with watching(ticks, request, survey):
        reason = yield from following_ticks(ticks, request, survey, params.step, params.progress)
    return survey.result() | {"reason": reason}
