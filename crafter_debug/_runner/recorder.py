"""What a game under `run` does about its tape: at a difference, at the tape's end, at its own."""

from __future__ import annotations

import contextlib
import math
import shlex
import sys
from typing import Any

from .._core.gate import EVERYONE
from .._host.station import Station
from .._launch.options import Options
from .._protocol.errors import DebugError
from .._protocol.rendering import count, harmless
from .._replay.deck import Divergence, Listener
from .._replay.rig import Rig
from .._tape import consent
from .._tape.records import Ending
from .keeper import Keeper


def tell(text: str) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(f"crafter-debug: {harmless(text)}\n")
        sys.stderr.flush()


class Recorder(Listener):
    def __init__(self, station: Station, options: Options, rig: Rig, keeper: Keeper) -> None:
        self._station = station
        self._core = station.core
        self._options = options
        self.rig = rig
        self.deck = rig.deck
        self.keeper = keeper
        #: Whether this is the run that `--replay` asked for, whose verdict is its exit status.
        self._is_trial = options.replay is not None and not station.core.gate.generation
        self._is_racing = self._is_trial and options.headless
        self._is_difference_untold = False
        self._has_run_out = False
        self._is_unfinished = False  # a trial that nobody was stepping, and that left its tape
        #: Whether the game has gone on from the tape on its own.
        self.has_left = False
        self.deck.listener = self

    def began(self) -> None:
        try:
            self.keeper.begin(self.deck)
        except (DebugError, OSError) as error:
            cause = error.message if isinstance(error, DebugError) else str(error)
            self.deck.give_up(f"the tape cannot be written. {cause.rstrip('.')}")
        if self._is_racing and self._station.driver.clock:
            self._station.driver.clock.speed = math.inf

    def gave_up(self, cause: str) -> None:
        if self._is_trial:
            tell(f"cannot replay: {cause}.")
            self._exit(1)
        if self.keeper.is_named or self.deck.writer.path is not None or "written" in cause:
            tell(f"not recording: {cause}.")

    def describe(self) -> dict[str, Any] | None:
        deck, path = self.deck, self.keeper.past()
        # A tape that is followed is there even if the game has failed to import its engine.
        if (
            deck.given_up is not None
            or path is None
            or not (deck.writer.path or self.keeper.script)
        ):
            return None
        return {
            "path": str(path),
            "following": deck.following,
            "last_tick": self.last_tick(),
            "diverged": self.difference(),
            "overlaid": self.rig.overlaid.copy(),
        }

    def last_tick(self) -> int:
        """The last that a seek can reach."""
        script = self.deck.script
        return script.last_tick if script and not self.has_left else self._core.gate.tick

    # Differences

    def difference(self) -> dict[str, Any] | None:
        if (divergence := self.deck.divergence) is None:
            return None
        return divergence._asdict() | {"message": self.rig.explain()}

    def as_error(self, more: str = "") -> DebugError:
        facts = self.difference() or {}
        return DebugError("diverged", facts.pop("message") + more, facts)

    def diverged(self, divergence: Divergence) -> None:
        message = self.as_error().message
        if self._is_trial:
            tell(message)
        else:
            self._core.timeline.add("tape", message, "warning")
        # After an edit of the code, a difference is what its author is after.
        is_news = self._is_trial or not self.deck.edited
        self._is_difference_untold = is_news and not self.deck.hurrying

    def stopped(self) -> None:
        gate = self._core.gate
        if self._is_difference_untold and (not gate.paused or gate.grant is not None):
            self._is_difference_untold, error = False, self.as_error()
            if self._ends_by_itself():
                self._exit(1)
            self._core.stop({"reason": "diverged", "message": error.message}, EVERYONE, "warning")
            self._core.end_ticking(error)

    # Leaving the tape

    def ran_out(self) -> None:
        self._has_run_out, gate = True, self._core.gate
        if not self._is_trial:
            self._core.timeline.add("tape", "The tape ends here. From now on the game is live.")
            return
        status = self._report()
        if self._ends_by_itself():
            self._exit(status)
        self._slow_down()
        if not gate.shut():
            message = "the tape ends here; further ticks are live"
            self._core.stop({"reason": "tape", "message": message}, EVERYONE)

    def going_on(self) -> None:
        if self._has_run_out and not self.has_left and not self._core.pump.quit_requested:
            self.leave(keep_old=self.deck.divergence is not None)

    def branched(self, cause: str, *, to_end: bool) -> None:
        self._slow_down()
        self._is_unfinished = self._ends_by_itself()
        self.has_left, tick = True, self._core.gate.tick
        kept = None if to_end else self.leave(keep_old=True)
        message = f"Left the tape at tick {tick}: {cause}."
        message += " The rest is unchecked." * self._is_trial
        message += f" What came after it is kept in {kept}." if kept else ""
        if self._is_trial:
            tell(message)
        else:
            self._core.timeline.add("tape", message)

    def leave(self, *, keep_old: bool) -> object:
        self.has_left = True
        try:
            return self.keeper.leave_script(self.deck, keep_old=keep_old)
        except OSError as error:
            self.deck.give_up(f"the tape cannot be written: {error}")
            return None

    def _slow_down(self) -> None:
        if self.is_racing() and (clock := self._station.driver.clock):
            clock.speed = 1.0
        self._is_racing = False

    def is_racing(self) -> bool:
        """Whether its full speed is a headless replay's, and no client's wish."""
        clock = self._station.driver.clock
        return self._is_racing and clock is not None and clock.speed == math.inf

    # The end

    def _ends_by_itself(self) -> bool:
        """A replay does, unless a client is stepping it or it is meant to stay up."""
        return self._is_trial and not self._options.hold_on_crash and not self._core.gate.paused

    def _report(self) -> int:
        """Returns the exit status."""
        assert self.deck.script is not None
        ticks = count(self._core.gate.tick, "tick")
        if self.deck.divergence is not None:
            return 1
        if self.deck.script.is_truncated:
            tell(f"the tape is truncated or damaged here. Its first {ticks} replayed exactly.")
            return 1
        tell(f"replayed {ticks}, and found no difference from the tape.")
        return 0

    def _exit(self, status: int) -> None:
        error = self.as_error() if self.deck.divergence else None
        self._station.close(cause=error.message if error else "The replay is over.")
        self._station.exit_now(status)

    def finish(self, ending: Ending, detail: str, status: int) -> int:
        """The game is over, with `status`. Returns the one to exit with."""
        deck = self.deck
        was_following, had_ended = deck.following, deck.has_ended
        if not had_ended:
            deck.finish(ending, detail)
            if ending == "crash":
                self._point_to_tape()
        if not self._is_trial or ending == "cut":
            return status
        if was_following and not had_ended and not (verdict := self._report()) and ending == "exit":
            return verdict  # Whatever status the game gave, it gave it on the tape too.
        return status or int(deck.divergence is not None or self._is_unfinished)

    def _point_to_tape(self) -> None:
        if (tape := self.describe()) is not None and not self._is_trial:
            options = self._options
            program = ["-m", options.module] if options.module else [options.script or ""]
            words = ["crafter-debug", "run", "--replay", tape["path"], *program, *options.args]
            tell(f"this run's tape is {tape['path']}\nTo see it again: {shlex.join(words)}")

    def require_consent(self, is_given: bool) -> bool:
        """To run the game again. Returns whether the request or `run` has allowed side effects."""
        if not (allows_effects := is_given or self._options.allow_side_effects):
            consent.require_no_effects(self.rig.effects)
        return allows_effects

    def require_tape(self, op: str) -> None:
        if self.describe() is None:
            cause = (
                self.deck.given_up or "only pygame games are recorded, and this has not imported it"
            )
            raise DebugError("unsupported", f"`{op}` is not supported here: {cause}.")
