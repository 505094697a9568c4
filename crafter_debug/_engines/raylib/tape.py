"""What raylib's recording needs of a tape, beyond reading values through it."""

from __future__ import annotations

from typing import Protocol

from ..._core.loop.tape_hooks import Tape


class _Recorder(Protocol):
    """Writes the tape."""

    def abort_recording(self, cause: str) -> None:
        """Record no more. The game goes on."""


class EngineTape(Tape, Protocol):
    """A `Tape` that can be told when input has got past it."""

    recorder: _Recorder

    def diverge(self, what: str | None) -> None:
        """The game is about to get something else than it got on the tape."""
