"""`film`: the pictures of several past ticks. Those after one checkpoint share a replay."""

from __future__ import annotations

import functools
import itertools
from typing import Any, BinaryIO

from ..._core.core import Core
from ..._core.evaluation.expressions import Scope
from ..._protocol import operations as ops
from ..._values.snapshots import same
from ..interceptors import Interceptors
from .inquiry import Inquiry, replays_differ
from .looking import run_handler
from .reading import span_to
from .replay_query import QuerySpec, ReplayQuery
from .side_by_side import cores, in_order

# In a replay


class TakePictures(ReplayQuery):
    """Takes the first picture that there is from each of the `ticks` on."""

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._wanted: list[int] = self._asked["ticks"]
        self._film: list[dict[str, Any]] = []
        self._is_on_tape = not self._asked["overlay"]
        core.overlay.set(self._asked["overlay"], self._wanted[0])

    def observe(self, scope: Scope, edit: str | None) -> None:
        tick, tape = self._core.gate.tick, self._interceptors.tape
        if edit is None and tick >= self._wanted[0] and (tape.has_picture or tape.has_ended):
            self._core.names.bind_as_usual(self._bindings)
            self._film.append(run_handler(self._core, ops.Screenshot(**self._asked["picture"])))
            self._wanted = [each for each in self._wanted if each > tick]
            if not self._wanted:
                self.answer()

    def conclude(self) -> dict[str, Any]:
        return {"film": self._film}


# In the live game


def film(inquiry: Inquiry, params: ops.Film, overlay: list[str]) -> dict[str, Any]:
    lead = 1 if overlay else 0  # Outlines are placed by the draws of their tick.

    def quickest_for(tick: int) -> int:
        quick = (each.info.tick + lead for each in inquiry.checkpoints)
        near = [x for x in quick if abs(x - tick) <= params.within and x <= inquiry.last_tick]
        return min(near, key=lambda each: abs(each - tick), default=tick)

    def take(ticks: list[int]) -> list[dict[str, Any]]:
        query: dict[str, Any] = {"ticks": ticks, "overlay": overlay}
        query["picture"] = {"scale": params.scale, "painted": params.painted}
        # Whoever wants exact ticks is likely to want those that follow them next.
        visited = None if params.within or inquiry.live.anchors else ticks[-1]

        def ask(replay: int) -> list[dict[str, Any]]:
            span, more = span_to(group, ticks[0] - lead, replay), {"visited": visited}
            return [*group.ask("film", query, span, until=ticks[-1], replay=replay, **more)["film"]]

        pictures = ask(0)
        if overlay:  # The tape vouches for a picture, but not for what is outlined on it.
            group.require_no_thread(ticks[0], ticks[-1])
            for ours, theirs in zip(pictures, ask(1), strict=False):
                if not same(ours["outlines"], theirs["outlines"]):
                    raise replays_differ(", ".join(overlay), ours["tick"])
        return pictures

    wanted = sorted({*map(quickest_for, params.ticks)})
    parts = itertools.groupby(wanted, lambda tick: span_to(inquiry, tick - lead, 0).start)
    with inquiry.group() as group:
        jobs = [functools.partial(take, [*ticks]) for _, ticks in parts]
        taken = {x["tick"]: x for pictures in in_order(jobs, cores()) for x in pictures}
    return {"film": [*taken.values()]}
