"""Takes hold of the clocks, the chance and the engine of a game that is about to run."""

from __future__ import annotations

import functools
import secrets
import threading
import time
from pathlib import Path

from ..._core.loop.clock import GameClock, PlayTime
from ..._discovery.liveness import start_time
from ..._engines.base import is_version_1
from ..._engines.standard_time import StandardTime
from ..._options.launch_context import Life
from ..._options.options import Options
from ..._platform.patches import Patches
from ..._platform.stack_frames import main_script
from ..._session.frame_driver import ADAPTERS
from ..._session.runtime import Station
from ..._timetravel.interceptors import Rig, Script, start_of
from . import launchers, program, threads
from .seeding import seed_everything


def make_rig(life: Life, station: Station, script: Script | None) -> Rig:
    options = launchers.as_script(life.options)
    # On a tape of version 1, the launcher was the game.
    if options is not life.options and script and script.tape.survey().version == 1:
        options = life.options
    seed = secrets.randbits(64) if options.seed is None else options.seed
    name = options.module or Path(options.script or "").name
    start = start_of(name, options.args, seed, life.hash_seed)
    return Rig(station, program.folder_of(options), start, script)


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
