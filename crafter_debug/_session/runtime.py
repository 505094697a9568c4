"""A core with everything that leads to it: socket, descriptor, captured output and engine."""

from __future__ import annotations

import atexit
import contextlib
import os
import secrets
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from .._core import handlers
from .._core.core import Core
from .._core.registry import Registry
from .._core.requests.request import Request
from .._discovery.descriptor import announce, explaining_failure, withdraw
from .._discovery.vitals import SharedPage, new_page
from .._engines import loaded as engines
from .._linedebug.debugger import LineDebugger
from .._protocol.limits import MAX_NAME
from .._transport.socket_state import SocketState
from . import calls, finalization
from .frame_driver import FrameDriver
from .session_state import SessionState
from .stdio import OutputCapture

if TYPE_CHECKING:
    from .._transport.connection import Connection
    from .._transport.server import Server

_ON_ANOTHER_ENGINE = (
    "On another engine, call crafter_debug.pump() once a frame, and tick if "
    "crafter_debug.advance()."
)
_NO_HOOK = (
    "No frame hook was found so far: the program has not imported pygame, pyglet or arcade. If it "
    f"is still starting, wait. {_ON_ANOTHER_ENGINE}"
)
_NO_FRAME_YET = f"The game has not shown its first frame yet. {_ON_ANOTHER_ENGINE}"


def name_of(script: Path) -> str:
    return (script.absolute().parent.name if script.stem == "__main__" else script.stem) or "python"


class SessionRuntime:
    """An open session: a core with its socket, descriptor, captured output and frame hook.

    It is the core's `HostServices`. Clients connect at once, and are heard after `start_serving`.
    """

    #: The one that `run` opened, which a session of the game's own adopts.
    launcher_runtime: ClassVar[SessionRuntime | None] = None

    def __init__(
        self,
        name: str,
        *,
        port: int | None,
        capture: Literal["nothing", "streams", "descriptors"],
        start_paused: bool,
        has_default_name: bool = False,
        id: str | None = None,
        session_state: SessionState | None = None,
    ) -> None:
        self.name = session_state.name if session_state else _checked(name)
        #: Whether a name from the game's own session is better.
        self.has_default_name = (
            session_state.has_default_name if session_state else has_default_name
        )
        self.id = id or secrets.token_hex(4)
        self.port: int | None = None
        self.descriptor_path: Path | None = None
        self._on_quit: Callable[[], object] | None = None
        self._before_exit: list[Callable[[], object]] = []
        self._before_forced_exit: list[Callable[[], object]] = []
        self._pid = os.getpid()
        self._output: OutputCapture | None = None
        self._server: Server | None = None
        self._ending: dict[str, Any] = {}
        with contextlib.ExitStack() as undo:
            token = session_state.token if session_state else secrets.token_hex(32)
            self.core = Core(token, calls.registry.copy(), self)
            undo.callback(self._release)
            undo.callback(self.core.close)
            if session_state is not None:
                self._inherit(session_state)
            self.line_debugger = LineDebugger(self.core)
            self.core.use_line_debugger(self.line_debugger)
            handlers.register(self.core)
            undo.callback(self.line_debugger.close)
            self.driver = FrameDriver(self.core)
            undo.callback(self.driver.patches.undo)
            if start_paused:
                self.core.pause("start", "started paused")
            if port is not None:
                self._listen(port, session_state, undo)
            if capture != "nothing":
                self._output = OutputCapture(self.core.timeline)
                undo.callback(self._output.close)
                if capture == "descriptors":
                    self._output.add_descriptors()
            calls.current = self.core
            atexit.register(self.close)
            self._undo = undo.pop_all()

    def _release(self) -> None:
        self._on_quit = None
        self.driver.release()
        self.core.release()

    def _inherit(self, session_state: SessionState) -> None:
        made = session_state.handles_made, session_state.breaks_made
        self.core.continue_from(session_state.generation, session_state.last_seq, *made)

    def _listen(
        self, port: int, session_state: SessionState | None, undo: contextlib.ExitStack
    ) -> None:
        from .._transport.server import Server

        with explaining_failure():
            self._shared = shared = SharedPage(
                self.id, session_state.page if session_state else None
            )
        undo.callback(shared.close)
        undo.callback(self.core.run_state.move_page, new_page())
        self.core.run_state.move_page(shared.page)
        self._server = server = Server(
            self.core, port, session_state.sockets if session_state else None
        )
        undo.callback(server.stop)
        # First, so that its last replies can still leave.
        undo.callback(lambda: self.core.close(**self._ending))
        self.port = server.port
        self._announce()
        undo.callback(self._withdraw)

    def start_serving(self) -> None:
        if self._server is not None:
            self._server.start_serving()

    def inherited_clients(self) -> list[Connection]:
        return self._server.inherited_connections if self._server else []

    def cancel_all_but(self, request: Request, cause: str) -> None:
        for other in self.core.requests.everything():
            if other is not request:
                self.core.requests.abort(other, "cancelled", cause)

    def export_state(self, request: Request, cause: str) -> tuple[SessionState, list[Connection]]:
        """Fall silent for an exec. Only `request` is left for the next generation to answer."""
        core, server = self.core, self._server
        assert server is not None
        listener = server.freeze()
        self.cancel_all_but(request, cause)
        sockets = SocketState(
            listener, [connection.export_state() for connection in server.inherited_connections]
        )
        self._flush_briefly(self._output.close if self._output else None)
        core.run_state.leave_page_to(generation := core.gate.generation + 1)
        identity = self.name, self.has_default_name, core.token, generation
        counts = core.timeline.last_seq, core.names.handles.made, core.breaks.made
        return SessionState(
            *identity, sockets, self._shared.descriptor, *counts
        ), server.inherited_connections

    def _announce(self) -> None:
        if self.port is None:
            return
        with explaining_failure():
            self.descriptor_path = announce(
                id=self.id,
                name=self.name,
                port=self.port,
                token=self.core.token,
                page=self._shared.path,
            )

    def _withdraw(self) -> None:
        if self.descriptor_path is not None:
            withdraw(self.descriptor_path)

    def is_open(self) -> bool:
        return calls.current is self.core

    def flush_output(self) -> None:
        """Put all output so far on the timeline."""
        if self._output is not None:
            self._output.flush()

    def close(self, **ending: Any) -> None:
        """`ending` is the `cause`, and any facts, for those who still wait."""
        if not self.is_open():
            return
        calls.current, self._ending = None, ending
        atexit.unregister(self.close)
        self._withdraw()
        if self.core.pump.is_inside():  # The command that called us still has a reply to send.
            self.core.pump.afterwards.append(self._undo.close)
        else:
            self._undo.close()

    def hang_up(self, **ending: Any) -> None:
        """Like `close`, for a process that is about to vanish. It leaves the game's streams be."""
        self._withdraw()
        with self.core.faults.contained("answering the last requests"):
            self.core.close(**ending)
        if self._server is not None:
            self._server.stop()

    def after_fork_in_child(self) -> None:
        """In a forked child, which has none of our threads. It must take no lock of theirs."""
        calls.current = None
        self.driver.after_fork_in_child()
        if self._server is not None:
            self._server.after_fork_in_child()
        if self._output is not None:
            self._output.after_fork_in_child()

    def adopt(self, name: str | None, start_paused: bool, capture_stdio: bool) -> None:
        """From now on the game pumps and gates for itself."""
        if capture_stdio and self._output is not None:
            self._output.add_descriptors()
        if name is not None and self.has_default_name:
            self.name = _checked(name)
            self._announce()
        if start_paused and not (self.core.tape and self.core.tape.replaying):
            self.core.pause("start", "started paused")
        self.core.gate.forget_hook()

    def release(self) -> None:
        self._on_quit = None
        self.core.registry.reset_to(calls.registry)
        self.core.gate.expect_hook()

    # What the core asks

    def identity(self) -> dict[str, Any]:
        adapter, gate = self.driver.adapter, self.core.gate
        has_begun = gate.frame or gate.run_state.is_at_line() or gate.generation
        lacks_frame = gate.gated_by_engine() and not has_begun
        notice = (_NO_FRAME_YET if adapter else _NO_HOOK) if lacks_frame else None
        return {
            "id": self.id,
            "name": self.name,
            "pid": self._pid,
            "port": self.port,
            "engine": adapter.name if adapter else None,
            "notice": notice,
        }

    def default_capture(self) -> Callable[[], object] | None:
        return self.driver.capture() or engines.display_capture()

    def as_picture(self, captured: object) -> object:
        return engines.as_picture(captured)

    def serve_until(self, done: Callable[[], bool]) -> None:
        self.driver.serve_until(done)

    def call_on_quit(self, on_quit: Callable[[], object] | None) -> None:
        self._on_quit = on_quit

    def tell_quit(self) -> None:
        if self._on_quit is not None:
            self._on_quit()

    def call_before_exit(self, *actions: Callable[[], object]) -> None:
        """They run once, however the process ends, on any thread."""
        self._before_exit += actions

    def call_before_forced_exit(self, action: Callable[[], object]) -> None:
        """It runs before those, if it is not the game that ends the process."""
        self._before_forced_exit.append(action)

    def prepare_forced_exit(self) -> None:
        while self._before_forced_exit:
            with self.core.faults.contained("finishing the game's files"):
                self._before_forced_exit.pop(0)()

    def prepare_exit(self) -> None:
        while self._before_exit:
            with self.core.faults.contained("cleaning up"):
                self._before_exit.pop(0)()

    def exit_now(self, status: int = 0) -> None:
        self.prepare_forced_exit()
        self.prepare_exit()
        self._withdraw()
        self._flush_briefly(self._output.flush if self._output else None)
        os._exit(status)

    @staticmethod
    def _flush_briefly(finish: Callable[[], None] | None) -> None:
        """A stuck thread may hold a stream's lock, so this gets a thread and a limit."""

        def flush() -> None:
            with contextlib.suppress(OSError, ValueError, AttributeError):
                sys.stdout.flush()
            if finish is not None:
                finish()

        with contextlib.suppress(RuntimeError):
            flusher = threading.Thread(target=flush, name="crafter-debug flush", daemon=True)
            flusher.start()
            flusher.join(0.2)


def _leave_to_parent() -> None:
    if calls.current is not None and isinstance(runtime := calls.current.host, SessionRuntime):
        runtime.after_fork_in_child()


# Before any session's own, so that it runs after them.
atexit.register(finalization.await_collection)
atexit.register(lambda: calls.registry.reset_to(Registry()))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)


def _checked(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"A session's name is 1 to {MAX_NAME} characters: Session('cave').")
    return name
