"""The process of a new generation, as the old one sees it."""

from __future__ import annotations

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from time import monotonic

import psutil

from ..._options.launch_context import LaunchContext
from ..._platform import supervisor
from ..._platform.exits import describe_exit
from ..._platform.inheritance import start_python
from ..._protocol.errors import DebugError
from ..._protocol.limits import SECONDS_TO_LOAD
from ..checkpoints.checkpoint import Checkpoint, CopyFailedError
from .link import GenerationLink
from .messages import Accepted, Ended, Failed, Handover, Plan, Position, Ready
from .supervision import Supervision

_SECONDS_TO_EXIT = 2.0  # for a process that has closed its link


class NextGeneration:
    """A game that is on its way to a tick. Its methods raise DebugError if it cannot arrive."""

    def __init__(self, link: socket.socket, pid: int) -> None:
        self._link = GenerationLink(link, SECONDS_TO_LOAD)
        self.pid = pid
        self.position: Position | None = None
        self.heard_at = monotonic()
        self.is_ready = False
        self._has_accepted = False

    def send_plan(self, plan: Plan) -> None:
        with self._explaining_loss():
            self._link.send(plan)

    def listen(self, seconds: float) -> None:
        """Take in its next message, if that comes within the time."""
        with self._explaining_loss():
            if self._link.has_news(seconds):
                self._receive()

    def _receive(self) -> None:
        message, self.heard_at = self._link.receive(), monotonic()
        match message:
            case Position():
                self.position, self.pid = message, message.pid
            case Ready():
                self.is_ready = True
            case Accepted():
                self._has_accepted = True
            case Failed():
                raise message.as_error()

    def hand_over(self, handover: Handover, sockets: list[socket.socket]) -> None:
        """Returns once it has accepted them."""
        with self._explaining_loss():
            self._link.send(handover)
            self._link.send_sockets(sockets, self.pid)
            while not self._has_accepted:
                self._receive()

    def send_last(self, ended: Ended) -> None:
        with contextlib.suppress(EOFError, OSError):
            self._link.send_last(ended)

    @contextlib.contextmanager
    def _explaining_loss(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            message = f"The game that was started again said nothing for {SECONDS_TO_LOAD:.0f} s."
            raise DebugError("failed", message) from None
        except EOFError:
            with contextlib.suppress(EOFError, OSError):
                while True:  # It may have said why.
                    self._receive()
            raise self._loss() from None

    def _loss(self) -> Exception:
        """Why it has closed its link."""
        raise NotImplementedError

    def kill(self) -> None:
        """Any thread may call it. It has had no side effect, so it has started no program."""
        raise NotImplementedError

    def pids(self) -> set[int]:
        return {self.pid}

    def close(self) -> None:
        self._link.close()


class StartedGeneration(NextGeneration):
    """One that runs from the game's first line."""

    def __init__(
        self,
        context: LaunchContext,
        run_id: str,
        supervision: Supervision,
        outputs: tuple[int, int],
        tape: int,
    ) -> None:
        """Starts its process, with `outputs` as its standard streams. Raises OSError."""

        def describe(numbers: list[int]) -> tuple[list[str], dict[str, str]]:
            environment = context.environment | supervisor.telling(supervision.pid, numbers[1])
            return context.command(seek_link=numbers[0], id=run_id), environment

        to_supervisor = supervision.for_next_generation()
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as undo:
            undo.callback(ours.close)
            self._process = start_python(
                describe,
                [tape],
                [theirs, to_supervisor],
                cwd=context.cwd,
                stdout=outputs[0],
                stderr=outputs[1],
            )
            undo.pop_all()
        super().__init__(ours, self._process.pid)

    def _loss(self) -> DebugError:
        try:
            status = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return DebugError("failed", "The game that was started again has closed its files.")
        cause = describe_exit(status, "")[0].replace("The game", "When it was run again, the game")
        return DebugError("failed", cause, {"exit_status": status})

    def pids(self) -> set[int]:
        return {self.pid, self._process.pid}

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


class WokenGeneration(NextGeneration):
    """One that runs from a checkpoint. Its methods may also raise CopyFailedError."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        supervision: Supervision,
        outputs: tuple[int, int],
        tapes: list[int],
    ) -> None:
        descriptors = {"stdin": 0, "stdout": outputs[0], "stderr": outputs[1]}
        descriptors["supervisor"] = supervision.for_next_generation().fileno()
        descriptors |= {str(number): number for number in tapes}
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as undo:
            undo.callback(ours.close)
            self._copy = checkpoint.wake(None, descriptors | {"channel": theirs.fileno()})
            undo.pop_all()
        self._process: psutil.Process | None = None
        super().__init__(ours, 0)

    def send_plan(self, plan: Plan) -> None:
        try:
            with contextlib.suppress(EOFError, TimeoutError):
                self._link.send(plan)
            self._copy.await_ready()
        finally:
            self.pid = self._copy.pid
            with contextlib.suppress(psutil.Error):  # It knows a pid that has been given out again.
                self._process = psutil.Process(self.pid) if self.pid else None

    def _loss(self) -> CopyFailedError:
        return CopyFailedError(self._copy.checkpoint, "its copy has died")

    def kill(self) -> None:
        self._copy.kill()
        if self._process is not None:
            with contextlib.suppress(psutil.Error):
                self._process.kill()
                self._process.wait(_SECONDS_TO_EXIT)

    def close(self) -> None:
        super().close()
        self._copy.let_go()
