"""`pick` on a tick that is over. A replay draws it again, and follows its draws."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, BinaryIO

import msgspec

from ..._core.core import Core
from ..._core.drawing.pixel_history import PixelHistory
from ..._core.evaluation.expressions import Scope
from ..._core.handlers.drawing import DrawingParts, pick, pick_in_next_frame
from ..._core.requests.request import Request
from ..._core.requests.tasks import Waiting
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_DRAWS, PICK_TICKS
from ..._values.shapes import full_name
from ..._values.short_form import preview
from ..interceptors import Interceptors
from ..object_paths import Route
from .inquiry import Inquiry
from .objects import Anchor, Routes
from .reading import span_to
from .replay_query import QuerySpec, ReplayQuery


class _PickInPresent(ops.Pick):
    """A pick of the tick at which the game stands. Each draw also has its owner's `route` now."""


# In a replay


class FindDraws(ReplayQuery):
    """Follows one pixel through the ticks from `first` to `tick`."""

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._routes = Routes(core, interceptors)
        self._history = PixelHistory(core.gate, self._asked["x"], self._asked["y"])
        self._result: dict[str, Any] | None = None
        self._owners: list[object] = []
        core.drawn_frames.follow(self._history, self._asked["first"])

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, tape, tick = self._core, self._interceptors.tape, self._asked["tick"]
        if edit is not None or self._result is not None or core.gate.tick < tick:
            return
        if tape.has_ended:
            core.drawn_frames.end_frame()  # As much of it as was drawn.
        elif not tape.has_picture:
            return
        if core.gate.tick > tick:
            message = f"The game drew no picture of tick {tick}."
            raise DebugError("unmet", f"{message} The next is of tick {core.gate.tick}.")
        self._history.require_possible(core.drawn_frames, core.picture_size())
        core.drawn_frames.forget(self._history)
        self._owners = self._history.owners()
        routes = self._routes_to_owners()

        def describe(owner: object) -> dict[str, Any]:
            route, segments = (
                routes.get(id(owner)),
                None if tape.has_ended else tape.recorder.segments,
            )
            anchor = route and msgspec.to_builtins(Anchor(full_name(type(owner)), route, segments))
            return {"handle": anchor, "value": preview(owner), "owner": id(owner)}

        self._result = self._history.result(self._asked["first"], describe)
        if not self._asked["to_present"]:
            self.answer()

    def _routes_to_owners(self) -> dict[int, Route]:
        wanted, found = set(map(id, self._owners)), {}
        for owner, route in self._routes.to_all(lambda x: id(x) in wanted) if wanted else ():
            found[id(owner)] = route
            if len(found) == len(wanted):
                break
        return found

    def conclude(self) -> dict[str, Any]:
        if self._result is None:
            raise DebugError("unmet", f"The game ended before tick {self._asked['tick']}.")
        if self._asked["to_present"]:  # An edit since may have moved an owner in its list.
            with self._core.pump.inside():
                routes = self._routes_to_owners()
            for draw in self._result["draws"]:
                draw["route"] = routes.get(draw.get("owner"))
        return {"value": self._result}


# In the live game


def pick_in_past(
    inquiry: Inquiry, params: ops.Pick, tick: int, new_handle: Callable[[Anchor], str]
) -> dict[str, Any]:
    """If nothing covered the pixel in that tick, earlier ticks are followed too."""
    to_present = type(params) is _PickInPresent
    for first in dict.fromkeys(max(tick - back, 0) for back in (0, *PICK_TICKS)):
        query = {"x": params.x, "y": params.y, "first": first, "tick": tick}
        span = span_to(inquiry, first - 1, 0)
        visited = tick if first == tick else None
        answer = inquiry.ask(
            "pick", query | {"to_present": to_present}, span, until=tick, visited=visited
        )
        result: dict[str, Any] = answer["value"]
        if result["not_before"] is None or len(result["draws"]) == MAX_DRAWS:
            break
    handles: dict[int, str] = {}
    for draw in result["draws"]:
        owner, anchor = (
            draw.pop("owner", None),
            draw["handle"] and msgspec.convert(draw["handle"], Anchor),
        )
        if anchor:
            draw["handle"] = handles[owner] = handles.get(owner) or new_handle(anchor)
        if to_present:
            draw["kind"] = anchor and anchor.kind
    return result


class PresentPicker:
    """The handler of `pick` with no `tick`, in a game that is recorded."""

    def __init__(self, core: Core, interceptors: Interceptors) -> None:
        self._core = core
        self._parts = DrawingParts.of(core)
        self._routes = Routes(core, interceptors)

    def __call__(self, request: Request, params: ops.Pick) -> Waiting[dict[str, Any]]:
        parts = self._parts
        if not parts.has_past():
            return (yield from pick(parts, request, params))
        result = yield from pick_in_next_frame(parts, params)
        if result is None or result["not_before"] is not None:
            result = yield from self._pick_in_last_tick(request, params)
        return result

    def _pick_in_last_tick(self, request: Request, params: ops.Pick) -> Waiting[dict[str, Any]]:
        """If the game is still there afterwards, its handles are of the live objects."""
        core, moment, tick = self._core, self._moment(), self._parts.last_finished_tick()
        is_there = tick == core.gate.tick and core.gate.is_stopped()
        fields: dict[str, Any] = msgspec.structs.asdict(params) | {"tick": tick}
        asked = (_PickInPresent if is_there else ops.Pick)(**fields)
        result: dict[str, Any] = yield from self._parts.ask_past(request, asked)
        is_there &= self._moment() == moment
        for draw in result["draws"]:
            route, kind = draw.pop("route", None), draw.pop("kind", None)
            owner = self._routes.follow(route, kind) if is_there and route and kind else None
            if owner is not None:
                draw["handle"] = core.names.handles.name(owner)
        if not is_there and any(draw["handle"] for draw in result["draws"]):
            request.add_notice(f"These handles are of the past, so `get` needs --tick {tick}.")
        return result

    def _moment(self) -> tuple[int, int]:
        return self._core.gate.tick, self._core.pump.mutated_in
