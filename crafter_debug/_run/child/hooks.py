"""Patches the clocks, the random numbers and the engine for a game that is about to run."""

from __future__ import annotations

import contextlib
import functools
import secrets
import threading
import time
from pathlib import Path

from ..._core.loop.clock import GameClock
from ..._discovery.liveness import start_time
from ..._engines.base import is_version_1
from ..._engines.loaded import ADAPTERS
from ..._engines.standard_time import StandardTime
from ..._linedebug.breakpoints import Breakpoint
from ..._options.launch_context import LaunchContext
from ..._options.options import Options
from ..._platform.code_origin import main_script
from ..._platform.patches import Patches
from ..._session.runtime import SessionRuntime
from ..._timetravel.inputs.all_inputs import record_inputs
from ..._timetravel.interceptors import Interceptors, ReplaySource, start_of
from ..._timetravel.program_files import ProgramFiles
from ..._timetravel.reloading.reloader import Reloader
from . import hotkeys, launchers, program, threads
from .seeding import seed_everything


def make_interceptors(
    context: LaunchContext, runtime: SessionRuntime, source: ReplaySource | None
) -> Interceptors:
    options, tape = launchers.as_script(context.options), source and source.tape
    # On a tape of version 1, the launcher was the game.
    if options is not context.options and tape and tape.summary.version == 1:
        options = context.options
    seed = secrets.randbits(64) if options.seed is None else options.seed
    name = options.module or Path(options.script or "").name
    start = start_of(name, options.args, seed, context.hash_seed)
    interceptors = Interceptors(runtime, program.folder_of(options), start, source)
    if tape:
        interceptors.files.expect_reloads(tape.summary.mutations)
    return interceptors


def install(runtime: SessionRuntime, options: Options, interceptors: Interceptors | None) -> None:
    driver, gate = runtime.driver, runtime.core.gate
    driver.drive_game(headless=options.headless)
    if options.hotkeys and not options.headless:
        driver.use_hotkeys(functools.partial(hotkeys.press, runtime))
    standard_time = StandardTime(driver.patches, lambda: driver.thread, driver.tape)

    seeded = options.seed is not None
    always_virtual = options.headless or seeded

    def start_clock() -> None:
        if driver.clock is not None:
            driver.clock.add_engine(always_virtual=always_virtual)
            return
        clock = GameClock(gate, runtime.core.work_timer, always_virtual=always_virtual)
        standard_time.report_waits_to(clock)
        # It starts only then: without frames, nothing would make virtual time pass.
        driver.use_clock(clock, functools.partial(standard_time.start, clock, seeded=seeded))

    def start_clock_without_engine() -> None:
        clock = GameClock(gate, runtime.core.work_timer, always_virtual=False, has_engine=False)
        driver.use_clock(clock, lambda: None)
        standard_time.start(clock, seeded=False)

    def is_evaluating() -> bool:
        return (
            interceptors is not None
            and runtime.core.pump.is_inside()
            and not interceptors.tape.mutations.is_mutating
        )

    threads.hide_ours(driver.patches)
    if interceptors is not None:
        record_inputs(interceptors, lambda: gate.tick, driver.patches)
    for package in ADAPTERS:
        driver.watch_for(package, start_clock)
    driver.found_no_engine.add(start_clock_without_engine)
    if (seed := int(interceptors.start.seed) if interceptors else options.seed) is not None:
        seed_everything(seed, driver.patches, is_evaluating)
    files = interceptors.files if interceptors else _watch_files(options, driver.patches)
    _find_main_script(options, interceptors, files, driver.patches)
    reloader = Reloader(runtime.core, files, interceptors.tape.mutations if interceptors else None)
    reloader.reloaded.add(functools.partial(_move_breakpoints, runtime))
    if interceptors is not None:
        interceptors.tape.on_live.append(reloader.note_tape_left)
    if options.owner is not None:
        end_with(options.owner, runtime)


def _watch_files(options: Options, patches: Patches) -> ProgramFiles:
    """For a run without a tape, since a reload must know what was loaded."""
    files = ProgramFiles(program.folder_of(launchers.as_script(options)))
    files.watch(patches, from_source=False)
    if options.script is not None and launchers.as_script(options) is options:
        with contextlib.suppress(OSError):  # It may be a folder, whose modules are imported.
            files.load("__main__", str(Path(options.script).absolute()))
    return files


def _move_breakpoints(runtime: SessionRuntime) -> None:
    for each in runtime.core.breaks.table.copy().values():
        if isinstance(each, Breakpoint):
            each.follow_edit()
    runtime.line_debugger.sync()
    runtime.core.state_waiters.notify()


def _find_main_script(
    options: Options, interceptors: Interceptors | None, files: ProgramFiles, patches: Patches
) -> None:
    source = launchers.as_script(options).script
    if source is not None and Path(source).is_file():  # A framework may overwrite `__file__`.
        main_script.note_file(str(Path(source).absolute()))
    if interceptors is not None and is_version_1(interceptors.tape):
        return
    if interceptors is not None:
        launchers.check_framework_state(interceptors.files, patches)
    if (game := launchers.as_script(options)) is not options and game.script is not None:
        launchers.LaunchedScript(game.script, files, patches)


def end_with(owner: int, runtime: SessionRuntime) -> None:
    """Ends the game with its owner, even one that is killed and never closes its client."""

    def keep_watch() -> None:
        started = start_time(owner)
        while started is not None and start_time(owner) == started:
            time.sleep(0.25)
        runtime.exit_now()

    threading.Thread(target=keep_watch, name="crafter-debug owner", daemon=True).start()
