"""A game's process under `explore`. It has no socket, window or tape, and changes no file."""

from __future__ import annotations

import faulthandler
import os
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ...._options.launch_context import LaunchContext
from ...._platform.code_origin import is_ours
from ...._session.runtime import SessionRuntime
from ...._timetravel.checkpoints.table import CheckpointTable
from ...._timetravel.files.callers import unwatched
from ...._timetravel.interceptors import Differences, ReplaySource
from ...._timetravel.tape.packing import unpack
from ...._timetravel.tape.snapshot import TapeSnapshot
from ...trial_messages import Checkpointed, Trial
from .. import hooks, program
from .player import Player

if TYPE_CHECKING:
    from ...._timetravel.checkpoints.sleeper import Woken
    from ...._timetravel.checkpoints.taker import Taker


class TrialProcess:
    """Runs the game from its first line. It goes on as each copy of its checkpoints."""

    def __init__(self, context: LaunchContext, path: Path) -> None:
        pipe = os.dup(1)
        os.dup2(2, 1)  # What the game prints goes to the log.
        faulthandler.enable()
        self._options = options = context.options
        trial: Trial = unpack(path.read_bytes(), Trial)
        self._runtime = runtime = SessionRuntime(
            "explore", port=None, capture="nothing", start_paused=False
        )
        runtime.offer_to_game()
        tape = TapeSnapshot.of_finished(Path(trial.tape[0])) if trial.tape else None
        self._interceptors = hooks.make_interceptors(context, runtime, self._source(tape, path))
        self._interceptors.tape.recorder.writer.abandon()
        self._player = Player(runtime, self._interceptors, pipe)
        self._table = CheckpointTable(0, lambda warning: None, None)
        self._taker: Taker | None = None
        #: Where the checkpoint that is asked for is to take its orders.
        self._orders: socket.socket | None = None
        if options.seek_link is not None:
            from ...._timetravel.checkpoints import taker

            self._orders = socket.socket(fileno=options.seek_link)
            self._orders.set_inheritable(False)
            self._taker = taker.Taker(runtime, self._interceptors, self._table, self._on_woken)
            self._taker.take_only_when_asked()
        hooks.install(runtime, options, self._interceptors)
        runtime.driver.patches.wrap(os, "_exit", self._exit_at_once)
        threading.excepthook = self._end_of_thread
        self._interceptors.tape.tick_checked.add(self._at_tick)
        self._player.begin(trial)

    def _source(self, tape: TapeSnapshot | None, trial_file: Path) -> ReplaySource:
        return ReplaySource(tape, trial_file.with_name("overlay"), self._options.allow_side_effects)

    def run(self, preloaded: set[str]) -> NoReturn:
        try:
            program.run(self._options, preloaded, self._interceptors.files)
        except BaseException as error:
            self._end(error)
        for thread in program.other_threads():
            thread.join()
        self._end(None)

    def _end(self, error: BaseException | None) -> NoReturn:
        if isinstance(error, Exception):
            traceback.print_exception(error)
        self._player.game_ended(error)

    def _end_of_thread(self, failure: threading.ExceptHookArgs) -> None:
        if self._runtime.core.pump.idle_owner_id == threading.get_ident():
            self._end(failure.exc_value)

    def _exit_at_once(self, exit: Any, status: int) -> None:
        if self._runtime.is_open() and not is_ours(sys._getframe(1)):
            self._end(None)
        exit(status)

    def _at_tick(self) -> None:
        player, taker = self._player, self._taker
        if player.tick() == 0:
            player.take_over()
        # A copy comes back from `take_now` with a trial of its own.
        while player.tick() == player.trial.checkpoint_at and taker and self._orders:
            orders, self._orders = self._orders, None
            player.obstacle = taker.take_now(orders, lambda x: player.send(Checkpointed(x)))

    def _on_woken(self, woken: Woken) -> None:
        assert self._taker is not None and woken.order.query_file is not None
        with unwatched():
            trial = unpack((path := Path(woken.order.query_file)).read_bytes(), Trial)
        self._taker.replay(self._source(None, path), Differences([], None))
        self._taker.open_devices(headless=True)
        self._taker.take_only_when_asked()
        # A checkpoint blocks all signals, and `faulthandler` must see these to name a crash's line.
        fatal = signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT
        signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
        if (orders := woken.descriptors.get("orders")) is not None:
            self._orders = socket.socket(fileno=orders)
        self._player.begin(trial, woken.descriptors["channel"])
