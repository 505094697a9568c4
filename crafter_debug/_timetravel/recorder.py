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
from .._session.frame_driver import Driver
from .checks.divergence import Checker
from .checks.rng_state import Chance
from .mutations import Edits
from .program_files import ProgramFiles
from .recorded_clock import Timekeeper
from .tape.reader import Survey
from .tape.records import VERSION, Check, Ending, Engine, Source, Stretch
from .tape.writer import TapeWriter
from .tape_cursor import Reel, note_in

T = TypeVar("T")

_MOST_READINGS = 500_000  # of one stretch
_ENDINGS = {"exit": "exited with status {}", "crash": "crashed with {}"}


class Divergence(NamedTuple):
    tick: int
    what: str


class Listener:
    """Hears what becomes of a deck, on the game's thread. These do nothing."""

    def began(self) -> None:
        """An engine that can be recorded has been imported."""

    def gave_up(self, cause: str) -> None:
        """Nothing more is recorded. Any thread may call this one."""

    def stopped(self) -> None:
        """The game is at a stop, and has been checked."""

    def edited(self, text: str) -> None:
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


class Deck:
    """The session's `Tape`. Only the game's thread changes it, but for `finish` and `give_up`."""

    def __init__(
        self, core: Core, driver: Driver, files: ProgramFiles, script: tuple[Reel, Survey] | None
    ) -> None:
        self._core = core
        self._gate = core.gate
        self._pump = core.pump
        self._driver = driver
        self._files = files
        self._reel = script[0] if script else None
        self.script = script[1] if script else None
        self.listener = Listener()
        self.version = self.script.version if self.script else VERSION
        self.writer = TapeWriter(self.version, self.give_up)
        self.following = script is not None
        self.hurrying = False
        self.on_live: list[Callable[[], None]] = []
        self.edits = Edits(core, self)
        #: Why nothing is recorded any more, if so.
        self.given_up: str | None = None
        self.has_ended = False
        self.divergence: Divergence | None = None
        #: The modules that are not as they were on the tape that is followed.
        self.edited: list[str] = []
        self.same_arguments = True
        self.engine = ""
        self.is_stopped = False
        #: The last that is on the recording.
        self.last_tick = 0
        self.stretch = Stretch(0, 0, {}, [], None)
        self._sealing = RLock()  # held while a stretch goes to the writer
        self._lasting: dict[str, Any] = {}
        self._checker: Checker | None = None
        self._last_check: Check | None = None
        self._time: Timekeeper | None = None
        self._chance = Chance()
        self._errands = 0
        self._is_looking = False
        files.on_load = self._note_source

    def attach(self, adapter: Adapter) -> None:
        clock, play_time = self._driver.clock, self._driver.play_time
        if adapter.recording and clock and play_time and self.given_up is None:
            self._checker = Checker(adapter.recording, self._files, self.version)
            self._time = Timekeeper(self, clock, play_time)
            self.engine = adapter.recording.version
            self.writer.add(Engine(self.engine))
            self.listener.began()

    def _note_source(self, module: str, digest: int) -> None:
        self.writer.add(Source(module, digest))
        if self.script is not None and self.script.sources.get(module, digest) != digest:
            self.edited.append(module)

    # Readings

    def is_games(self) -> bool:
        pump = self._pump
        if get_ident() != self._driver.thread or self.has_ended:
            return False
        return self.edits.is_editing or pump.owner is None or pump.free_owner is not None

    def read(self, source: str, live: Callable[[], T], *, lasts: bool = False) -> T:
        is_games, value = self.is_games(), MISSING
        if self.following:
            value = self.take(source) if is_games else MISSING
            if lasts and value is MISSING:
                value = self._lasting.get(source, MISSING)
            elif lasts:
                self._lasting[source] = value
        reading: T = live() if value is MISSING else value
        if is_games:
            self.note(source, reading)
        return reading

    def take(self, source: str) -> Any:
        return self._reel.take(source) if self._reel else MISSING

    def note(self, source: str, value: object) -> None:
        if (runs := self.stretch.readings.get(source)) is None:
            self.stretch.readings[source] = [value, 1]
            return
        note_in(runs, value)
        if len(runs) > 2 * _MOST_READINGS:
            self.give_up(f"the game made over {_MOST_READINGS:,} readings without a frame")

    # Stops

    def arrive(self, *, picture: bool = True) -> None:
        if self.has_ended:
            return
        adapter = self._driver.adapter
        if self._checker is None or self._time is None or not (adapter and adapter.recording):
            engine = adapter.name if adapter else "another engine"
            self.give_up(f"only pygame games are recorded, and this one uses {engine}")
            return
        if self.edits.waiting:
            self.edits.miss_the_rest()
        taped, stretch = self._taped(), self.stretch
        stretch.tick = tick = self._gate.tick
        is_whole = taped is not None and taped.ending is None
        stretch.duration = self._time.stop(
            taped.duration if taped and is_whole else None, paced=bool(tick)
        )
        try:
            stretch.check = self._checker.check(tick, self._chance.keep(), may_see_picture=picture)
        except Exception as error:
            self.give_up(self._core.faults.report(error, "checking the game").message.rstrip("."))
            return
        with self._sealing:
            self.writer.add(stretch)
            self.stretch, self.last_tick = Stretch(tick, 0, {}, [], None), tick
            self.is_stopped, self._errands = True, self._pump.errands
        if taped is not None and self.divergence is None:
            self._compare(stretch, taped)
        self.listener.stopped()
        if taped is not None and self._reel is not None:
            self._reel.wind()
            coming = self._taped()
            if coming is None or (coming.ending == "paused" and not coming.edits):
                self._run_out()

    def depart(self) -> None:
        if self.has_ended:
            return
        taped = self._taped()
        if (taped and taped.edits) or self.edits.unfinished:
            with self._pump.inside():
                self.edits.play(taped.edits if taped else None)
        if taped is not None and taped.ending == "paused":
            self._run_out()
        self._undo_looks()
        self.is_stopped = False
        self.listener.going_on()

    def is_due_to_exit(self) -> bool:
        """Whether the tape that is followed has the game exit before its next stop."""
        return (taped := self._taped()) is not None and taped.ending == "exit"

    def _taped(self) -> Stretch | None:
        return self._reel.stretch if self._reel else None

    @contextlib.contextmanager
    def looking(self) -> Iterator[None]:
        self._chance.keep()
        self._is_looking = True
        try:
            yield
        finally:
            self._is_looking = False
            self._chance.restore()

    def _undo_looks(self) -> None:
        if self._is_looking or (self._errands != self._pump.errands and self.is_stopped):
            self._chance.restore()

    def _compare(self, ours: Stretch, taped: Stretch) -> None:
        if taped.ending in _ENDINGS:
            had = _ENDINGS[taped.ending].format(taped.detail)
            self.diverge(f"the game went on, where it had {had}")
        else:
            self._compare_checks(ours.check, taped.check)

    def _compare_checks(self, ours: Check | None, taped: Check | None) -> None:
        same_program = self.same_arguments and not self.edited
        if self._checker and (what := self._checker.difference(ours, taped, same_program)):
            self.diverge(what)

    def is_on_tape(self, path: str, value: object) -> bool:
        """Whether the tape that is followed shows, at this stop, that a variable was `value`."""
        return self._checker is not None and self._checker.variables.is_on_tape(path, value)

    def diverge(self, what: str) -> None:
        if self.divergence is None:
            self.divergence = Divergence(self._gate.tick, what)
            self.listener.diverged(self.divergence)

    # Edits

    def begin_edit(self) -> None:
        self.edits.begin()

    def note_played(self, text: str) -> None:
        self.listener.edited(text)

    def around_edit(self, moment: Literal["before", "after"]) -> None:
        """An edit may use random numbers, since it will do so again."""
        if moment == "before":
            self._undo_looks()
        else:
            self._chance.keep()

    # Leaving the tape

    def branch(self, cause: str, *, to_end: bool = False) -> str | None:
        if not self.following:
            return None
        self._go_live()
        return self.listener.branched(cause, to_end=to_end)

    def _run_out(self) -> None:
        self._go_live()
        self.listener.ran_out()

    def _go_live(self) -> None:
        self.following, self._reel = False, None
        self.edits.waiting.clear()
        for notify in self.on_live:
            notify()

    def so_far(self) -> tuple[int, int, Stretch | None]:
        """The recording's last tick, its size, and the edits since. Any thread may ask."""
        with self._sealing:
            tail = None if self.has_ended else self._open_stretch("paused")
            return self.last_tick, self.writer.flush(), tail

    def _open_stretch(self, ending: Ending, detail: str = "") -> Stretch:
        stretch = self.stretch
        readings = {source: runs.copy() for source, runs in stretch.readings.copy().items()}
        tick = stretch.tick if ending == "paused" else self._gate.tick
        edits = [edit for edit in stretch.edits.copy() if ending != "paused" or edit.at is None]
        return Stretch(tick, 0, readings, edits, None, ending, detail)

    def check_at_end(self) -> None:
        """Call on the game's thread as its program ends, before any of its exit handlers run."""
        if self._checker and self.version > 1 and not self.has_ended and self.is_games():
            with self._core.faults.contained("checking the game"):
                self._last_check = self._checker.check_at_end(self._chance.keep())

    def finish(self, ending: Ending, detail: str = "") -> None:
        """The run is over. A `cut` may come from any thread."""
        taped = self._taped()
        with self._sealing:
            if self.has_ended:
                return
            self.has_ended = True
            is_held = ending == "cut" and self.is_stopped
            tail = self._open_stretch("paused" if is_held else ending, detail)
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
        self._checker = None
        self.on_live.clear()
        self.edits.unfinished.clear()

    def give_up(self, cause: str) -> None:
        if self.given_up is None:
            self.given_up, self.has_ended = cause, True
            self.writer.close()
            self.stretch.readings.clear()
            self._go_live()
            self.listener.gave_up(cause)

    def describe(self) -> dict[str, Any] | None:
        return self.listener.describe()
