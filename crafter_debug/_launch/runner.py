"""Opens the launcher's session, runs the game under it, and sees the game out."""

from __future__ import annotations

import atexit
import functools
import json
import sys
import threading
import time
from pathlib import Path
from types import TracebackType

from .._core.clock import GameClock, PlayTime
from .._core.frames import is_ours
from .._discovery.liveness import start_time
from .._engines.standard_time import StandardTime
from .._host.driver import ADAPTERS
from .._host.station import Station, name_of
from .._host.stdio import OUTPUT_KINDS
from . import program
from .chance import seed_everything
from .options import Options
from .process import LAST_LINES, describe_exit


def main(argument: str, preloaded: set[str]) -> None:
    options = Options(**json.loads(argument))
    default_name = name_of(Path(options.script or (options.module or "").replace(".", "/")))
    try:
        station = Station.launchers = Station(
            options.name or default_name,
            port=0,
            # Not the descriptors: what a dying process last writes to them would be lost.
            capture="streams",
            start_paused=options.paused,
            id=options.id,
        )
    except OSError as error:
        sys.exit(f"crafter-debug: {error}")
    station.has_default_name = options.name is None
    _hook(station, options)
    if options.owner is not None:
        _end_with(options.owner, station)
    if options.hold_on_crash:
        _hold_threads_too(station)
    status = 0
    # At exit, since the game may go on in a thread after its main one has returned.
    atexit.register(lambda: _see_out(station, status))
    try:
        program.run(options, preloaded)
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        raise
    except BaseException as error:
        status = 130 if isinstance(error, KeyboardInterrupt) else 1
        error.__traceback__ = _without_ours(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        if options.hold_on_crash and status == 1 and station.is_open():
            _hold(station, error)
        sys.excepthook = lambda *shown_already: None
        raise


def _hook(station: Station, options: Options) -> None:
    driver, gate = station.driver, station.core.gate
    driver.headless = options.headless
    driver.stand_aside(False)
    standard_time = StandardTime(driver.patches, lambda: driver.thread)

    def start_clock() -> None:
        if driver.clock is None:
            seeded = options.seed is not None
            driver.clock = GameClock(gate, always_virtual=options.headless or seeded)
            driver.clock.driven = not driver.gates_itself()
            driver.play_time = PlayTime(driver.clock, gate)
            # Only then: without frames, nothing would make virtual time pass.
            driver.expect_frames = functools.partial(
                standard_time.start, driver.clock, seeded=seeded
            )

    for package in ADAPTERS:
        driver.watch_for(package, start_clock)
    if options.seed is not None:
        seed_everything(options.seed, driver.patches)


def _without_ours(entry: TracebackType | None) -> TracebackType | None:
    kept = []
    while entry is not None:
        if not is_ours(entry.tb_frame):
            kept.append(entry)
        entry = entry.tb_next
    for outer in reversed(kept):
        entry = TracebackType(entry, outer.tb_frame, outer.tb_lasti, outer.tb_lineno)
    return entry


def _hold(station: Station, error: BaseException) -> None:
    core = station.core
    if not core.pump.is_for_caller() or not core.gate.frame:
        return  # A game that never reached a frame has failed to start, which is reported.
    print("crafter-debug: holding the crashed game until `crafter-debug quit`.", file=sys.stderr)
    core.pump.quit_requested = False
    core.note_crash(error)
    if station.driver.clock is not None:
        station.driver.clock.hold()
    try:
        station.driver.serve_until(lambda: core.pump.quit_requested)
    except KeyboardInterrupt:
        pass


def _hold_threads_too(station: Station) -> None:
    """Of which only the one that presents the frames is the game."""
    report = threading.excepthook

    def hook(failure: threading.ExceptHookArgs) -> None:
        report(failure)
        if isinstance(failure.exc_value, Exception) and station.is_open():
            _hold(station, failure.exc_value)

    threading.excepthook = hook


def _see_out(station: Station, status: int) -> None:
    if not station.is_open():  # This is a forked child.
        return
    station.flush_output()
    entries, _ = station.core.timeline.after(0)
    lines = [entry["message"] for entry in entries if entry["kind"] in OUTPUT_KINDS]
    cause, facts = describe_exit(status, "\n".join(lines[-LAST_LINES:]))
    station.close(cause=cause, **facts)


def _end_with(owner: int, station: Station) -> None:
    """Even if the owner is killed, and never gets to close its client."""

    def keep_watch() -> None:
        started = start_time(owner)
        while started is not None and start_time(owner) == started:
            time.sleep(0.25)
        station.exit_now()

    threading.Thread(target=keep_watch, name="crafter-debug owner", daemon=True).start()
