"""Where a run's tape lies, which tape is its past, and where its saves after a rewind go."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import sys
from pathlib import Path

from msgspec import Struct

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_TAPE_BYTES
from .files.removal import let_go_of, remove_folder
from .tape import store
from .tape.file import TapeFile
from .tape.records import Mark
from .tape.snapshot import TapeSnapshot
from .tape.writer import TapeWriter, append_to_finished


class Home(Struct, array_like=True):
    """The place of a run's tape, as one generation leaves it to the next."""

    path: str
    #: Tells whether the file there is still the one that the run has left.
    stamp: list[int] | None


def _stamp_of(status: os.stat_result) -> list[int]:
    # Windows may set the time of a file once more, when its writer closes it.
    modified = 0 if sys.platform == "win32" else status.st_mtime_ns
    return [status.st_ino % 2**63, status.st_size, modified]


class TapeFiles:
    """The paths of one generation's tapes, its scratch folder and its saves.

    While a run replays a tape, that is its past and its future, and it records only a draft.
    Once it goes its own way, the draft takes the place of the tape at `home`.
    """

    def __init__(
        self,
        run_id: str,
        name: str,
        generation: int,
        named: Path | None,
        replayed: TapeSnapshot | None,
    ) -> None:
        """`named` is the user's choice of tape."""
        self._run_id = run_id
        self._name = name
        self._generation = generation
        self._scratch: Path | None = None
        self.home = named
        self._home_stamp: list[int] | None = None
        self.is_named = named is not None
        self._limit = None if self.is_named else MAX_TAPE_BYTES
        #: The tape that is replayed, until the run leaves it.
        self.replayed = replayed

    def inherit(self, home: Home | None) -> None:
        if home is not None:
            self.home, self._home_stamp = Path(home.path), home.stamp

    def export_home(self, writer: TapeWriter) -> Home | None:
        """Call it again once `writer` is closed."""
        if self.home is None:
            return None
        if writer.file is not None and writer.file.path == self.home:
            is_ours = writer.is_intact()
            self._home_stamp = _stamp_of(os.fstat(writer.file.descriptor)) if is_ours else None
        return Home(str(self.home), self._home_stamp)

    def scratch(self) -> Path:
        """This generation's own folder, for as long as it lives."""
        if self._scratch is None:
            try:
                self._scratch = store.scratch_folder(
                    store.store_folder(), self._run_id, self._replayed_path()
                )
            except OSError as error:
                raise DebugError(
                    "failed",
                    f"Cannot use {error.filename}: {error.strerror}. "
                    "Set CRAFTER_DEBUG_TAPES to a folder of your own.",
                ) from None
        return self._scratch

    def sandbox(self) -> Path:
        shutil.rmtree(folder := self.scratch() / store.SANDBOX, ignore_errors=True)
        return folder

    def begin(self, writer: TapeWriter) -> None:
        """Raises DebugError or OSError."""
        if self.home is None:
            self.home = self._new_stored_tape()
        if self.replayed is not None and (self._generation or not self.is_named):
            writer.begin(self.scratch() / "draft.tape", None)  # A full tape replays to its end.
        else:
            writer.begin(self.home, self._limit)

    def _new_stored_tape(self, generation: int = 0) -> Path:
        store.make_room(folder := self.scratch().parent)
        return folder / store.tape_name(self._name, self._run_id, generation)

    def _replayed_path(self) -> Path | None:
        return self.replayed.file.path if self.replayed else None

    def past(self, writer: TapeWriter) -> Path | None:
        return self._replayed_path() or writer.path

    def leave_replayed_tape(self, writer: TapeWriter, *, keep_old: bool) -> Path | None:
        """Returns where the tape that was replayed is now, if it is kept. Raises OSError."""
        if (home := self.home) is None or writer.path in (None, home):
            kept, self.replayed = self._replayed_path(), None
            return kept
        try:
            kept = self._keep_old_tape(home, keep_old)
        finally:
            self.replayed = None
        if self._is_free(home):
            let_go_of(home)
            with contextlib.suppress(PermissionError):  # On Windows, a query may be reading it.
                writer.move_to(home, self._limit)
                return kept
        self.home = self._name_beside(home, "new")
        writer.move_to(self.home, self._limit)
        return kept

    def add_to_home(self, mark: Mark, writer: TapeWriter) -> bool:
        """While the run replays: put it on the tape that an earlier generation has left, if any."""
        if (home := self.home) is None or writer.path == home:
            return home is not None
        try:
            if not home.exists() or not self._is_free(home):
                return False
            append_to_finished(file := TapeFile.to_append(home), mark)
            self._home_stamp = _stamp_of(os.fstat(file.descriptor))
        except OSError:
            return False
        return True

    def _is_free(self, home: Path) -> bool:
        """Whether nothing is there but what this run has left. Another may have taken the name."""
        return not os.path.lexists(home) or _stamp_of(home.lstat()) == self._home_stamp

    def _keep_old_tape(self, home: Path, is_wanted: bool) -> Path | None:
        if (replayed := self.replayed) is not None and replayed.file.path == home:
            old = replayed.file if is_wanted and replayed.is_intact() else None
        elif home.exists() and self._is_free(home):  # It may hold more than what was replayed.
            old = TapeFile.to_append(home)
        else:
            return self._replayed_path()
        if old is None:
            return None
        old.copy_to(kept := self._name_beside(home, "old"))
        return kept

    def _name_beside(self, home: Path, label: str) -> Path:
        """A tape that the user named stays beside its name, where nothing is pruned."""
        if self.is_named:
            names = (home.with_stem(f"{home.stem}.{label}-{x}") for x in itertools.count(1))
        else:
            names = (self._new_stored_tape(x) for x in itertools.count(self._generation or 1))
        return next(name for name in names if not os.path.lexists(name))

    def _saves_beside(self, tape: Path | None) -> Path:
        tape = tape or self.scratch().parent / store.tape_name(self._name, self._run_id)
        return tape.with_name(f"{tape.name}.saves")

    def expect_saves(self) -> None:
        """From now on the sandbox is kept even if this process is killed. Raises OSError."""
        saves = self._saves_beside(self.home)
        store.write_claim(self.scratch(), tape=self._replayed_path(), saves=saves)

    def keep_saves(self) -> Path:
        """Move the sandbox beside the tape, or failing that among the unnamed tapes.

        Raises OSError, and then the scratch folder is left as it is.
        """
        sandbox, scratch = self.scratch() / store.SANDBOX, self.scratch()
        try:
            return store.keep_saves(sandbox, self._saves_beside(self.home))
        except OSError:
            elsewhere, self._scratch = self._saves_beside(None), None
            kept = store.keep_saves(sandbox, elsewhere)
            self._scratch = scratch
            return kept

    def clean_up_after(self, pid: int) -> None:
        """Remove the scratch folder of a generation that did not arrive."""
        remove_folder(self.scratch().with_name(store.scratch_name(self._run_id, pid)))

    def clean_up(self) -> None:
        if self._scratch is not None:
            remove_folder(self._scratch)
