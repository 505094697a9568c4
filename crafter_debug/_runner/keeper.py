"""Where a run's tape lies, and which tape is its past."""

from __future__ import annotations

import contextlib
import shutil
from pathlib import Path

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_TAPE_BYTES
from .._replay.deck import Deck
from .._tape import shelf
from .._tape.writer import copy_private


class Keeper:
    """While a run follows a tape, that is its past and its future, and it records only a draft.

    Once it goes its own way, the draft takes the place of the tape at `home`.
    """

    def __init__(self, run_id: str, name: str, generation: int, named: Path | None) -> None:
        self._run_id = run_id
        self._name = name
        self._generation = generation
        self._scratch: Path | None = None
        self.home = named
        self.is_named = named is not None
        #: The tape that is followed, until the run leaves it.
        self.script: Path | None = None

    def scratch(self) -> Path:
        """The run's own folder, for as long as it lives."""
        if self._scratch is None:
            try:
                self._scratch = shelf.scratch_folder(shelf.shelf(), self._run_id)
            except OSError as error:
                raise DebugError(
                    "failed",
                    f"Cannot use {error.filename}: {error.strerror}. "
                    "Set CRAFTER_DEBUG_TAPES to a folder of your own.",
                ) from None
        return self._scratch

    def overlay(self) -> Path:
        shutil.rmtree(folder := self.scratch() / "overlay", ignore_errors=True)
        return folder

    def begin(self, deck: Deck) -> None:
        """Raises DebugError or OSError."""
        if self.home is None:
            shelf.make_room(folder := self.scratch().parent)
            self.home = folder / shelf.tape_name(self._name, self._run_id)
        is_draft = self.script is not None and (self._generation or not self.is_named)
        path = self.scratch() / "draft.tape" if is_draft else self.home
        deck.writer.begin(path, None if self.is_named else MAX_TAPE_BYTES)

    def past(self) -> Path | None:
        return self.script or self.home

    def leave_script(self, deck: Deck, *, keep_old: bool) -> Path | None:
        """Returns where the tape that was replaced is kept. Raises OSError."""
        self.script, kept = None, None
        if self.home is None or deck.writer.path in (None, self.home):
            return None
        if keep_old and self.home.exists():
            shelf.make_room(folder := self.scratch().parent)
            kept = folder / shelf.tape_name(self._name, self._run_id, self._generation)
            copy_private(self.home, kept)
        deck.writer.move_to(self.home)
        return kept

    def clean_up(self) -> None:
        if self._scratch is not None:
            with contextlib.suppress(OSError):
                shutil.rmtree(self._scratch)
