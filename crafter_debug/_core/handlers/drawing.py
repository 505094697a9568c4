"""`pick` and `overlay`, in the live game."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._values.short_form import preview
from ..core import Core
from ..drawing.frames import DrawnFrames
from ..drawing.overlay import Outlined, Overlay
from ..drawing.pixel_history import PixelHistory
from ..evaluation.name_resolver import NameResolver
from ..gate import Gate
from ..requests import sub_request
from ..requests.request import Request
from ..requests.tasks import Waiting

_GUESSES = (
    "An outline whose label ends in ? is of something that was not seen to be drawn. It is placed "
    "by the camera of other objects, or by none."
)
_PICTURES_ONLY = "This engine's window cannot show an overlay. Screenshots have it."


class DrawingParts(NamedTuple):
    """What following draws needs of the session."""

    gate: Gate
    names: NameResolver
    frames: DrawnFrames
    overlay: Overlay
    size: Callable[[], tuple[int, int] | None]
    #: Whether the game's past can be read.
    has_past: Callable[[], bool]
    #: Puts a request with a `tick` to the session, on behalf of another.
    ask_past: Callable[[Request, ops.Reading], Waiting[Any]]

    @classmethod
    def of(cls, core: Core) -> DrawingParts:
        def has_past() -> bool:
            is_live = ops.PastReading in core.handlers and not core.run_state.is_fast_forwarding
            return is_live and core.tape is not None and core.tape.describe() is not None

        def ask_past(request: Request, params: ops.Reading) -> Waiting[Any]:
            return sub_request.ask(core.requests, core.run, request, ops.PastReading(params))

        parts = core.gate, core.names, core.drawn_frames, core.overlay, core.picture_size
        return cls(*parts, has_past, ask_past)

    def last_finished_tick(self) -> int:
        return max(self.gate.tick - self.gate.run_state.is_at_line(), 0)


def pick(parts: DrawingParts, request: Request, params: ops.Pick) -> Waiting[dict[str, Any]]:
    if (result := (yield from pick_in_next_frame(parts, params))) is None:
        raise DebugError(
            "unsupported",
            "This game is not recorded, so only a frame that is yet to be drawn can be followed. "
            "`resume` it and pick again, or start it with `crafter-debug run`.",
        )
    return result


def pick_in_next_frame(parts: DrawingParts, params: ops.Pick) -> Waiting[dict[str, Any] | None]:
    """None if the game draws none."""
    history, since = PixelHistory(parts.gate, params.x, params.y), parts.gate.tick + 1
    with parts.frames.following(history):
        history.require_possible(parts.frames, parts.size())
        if not (yield from parts.frames.next_frame()):
            return None
        if not history.is_complete:  # The request may have come in the middle of that frame.
            yield from parts.frames.next_frame()

    def describe(owner: object) -> dict[str, Any]:
        return {"handle": parts.names.handles.name(owner), "value": preview(owner)}

    return history.result(since, describe)


def overlay(parts: DrawingParts, request: Request, params: ops.Overlay) -> Waiting[dict[str, Any]]:
    if params.exprs:
        with parts.frames.following():
            if not parts.frames.count:
                yield from parts.frames.next_frame()
            outlined = yield from outline(parts, request, params.exprs)
            parts.overlay.set(params.exprs)
            if not parts.overlay.show(outlined):
                request.add_notice(_PICTURES_ONLY)
    elif params.exprs is not None:
        parts.overlay.set([])
    return {"exprs": parts.overlay.exprs}


def outline(parts: DrawingParts, request: Request | None, exprs: list[str]) -> Waiting[Outlined]:
    """In the picture as it is. If its draws were not followed, a replay follows them."""
    outlined = parts.overlay.outline(exprs)
    if request is None:
        return outlined
    if parts.frames.log is not None and not parts.frames.count and parts.has_past():
        try:
            outlined = yield from _from_the_past(parts, request, exprs)
        except DebugError as error:
            request.add_notice(f"This tick could not be drawn again. {error.message}")
    if any(each.is_guess for each in outlined.outlines):
        request.add_notice(_GUESSES)
    return outlined


def _from_the_past(parts: DrawingParts, request: Request, exprs: list[str]) -> Waiting[Outlined]:
    from ..drawing.outlines import Outline

    tick = parts.last_finished_tick()
    shot = yield from parts.ask_past(request, ops.Screenshot(tick=tick, overlay=exprs, scale=0.01))
    outlines = [
        Outline(x["expr"], x["label"], [(a, b) for a, b in x["points"]], x["guess"])
        for x in shot["outlines"]
    ]
    return Outlined(outlines, shot["warnings"])


def describe_outlines(outlined: Outlined) -> dict[str, Any]:
    """For a screenshot's result."""
    outlines = [
        {"expr": x.expr, "label": x.label, "points": [*map(list, x.points)], "guess": x.is_guess}
        for x in outlined.outlines
    ]
    return {"outlines": outlines, "warnings": [*outlined.warnings]}
