"""What a game under `run` does about its tape: at a difference, at the tape's end, at its own."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from .._core.gate import EVERYONE
from .._format import shell
from .._options.options import Options
from .._platform.stderr import notice
from .._protocol.errors import DebugError
from .._session.runtime import SessionRuntime
from .checkpoints.table import CheckpointTable
from .game_tape import TapeListener
from .interceptors import Interceptors
from .marks import Marks
from .replayer import Divergence
from .tape import consent
from .tape.records import Branch, Effect, Ending
from .tape.snapshot import TapeSnapshot
from .tape_files import TapeFiles


class RecordingPolicy(TapeListener):
    """Decides where a run's tape is written, and tells the user what becomes of it."""

    def __init__(
        self,
        runtime: SessionRuntime,
        options: Options,
        interceptors: Interceptors,
        tape_files: TapeFiles,
        checkpoints: CheckpointTable,
    ) -> None:
        self._runtime = runtime
        self._core = runtime.core
        self._options = options
        self.interceptors = interceptors
        self.tape = interceptors.tape
        self.recorder = interceptors.tape.recorder
        self.tape_files = tape_files
        self._checkpoints = checkpoints
        self.marks = Marks(self._core, self.tape, tape_files)
        self._has_begun = False
        self._is_difference_untold = False
        self._has_run_out = False
        self._old_tape: Path | None = None  # that this generation has branched from
        #: Whether the game has gone on from the tape on its own.
        self.has_left_tape = False
        self.tape.add_listener(self)

    def began(self) -> None:
        self._has_begun = True
        try:
            self.tape_files.begin(self.recorder.writer)
        except OSError as error:
            self.recorder.abort_recording(f"the tape cannot be written. {error}")
        except Exception as error:
            cause = self._core.faults.as_error(error, "beginning the tape").message
            self.recorder.abort_recording(f"the tape cannot be written. {cause.rstrip('.')}")

    def aborted(self, cause: str) -> None:
        if self.tape_files.is_named or self._has_begun:  # Otherwise nobody expects a tape.
            notice(f"not recording: {cause}.")

    def chosen_speed(self) -> float:
        """The speed that the next generation is to keep."""
        return clock.speed if (clock := self._runtime.driver.clock) else 1.0

    def describe(self) -> dict[str, Any] | None:
        # A tape that is replayed is there even if the game has failed to import its engine.
        recorder, path = self.recorder, self.tape_files.past(self.recorder.writer)
        if path is None or (recorder.abort_cause and recorder.writer.last_tick() is None):
            return None
        return {
            "path": str(path),
            "following": self.tape.replaying,
            "last_tick": self.last_tick(),
            "diverged": self.difference(),
            "old_tape": self._old_tape and str(self._old_tape),
            "overlaid": self.interceptors.sandboxed.copy(),
            "stopped": recorder.abort_cause,
            "marks": self.marks.describe(),
        }

    def last_tick(self) -> int:
        """The last that a seek can reach."""
        if self.recorder.abort_cause is not None:
            return self.last_recorded_tick()
        replayed = self.tape.replayed
        return replayed.last_tick if replayed and not self.has_left_tape else self._core.gate.tick

    def last_recorded_tick(self) -> int:
        """The last that this generation has finished and recorded."""
        recorder = self.recorder
        return (recorder.writer.last_tick() or 0) if recorder.abort_cause else recorder.last_tick

    def describe_gap(self) -> str | None:
        """If the game has gone on unrecorded, a sentence that says so."""
        if (cause := self.recorder.abort_cause) is None:
            return None
        return f"The recording stopped at tick {self.last_recorded_tick()}: {cause}."

    # Differences

    def difference(self) -> dict[str, Any] | None:
        if (divergence := self.tape.divergence) is None:
            return None
        return divergence._asdict() | {"message": self.interceptors.explain()}

    def as_error(self, more: str = "") -> DebugError:
        facts = self.difference() or {}
        return DebugError("diverged", facts.pop("message") + more, facts)

    def diverged(self, divergence: Divergence) -> None:
        self._core.timeline.add("tape", self.as_error().message, "warning")
        self._checkpoints.drop(lambda each: each.info.id not in self._checkpoints.own)
        # After an edit of the code, a difference is what its author is after.
        self._is_difference_untold = (
            not self.tape.changed_modules and not self._core.run_state.is_fast_forwarding
        )

    def synced(self) -> None:
        gate = self._core.gate
        if self._is_difference_untold and (
            not gate.run_state.paused or gate.step_budget is not None
        ):
            self._is_difference_untold = False
            self._stop_at_difference(self.as_error())

    def _stop_at_difference(self, error: DebugError) -> None:
        self._core.stop({"reason": "diverged", "message": error.message}, EVERYONE, "warning")
        self._core.end_ticking(error)

    # Leaving the tape

    def ran_out(self) -> None:
        self._has_run_out = True
        self._note_tapes_end()

    def _note_tapes_end(self) -> None:
        self._core.timeline.add("tape", "The tape ends here. From now on the game is live.")

    def going_on(self) -> None:
        self._begin_tick()
        if self._has_run_out and not self.has_left_tape and not self._core.pump.quit_requested:
            if self.tape.divergence is None:
                self.leave(keep_old=False)
            else:
                self.branched("it ends here, and the run has differed from it", to_end=False)

    def _begin_tick(self) -> None:
        try:
            self.interceptors.writes.begin_tick()
        except Exception as error:
            self._core.faults.report(error, "looking at the game's open files")

    def branched(self, cause: str, *, to_end: bool) -> str | None:
        message = f"Left the tape at tick {self._core.gate.tick}: {cause}."
        home = self.tape_files.home
        if to_end:
            self._expect_saves()
        elif kept := self.leave(keep_old=True):
            self._old_tape = kept
            self.recorder.writer.add(Branch(self._core.gate.tick, kept.name))
            message += f" A new branch begins here. The old tape is kept in {kept}."
        if self.tape_files.home != home:
            message += f" Since {home} is no longer this run's, its tape is {self.tape_files.home}."
        self._note_branch(message, to_end=to_end)
        return None if to_end else message

    def _note_branch(self, message: str, *, to_end: bool) -> None:
        self._core.timeline.add("tape", message)
        if not to_end:
            notice(message)

    def _expect_saves(self) -> None:
        self.has_left_tape, segments = True, self.recorder.segments
        self._checkpoints.drop(lambda each: each.info.segments > segments)
        self.marks.drop_future()
        with contextlib.suppress(OSError):
            self.tape_files.expect_saves()

    def leave(self, *, keep_old: bool) -> Path | None:
        """Make the draft the run's tape. Returns where the old one is, if it is kept."""
        self._expect_saves()
        try:
            return self.tape_files.leave_replayed_tape(self.recorder.writer, keep_old=keep_old)
        except OSError as error:
            self.recorder.abort_recording(f"the tape cannot be written: {error}")
            return None

    def finish(self, ending: Ending, detail: str, status: int) -> int:
        """The game is over, with `status`. Returns the one to exit with."""
        if not self.recorder.has_ended:
            self.tape.finish(ending, detail)
            if ending == "crash":
                self._point_to_tape()
        return status

    def _point_to_tape(self) -> None:
        if (tape := self.describe()) is not None and self._core.gate.frame:
            options = self._options
            program = ["-m", options.module] if options.module else [options.script or ""]
            words = ["crafter-debug", "run", *["--headless"] * options.headless]
            words += ["--allow-edits"] * self.tape.mutations.has_any
            words += ["--allow-side-effects"] * bool(self.interceptors.effects.first)
            words += ["--replay", tape["path"], *program, *options.args]
            notice(f"this run's tape is {tape['path']}\nTo see it again: {shell.join(words)}")

    # Running it again

    def tape_for_seek(self) -> TapeSnapshot:
        """The tape that is replayed, or else the recording so far, which goes on."""
        is_own_way = self.has_left_tape or self.recorder.abort_cause is not None
        if is_own_way and self.tape_files.replayed and (old := self.leave(keep_old=True)):
            notice(f"the tape that the game had left is kept in {old}")
        tape = self.tape_files.replayed or self.recorder.snapshot(with_open_tick=True)
        if tape is None:
            raise DebugError("failed", f"There is no tape: {self.recorder.abort_cause}.")
        tape.require_intact()
        return tape

    def effects_to_allow(
        self, is_given: bool, start: tuple[int, int] | None, last_tick: float
    ) -> list[Effect]:
        """Those of a span, unless the request or `run` has allowed them. See `SideEffects`."""
        if is_given or self._options.allow_side_effects:
            return []
        return self.interceptors.effects.between(start, last_tick)

    def has_consent(self, is_given: bool, start: tuple[int, int] | None, last_tick: float) -> bool:
        return not self.effects_to_allow(is_given, start, last_tick)

    def require_consent(
        self, is_given: bool, start: tuple[int, int] | None, last_tick: float
    ) -> None:
        consent.require_no_effects(self.effects_to_allow(is_given, start, last_tick))

    def require_tape(self, op: str) -> None:
        if self.describe() is None:
            cause = (
                self.recorder.abort_cause
                or "the game has not yet imported an engine or called pump(), so it has no tape"
            )
            raise DebugError("unsupported", f"`{op}` is not supported here: {cause}.")
