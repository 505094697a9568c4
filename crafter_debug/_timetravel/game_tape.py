"""Joins a `Recorder`, and a `Replayer` if there is a tape to replay, to a running game.

A run is always recorded, even while it replays an earlier tape. The recording is of what this
process really did, so it can be asked about even when the game has left the tape that it replayed.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from threading import get_ident
from types import CodeType
from typing import Any, Literal, Protocol, TypeVar

from .._core.core import Core
from .._core.loop.clock import GameClock, PlayTime
from .._core.loop.tape_hooks import MISSING
from .._core.subscribers import Subscribers
from .._engines.base import Recording
from .._engines.no_engine import NoEngine
from .._protocol.errors import DebugError
from .checks.divergence import DivergenceDetector
from .checks.rng_state import RngState
from .checks.variables import Variables
from .mutations import Mutations, Probe
from .passing_differences import PassingDifferences
from .program_files import ProgramFiles
from .recorded_calls import RecordedCalls
from .recorded_clock import RecordedClock
from .recorder import Recorder
from .replayer import Divergence, Replayer
from .tape.records import VERSION, Check, Ending, Engine, Source
from .tape.summary import TapeSummary

T = TypeVar("T")


class TapeListener:
    """Hears what becomes of a run's tape, on the game's thread. These methods do nothing."""

    def began(self) -> None:
        """The recording has begun. The game has imported its engine, or pumped without one."""

    def aborted(self, cause: str) -> None:
        """Nothing more is recorded. Any thread may call this one."""

    def synced(self) -> None:
        """The game is at a sync point, and has been checked."""

    def mutated(self, text: str) -> None:
        """A mutation from the tape has been made."""

    def going_on(self) -> None:
        """The game leaves its sync point."""

    def diverged(self, divergence: Divergence) -> None:
        """The game differs from the tape for the first time."""

    def ran_out(self) -> None:
        """The tape has been replayed to its end."""

    def branched(self, cause: str, *, to_end: bool) -> str | None:
        """The game has left the tape. Returns what to tell whoever made it."""
        return None

    def describe(self) -> dict[str, Any] | None:
        """The tape, for `status`."""
        return None


class _GameThread(Protocol):
    """Knows which thread is the game's."""

    #: The id of the game's thread, which may change while the game loads.
    thread: int


class GameTape:
    """The session's `Tape`: what the game reads passes through it, and so do its sync points.

    It tells the game's reads from the debugger's, checks the game's state at each sync point, and
    keeps evaluations from using up the game's random numbers. Other threads may call only `read`,
    `is_games`, `finish` and `describe`.
    """

    def __init__(
        self,
        core: Core,
        files: ProgramFiles,
        replayer: Replayer | None,
        loop: _GameThread,
        probe: Probe,
    ) -> None:
        self._gate = core.gate
        self._pump = core.pump
        self._faults = core.faults
        self._files = files
        self._loop = loop
        self._listeners: list[TapeListener] = []
        self.version = replayer.summary.version if replayer else VERSION
        self.recorder = Recorder(self.version, lambda: core.gate.tick, self._on_abort)
        self.replayer = replayer
        self.mutations = Mutations(core, self.recorder, self, probe)
        self.on_live: list[Callable[[], None]] = []
        self.divergence: Divergence | None = None
        self.differences = PassingDifferences()
        #: Whether a thread of the game's has been alive since the last sync point. None until one
        #: has been started.
        self.has_had_thread: Callable[[], bool] | None = None
        #: The engine's name and version.
        self.engine = ""
        self._detector: DivergenceDetector | None = None
        self._checks = True
        self._last_check: Check | None = None
        self._time: RecordedClock | None = None
        self._rng = RngState()
        self._calls = RecordedCalls(self)
        self._client_code_runs = 0
        self._is_evaluating = False
        self._sticky: dict[str, Any] = {}  # the last value of each such source
        #: Whether the picture is complete at this sync point.
        self.has_picture = False
        #: Called at the first sync point of each tick, after the checks and before the listeners.
        self.tick_checked: Subscribers[Callable[[], None]] = Subscribers()

    def add_listener(self, listener: TapeListener) -> None:
        self._listeners.append(listener)

    def replay_from_here(self, replayer: Replayer, divergence: Divergence | None) -> None:
        """In a woken checkpoint, which has no listeners. `replayer` is at the last sealed segment.

        `divergence` is where the run has differed from that tape already.
        """
        assert self._detector is not None and isinstance(self._detector.variables, Variables)
        if replayer.segment is None or replayer.segment.tick != self._gate.tick:
            raise DebugError("failed", "The checkpoint is not of this tape.")
        self.replayer, self.divergence, self._listeners = replayer, divergence, []
        self.differences.forget()
        self.recorder.start_again()
        self._detector.variables.assume_equal()
        if self._time is not None:
            self._time.replay_from_here()
        self._client_code_runs = self._pump.client_code_runs

    def begin(
        self, engine: Recording | None = None, clocks: tuple[GameClock, PlayTime] | None = None
    ) -> None:
        """Start the checks, or give them another engine. The first sync point starts them too."""
        if self.recorder.abort_cause is not None:
            return
        engine, has_begun = engine or NoEngine(), self._detector is not None
        if self._detector is None:
            self._detector = DivergenceDetector(engine, self._files, self.version)
            self._time = RecordedClock(self, *clocks) if clocks else None
        self._detector.engine = engine
        self.engine = engine.version
        self.recorder.writer.add(Engine(self.engine))
        for listener in () if has_begun else self._listeners:
            listener.began()

    def stop_checking(self) -> None:
        """For a game that is live, and whose recording nobody will replay."""
        self._checks = False

    def note_source(self, module: str, digest: int) -> None:
        """The game has loaded one of its modules."""
        self.recorder.writer.add(Source(module, digest))
        if self.replayer is not None:
            self.replayer.note_source(module, digest)

    @property
    def replaying(self) -> bool:
        return self.replayer is not None and self.replayer.is_replaying

    @property
    def fast_forwarding(self) -> bool:
        return self._gate.run_state.is_fast_forwarding

    @property
    def has_ended(self) -> bool:
        return self.recorder.has_ended

    @property
    def abort_cause(self) -> str | None:
        return self.recorder.abort_cause

    @property
    def replayed(self) -> TapeSummary | None:
        """The tape that this run began by replaying, even if it has left it since."""
        return self.replayer.summary if self.replayer else None

    @property
    def same_arguments(self) -> bool:
        return self.replayer is None or self.replayer.same_arguments

    @property
    def changed_modules(self) -> list[str]:
        return self.replayer.changed_modules if self.replayer else []

    # Recorded values

    def is_games(self) -> bool:
        pump = self._pump
        if get_ident() != self._loop.thread or self.recorder.has_ended or self._calls.is_inside:
            return False
        return self.mutations.is_mutating or pump.owner is None or pump.idle_owner_id is not None

    def read(self, source: str, live: Callable[[], T], *, sticky: bool = False) -> T:
        is_games, taped = self.is_games(), MISSING
        if (replayer := self.replayer) is not None and replayer.is_replaying:
            taped = replayer.take(source) if is_games else MISSING
            if sticky and taped is MISSING:
                taped = self._sticky.get(source, MISSING)
        value: T = live() if taped is MISSING else taped
        if is_games:
            self.recorder.note(source, value)
            if sticky and (taped is not MISSING or not self.replaying):
                self._sticky[source] = value
        return value

    def take(self, source: str) -> Any:
        return self.replayer.take(source) if self.replayer else MISSING

    def note(self, source: str, value: object) -> None:
        self.recorder.note(source, value)

    def call(self, name: str, fn: Callable[[], T]) -> T:
        return self._calls.call(name, fn) if self.is_games() and self.version > 1 else fn()

    def is_in_recorded_call(self) -> bool:
        return self._calls.is_inside and self.is_on_games_thread()

    def is_on_games_thread(self) -> bool:
        return get_ident() == self._loop.thread

    # Sync points

    def on_sync_begin(self, has_picture: bool) -> None:
        recorder, replayer = self.recorder, self.replayer
        if self._detector is None and not recorder.has_ended:
            self.begin()
        if recorder.has_ended or (detector := self._detector) is None:
            return
        if self.mutations.waiting:
            self.mutations.miss_the_rest()
        tick, taped, duration = self._gate.tick, replayer.segment if replayer else None, 0
        if self._time is not None:
            known = taped.duration if taped is not None and taped.ending is None else None
            duration = self._time.end_segment(known, paced=bool(tick))
        try:
            rng = self._rng.keep()
            check = detector.check(tick, rng, may_see_picture=has_picture) if self._checks else None
        except Exception as error:
            cause = self._faults.report(error, "checking the game").message
            recorder.abort_recording(cause.rstrip("."))
            return
        self._client_code_runs = self._pump.client_code_runs
        is_new_tick = tick != recorder.last_tick or not recorder.segments
        if self.has_had_thread is not None:
            self._note_threads(self.has_had_thread())
        recorder.seal(tick, duration, check)
        if replayer is not None and self.divergence is None:
            what = replayer.compare_at_sync_point(detector, check, tick, self.fast_forwarding)
            self._judge(what, is_full_check=check is not None and check.rng_digest is not None)
        self.has_picture = has_picture
        for subscriber in self.tick_checked.all if is_new_tick else ():
            subscriber()  # A checkpoint wakes in here, with another replayer and other listeners.
        for listener in self._listeners:
            listener.synced()
        if (replayer := self.replayer) is not None and replayer.segment is not None:
            self._read_on(replayer)

    def _note_threads(self, has_had_one: bool) -> None:
        self.recorder.note("thread alive", has_had_one)
        if self.take("thread alive") is True or has_had_one:
            self.differences.note_thread(self._gate.tick)

    def _judge(self, what: str | None, *, is_full_check: bool) -> None:
        differences, tick = self.differences, self._gate.tick
        if what is None and is_full_check:
            differences.note_agreement(tick)
        elif what is not None and not differences.may_pass(Divergence(tick, what)):
            self.require_agreement()
        if differences.open is not None and self._gate.is_closed():
            self.require_agreement()

    def require_agreement(self) -> None:
        """Somebody is to look at the game as it is now, so an open difference is a divergence."""
        self.diverge(None)

    def _read_on(self, replayer: Replayer) -> None:
        try:
            replayer.next_segment()
        except Exception as error:  # The file may have changed since it was summarized.
            cause = self._faults.as_error(error, "reading the tape").message
            self.recorder.abort_recording(f"the tape cannot be read on. {cause.rstrip('.')}")
            return
        if replayer.has_run_out():
            self._run_out()

    def on_sync_end(self) -> None:
        if self.recorder.has_ended:
            return
        taped = self.replayer.segment if self.replayer else None
        if (taped and taped.mutations) or self.mutations.unfinished:
            with self._pump.inside():
                self.mutations.play(taped.mutations if taped else None)
        if taped is not None and taped.ending == "paused":
            self._run_out()
        self._undo_evaluations()
        self.recorder.leave_sync_point()
        for listener in self._listeners:
            listener.going_on()

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        self._rng.keep()
        self._is_evaluating = True
        try:
            yield
        finally:
            self._is_evaluating = False
            self._rng.restore()

    def _undo_evaluations(self) -> None:
        if self._is_evaluating or (
            self._client_code_runs != self._pump.client_code_runs and self.recorder.is_at_sync_point
        ):
            self._rng.restore()

    def is_on_tape(self, path: str, value: object) -> bool:
        """Whether the replayed tape shows, at this sync point, that a variable was `value`."""
        return self._detector is not None and self._detector.variables.is_on_tape(path, value)

    def loop(self) -> list[CodeType] | None:
        """The game's functions that were running at the last sync point, if that is known."""
        variables = self._detector and self._detector.variables
        return variables.loop() if isinstance(variables, Variables) else None

    def describe_what_was_let_pass(self) -> str | None:
        """Sentences about the differences from the tape that are no divergence, if any."""
        constants = self._detector.describe_unequal_constants() if self._detector else None
        return " ".join(filter(None, [self.differences.describe(), constants])) or None

    def diverge(self, what: str | None) -> None:
        """Note a difference from the tape, if there is one and it is the first."""
        is_checked = self.replayer is None or self.replayer.is_checked
        first = self.differences.open or (Divergence(self._gate.tick, what) if what else None)
        self.differences.open = None
        if first is not None and self.divergence is None and is_checked:
            self.divergence = first
            for listener in self._listeners:
                listener.diverged(first)

    def abort(self, cause: str) -> None:
        self.recorder.abort_recording(cause)

    # Mutations

    def begin_mutation(self) -> None:
        self.mutations.begin()

    def note_played(self, text: str) -> None:
        for listener in self._listeners:
            listener.mutated(text)

    def around_mutation(self, moment: Literal["before", "after"]) -> None:
        """A mutation may use random numbers, since it will do so again."""
        if moment == "before":
            self._undo_evaluations()
        else:
            self._rng.keep()

    # Leaving the tape

    def branch(self, cause: str, *, to_end: bool = False) -> str | None:
        if self.replayer is None or not self.replaying:
            return None
        self.require_agreement()
        self._go_live()
        return self._tell_of_branch(cause, to_end=to_end) if self.replayer.is_checked else None

    def branch_with_input(self, cause: str) -> str | None:
        """Like `branch`, but the tape goes on giving its input. Nothing is checked against it."""
        if self.replayer is None or not self.replaying or not self.replayer.is_checked:
            return None
        self.require_agreement()
        self.replayer.is_checked = False
        return self._tell_of_branch(cause, to_end=False)

    def _tell_of_branch(self, cause: str, *, to_end: bool) -> str | None:
        notices = [listener.branched(cause, to_end=to_end) for listener in self._listeners]
        return " ".join(filter(None, notices)) or None

    def _run_out(self) -> None:
        self.require_agreement()
        self._go_live()
        for listener in self._listeners:
            listener.ran_out()

    def _on_abort(self, cause: str) -> None:
        self._go_live()
        for listener in self._listeners:
            listener.aborted(cause)

    def _go_live(self) -> None:
        if self.replayer is not None:
            self.replayer.stop()
        self.mutations.waiting.clear()
        for notify in self.on_live:
            notify()

    # The end of the run

    def check_at_end(self) -> None:
        """Call on the game's thread as its program ends, before any of its exit handlers run."""
        if self._detector and self.version > 1 and self.is_games():
            with self._faults.contained("checking the game"):
                self._last_check = self._detector.check_at_end(self._rng.keep())

    def finish(self, ending: Ending, detail: str = "") -> None:
        """The run is over. A `cut` may come from any thread."""
        check, replayer = None if ending == "cut" else self._last_check, self.replayer
        if self.recorder.finish(ending, detail, check) and replayer and self.divergence is None:
            self.diverge(replayer.compare_at_end(self._detector, check, ending, detail))

    def release(self) -> None:
        """Once it has ended, let go of all that is the game's."""
        self._detector = None
        self.on_live.clear()
        self.mutations.unfinished.clear()

    def describe(self) -> dict[str, Any] | None:
        return next(filter(None, (listener.describe() for listener in self._listeners)), None)
