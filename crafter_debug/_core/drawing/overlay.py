"""The overlay: outlines that are put over the picture, in the window and in screenshots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_OUTLINES
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Scope, about, compile_expression
from ..evaluation.name_resolver import NameResolver
from ..faults import Faults
from ..pixels import Pixels
from .draw_log import DrawLog
from .frames import DrawnFrames, Follower
from .geometry import IDENTITY


class Outlined(NamedTuple):
    """What is to be painted over one picture."""

    #: Each is an `Outline`.
    outlines: Sequence[Any] = ()
    #: Why something is not outlined. They are written in the picture.
    warnings: Sequence[str] = ()


class WindowParts(NamedTuple):
    """What an overlay needs of the session."""

    #: Of the picture, if a window is open.
    size: Callable[[], tuple[int, int] | None]
    is_visible: Callable[[], bool]
    #: Within it, expressions may be evaluated before a frame's sync point.
    evaluating: Callable[[], AbstractContextManager[None]]


class Overlay(Follower):
    """The expressions that are outlined on every tick. Only the owning thread changes them."""

    def __init__(
        self, frames: DrawnFrames, names: NameResolver, window: WindowParts, faults: Faults
    ) -> None:
        self._faults = faults
        self._frames = frames
        self._names = names
        self._window = window
        self.exprs: list[str] = []
        self._bindings: Bindings = {}

    def set(self, exprs: list[str], from_tick: int = 0) -> None:
        self.exprs, self._bindings = exprs, {}
        if exprs:
            self._frames.follow(self, from_tick)
        else:
            self.show(Outlined())
            self._frames.forget(self)

    def outline(self, exprs: list[str]) -> Outlined:
        """In the last frame. An expression that fails raises, unless it is one that stays."""
        from .outlines import Outliner

        is_own = exprs is self.exprs
        scope = Scope(self._names, self._bindings if is_own else None)
        outliner = Outliner(self._frames.log, self._window.size())
        outlines, warnings = [], []
        for expression in (compile_expression(text, self._names) for text in exprs):
            try:
                found = outliner.of(expression, scope)
            except DebugError as error:
                if not is_own:
                    raise about(expression, error) from None
                warnings.append(about(expression, error).message)
            else:
                outlines += found[:MAX_OUTLINES]
                if len(found) > MAX_OUTLINES:
                    warnings.append(f"{expression.text}: only {MAX_OUTLINES:,} are outlined")
        return Outlined(outlines, warnings)

    def end_frame(self, log: DrawLog) -> None:
        if self._window.is_visible() and log.show(None):
            with self._faults.contained("drawing the overlay"), self._window.evaluating():
                self.show(self.outline(self.exprs))

    def show(self, outlined: Outlined) -> bool:
        """In the window. False if there is one, and that cannot be done."""
        log, size = self._frames.log, self._window.size()
        if size is None or not self._window.is_visible():
            return True
        return log is not None and log.show(_layer(outlined, size) if any(outlined) else None)


def _layer(outlined: Outlined, size: tuple[int, int]) -> Pixels:
    from PIL import Image

    from .painting import paint

    paint(image := Image.new("RGBA", size), *outlined, IDENTITY)
    return Pixels(image.tobytes(), size, "RGBA")
