"""The interface between the session and one engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from .._core.loop.clock import GameClock, PlayTime
from .._core.loop.inputs import Device
from .._core.loop.tape_hooks import Tape
from .._platform.patches import Patches

Picture = Callable[[], object]


def is_version_1(tape: Tape | None) -> bool:
    """Whether the game must be given what it got when a tape of version 1 was recorded."""
    return tape is not None and tape.version == 1


class Recording(Protocol):
    """What a tape needs of an engine, whose adapter passes all its input through that tape."""

    #: Such as "pygame-ce 2.5.2".
    version: str

    def fingerprint(self, tick: int) -> tuple[int, int] | None:
        """Digests of the picture's format and of its pixels, if they are cheap to read."""

    def is_constant(self, name: str, value: object) -> bool:
        """Whether a global is one of the engine's own, from `import *`."""


class Adapter(Protocol):
    """One engine. Its constructor takes a `Loop`, and patches the engine to report to it."""

    name: str
    #: None if a tape cannot record it.
    recording: Recording | None

    @property
    def device(self) -> Device: ...

    def size(self) -> tuple[int, int] | None:
        """Of the picture, if a window is open."""

    def picture(self) -> Picture | None:
        """What reads the picture, if a window is open."""

    def is_picture_fleeting(self) -> bool:
        """Whether presenting the picture loses it, as it does in OpenGL."""

    def keep_alive(self) -> bool:
        """Serve the window of a paused game. True if its user asks to close it."""

    def begin_frame(self) -> None:
        """The game is about to go on: hand it what has gathered."""

    def send_close(self) -> None: ...

    def names(self) -> dict[str, Any]:
        """Objects of the engine's for expressions to use."""


class Loop(Protocol):
    """What an adapter reports to."""

    patches: Patches
    headless: bool
    #: The game's.
    thread: int
    #: None where the game keeps its own time.
    clock: GameClock | None
    play_time: PlayTime | None
    #: Call once the engine is used for a window, and not only for sound, say.
    expect_frames: Callable[[], None]

    @property
    def tape(self) -> Tape | None:
        """None if the run is not recorded."""

    def present(self, adapter: Adapter, flip: Callable[[], object]) -> None:
        """The game has drawn a frame, which `flip` shows."""

    def polled(self, adapter: Adapter) -> None:
        """The game has looked for events."""

    def idle(self, adapter: Adapter) -> None:
        """The game has waited for events for one frame's time."""

    def keep_picture(self, adapter: Adapter) -> None:
        """The window is about to go."""

    def gates_itself(self) -> bool:
        """Whether the game makes its own calls to the gate."""
