"""The process in which a question about the past is answered. No client can see or reach it."""

from __future__ import annotations

import math
import os
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from ..._engines.base import Adapter
from ..._options.launch_context import Life
from ..._platform import stack_frames
from ..._session.runtime import Station
from ..._timetravel.interceptors import Script
from ..._timetravel.queries.replay_queries import QUESTIONS, Inquiry
from ..._timetravel.tape.reader import TapeReader
from . import hooks, program


def answer(life: Life, path: Path, preloaded: set[str]) -> NoReturn:
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the game prints goes to the log.
    inquiry = Inquiry.unpack(path.read_bytes())
    station = Station.launchers = Station("aside", port=None, capture="nothing", start_paused=False)
    core, driver = station.core, station.driver
    tape, tail = TapeReader(Path(inquiry.tape), inquiry.size), filter(None, [inquiry.tail])
    rig = hooks.make_rig(
        life, station, Script(tape, path.with_name("overlay"), inquiry.allows_effects, tail)
    )
    question = QUESTIONS[inquiry.kind](core, rig, inquiry, pipe)

    def attach(adapter: Adapter) -> None:
        rig.deck.attach(adapter)
        if driver.clock is not None:
            driver.clock.speed = math.inf

    def end(error: BaseException | None) -> NoReturn:
        if error is not None:
            core.names.pinned = stack_frames.of_traceback(error)
        ending, detail, _ = program.end_of(error)
        if ending == "crash":
            traceback.print_exception(error)
        if not program.other_threads():
            rig.deck.check_at_end()
        rig.deck.finish(ending, detail)
        question.game_ended()

    def end_of_thread(failure: threading.ExceptHookArgs) -> None:
        if core.pump.free_owner == threading.get_ident():
            end(failure.exc_value)

    driver.on_attach, threading.excepthook = attach, end_of_thread
    hooks.install(station, life.options, rig)
    question.going_on()
    try:
        program.run(life.options, preloaded, rig.files)
    except BaseException as error:
        end(error)
    for thread in program.other_threads():
        thread.join()
    end(None)
