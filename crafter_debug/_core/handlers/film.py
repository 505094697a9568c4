"""Takes pictures along a step."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..core import EnginePort
from ..loop.clock import NOMINAL_FRAME, SECOND
from ..requests.tasks import Waiting
from .screenshots import CaptureParts, capture

_LONGEST_SIDE = 480


class Film:
    """The pictures that are taken along one step.

    There are at most `most`, evenly spaced, of which the last shows the step's last tick.
    """

    def __init__(
        self,
        camera: CaptureParts,
        engine: Callable[[], EnginePort | None],
        most: int,
        ticks: int | None,
    ) -> None:
        self._camera = camera
        self._engine = engine
        self._most = most
        #: Ticks between pictures. With no known end it doubles whenever there are too many.
        self.stride = math.ceil(ticks / most) if ticks else 1
        self._shots: dict[int, dict[str, Any]] = {}

    def ticks_to_next(self, done: int) -> int:
        return self.stride - done % self.stride

    def shoot(self, done: int) -> Waiting[None]:
        """Call after `done` ticks of the step."""
        if not done or done in self._shots:
            return
        while len(self._shots) >= self._most:
            self.stride *= 2
            self._thin()
        self._thin()
        camera, engine = self._camera, self._engine()
        clock = engine.clock if engine else None
        time = (
            clock.now()
            if clock and camera.gate.gated_by_engine()
            else camera.gate.tick * NOMINAL_FRAME
        )
        encode = yield from capture(camera, ops.Screenshot(), _LONGEST_SIDE)
        shot = self._shots[done] = {"time": time / SECOND}
        camera.worker.submit(lambda: _develop(shot, encode))

    def _thin(self) -> None:
        self._shots = {at: shot for at, shot in self._shots.items() if at % self.stride == 0}

    def pictures(self) -> list[dict[str, Any]]:
        """Call on the worker, which has developed them all by then."""
        for shot in self._shots.values():
            if "error" in shot:
                raise DebugError("failed", f"A picture could not be encoded: {shot['error']}")
        return list(self._shots.values())


def _develop(shot: dict[str, Any], encode: Callable[[], dict[str, Any]]) -> None:
    try:
        shot.update(encode())
    except Exception as error:
        shot["error"] = str(error)
