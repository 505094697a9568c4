"""What a checkpoint needs of an engine: a way to leave its devices behind, and to open others."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Protocol


class Devices(Protocol):
    """An engine's window, sound and input devices. Only the game's thread uses it."""

    def obstacle(self) -> str | None:
        """Why a forked copy of the game could not go on, if so."""

    def files(self) -> set[str]:
        """Those that stand in for a device, and so are not the game's."""

    def note_state(self) -> None:
        """Just before a fork: read what a copy could not ask without a device or its lock."""

    def picture_memory(self) -> range:
        """The addresses of the window's pixels, which may be none."""

    def window_position(self) -> tuple[int, int] | None:
        """Where its window is on the desktop. Any thread may ask."""

    def reopen(
        self,
        *,
        headless: bool,
        position: tuple[int, int] | None,
        opening: AbstractContextManager[None],
    ) -> None:
        """In a copy: forget the devices of the process that it was forked from, and open others.

        What it opens within `opening` is used by no object, and a later copy may close it.
        """
