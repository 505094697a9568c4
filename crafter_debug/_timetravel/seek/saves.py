"""Sees that the files a game writes outlive its process, when it is we who end that."""

from __future__ import annotations

from pathlib import Path

from ..._core.core import Core
from ..._platform.stderr import notice
from ..._protocol.errors import DebugError
from ..files.callers import unwatched
from ..files.connections import in_transaction
from ..recording_policy import RecordingPolicy
from . import cleanup

_MOST_NAMED = 5
_SECONDS_BEFORE_EXIT = 0.5
_SECONDS_AT_A_LINE = 1.0  # Only another thread's write can end meanwhile.


class Saves:
    """The files that one generation of the game writes. Any thread may call any method."""

    def __init__(self, core: Core, policy: RecordingPolicy) -> None:
        self._core = core
        self._policy = policy
        self._writes = policy.interceptors.writes
        #: The folders that hold what this run has saved after going back, the latest last.
        self.kept: list[Path] = []

    def inherit(self, kept: list[str]) -> None:
        self.kept = [*map(Path, kept)]

    def allow_writes(self) -> None:
        """Undo `await_writes`."""
        self._writes.release_threads()

    def await_writes(self, seconds: float, *, force: bool = False) -> None:
        """Once it returns, the game begins no more. Raises `busy` if one goes on for longer.

        With `force`, such a file is named on the terminal instead.
        """
        if at_line := self._core.run_state.is_at_line():
            seconds = min(seconds, _SECONDS_AT_A_LINE)
        if force:
            seconds = min(seconds, _SECONDS_BEFORE_EXIT)
        if not (unfinished := self._writes.hold_writers(self._tick_in_progress, seconds)):
            return
        names = ", ".join(map(str, unfinished[:_MOST_NAMED]))
        if force:
            self._writes.hold_threads()
            notice(f"going back by force, though the game has not finished writing {names}")
            return
        advice = "`step` to let it finish" if at_line else "Let it finish"
        advice += ", then try again. If the file may be left as it is now, add --force."
        raise DebugError(
            "busy",
            f"The game is in the middle of writing {names}, and going back would cut that short. "
            + advice,
            {"files": [*map(str, unfinished)]},
        )

    def _tick_in_progress(self) -> int | None:
        core, recorder = self._core, self._policy.recorder
        if core.run_state.has_ended() or (
            recorder.is_at_sync_point and not self._policy.tape.mutations.is_mutating
        ):
            return None
        return core.gate.tick

    def finish_open_files(self) -> None:
        if self._writes.has_any():
            cleanup.finish_open_files()

    def warn_of_transactions(self) -> None:
        """The next program to open such a database finds it whole, as after a power cut."""
        is_kept = self._policy.interceptors.sandbox is None or self._policy.has_left_tape
        for database in in_transaction() if is_kept else ():
            message = f"Going back rolls back what the game has not committed to {database}."
            self._core.timeline.add("tape", message, "warning")

    def finish_before_exit(self) -> None:
        """As far as that can be done in a moment. Nothing may stop a forced exit."""
        if self._writes.has_any():
            self._core.pause("pause", "stopped to quit")
            self._writes.hold_writers(self._tick_in_progress, _SECONDS_BEFORE_EXIT)
            cleanup.finish_open_files()

    def keep(self) -> None:
        """Take what the game has saved out of the sandbox, which is of no more use then."""
        sandbox, tape_files = self._policy.interceptors.sandbox, self._policy.tape_files
        if sandbox is None or not self._policy.has_left_tape:
            return
        try:
            with unwatched():
                saves = sandbox.drop_all_but_saves()
            if saves:
                self.kept.append(folder := tape_files.keep_saves())
                names = ", ".join(path.name for path in saves[:_MOST_NAMED])
                more = " and more" * (len(saves) > _MOST_NAMED)
                notice(f"what the game saved after going back ({names}{more}) is in {folder}")
        except OSError as error:
            notice(f"cannot keep what the game saved after going back: {error}")

    def keep_at_end(self) -> None:
        earlier = self.kept.copy()
        self.keep()
        if earlier:
            notice(f"what the game saved between rewinds is in {', '.join(map(str, earlier))}")
