"""The process in which `history` and `why` replay a tape. No client can see or reach it."""

from __future__ import annotations

import math
import os
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from ..._engines.base import Adapter
from ..._options.launch_context import LaunchContext
from ..._platform import stack_frames
from ..._session.runtime import SessionRuntime
from ..._timetravel.interceptors import ReplaySource
from ..._timetravel.queries.replay_queries import QUERIES, QuerySpec
from ..._timetravel.tape.packing import unpack
from . import hooks, program


def answer(context: LaunchContext, path: Path, preloaded: set[str]) -> NoReturn:
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the game prints goes to the log.
    spec = unpack(path.read_bytes(), QuerySpec)
    runtime = SessionRuntime("query", port=None, capture="nothing", start_paused=False)
    runtime.offer_to_game()
    core, driver = runtime.core, runtime.driver
    source = ReplaySource(spec.tape, path.with_name("overlay"), spec.allows_effects)
    interceptors = hooks.make_interceptors(context, runtime, source)
    query = QUERIES[spec.kind](core, interceptors, spec, pipe)

    def run_at_full_speed(adapter: Adapter) -> None:
        if driver.clock is not None:
            driver.clock.set_speed(math.inf)

    def end(error: BaseException | None) -> NoReturn:
        if error is not None:
            core.names.pin(stack_frames.of_traceback(error))
        ending, detail, _ = program.end_of(error)
        if ending == "crash":
            traceback.print_exception(error)
        if not program.other_threads():
            interceptors.tape.check_at_end()
        interceptors.tape.finish(ending, detail)
        query.game_ended()

    def end_of_thread(failure: threading.ExceptHookArgs) -> None:
        if core.pump.idle_owner_id == threading.get_ident():
            end(failure.exc_value)

    driver.attached.add(run_at_full_speed)
    threading.excepthook = end_of_thread
    hooks.install(runtime, context.options, interceptors)
    query.going_on()
    try:
        program.run(context.options, preloaded, interceptors.files)
    except BaseException as error:
        end(error)
    for thread in program.other_threads():
        thread.join()
    end(None)
