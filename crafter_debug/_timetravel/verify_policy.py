"""The run that `--replay` asks for, whose verdict is its exit status."""

from __future__ import annotations

import math

from .._core.gate import EVERYONE
from .._format.rendering import count
from .._platform.stderr import notice
from .._protocol.errors import DebugError
from .recording_policy import RecordingPolicy
from .replayer import Divergence
from .tape.records import Ending


class VerifyPolicy(RecordingPolicy):
    """Checks a game against a tape, and reports on standard error. A seek ends the check."""

    #: Whether it runs at full speed for being headless, and by no client's wish.
    _is_racing = False
    #: Whether it left its tape while nobody was stepping it.
    _is_unfinished = False

    def began(self) -> None:
        super().began()
        if self._options.headless and (clock := self._runtime.driver.clock):
            self._is_racing = True
            clock.set_speed(math.inf)

    def aborted(self, cause: str) -> None:
        notice(f"cannot replay: {cause}.")
        self._exit(1)

    def chosen_speed(self) -> float:
        speed = super().chosen_speed()
        return 1.0 if self._is_racing and speed == math.inf else speed

    def _slow_down(self) -> None:
        if clock := self._runtime.driver.clock:
            clock.set_speed(self.chosen_speed())
        self._is_racing = False

    def diverged(self, divergence: Divergence) -> None:
        notice(self.as_error().message)
        self._is_difference_untold = True

    def _stop_at_difference(self, error: DebugError) -> None:
        if self._ends_by_itself():
            self._exit(1)
        super()._stop_at_difference(error)

    def _note_tapes_end(self) -> None:
        status = self._report()
        if self._ends_by_itself():
            self._exit(status)
        self._slow_down()
        if not self._core.gate.is_closed():
            message = "the tape ends here; further ticks are live"
            self._core.stop({"reason": "tape", "message": message}, EVERYONE)

    def _note_branch(self, message: str, *, to_end: bool) -> None:
        self._slow_down()
        self._is_unfinished = self._ends_by_itself()
        notice(message + " The rest is unchecked." * (not self._has_run_out))

    def _ends_by_itself(self) -> bool:
        """It does, unless a client is stepping it or it is meant to stay up."""
        return not self._options.hold_on_crash and not self._core.run_state.paused

    def _report(self) -> int:
        """Returns the exit status."""
        assert self.tape.replayed is not None
        ticks = count(self._core.gate.tick, "tick")
        if self.tape.divergence is not None:
            return 1
        if self.tape.replayed.is_truncated:
            notice(f"the tape is truncated or damaged here. Its first {ticks} replayed exactly.")
            return 1
        kind = "lasting difference" if self.tape.differences.describe() else "difference"
        notice(f"replayed {ticks}, and found no {kind} from the tape.")
        if self.tape.replayed.ending is None:
            notice(
                "the tape lacks the end of its run, since the recording stopped or the game was "
                "killed. What came later is not checked."
            )
        if (unequal := self.tape.describe_what_was_let_pass()) is not None:
            notice(unequal)
        return 0

    def _exit(self, status: int) -> None:
        cause = self.as_error().message if self.tape.divergence else "The replay is over."
        self._runtime.close(cause=cause)
        self._runtime.exit_now(status)

    def finish(self, ending: Ending, detail: str, status: int) -> int:
        was_replaying = self.tape.replaying and not self.tape.has_ended
        self.tape.finish(ending, detail)
        if ending == "cut":
            return status
        if was_replaying and self._report() == 0 and ending == "exit":
            return 0  # Whatever status the game gave, it gave it on the tape too.
        return status or int(self.tape.divergence is not None or self._is_unfinished)
