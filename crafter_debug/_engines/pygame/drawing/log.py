"""The `DrawLog` of a pygame game."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...._core.drawing.draw_log import Camera, Hit
from ...._core.drawing.geometry import Box
from ...._core.pixels import Pixels
from ...._platform.patches import Patches
from ...._protocol.errors import DebugError
from ..window_layer import WindowLayer
from .calls import DrawingCalls
from .cameras import Cameras
from .frame import Frame
from .pixel_watch import PixelWatch

_NOT_SURFACES = (
    "This game draws with OpenGL or a Renderer. Only draws on pygame's surfaces can be followed."
)


class PygameDrawLog:
    """Notes the draws of each frame, from `open` to `close`. It can be opened again."""

    def __init__(self, pygame: Any, layer: WindowLayer) -> None:
        self._window = layer.surface
        self._layer = layer
        self._watch = PixelWatch(layer.surface)
        self._calls = DrawingCalls(pygame, self._watch)
        self._patches = Patches()
        self._last = Frame()
        self._cameras: Cameras | None = None
        self._fault: str | None = None  # It lasts until the log is closed.

    def open(self) -> PygameDrawLog:
        self._calls.install(self._patches)
        self._calls.frame, self._fault = Frame(), None
        return self

    def close(self) -> None:
        self._patches.undo()
        self._calls.frame, self._last, self._cameras = None, Frame(), None
        self._watch.clear()

    def end_frame(self) -> None:
        assert self._calls.frame is not None
        self._watch.before_draw(self._window(), self._calls.frame)
        self._last, self._calls.frame = self._calls.frame, Frame()
        if (fault := self._last.fault) is not None:
            self._fault = (
                f"crafter-debug itself failed while following a draw ({fault}). Please report it."
            )
        if self._last.draws or self._cameras is None:  # Otherwise the picture is the same.
            self._cameras = Cameras(self._last, self._window())

    def obstacle(self) -> str | None:
        return _NOT_SURFACES if self._layer.is_shown_otherwise() else self._fault

    def _require_every_draw(self) -> None:
        if self._fault is not None:
            raise DebugError("failed", self._fault, {"internal": True})

    def caveat(self) -> None:
        return None

    def watch(self, x: int, y: int) -> None:
        self._watch.add(x, y)

    def hits(self, x: int, y: int) -> Iterator[Hit]:
        return self._last.hits(self._window(), x, y)

    def _known_cameras(self) -> Cameras:
        self._require_every_draw()
        return self._cameras or Cameras(self._last, None)

    def camera(self, owner: object) -> Camera:
        return self._known_cameras().of(owner)

    def boxes(self, owner: object) -> list[Box]:
        return self._known_cameras().boxes(owner)

    def owners(self) -> Iterator[object]:
        return self._known_cameras().owners()

    def hit_box(self, value: object) -> None:
        return None

    def show(self, layer: Pixels | None) -> bool:
        self._layer.set(layer)
        return self._window() is not None
