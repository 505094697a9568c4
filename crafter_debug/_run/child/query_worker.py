"""A replay on the side, which answers one query. No client can see or reach it.

It is a process of its own that runs the game from its first line, or a copy of a checkpoint.
"""

from __future__ import annotations

import math
import os
import socket
import threading
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..._options.launch_context import LaunchContext
from ..._platform import stack_frames
from ..._session.runtime import SessionRuntime
from ..._timetravel.files.callers import unwatched
from ..._timetravel.interceptors import Differences, Interceptors, ReplaySource
from ..._timetravel.queries.kinds import QUERIES
from ..._timetravel.queries.replay_query import QuerySpec
from ..._timetravel.tape.packing import unpack
from . import hooks, program

if TYPE_CHECKING:
    from ..._timetravel.checkpoints.sleeper import Woken
    from ..._timetravel.checkpoints.taker import Taker


class QueryWorker:
    """Runs a game at full speed under a query, and tells that when the game ends."""

    def __init__(
        self, runtime: SessionRuntime, interceptors: Interceptors, spec: QuerySpec, pipe: int
    ) -> None:
        self._core, self._tape = runtime.core, interceptors.tape
        self.pipe = os.fdopen(pipe, "wb")
        self.query = QUERIES[spec.kind](runtime.core, interceptors, spec, self.pipe)
        threading.excepthook = self._end_of_thread

    def end(self, error: BaseException | None) -> NoReturn:
        """`error` is what has ended the game's program, if anything has."""
        if error is None:
            for thread in program.other_threads():
                thread.join()
        else:
            self._core.names.pin(stack_frames.of_traceback(error))
        ending, detail, _ = program.end_of(error)
        if ending == "crash":
            traceback.print_exception(error)
        if not program.other_threads():
            self._tape.check_at_end()
        self._tape.finish(ending, detail)
        self.query.game_ended()

    def _end_of_thread(self, failure: threading.ExceptHookArgs) -> None:
        if self._core.pump.idle_owner_id == threading.get_ident():
            self.end(failure.exc_value)


def _run_at_full_speed(runtime: SessionRuntime) -> None:
    if runtime.driver.clock is not None:
        runtime.driver.clock.set_speed(math.inf)


def answer(context: LaunchContext, path: Path, preloaded: set[str]) -> NoReturn:
    """From the game's first line."""
    pipe = os.dup(1)
    os.dup2(2, 1)  # What the game prints goes to the log.
    spec = unpack(path.read_bytes(), QuerySpec)
    runtime = SessionRuntime("query", port=None, capture="nothing", start_paused=False)
    runtime.offer_to_game()
    source = ReplaySource(spec.tape, path.with_name("sandbox"), spec.allows_effects)
    interceptors = hooks.make_interceptors(context, runtime, source)
    worker = QueryWorker(runtime, interceptors, spec, pipe)
    runtime.driver.attached.add(lambda adapter: _run_at_full_speed(runtime))
    hooks.install(runtime, context.options, interceptors)
    runtime.driver.found_no_engine.add(lambda: _run_at_full_speed(runtime))
    worker.query.going_on()
    try:
        program.run(context.options, preloaded, interceptors.files)
    except BaseException as error:
        worker.end(error)
    worker.end(None)


def begin_in_copy(
    runtime: SessionRuntime, interceptors: Interceptors, taker: Taker, woken: Woken, path: Path
) -> QueryWorker:
    """The game goes on from its checkpoint once this has returned."""
    from ..._timetravel.checkpoints.taker import Spares

    with unwatched():
        spec: QuerySpec = unpack(path.read_bytes(), QuerySpec, woken.tapes())
    source = ReplaySource(spec.tape, path.with_name("sandbox"), spec.allows_effects)
    taker.replay(source, Differences(spec.changed_modules, None))
    taker.open_devices(headless=True)
    _run_at_full_speed(runtime)
    worker = QueryWorker(runtime, interceptors, spec, woken.descriptors["channel"])
    spares = [socket.socket(fileno=x) for name, x in woken.descriptors.items() if "spare" in name]
    taker.leave_for_the_game(Spares(spares, worker.query.report_checkpoint, spec.replay))
    if spec.visited is not None:
        taker.leave_some_before(spec.visited)
    return worker
