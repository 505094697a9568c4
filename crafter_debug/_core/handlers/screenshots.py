"""Takes pictures."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from .. import pictures
from ..core import HostServices
from ..gate import Gate
from ..loop.pump import Pump
from ..registry import Registry
from ..requests import async_results
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from ..requests.worker import Worker
from ..user_code import run_app
from .drawing import DrawingParts, describe_outlines, outline

_MAX_BACKLOG = 2  # pictures held for the encoder


class CaptureParts(NamedTuple):
    """What taking a picture needs of the session."""

    registry: Registry
    host: HostServices
    gate: Gate
    pump: Pump
    worker: Worker
    drawing: DrawingParts


def screenshot(
    camera: CaptureParts, request: Request, params: ops.Screenshot
) -> Waiting[FinishOnWorker]:
    return FinishOnWorker((yield from capture(camera, params, request=request)))


def capture_function(camera: CaptureParts) -> Callable[[], object]:
    if (fn := camera.registry.capture or camera.host.default_capture()) is None:
        raise DebugError(
            "unsupported",
            "This host has no picture. Open a pygame display, or call crafter_debug.set_capture "
            "with a function that returns PNG bytes, a Pillow image or Pixels.",
        )
    return fn


def capture(
    camera: CaptureParts,
    params: ops.Screenshot,
    longest_side: int | None = None,
    request: Request | None = None,
) -> Waiting[Callable[[], dict[str, Any]]]:
    """Copies the pixels. Returns the rest of the work, which does not need the owning thread."""
    drawing = camera.drawing
    exprs = drawing.overlay.exprs if params.overlay is None else params.overlay
    outlined = None
    with drawing.frames.following() if exprs else contextlib.nullcontext():
        if exprs and not drawing.frames.count:
            yield from drawing.frames.next_frame()
        held = yield from _hold_picture(camera)
        facts: dict[str, Any] = {"frame": camera.gate.frame, "tick": camera.gate.tick}
        if exprs:
            outlined = yield from outline(drawing, request, exprs)
            facts |= describe_outlines(outlined) if request else {}
    painted = outlined if params.painted else None
    how = params.scale, params.region, longest_side, painted, params.quick
    return lambda: pictures.encode(held, *how) | facts


def _hold_picture(camera: CaptureParts) -> Waiting[Any]:
    fn = capture_function(camera)
    # What was just changed has not been drawn yet. At a line stop, nothing will be.
    if camera.pump.mutated_in == camera.gate.frame and not camera.gate.run_state.is_at_line():
        yield WaitFor.NEXT_FRAME
    while camera.worker.backlog() >= _MAX_BACKLOG:
        yield WaitFor.ANY_CHANGE
    captured = yield from async_results.outcome(run_app(fn), drive_generator=True)
    return pictures.hold(camera.host.as_picture(captured))
