"""Takes pictures."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from .. import pictures
from ..core import Core
from ..requests import async_results
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from ..user_code import run_app

_MAX_BACKLOG = 2  # pictures held for the encoder


def screenshot(core: Core, request: Request, params: ops.Screenshot) -> Waiting[FinishOnWorker]:
    return FinishOnWorker((yield from capture(core, params)))


def capture_function(core: Core) -> Callable[[], object]:
    if (fn := core.registry.capture or core.host.default_capture()) is None:
        raise DebugError(
            "unsupported",
            "This host has no picture. Open a pygame display, or call crafter_debug.set_capture "
            "with a function that returns PNG bytes, a Pillow image or Pixels.",
        )
    return fn


def capture(
    core: Core, params: ops.Screenshot, longest_side: int | None = None
) -> Waiting[Callable[[], dict[str, Any]]]:
    """Copies the pixels. Returns the rest of the work, which does not need the owning thread."""
    fn = capture_function(core)
    # What was just changed has not been drawn yet. At a line stop, nothing will be.
    if core.pump.mutated_in == core.gate.frame and not core.run_state.is_at_line():
        yield WaitFor.NEXT_FRAME
    while core.worker.backlog() >= _MAX_BACKLOG:
        yield WaitFor.ANY_CHANGE
    captured = yield from async_results.outcome(run_app(fn), drive_generator=True)
    held = pictures.hold(core.host.as_picture(captured))
    taken = {"frame": core.gate.frame, "tick": core.gate.tick}
    return lambda: pictures.encode(held, params.scale, params.region, longest_side) | taken
