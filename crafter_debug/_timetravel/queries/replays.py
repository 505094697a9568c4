"""Starts the replays on the side that one request needs, and hears their answers."""

from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from socket import socket
from typing import Any

import msgspec

from ..._discovery.folder import create_private
from ..._engines.registry import HEADLESS_ENVIRONMENT
from ..._options.launch_context import LaunchContext
from ..._platform.exits import describe_exit, last_lines
from ..._platform.inheritance import passing
from ..._platform.processes import UTF8_OUTPUT, await_exit, end_group, kill_group, start_group
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire
from ..._protocol.framing import FrameReader, unpack
from ..checkpoints.checkpoint import Checkpoint, CopyFailedError, close_all, socket_pair
from ..checkpoints.messages import CheckpointInfo
from ..checkpoints.table import CheckpointTable
from ..files.removal import remove_folder
from ..tape.packing import pack
from .replay_query import QuerySpec

_SPARES = 5  # sockets for the checkpoints that one copy may leave

#: Told each tick that a replay has got to.
OnTick = Callable[[int], None]


class Replays:
    """A group of replays, which can be ended together. Any thread may use it."""

    def __init__(self, context: LaunchContext, scratch: Path, table: CheckpointTable) -> None:
        self._context = context
        self._scratch = scratch
        self._table = table
        self._changed = threading.Condition()  # guards the fields below
        self._running: list[Callable[[], None]] = []  # what kills each
        self._is_ended = False
        self._asking = 0

    @contextlib.contextmanager
    def group(self) -> Iterator[Replays]:
        """A part of this one, which ends with the block."""
        part = Replays(self._context, self._scratch, self._table)
        with self._ending_by(part.end):
            try:
                yield part
            finally:
                part.end()

    def end(self) -> None:
        """Returns once its processes and their folders are gone."""
        with self._changed:
            self._is_ended, running = True, self._running.copy()
        for kill in running:
            kill()
        with self._changed:
            self._changed.wait_for(lambda: not self._asking, timeout=5)

    @contextlib.contextmanager
    def _ending_by(self, kill: Callable[[], None]) -> Iterator[None]:
        with self._changed:
            self._require_wanted()
            self._running.append(kill)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(kill)

    def _require_wanted(self) -> None:
        if self._is_ended:
            raise DebugError("cancelled", "The replay was ended.")

    def ask(self, spec: QuerySpec, start: Checkpoint | None, on_tick: OnTick) -> dict[str, Any]:
        """From `start`, or from the game's first line. Raises CopyFailedError and OSError too."""
        with self._changed:
            self._require_wanted()
            self._asking += 1
        try:
            with contextlib.ExitStack() as stack:
                folder = Path(tempfile.mkdtemp(dir=self._scratch))
                stack.callback(remove_folder, folder)
                with create_private(path := folder / "query") as file:
                    file.write(pack(spec))
                log = stack.enter_context((folder / "log").open("wb")).fileno()
                if start is None:
                    return self._ask_new_process(stack, spec, path, log, on_tick)
                return self._ask_copy(stack, start, spec, path, log, on_tick)
        finally:
            with self._changed:
                self._asking -= 1
                self._changed.notify_all()

    def _ask_new_process(
        self, stack: contextlib.ExitStack, spec: QuerySpec, path: Path, log: int, on_tick: OnTick
    ) -> dict[str, Any]:
        process = start_group(
            self._context.command(query_file=str(path), headless=True, owner=os.getpid()),
            cwd=self._context.cwd,
            env=self._context.environment | HEADLESS_ENVIRONMENT | UTF8_OUTPUT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            **passing([spec.tape.file.descriptor]),
        )
        stack.enter_context(process)
        stack.callback(end_group, process)
        stack.enter_context(self._ending_by(functools.partial(kill_group, process)))
        assert process.stdout is not None
        if (answer := self._listen(process.stdout.fileno(), [], on_tick)) is None:
            cause, facts = describe_exit(
                await_exit(process) or 0, last_lines(path.with_name("log"))
            )
            raise DebugError("failed", f"The replay gave no answer. {cause}", facts)
        return answer

    def _ask_copy(
        self,
        stack: contextlib.ExitStack,
        start: Checkpoint,
        spec: QuerySpec,
        path: Path,
        log: int,
        on_tick: OnTick,
    ) -> dict[str, Any]:
        spares: list[socket] = []
        stack.callback(close_all, spares)
        with contextlib.ExitStack() as theirs:
            outlet, inlet = os.pipe()
            stack.callback(os.close, outlet)
            theirs.callback(os.close, inlet)
            nothing = theirs.enter_context(open(os.devnull, "rb")).fileno()  # noqa: PTH123
            tape = spec.tape.file.descriptor
            given = {
                "stdin": nothing,
                "stdout": log,
                "stderr": log,
                "channel": inlet,
                str(tape): tape,
            }
            for number in range(0 if spec.visited is None else _SPARES):
                ours, other = socket_pair()
                spares.append(ours)
                given[f"spare {number}"] = theirs.enter_context(other).fileno()
            copy = start.wake(path, given)
        stack.callback(copy.end)
        stack.enter_context(self._ending_by(copy.kill))
        try:
            copy.await_ready()
            if (answer := self._listen(outlet, spares, on_tick)) is None:
                raise CopyFailedError(start, "its copy has died")
        finally:
            self._require_wanted()
        return answer

    def _listen(self, pipe: int, spares: list[socket], on_tick: OnTick) -> dict[str, Any] | None:
        frames = FrameReader()
        while data := os.read(pipe, 2**18):
            frames.feed(data)
            while (body := frames.next_body()) is not None:
                match from_wire(unpack(body)):
                    case {"error": error}:
                        raise DebugError(**error)
                    case {"result": result}:
                        return dict(result)
                    case {"checkpoint": info}:
                        self._table.add(
                            Checkpoint(msgspec.convert(info, CheckpointInfo), spares.pop(0))
                        )
                    case {"tick": tick}:
                        on_tick(tick)
        return None
