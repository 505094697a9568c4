"""The process of a new generation, as the old one sees it."""

from __future__ import annotations

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from time import monotonic

from ..._options.launch_context import LaunchContext
from ..._platform import supervisor
from ..._platform.exits import describe_exit
from ..._platform.inheritance import start_python
from ..._protocol.errors import DebugError
from ..._protocol.limits import SECONDS_TO_LOAD
from .link import GenerationLink
from .messages import Accepted, Ended, Failed, Handover, Plan, Position, Ready
from .supervision import Supervision

_SECONDS_TO_EXIT = 2.0  # for a process that has closed its link


class NextGeneration:
    """A game that is on its way to a tick. Its methods raise DebugError if it cannot arrive."""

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
        self._link = GenerationLink(ours, SECONDS_TO_LOAD)
        self.pid = self._process.pid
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
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_EXIT)
            raise self._loss() from None

    def _loss(self) -> DebugError:
        if (status := self._process.returncode) is None:
            return DebugError("failed", "The game that was started again has closed its files.")
        cause = describe_exit(status, "")[0].replace("The game", "When it was run again, the game")
        return DebugError("failed", cause, {"exit_status": status})

    def pids(self) -> set[int]:
        return {self.pid, self._process.pid}

    def kill(self) -> None:
        """Any thread may call it. It has had no side effect, so it has no children."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self._link.close()
