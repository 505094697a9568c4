"""Takes hold of the clocks, the chance and the engine of a game that is about to run."""

from __future__ import annotations

import functools
import threading
import time
from pathlib import Path

from .._core.clock import GameClock, PlayTime
from .._core.frames import main_script
from .._discovery.liveness import start_time
from .._engines.adapter import is_version_1
from .._engines.patches import Patches
from .._engines.standard_time import StandardTime
from .._host.driver import ADAPTERS
from .._host.station import Station
from .._launch.options import Options
from .._replay.rig import Rig
from . import launchers, threads
from .chance import seed_everything


def install(station: Station, options: Options, rig: Rig | None) -> None:
    driver, gate = station.driver, station.core.gate
    driver.headless = options.headless
    gate.gated_by = "hook to come"
    standard_time = StandardTime(driver.patches, lambda: driver.thread, driver.tape)

    def start_clock() -> None:
        if driver.clock is None:
            seeded = options.seed is not None
            driver.clock = GameClock(gate, always_virtual=options.headless or seeded)
            standard_time.engines_clock = driver.clock
            driver.play_time = PlayTime(driver.clock, gate)
            # Only then: without frames, nothing would make virtual time pass.
            driver.expect_frames = functools.partial(
                standard_time.start, driver.clock, seeded=seeded
            )

    def is_look() -> bool:
        return rig is not None and station.core.pump.is_inside() and not rig.deck.edits.is_editing

    threads.hide_ours(driver.patches)
    for package in ADAPTERS:
        driver.watch_for(package, start_clock)
    if (seed := int(rig.start.seed) if rig else options.seed) is not None:
        seed_everything(seed, driver.patches, is_look)
    _follow_launcher(options, rig, driver.patches)
    if options.owner is not None:
        _end_with(options.owner, station)


def _follow_launcher(options: Options, rig: Rig | None, patches: Patches) -> None:
    script = launchers.as_script(options).script
    if script is not None and Path(script).is_file():  # Pygame Zero overwrites `__file__`.
        main_script.known_file = str(Path(script).absolute())
    if rig is not None and is_version_1(rig.deck):
        return
    if rig is not None:
        launchers.check_pgzero_state(rig.files, patches)
    if (game := launchers.as_script(options)) is not options and game.script is not None:
        launchers.LaunchedScript(game.script, rig.files if rig else None, patches)


def _end_with(owner: int, station: Station) -> None:
    """Even if the owner is killed, and never gets to close its client."""

    def keep_watch() -> None:
        started = start_time(owner)
        while started is not None and start_time(owner) == started:
            time.sleep(0.25)
        station.exit_now()

    threading.Thread(target=keep_watch, name="crafter-debug owner", daemon=True).start()
