"""Decides which ticks begin."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any, Literal, Protocol

from .._protocol.escapes import to_wire
from .._protocol.limits import MAX_STEPS_PER_FRAME
from .._protocol.messages import Stamp
from .run_state import RunState

Interruption = Literal["paused", "resumed", "break"]

#: Who sends a running host's ticks through the gate: its own calls to `advance()`, or an engine's
#: frame hook, which under `run` is expected from the start.
GatedBy = Literal["nobody", "host", "hook to come", "hook"]

_SLOW_TICK = 0.1

#: The holder of a pause that no client's leaving ends.
EVERYONE: Hashable = object()


class RunEpoch:
    """The time between two interruptions. A step ends with the epoch in which it arrived."""

    ended_by: Interruption | None = None


class _Answerable(Protocol):
    """A request, of which the gate needs to know only whether it is answered."""

    outcome: str | None


@dataclass(eq=False, slots=True)
class StepBudget:
    """Ticks that may begin while paused."""

    left: int
    epoch: RunEpoch
    #: Read under the lock, so no tick follows the reply to a cancelled or overdue step.
    request: _Answerable
    given: int = 0
    withheld: int = 0
    #: Until then, the host may well be working through the batch that it took.
    busy_until: float = 0.0

    def withhold_after(self, ticks: int) -> None:
        """Let no more than `ticks` through until `restore`. Only the owning thread may."""
        self.withheld = max(self.left - ticks, 0)
        self.left -= self.withheld

    def restore(self) -> None:
        self.left, self.withheld = self.left + self.withheld, 0

    def progress(self) -> object:
        now = monotonic()
        return now if now < self.busy_until else self.given

    def live(self) -> bool:
        return self.left > 0 and self.epoch.ended_by is None and self.request.outcome is None


class Gate:
    """Counts frames and ticks, and lets a tick begin if the run state or a step allows it.

    It also knows who holds a pause, so that one which a client owns ends when that client leaves.
    """

    def __init__(self, on_unforeseen: Callable[[str], object] = lambda transition: None) -> None:
        self.run_state = RunState(on_unforeseen)
        # Guards the state of every request, and every field here but the next two and a running
        # `tick`.
        self.lock = self.run_state.lock
        self.frame = 0  # only the owning thread writes it
        self.gated_by: GatedBy = "nobody"  # likewise
        self.tick = 0
        #: Set by the owning thread while it reads `paused` and counts a running tick. A pause
        #: waits for it to clear, and so is answered either before that tick or with it counted.
        #: The lock would do the same, at a quarter of an idle frame's cost.
        self.is_admitting = False
        self.generation = 0
        self.epoch = RunEpoch()
        #: Stays set until its step is answered, which keeps the next step waiting.
        self.step_budget: StepBudget | None = None
        self._holders: set[Hashable] = set()
        self._batch_frame = -1
        self._batch_left = 0

    def expect_hook(self) -> None:
        """An engine's frame hook is to gate the ticks."""
        self.gated_by = "hook to come"

    def forget_hook(self) -> None:
        """The game has opened a session of its own, and is to gate its ticks itself."""
        self.gated_by = "nobody"

    def note_hook_call(self) -> None:
        self.gated_by = "hook"

    def note_host_call(self) -> None:
        self.gated_by = "host"

    def gated_by_engine(self) -> bool:
        """Whether a pause holds the loop in a frame hook. Otherwise the loop goes round."""
        return self.gated_by in ("hook", "hook to come")

    def engine_frame_seen(self) -> bool:
        """`gated_by_engine`, and a frame has come."""
        return self.gated_by == "hook"

    def sees_ticks(self) -> bool:
        return self.gated_by in ("hook", "host")

    def stamp(self) -> Stamp:
        with self.lock:
            stamp: Stamp = {
                "frame": self.frame,
                "tick": self.tick,
                "paused": self.run_state.paused,
                "generation": self.generation,
            }
            if (at := self.run_state.line) is not None and self.is_closed():
                stamp["at"] = to_wire(at)
            return stamp

    def pause(self, why: Interruption, stop: dict[str, Any], holder: Hashable) -> bool:
        """Close the gate and end pending steps. False if nothing was running."""
        with self.lock:
            news = why == "break" or not self.is_closed()
            self._interrupt(why)
            self._holders.add(holder)
            self.run_state.pause()
            # Bounded, since this may be a signal handler that has interrupted that very thread.
            patience = monotonic() + _SLOW_TICK
            while self.is_admitting and monotonic() < patience:
                sleep(0)
            if news:
                self.run_state.explain_stop({**stop, "tick": self.tick})
            return news

    def resume(self) -> bool:
        """Open the gate and end pending steps. False if it was open."""
        with self.lock:
            was_paused = self.run_state.paused
            self.run_state.resume()
            self._interrupt("resumed")
            self._holders.clear()
            return was_paused

    def release(self, holder: Hashable) -> bool:
        """Resume if `holder` alone kept the host paused."""
        with self.lock:
            if holder not in self._holders:
                return False
            self._holders.remove(holder)
            return not self._holders and self.resume()

    def hand_to(self, holder: Hashable) -> None:
        """A pause is `holder`'s alone from now on."""
        with self.lock:
            self._holders = {holder} if self.run_state.paused else set()

    def _interrupt(self, why: Interruption) -> None:
        self.epoch.ended_by = why
        self.epoch = RunEpoch()

    def install(self, step_budget: StepBudget, client: Hashable) -> bool:
        """Pause, and let `step_budget`'s ticks through. True if that stopped a running host."""
        with self.lock:
            self.step_budget = step_budget
            if not step_budget.live():
                return False
            was_running = not self.run_state.paused
            self.run_state.begin_step()
            if client not in self._holders:  # Its own steps do not make an owned pause last.
                self._holders.add(EVERYONE)
            return was_running

    def remove_budget(self) -> None:
        """The request that installed it is done, and the next step may have the gate."""
        with self.lock:
            self.step_budget = None
            self.run_state.end_step()

    def progress(self) -> object:
        """Changes for as long as the steps at the gate get on."""
        step_budget = self.step_budget
        return self.tick, step_budget and step_budget.progress()

    def is_closed(self) -> bool:
        """Whether no tick may begin."""
        step_budget = self.step_budget
        return self.run_state.paused and (step_budget is None or not step_budget.live())

    def is_stopped(self) -> bool:
        """Paused, and on its way to no other tick."""
        state = self.run_state
        return state.paused and self.step_budget is None and not state.is_seeking()

    def take(self, most: int) -> int:
        """Begin up to `most` ticks of the step."""
        with self.lock:
            step_budget = self.step_budget
            if step_budget is None or not step_budget.live():
                return 0
            taken = most if most < step_budget.left else step_budget.left
            step_budget.left -= taken
            step_budget.given += taken
            step_budget.busy_until = monotonic() + _SLOW_TICK * taken if taken > 1 else 0.0
            self.tick += taken
            return taken

    def take_batch(self, most: int) -> int:
        """Like `take`, but leaves the rest of a long step to later frames."""
        if self._batch_frame != self.frame:
            self._batch_frame, self._batch_left = self.frame, MAX_STEPS_PER_FRAME
        taken = self.take(min(most, self._batch_left))
        self._batch_left -= taken
        return taken
