"""Plays one trial in a game's process, and reports it down a pipe."""

from __future__ import annotations

import math
import os
import threading
from time import monotonic, sleep, time  # Taken before the game's clock is put in their place.
from typing import Any, NoReturn

import msgspec

from ...._core.evaluation.expressions import Scope
from ...._core.loop.inputs import Action, Inputs, InputSequence, planned
from ...._core.pixels import Pixels
from ...._plans.keys import KEYS
from ...._plans.moves import length
from ...._protocol.escapes import to_wire
from ...._protocol.framing import pack
from ...._protocol.limits import PROGRESS_PERIOD, SECONDS_TO_LOAD
from ...._session.runtime import SessionRuntime
from ...._timetravel.game_tape import TapeListener
from ...._timetravel.interceptors import Interceptors
from ...._timetravel.replayer import Divergence
from ...trial_messages import Fault, Message, Progress, Report, Trial
from . import faults, loaders, screens
from .conditions import Conditions
from .probes import Probes

_NEVER = Action(2**62)  # It keeps a sequence from ending, so that a copy can go on with it.
_TICKS_BETWEEN_SCREENS = 30
_SECONDS_FOR_A_KNOWN_HANG = 0.2
_WATCH_PERIOD = 0.05
_LONGEST_WATCH_PERIOD = 0.25  # Any more is time in which the whole process stood still.


class Player(TapeListener):
    """The trial of this process. A copy of one of its checkpoints begins another."""

    def __init__(self, runtime: SessionRuntime, interceptors: Interceptors, pipe: int) -> None:
        self._driver, self._core = runtime.driver, runtime.core
        self._interceptors, self._tape = interceptors, interceptors.tape
        self._pipe = pipe
        self._probes = Probes(self.send)
        self._conditions = Conditions(self._core, self._probes)
        self._inputs = Inputs(self._core.tick_events, runtime.driver.device)
        self._sequence: InputSequence | None = None
        self._has_loaders = False
        self._origin = 0  # the game's tick at the plan's start
        interceptors.files.compile_with(self._probes.compile)
        self._tape.add_listener(self)
        self._core.tick_events.end.add(self._after_tick)

    def begin(self, trial: Trial, pipe: int | None = None) -> None:
        """Before the game's first line, or with a `pipe` in a copy."""
        self.trial, self._pipe, self._sending = trial, pipe or self._pipe, threading.RLock()
        self._origin, self._last_tick = trial.tape[1] if trial.tape else 0, length(trial.plan)
        self._new_blocks: list[tuple[int, list[tuple[str, int]]]] = []
        self._screens: list[tuple[int, int]] = []
        self._told, self._due = self._core.gate.tick, 0.0
        #: Why the checkpoint that was asked for is not there.
        self.obstacle: str | None = None
        self._probes.begin(trial.known)
        self._conditions.begin(trial.conditions)
        if self._sequence is not None:
            self._sequence.go_on_as([*planned(trial.plan), _NEVER], self.tick())
        self._probes.tick = max(self.tick(), 0) + 1
        self._core.run_state.begin_fast_forward()
        threading.Thread(target=self._watch, name="crafter-debug hangs", daemon=True).start()

    def tick(self) -> int:
        """Of the plan. It is negative while a tape is replayed."""
        return self._core.gate.tick - self._origin

    def send(self, message: Message) -> None:
        with self._sending, open(self._pipe, "wb", closefd=False) as pipe:
            pipe.write(pack(to_wire(msgspec.to_builtins(message, builtin_types=[bytes]))))

    # Each tick

    def take_over(self) -> None:
        """At the first sync point of the plan's tick 0."""
        if self._driver.adapter is None or self._driver.clock is None:
            self.end(error="It has a loop, but none of the engines that take input.")
        wish = self.trial.has_loaders
        if wish is not False and self._tape.has_had_thread is not None:
            self._has_loaders = loaders.await_end(are_known_to_end=bool(wish))
        self._driver.clock.set_speed(math.inf)
        self._tape.branch("explore")
        self._tape.stop_checking()

    def synced(self) -> None:
        if self._sequence is None and self.tick() >= 0:
            if not self._last_tick:
                self.end()
            self._sequence = InputSequence.of([*planned(self.trial.plan), _NEVER])
            self._inputs.play_next(self._sequence)
            self._note_blocks()
            self._probes.measure_from_here()

    def _after_tick(self, scope: Scope) -> None:
        if (now := monotonic()) >= self._due or self.trial.tells_each_tick:
            self._due = now + PROGRESS_PERIOD
            self._tell_progress()
            if self.trial.end_by is not None and time() >= self.trial.end_by:
                self.end()
        if (tick := self.tick()) <= 0:
            return
        fault = self._conditions.fault(scope)
        self._note_blocks()
        if tick == self.trial.old_ticks:
            self._probes.measure_from_here()
        elif tick % _TICKS_BETWEEN_SCREENS == 0 and tick > self.trial.old_ticks:
            self._note_screen()
        if fault is not None or tick >= self._last_tick:
            self.end(fault=fault)

    def _tell_progress(self) -> None:
        told, self._told = self._told, self._core.gate.tick
        self.send(Progress(self._told - told, max(self.tick(), 0)))

    def _note_blocks(self) -> None:
        if found := self._probes.new_blocks():
            self._new_blocks.append((max(self.tick(), 0), found))
        self._probes.tick = self.tick() + 1

    def _note_screen(self) -> None:
        read = self._driver.adapter.picture() if self._driver.adapter else None
        if read is not None and isinstance(pixels := read(), Pixels):
            self._screens.append((self.tick(), screens.digest(pixels)))

    # Its end

    def diverged(self, divergence: Divergence) -> None:
        if not self._tape.changed_modules:
            self.end(error=self._interceptors.explain())

    def game_ended(self, error: BaseException | None) -> NoReturn:
        refusal = self._interceptors.causes.refusal
        is_refused = isinstance(error, PermissionError) and refusal is not None
        is_exit = error is None or isinstance(error, SystemExit | KeyboardInterrupt)
        if self._sequence is None:
            ended = "ended" if is_exit else "crashed"
            self.end(error=refusal if is_refused else f"It {ended} before any input was given.")
        if error is None or is_exit or is_refused:
            self.end(has_exited=True)
        self.end(fault=faults.crash(error, self._interceptors.files.is_own))

    def _watch(self) -> None:
        """For a thread of its own."""
        gate, trial, is_own = self._core.gate, self.trial, self._interceptors.files.is_own
        frame, waited, has_looked = gate.frame, 0.0, False
        while True:
            began = monotonic()
            sleep(_WATCH_PERIOD)
            waited += min(monotonic() - began, _LONGEST_WATCH_PERIOD)
            if gate.frame != frame:
                frame, waited, has_looked = gate.frame, 0.0, False
            if self._sequence is None:
                self.send(Progress(0))
                if waited > SECONDS_TO_LOAD:
                    self.end(error=f"It drew no frame in {SECONDS_TO_LOAD:.0f} s.")
            elif (is_late := waited > trial.hang_seconds) or (
                trial.known_hangs and waited > _SECONDS_FOR_A_KNOWN_HANG and not has_looked
            ):
                fault = faults.hang(self._driver.thread, is_own, trial.hang_seconds)
                has_looked = True
                if gate.frame == frame and (
                    is_late or (fault.file, fault.line) in trial.known_hangs
                ):
                    self.end(fault=fault)

    def end(self, *, fault: Fault | None = None, **how: Any) -> NoReturn:
        """Any thread may call it."""
        with self._sending:
            try:
                self._note_blocks()
                self._tell_progress()
                self.send(self._report(fault, how))
            finally:
                os._exit(0)

    def _report(self, fault: Fault | None, how: dict[str, Any]) -> Report:
        probes, is_games_thread = self._probes, self._driver.thread == threading.get_ident()
        codes = probes.key_codes if is_games_thread and self._driver.adapter else ()
        return Report(
            max(self.tick(), 0),
            fault,
            new_blocks=self._new_blocks,
            approaches=probes.approaches(),
            screens=self._screens,
            keys=[key for key in KEYS if codes and self._driver.device().code_of(key) in codes],
            targets=sorted(probes.targets.copy()),
            size=self._driver.size() if is_games_thread else None,
            unreadable=self._conditions.unreadable,
            has_loaders=self._has_loaders,
            obstacle=self.obstacle,
            refusal=self._interceptors.causes.refusal,
            **how,
        )
