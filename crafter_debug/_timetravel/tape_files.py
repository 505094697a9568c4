"""Where a run's tape lies, which tape is its past, and where its saves after a rewind go."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from pathlib import Path

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_TAPE_BYTES
from .tape import store
from .tape.writer import TapeWriter, copy_private


class TapeFiles:
    """The paths of one run's tapes, its scratch folder and its saves.

    While a run replays a tape, that is its past and its future, and it records only a draft.
    Once it goes its own way, the draft takes the place of the tape at `home`.
    """

    def __init__(
        self,
        run_id: str,
        name: str,
        generation: int,
        named: Path | None,
        replayed: Path | None,
        home: Path | None,
    ) -> None:
        """`named` is the user's choice of tape, and `home` that of an earlier generation."""
        self._run_id = run_id
        self._name = name
        self._generation = generation
        self._scratch: Path | None = None
        self.home = home or named
        self.is_named = named is not None
        #: The tape that is replayed, until the run leaves it.
        self.replayed_tape = replayed

    def scratch(self) -> Path:
        """The run's own folder, for as long as it lives."""
        if self._scratch is None:
            try:
                self._scratch = store.scratch_folder(
                    store.store_folder(), self._run_id, self.replayed_tape
                )
            except OSError as error:
                raise DebugError(
                    "failed",
                    f"Cannot use {error.filename}: {error.strerror}. "
                    "Set CRAFTER_DEBUG_TAPES to a folder of your own.",
                ) from None
        return self._scratch

    def overlay(self) -> Path:
        shutil.rmtree(folder := self.scratch() / store.OVERLAY, ignore_errors=True)
        return folder

    def begin(self, writer: TapeWriter) -> None:
        """Raises DebugError or OSError."""
        if self.home is None:
            self.home = self._new_stored_tape()
        is_draft = self.replayed_tape is not None and (self._generation or not self.is_named)
        path = self.scratch() / "draft.tape" if is_draft else self.home
        writer.begin(path, None if self.is_named else MAX_TAPE_BYTES)

    def _new_stored_tape(self, generation: int = 0) -> Path:
        store.make_room(folder := self.scratch().parent)
        return folder / store.tape_name(self._name, self._run_id, generation)

    def past(self) -> Path | None:
        return self.replayed_tape or self.home

    def leave_replayed_tape(self, writer: TapeWriter, *, keep_old: bool) -> Path | None:
        """Returns where the tape that was replayed is now, if it is kept. Raises OSError."""
        replayed, self.replayed_tape = self.replayed_tape, None
        if self.home is None or writer.path in (None, self.home):
            return replayed
        kept = None if replayed == self.home else replayed
        if keep_old and self.home.exists():
            copy_private(self.home, kept := self._name_for_old_tape(self.home))
        writer.move_to(self.home)
        return kept

    def _name_for_old_tape(self, home: Path) -> Path:
        """A tape that the user named stays beside its name, where nothing is pruned."""
        if not self.is_named:
            return self._new_stored_tape(self._generation)
        names = (home.with_stem(f"{home.stem}.old-{number}") for number in itertools.count(1))
        return next(name for name in names if not os.path.lexists(name))

    def _saves_beside(self, tape: Path | None) -> Path:
        tape = tape or self.scratch().parent / store.tape_name(self._name, self._run_id)
        return tape.with_name(f"{tape.name}.saves")

    def expect_saves(self) -> None:
        """From now on the overlay is kept even if this process is killed. Raises OSError."""
        store.write_claim(
            self.scratch(), tape=self.replayed_tape, saves=self._saves_beside(self.home)
        )

    def keep_saves(self) -> Path:
        """Move the overlay beside the tape, or failing that among the unnamed tapes.

        Raises OSError, and then the scratch folder is left as it is.
        """
        overlay, scratch = self.scratch() / store.OVERLAY, self.scratch()
        try:
            return store.keep_saves(overlay, self._saves_beside(self.home))
        except OSError:
            elsewhere, self._scratch = self._saves_beside(None), None
            kept = store.keep_saves(overlay, elsewhere)
            self._scratch = scratch
            return kept

    def clean_up(self) -> None:
        if self._scratch is not None:
            with contextlib.suppress(OSError):
                shutil.rmtree(self._scratch)
