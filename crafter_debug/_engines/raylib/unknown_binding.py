"""For a package that is called `raylib` and has other insides, as that of `raylib_dynamic` has."""

from __future__ import annotations

from typing import Any, NoReturn

from ..._platform.stderr import notice
from ..._protocol.errors import DebugError
from ..base import Recording

_UNKNOWN = "This `raylib` is not the one from `pip install raylib`, so its frames cannot be seen."


class UnknownBinding:
    """An `Adapter` that patches nothing, so that the game runs as one on any other engine does."""

    name = "raylib"
    recording: Recording | None = None

    def __init__(self) -> None:
        notice(_UNKNOWN)

    @property
    def device(self) -> NoReturn:
        raise DebugError("unsupported", _UNKNOWN)

    def size(self) -> None:
        return None

    def picture(self) -> None:
        return None

    def is_picture_fleeting(self) -> bool:
        return True

    def open_draw_log(self) -> None:
        return None

    def keep_alive(self) -> bool:
        return False

    def begin_frame(self) -> None:
        pass

    def send_close(self) -> None:
        pass

    def names(self) -> dict[str, Any]:
        return {}
