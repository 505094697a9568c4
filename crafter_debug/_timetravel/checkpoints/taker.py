"""Decides when a checkpoint is taken, takes it, and makes a copy of it fit to run."""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, thread_time  # Taken before the game's clock is put in their place.
from typing import Any, NamedTuple

from ..._platform import forking
from ..._platform.code_origin import is_ours
from ..._protocol import operations as ops
from ..._session.runtime import SessionRuntime
from ..files.callers import unwatched
from ..files.sandbox import SavedFile
from ..interceptors import Differences, Interceptors, ReplaySource
from ..tape.file import TapeFile
from . import obstacles, shared_memory, sleeper
from .checkpoint import READY, Checkpoint, socket_pair
from .copying import CopyingCost
from .descriptors import Descriptors, Opened
from .messages import CheckpointInfo
from .obstacles import Obstacle
from .packed_picture import PackedPicture
from .saved_files import SavedFiles
from .sleeper import ProcessState, Woken
from .table import CheckpointTable

_LEAST_WORK = 0.4  # seconds of the game's between two checkpoints
# The game pays for a fork once more, as it writes to the pages that are shared. With this many
# times the fork's time between two, the whole cost is about 2.5%.
_TIME_PER_FORK = 80
_MOST_EARLY = 8  # checkpoints in a row that come early, for a side effect
_BEFORE_A_VISIT = (1, 4, 8, 16, 32)  # ticks
_NEAR = 0.012  # seconds of work. Less is replayed as quickly as a checkpoint is taken.
_YOUNG = 3  # segments since a checkpoint
_WAITS = ("wait", "wait3", "waitpid", "wait4", "waitid")


class Spares(NamedTuple):
    """Where a query's copy leaves its checkpoints, which are to be the live game's."""

    sockets: list[socket.socket]
    report: Callable[[CheckpointInfo], None]
    replay: int


class Taker:
    """Takes checkpoints on the game's thread. In a copy of one, it calls `on_woken` and goes on."""

    def __init__(
        self,
        runtime: SessionRuntime,
        interceptors: Interceptors,
        table: CheckpointTable,
        on_woken: Callable[[Woken], None],
    ) -> None:
        self._runtime = runtime
        self._core = runtime.core
        self._interceptors = interceptors
        self._tape = interceptors.tape
        self._table = table
        self._on_woken = on_woken
        self.descriptors = Descriptors(interceptors)
        self._saved_files = SavedFiles(interceptors)
        self._copying = CopyingCost()
        self._cpu_time = thread_time()
        self._due = self._last_work = 0.0  # in seconds of work
        self._not_before = self._retry_at = 0.0  # on the real clock
        self._last_segments = self._early = 0
        self._visits: set[int] = set()
        self._spares: Spares | None = None
        self._lasting_obstacle: str | None = None
        # Of the checkpoint that this process is a copy of:
        self._opened: Opened | None = None
        self._files: list[SavedFile] = []
        self._mapped: list[Path] = []
        self._process: ProcessState | None = None
        self._lifeline: socket.socket | None = None
        patches = runtime.driver.patches
        forking.hide_from_hooks(patches)
        forking.after_games_fork(table.start_again)
        for name in _WAITS:
            patches.wrap(os, name, functools.partial(self._wait, name))
        self._tape.tick_checked.add(self._at_tick)

    def _wait(self, name: str, wait: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        """A game that waits for any child would wait for its checkpoints too."""
        first = args[0] if args and name != "wait3" else named.get("pid", -1)
        is_for_one = first != os.P_ALL if name == "waitid" else first > 0
        if not is_for_one and not is_ours(sys._getframe(1)):
            self._table.reason = self._lasting_obstacle = "the game waits for any child process"
            self._table.end_all()
        return wait(*args, **named)

    def leave_some_before(self, tick: int) -> None:
        """Whoever goes to a tick is likely to want its neighbours next."""
        self._visits = {tick - distance for distance in _BEFORE_A_VISIT}

    # Taking one

    def _at_tick(self) -> None:
        table, now = self._table, thread_time()
        table.work, self._cpu_time = table.work + max(now - self._cpu_time, 0), now
        # After a side effect, so that going back a little needs no consent.
        is_early = self._interceptors.effects.last_segment() >= self._last_segments
        is_due = table.work >= self._due and perf_counter() >= self._not_before
        is_due |= is_early and self._early < _MOST_EARLY
        if is_due and self._spares is None:
            if perf_counter() >= self._retry_at:
                self._try(is_visit=False)
        elif self._core.gate.tick in self._visits:
            # The first ticks of a copy are slow, since it must copy each page that they write to.
            is_young = self._tape.recorder.segments < self._last_segments + _YOUNG
            if table.work >= self._last_work + _NEAR * (_YOUNG if is_young else 1):
                self._try(is_visit=True)

    def _try(self, *, is_visit: bool) -> None:
        collects = gc.isenabled()
        gc.disable()  # A finalizer that ran in the checkpoint would reach the real disk.
        try:
            self._take_or_wake(is_visit)
        finally:
            if collects:
                gc.enable()

    def _take_or_wake(self, is_visit: bool) -> None:
        began, table = perf_counter(), self._table
        try:
            with unwatched():
                woken = self._take(is_visit)
        except Exception as error:
            # No variable may keep the error, whose traceback would keep the game's objects alive.
            if isinstance(error, Obstacle | OSError):
                table.reason = str(error)
            else:
                table.reason = self._core.faults.report(error, "taking a checkpoint").message
            self._retry_at = began + _TIME_PER_FORK * (perf_counter() - began)
            return
        if woken is not None:
            with self._core.pump.inside():  # So that nothing which it reads goes on the tape.
                self._wake(woken)
        self._cpu_time = thread_time()

    def _is_bad_moment(self) -> bool:
        """A command that spans frames is the game's and a client's at once."""
        if self._tape.mutations.unfinished or (self._spares and not self._spares.sockets):
            return True
        is_calling = any(type(x.request.params) is ops.Call for x in self._core.tasks.active)
        return is_calling or self._tape.has_ended or self._tape.differences.open is not None

    def _require_no_obstacle(self) -> None:
        devices = self._interceptors.devices
        if self._table.is_too_small:
            self._lasting_obstacle = "not even one fits in --checkpoint-memory"
        if self._tape.version == 1:
            self._lasting_obstacle = "the run began with a tape of version 1"
        if devices is None:
            raise Obstacle("a copy could not open this engine's OpenGL window again")
        if (obstacle := self._lasting_obstacle or devices.obstacle()) is not None:
            raise Obstacle(obstacle)
        obstacles.require_one_thread()
        obstacles.require_nothing_outside(self._interceptors.effects)
        devices.note_state()

    def _take(self, is_visit: bool) -> Woken | None:
        """In a copy, it returns a second time."""
        if self._is_bad_moment():
            return None
        began, table, spares = thread_time(), self._table, self._spares
        self._require_no_obstacle()
        opened, files = self.descriptors.survey(), self._saved_files.read_all()
        regions, mapped = shared_memory.read_all(self._interceptors.has_changed)
        assert self._interceptors.devices is not None
        picture = PackedPicture(self._interceptors.devices.picture_memory())
        process = self._process if spares else ProcessState()
        ours, theirs = (None, spares.sockets[0]) if spares else socket_pair()
        id = int.from_bytes(os.urandom(7))
        with contextlib.ExitStack() as undo:
            if ours is not None:
                undo.enter_context(ours)
                undo.enter_context(theirs)
            if (pid := self._fork()) is None:
                return None
            undo.pop_all()
        if spares is None:
            table.own.add(id)
            table.reason = None
        self._last_work, self._last_segments = table.work, self._tape.recorder.segments
        if not is_visit:
            self._early = self._early + 1 if table.work < self._due else 0
            self._due = table.work + _LEAST_WORK
        if not pid:
            self._opened, self._files, self._mapped, self._process = opened, files, mapped, process
            woken = self._sleep(opened, regions, picture, ours, theirs)
            self._note_fork()
            return woken
        self._note_fork()
        theirs.close()
        place = self._core.gate.tick, self._last_segments, table.work
        info = CheckpointInfo(id, pid, *place, is_visit, spares.replay if spares else 0)
        if spares is not None:
            del spares.sockets[0]
            spares.report(info)
        elif ours is not None:
            table.add(Checkpoint(info, ours))
        if not is_visit:
            self._not_before = perf_counter() + _TIME_PER_FORK * (thread_time() - began)
        return None

    def _note_fork(self) -> None:
        self._copying.calibrate()
        self._core.work_timer.note_checkpoint(self._copying)

    def _fork(self) -> int | None:
        """None if this is no moment for it. In the child, all signals stay blocked."""
        pid, mask = None, signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            with self._core.gate.lock:  # No other thread is in the middle of a change, then.
                if not self._core.run_state.is_departing and not obstacles.is_importing_elsewhere():
                    pid = forking.fork()
        finally:
            if pid != 0:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return pid

    def _sleep(
        self,
        opened: Opened,
        regions: list[shared_memory.Region],
        picture: PackedPicture,
        ours: socket.socket | None,
        orders: socket.socket,
    ) -> Woken:
        try:
            shared_memory.make_private(regions)
            if ours is not None:
                ours.close()
            self._table.start_again()
            self.descriptors.detach(opened, orders.fileno())
            return sleeper.sleep(orders, picture)
        except BaseException:
            os._exit(1)

    # In a copy

    def _wake(self, woken: Woken) -> None:
        """Nothing may be raised, or the game would go on in a copy that is not fit for it."""
        try:
            assert self._opened is not None
            with unwatched():
                standard = [woken.descriptors[name] for name in ("stdin", "stdout", "stderr")]
                self.descriptors.attach(self._opened, standard)
            self._runtime.start_again()
            TapeFile.close_all()
            for each in self._spares.sockets if self._spares else ():
                each.close()
            self._spares, self._visits, self._retry_at = None, set(), 0.0
            self._on_woken(woken)
            for descriptor in woken.tapes().values():
                os.close(descriptor)
            woken.lifeline.send(READY)
            if woken.order.query_file is None:
                assert self._process is not None
                woken.cut_lifeline()
                with unwatched():
                    self._process.restore()
            self._lifeline = woken.lifeline
        except BaseException as error:
            with contextlib.suppress(OSError):
                woken.lifeline.send(
                    f"{type(error).__name__}: {error}".encode(errors="replace")[:500]
                )
            os._exit(1)

    def replay(self, source: ReplaySource, so_far: Differences) -> None:
        """For `on_woken`: the game is to get its input from a tape, and files from a sandbox."""
        interceptors = self._interceptors
        interceptors.replay_from_here(source, self._files, so_far)
        assert interceptors.sandbox is not None and self._opened is not None
        if changed := next(filter(interceptors.sandbox.is_covered, self._mapped), None):
            raise Obstacle(f"the game has mapped {changed}, and changed it since")
        with unwatched():
            self.descriptors.lead_into(interceptors.sandbox, self._opened)
            self.descriptors.close_abandoned(self._opened)

    def open_devices(self, *, headless: bool, position: tuple[int, int] | None = None) -> None:
        """For `on_woken`, after `replay`."""
        assert self._interceptors.devices is not None
        opening = self.descriptors.disposable()
        self._interceptors.devices.reopen(headless=headless, position=position, opening=opening)

    def take_only_when_asked(self) -> None:
        """Before the game runs, and again for `on_woken`."""
        self._spares = Spares([], lambda info: None, 0)

    def take_now(
        self, orders: socket.socket, report: Callable[[CheckpointInfo], None]
    ) -> str | None:
        """At a tick's first sync point, for another process. Returns why not, if it cannot."""
        self._spares, self._table.reason = Spares([orders], report, 0), None
        self._try(is_visit=True)
        for each in self._spares.sockets:
            each.close()
        self._spares.sockets.clear()
        return self._table.reason

    def leave_for_the_game(self, spares: Spares) -> None:
        """For `on_woken`, in a query's copy, which takes no other checkpoints."""
        self._spares = spares
