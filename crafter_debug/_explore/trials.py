"""Has trials played, each in a process of its own, and keeps the checkpoints that they leave."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import msgspec
from msgspec.structs import replace

from .._discovery.folder import create_private
from .._options.options import Options
from .._plans.moves import Move, first_ticks, length, shared_ticks
from .._platform.exits import last_lines
from .._platform.inheritance import passing
from .._platform.processes import UTF8_OUTPUT, end_group, kill_group, start_group
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.framing import FrameReader, unpack
from .._protocol.limits import SECONDS_TO_LOAD
from .._run.trial_messages import Checkpointed, Fault, Loaded, Message, Progress, Report, Trial
from .._timetravel.checkpoints.checkpoint import Checkpoint, CopyFailedError, close_all, socket_pair
from .._timetravel.files.removal import remove_folder
from .._timetravel.tape.packing import pack

_MOST_CHECKPOINTS = 128
_CHECKPOINT_MEMORY = 2**30
_WORTH_A_CHECKPOINT = 30  # ticks that it saves
_MOST_FAILED_COPIES = 5
_SECONDS_OF_GRACE = 5.0  # for a game to tell of its own hang
_FRAME = re.compile(r'  File "(.*)", line (\d+)')
_FATAL = re.compile(
    r"(?:Fatal Python error|Windows fatal exception): (.*)(?s:.*?)Current thread.*\n"
    r'((?:  File ".*", line \d+.*\n?)+)'
)


class Ended(Exception):
    """The trial was ended from outside."""


@dataclass(eq=False)
class _Running:
    """A trial that is being played."""

    kill: Callable[[], None]
    #: When it counts as hanging, unless it is heard from.
    silent_by: float
    #: The last tick of its plan that it is known to have finished.
    tick: int
    was_killed_as: str | None = None


class Trials:
    """Plays trials of one game. Any thread may ask for one."""

    def __init__(
        self, options: Options, cwd: Path, scratch: Path, on_load: Callable[[Loaded], None]
    ) -> None:
        self._options, self._cwd, self._scratch = options, cwd, scratch
        self._on_load = on_load
        self._lock = threading.Lock()  # guards the fields below
        #: Each with the plan that leads to it.
        self._checkpoints: dict[Checkpoint, list[Move]] = {}
        self._running: list[_Running] = []
        #: Those that have left a checkpoint, which is in their process group.
        self._first_processes: list[subprocess.Popen[bytes]] = []
        self._failed_copies = 0
        self._is_stopped = self._has_died = False
        #: Why trials have left no checkpoint, if one has not.
        self.obstacle: str | None = None
        if sys.platform != "linux" or not options.checkpoints:
            self.obstacle = "they need Linux" if options.checkpoints else "they are switched off"
        self._can_fork = self.obstacle is None
        #: What went wrong with the checkpoints that there were, if no more are taken.
        self.failure: str | None = None
        self.ticks = 0

    def has_checkpoints(self) -> bool:
        return bool(self._checkpoints)

    def play(self, trial: Trial) -> Report:
        """It may leave a checkpoint after its old ticks. Raises Ended."""
        while True:
            start, plan = self._start_for(trial.plan, trial.old_ticks)
            wish = trial.old_ticks if self._can_fork else None
            if wish is not None and start is not None and wish < length(plan) + _WORTH_A_CHECKPOINT:
                wish = None
            try:
                how = replace(trial, checkpoint_at=wish, tells_each_tick=self._has_died)
                if (report := self._play(how, start)) is not None:
                    return report
                self._has_died = True
            except CopyFailedError as failure:
                self._drop(failure.checkpoint)
                self._failed_copies += 1
                if self._failed_copies >= _MOST_FAILED_COPIES and len(self._checkpoints) < 2:
                    self._can_fork, self.failure = False, str(failure)

    def _start_for(self, plan: list[Move], old_ticks: int) -> tuple[Checkpoint | None, list[Move]]:
        """Never one beyond `old_ticks`, or the report would depend on which ones are kept."""
        old = first_ticks(plan, old_ticks)
        with self._lock:
            latest_first = sorted(self._checkpoints.items(), key=lambda x: -x[0].info.tick)
        return next(
            (x for x in latest_first if shared_ticks(x[1], old) == length(x[1])), (None, [])
        )

    def _play(self, trial: Trial, start: Checkpoint | None) -> Report | None:
        """None if its process has died, and it is not known in which tick."""
        with contextlib.ExitStack() as stack:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            stack.callback(remove_folder, folder)
            with create_private(folder / "trial") as file:
                file.write(pack(trial))
            log = stack.enter_context((folder / "log").open("wb")).fileno()
            orders: list[socket.socket] = []  # until a checkpoint has taken its other end
            stack.callback(close_all, orders)
            with contextlib.ExitStack() as theirs:
                given = {}
                if trial.checkpoint_at is not None:
                    ours, other = socket_pair()
                    orders.append(ours)
                    given["orders"] = theirs.enter_context(other).fileno()
                if start is None:
                    pipe, kill = self._start_process(stack, folder / "trial", log, given, orders)
                else:
                    pipe, kill = self._wake(stack, start, folder / "trial", log, given)
            patience = SECONDS_TO_LOAD if start is None else trial.hang_seconds
            tick = start.info.tick - (trial.tape[1] if trial.tape else 0) if start else 0
            running = _Running(kill, monotonic() + patience + _SECONDS_OF_GRACE, tick)
            with self._lock:
                if self._is_stopped:
                    raise Ended
                self._running.append(running)
            stack.callback(self._running.remove, running)
            report = self._listen(pipe, trial, orders, running)
            if report is None:
                if running.was_killed_as == "stopped":
                    raise Ended
                if trial.plan and not trial.tells_each_tick:
                    return None
                report = _without_a_report(trial, running, folder / "log")
            if report.error is not None:
                output = last_lines(folder / "log")
                message = f"The game cannot be explored. {report.error}"
                message += f" Its last output:\n{output}" * bool(output)
                raise DebugError("failed", message, {"output": output})
            self.obstacle = report.obstacle or self.obstacle
            return report

    def _start_process(
        self,
        stack: contextlib.ExitStack,
        file: Path,
        log: int,
        given: dict[str, int],
        orders: list[socket.socket],
    ) -> tuple[int, Callable[[], None]]:
        link = given.get("orders")
        options = self._options._replace(trial_file=str(file), seek_link=link, owner=os.getpid())
        process = start_group(
            options.command("-u"),
            cwd=self._cwd,
            env=options.environment() | UTF8_OUTPUT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            **passing([*given.values()]),
        )
        assert process.stdout is not None
        stack.enter_context(process.stdout)

        def end() -> None:
            if link is not None and not orders:
                self._first_processes.append(process)
            else:
                end_group(process)

        stack.callback(end)
        return process.stdout.fileno(), functools.partial(kill_group, process)

    def _wake(
        self,
        stack: contextlib.ExitStack,
        start: Checkpoint,
        file: Path,
        log: int,
        given: dict[str, int],
    ) -> tuple[int, Callable[[], None]]:
        outlet, inlet = os.pipe()
        stack.callback(os.close, outlet)
        with open(os.devnull, "rb") as nothing, open(inlet, "wb"):  # noqa: PTH123
            streams = {"stdin": nothing.fileno(), "stdout": log, "stderr": log, "channel": inlet}
            copy = start.wake(file, streams | given)
        stack.callback(copy.end)
        copy.await_ready()
        return outlet, copy.kill

    def _listen(
        self, pipe: int, trial: Trial, orders: list[socket.socket], running: _Running
    ) -> Report | None:
        frames = FrameReader()
        while data := os.read(pipe, 2**18):
            frames.feed(data)
            while (body := frames.next_body()) is not None:
                match message := msgspec.convert(from_wire(unpack(body)), Message):
                    case Report():
                        return message
                    case Loaded():
                        self._on_load(message)
                    case Progress(ticks, tick):
                        running.tick = max(running.tick, tick)
                        with self._lock:
                            self.ticks += ticks
                        patience = trial.hang_seconds if ticks else SECONDS_TO_LOAD
                        running.silent_by = monotonic() + patience + _SECONDS_OF_GRACE
                    case Checkpointed(info):
                        plan = first_ticks(trial.plan, trial.checkpoint_at or 0)
                        self._keep(Checkpoint(info, orders.pop()), plan)
        return None

    # Checkpoints

    def _keep(self, checkpoint: Checkpoint, plan: list[Move]) -> None:
        """Those that were not used for longest make room, but not the first, which all can use."""
        checkpoint.measure()
        with self._lock:
            self._checkpoints[checkpoint] = plan
            by_use = sorted(self._checkpoints, key=lambda x: (not self._checkpoints[x], x.used_at))
        size = sum(each.bytes for each in by_use)
        for left, each in zip(range(len(by_use), 2, -1), by_use, strict=False):
            if left > _MOST_CHECKPOINTS or size > _CHECKPOINT_MEMORY:
                size -= each.bytes
                self._drop(each)

    def _drop(self, checkpoint: Checkpoint) -> None:
        with self._lock:
            is_there = self._checkpoints.pop(checkpoint, None) is not None
        if is_there:
            checkpoint.end()

    # Ending them

    def end_silent(self) -> None:
        """Native code may hang in such a way that no thread of that process can tell."""
        for each in self._running.copy():
            if monotonic() > each.silent_by:
                each.was_killed_as = "hang"
                each.kill()

    def stop(self) -> None:
        """End the trials that are under way, and refuse others until `go_on`."""
        with self._lock:
            self._is_stopped, running = True, self._running.copy()
        for each in running:
            each.was_killed_as = "stopped"
            each.kill()

    def go_on(self) -> None:
        self._is_stopped = False

    def close(self) -> None:
        """Once no trial is under way."""
        checkpoints = [*self._checkpoints]
        for checkpoint in checkpoints:
            checkpoint.tell_to_end()
        for checkpoint in checkpoints:
            self._drop(checkpoint)
        while self._first_processes:
            end_group(self._first_processes.pop())


def _without_a_report(trial: Trial, running: _Running, log: Path) -> Report:
    """For a process that has died, or that had to be killed."""
    if not trial.plan:
        return Report(0, error="Its process ended before any input was given.")
    if running.was_killed_as == "hang":
        fault = Fault("hang", "The game is stuck in native code", ("hang",))
    elif fatal := _FATAL.search(last_lines(log, most=10_000)):
        message, stack = fatal[1], _FRAME.findall(fatal[2])
        file, line = next((x for x in stack if x[0] in trial.known), stack[0])
        fault = Fault("crash", message, ("crash", message, file, line), file, int(line), True)
    else:
        fault = Fault("crash", "The game's process has died", ("crash",), is_native=True)
    return Report(min(running.tick + 1, length(trial.plan)), fault)
