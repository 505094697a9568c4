"""Records a run as it goes, and may follow an earlier tape while it does.

A run is a row of *stretches* between *stops*. A stop is wherever the game can be held: the frame
hook, or a call that its own loop makes to the pump or the gate. The recording is always of what
this process really did, so it can be asked about even when it has left the tape that it followed.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from threading import RLock, get_ident
from typing import Any, Literal, NamedTuple, TypeVar

from .._core.core import Core
from .._core.loop.tape_hooks import MISSING
from .._engines.base import Adapter
from .._session.frame_driver import FrameDriver
from .checks.divergence import DivergenceDetector
from .checks.rng_state import RngState
from .mutations import Mutations
from .program_files import ProgramFiles
from .recorded_clock import RecordedClock
from .tape.reader import TapeSummary
from .tape.records import VERSION, Check, Ending, Engine, Segment, Source
from .tape.writer import TapeWriter
from .tape_cursor import TapeCursor, note_in

T = TypeVar("T")

_MOST_READINGS = 500_000  # of one stretch
_ENDINGS = {"exit": "exited with status {}", "crash": "crashed with {}"}


class Divergence(NamedTuple):
    tick: int
    what: str


class RecorderListener:
    """Hears what becomes of a deck, on the game's thread. These do nothing."""

    def began(self) -> None:
        """An engine that can be recorded has been imported."""

    def aborted(self, cause: str) -> None:
        """Nothing more is recorded. Any thread may call this one."""

    def stopped(self) -> None:
        """The game is at a stop, and has been checked."""

    def mutated(self, text: str) -> None:
        """An edit from the tape has been made."""

    def going_on(self) -> None:
        """The game leaves its stop."""

    def diverged(self, divergence: Divergence) -> None: ...

    def ran_out(self) -> None:
        """The tape has been followed to its end."""

    def branched(self, cause: str, *, to_end: bool) -> str | None:
        """The game has left the tape. Returns what to tell whoever made it."""
        return None

    def describe(self) -> dict[str, Any] | None:
        return None


class Recorder:
    """The session's `Tape`. Other threads may call only `finish` and `abort_recording`."""

    def __init__(
        self,
        core: Core,
        driver: FrameDriver,
        files: ProgramFiles,
        replayed: tuple[TapeCursor, TapeSummary] | None,
    ) -> None:
        self._core = core
        self._gate = core.gate
        self._pump = core.pump
        self._driver = driver
        self._files = files
        self._cursor = replayed[0] if replayed else None
        self.replayed = replayed[1] if replayed else None
        self.listener = RecorderListener()
        self.version = self.replayed.version if self.replayed else VERSION
        self.writer = TapeWriter(self.version, self.abort_recording)
        self.replaying = replayed is not None
        self.on_live: list[Callable[[], None]] = []
        self.mutations = Mutations(core, self)
        #: Why nothing is recorded any more, if so.
        self.abort_cause: str | None = None
        self.has_ended = False
        self.divergence: Divergence | None = None
        #: The modules that are not as they were on the tape that is followed.
        self.changed_modules: list[str] = []
        self.same_arguments = True
        self.engine = ""
        self.is_at_sync_point = False
        #: The last that is on the recording.
        self.last_tick = 0
        self.segment = Segment(0, 0, {}, [], None)
        self._sealing = RLock()  # held while a stretch goes to the writer
        self._sticky: dict[str, Any] = {}
        self._detector: DivergenceDetector | None = None
        self._last_check: Check | None = None
        self._time: RecordedClock | None = None
        self._rng = RngState()
        self._client_code_runs = 0
        self._is_evaluating = False
        files.on_load = self._note_source

    @property
    def fast_forwarding(self) -> bool:
        return self._gate.run_state.is_fast_forwarding

    def attach(self, adapter: Adapter) -> None:
        clock, play_time = self._driver.clock, self._driver.play_time
        if adapter.recording and clock and play_time and self.abort_cause is None:
            self._detector = DivergenceDetector(adapter.recording, self._files, self.version)
            self._time = RecordedClock(self, clock, play_time)
            self.engine = adapter.recording.version
            self.writer.add(Engine(self.engine))
            self.listener.began()

    def _note_source(self, module: str, digest: int) -> None:
        self.writer.add(Source(module, digest))
        if self.replayed is not None and self.replayed.sources.get(module, digest) != digest:
            self.changed_modules.append(module)

    # Readings

    def is_games(self) -> bool:
        pump = self._pump
        if get_ident() != self._driver.thread or self.has_ended:
            return False
        return self.mutations.is_mutating or pump.owner is None or pump.idle_owner_id is not None

    def read(self, source: str, live: Callable[[], T], *, sticky: bool = False) -> T:
        is_games, value = self.is_games(), MISSING
        if self.replaying:
            value = self.take(source) if is_games else MISSING
            if sticky and value is MISSING:
                value = self._sticky.get(source, MISSING)
            elif sticky:
                self._sticky[source] = value
        reading: T = live() if value is MISSING else value
        if is_games:
            self.note(source, reading)
        return reading

    def take(self, source: str) -> Any:
        return self._cursor.take(source) if self._cursor else MISSING

    def note(self, source: str, value: object) -> None:
        if (runs := self.segment.readings.get(source)) is None:
            self.segment.readings[source] = [value, 1]
            return
        note_in(runs, value)
        if len(runs) > 2 * _MOST_READINGS:
            self.abort_recording(f"the game made over {_MOST_READINGS:,} readings without a frame")

    # Stops

    def begin_sync(self, has_picture: bool) -> None:
        if self.has_ended:
            return
        adapter = self._driver.adapter
        if self._detector is None or self._time is None or not (adapter and adapter.recording):
            engine = adapter.name if adapter else "another engine"
            self.abort_recording(f"only pygame games are recorded, and this one uses {engine}")
            return
        if self.mutations.waiting:
            self.mutations.miss_the_rest()
        taped, segment = self._taped(), self.segment
        segment.tick = tick = self._gate.tick
        is_whole = taped is not None and taped.ending is None
        segment.duration = self._time.stop(
            taped.duration if taped and is_whole else None, paced=bool(tick)
        )
        try:
            segment.check = self._detector.check(
                tick, self._rng.keep(), may_see_picture=has_picture
            )
        except Exception as error:
            self.abort_recording(
                self._core.faults.report(error, "checking the game").message.rstrip(".")
            )
            return
        with self._sealing:
            self.writer.add(segment)
            self.segment, self.last_tick = Segment(tick, 0, {}, [], None), tick
            self.is_at_sync_point, self._client_code_runs = True, self._pump.client_code_runs
        if taped is not None and self.divergence is None:
            self._compare(segment, taped)
        self.listener.stopped()
        if taped is not None and self._cursor is not None:
            self._cursor.advance()
            coming = self._taped()
            if coming is None or (coming.ending == "paused" and not coming.mutations):
                self._run_out()

    def end_sync(self) -> None:
        if self.has_ended:
            return
        taped = self._taped()
        if (taped and taped.mutations) or self.mutations.unfinished:
            with self._pump.inside():
                self.mutations.play(taped.mutations if taped else None)
        if taped is not None and taped.ending == "paused":
            self._run_out()
        self._undo_evaluations()
        self.is_at_sync_point = False
        self.listener.going_on()

    def is_due_to_exit(self) -> bool:
        """Whether the tape that is followed has the game exit before its next stop."""
        return (taped := self._taped()) is not None and taped.ending == "exit"

    def _taped(self) -> Segment | None:
        return self._cursor.segment if self._cursor else None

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
            self._client_code_runs != self._pump.client_code_runs and self.is_at_sync_point
        ):
            self._rng.restore()

    def _compare(self, ours: Segment, taped: Segment) -> None:
        if taped.ending in _ENDINGS:
            had = _ENDINGS[taped.ending].format(taped.detail)
            self.diverge(f"the game went on, where it had {had}")
        else:
            self._compare_checks(ours.check, taped.check)

    def _compare_checks(self, ours: Check | None, taped: Check | None) -> None:
        same_program = self.same_arguments and not self.changed_modules
        if self._detector and (what := self._detector.difference(ours, taped, same_program)):
            self.diverge(what)

    def is_on_tape(self, path: str, value: object) -> bool:
        """Whether the tape that is followed shows, at this stop, that a variable was `value`."""
        return self._detector is not None and self._detector.variables.is_on_tape(path, value)

    def diverge(self, what: str) -> None:
        if self.divergence is None:
            self.divergence = Divergence(self._gate.tick, what)
            self.listener.diverged(self.divergence)

    # Edits

    def begin_mutation(self) -> None:
        self.mutations.begin()

    def note_played(self, text: str) -> None:
        self.listener.mutated(text)

    def around_mutation(self, moment: Literal["before", "after"]) -> None:
        """An edit may use random numbers, since it will do so again."""
        if moment == "before":
            self._undo_evaluations()
        else:
            self._rng.keep()

    # Leaving the tape

    def branch(self, cause: str, *, to_end: bool = False) -> str | None:
        if not self.replaying:
            return None
        self._go_live()
        return self.listener.branched(cause, to_end=to_end)

    def _run_out(self) -> None:
        self._go_live()
        self.listener.ran_out()

    def _go_live(self) -> None:
        self.replaying, self._cursor = False, None
        self.mutations.waiting.clear()
        for notify in self.on_live:
            notify()

    def so_far(self) -> tuple[int, int, Segment | None]:
        """The recording's last tick, its size, and the edits since. Any thread may ask."""
        with self._sealing:
            tail = None if self.has_ended else self._open_segment("paused")
            return self.last_tick, self.writer.flush(), tail

    def _open_segment(self, ending: Ending, detail: str = "") -> Segment:
        segment = self.segment
        readings = {source: runs.copy() for source, runs in segment.readings.copy().items()}
        tick = segment.tick if ending == "paused" else self._gate.tick
        mutations = [
            edit for edit in segment.mutations.copy() if ending != "paused" or edit.at is None
        ]
        return Segment(tick, 0, readings, mutations, None, ending, detail)

    def check_at_end(self) -> None:
        """Call on the game's thread as its program ends, before any of its exit handlers run."""
        if self._detector and self.version > 1 and not self.has_ended and self.is_games():
            with self._core.faults.contained("checking the game"):
                self._last_check = self._detector.check_at_end(self._rng.keep())

    def finish(self, ending: Ending, detail: str = "") -> None:
        """The run is over. A `cut` may come from any thread."""
        taped = self._taped()
        with self._sealing:
            if self.has_ended:
                return
            self.has_ended = True
            is_held = ending == "cut" and self.is_at_sync_point
            tail = self._open_segment("paused" if is_held else ending, detail)
            tail.check = None if ending == "cut" else self._last_check
            self.last_tick = tail.tick
            self.writer.add(tail)
            self.writer.flush()  # It stays open: a file may yet be changed on the way out.
        if ending != "cut" and taped is not None and taped.ending not in ("cut", "paused"):
            had = _ENDINGS[taped.ending].format(taped.detail) if taped.ending else "gone on"
            if (taped.ending, taped.detail) != (ending, detail):
                self.diverge(f"the game {_ENDINGS[ending].format(detail)}, where it had {had}")
            elif self.divergence is None:
                self._compare_checks(tail.check, taped.check)

    def release(self) -> None:
        """Once it has ended, let go of all that is the game's."""
        self._detector = None
        self.on_live.clear()
        self.mutations.unfinished.clear()

    def abort_recording(self, cause: str) -> None:
        if self.abort_cause is None:
            self.abort_cause, self.has_ended = cause, True
            self.writer.close()
            self.segment.readings.clear()
            self._go_live()
            self.listener.aborted(cause)

    def describe(self) -> dict[str, Any] | None:
        return self.listener.describe()
