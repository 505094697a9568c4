"""A core with everything that leads to it: socket, descriptor, captured output and engine."""

from __future__ import annotations

import atexit
import contextlib
import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from .._core import handlers
from .._core.core import Core
from .._core.registry import Registry
from .._core.subscribers import Subscribers
from .._discovery.descriptor import announce, explaining_failure, withdraw
from .._discovery.vitals import SharedPage, new_page
from .._engines import loaded as engines
from .._engines.registry import ENGINES_IN_WORDS
from .._linedebug.debugger import LineDebugger
from .._linedebug.trace_owner import trace_owner
from .._platform.forking import after_games_fork
from .._protocol.escapes import from_wire, to_wire
from .._protocol.limits import MAX_NAME
from . import calls, finalization
from .frame_driver import FrameDriver
from .session_state import SessionIdentity, SessionState
from .stdio import OutputCapture

if TYPE_CHECKING:
    import socket

    from .._transport.connection import Connection
    from .._transport.server import Server

_ON_ANOTHER_ENGINE = (
    "On another engine, call crafter_debug.pump() once a frame, and tick if "
    "crafter_debug.advance()."
)
_NO_HOOK = (
    f"No frame hook was found so far: the program has not imported {ENGINES_IN_WORDS}. If it "
    f"is still starting, wait. {_ON_ANOTHER_ENGINE}"
)
_NO_FRAME_YET = f"The game has not shown its first frame yet. {_ON_ANOTHER_ENGINE}"

# The servers of the processes that this one was forked from. Their descriptors have been closed by
# number, so they must never be finalized.
_left_behind: list[Server] = []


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
        supervisor: int | None = None,
        earlier: SessionIdentity | None = None,
    ) -> None:
        """With `earlier`, it is a later generation, which no client sees before `take_over`."""
        self.name = earlier.name if earlier else _checked(name)
        #: Whether a name from the game's own session is better.
        self.has_default_name = earlier.has_default_name if earlier else has_default_name
        self._supervisor = supervisor
        self.id = id or secrets.token_hex(4)
        self.port: int | None = None
        self.descriptor_path: Path | None = None
        self._on_quit: Callable[[], object] | None = None
        self._before_exit: list[Callable[[], object]] = []
        self._before_forced_exit: list[Callable[[], object]] = []
        self._pid = os.getpid()
        self._output: OutputCapture | None = None
        self._wants_descriptors = False
        self._server: Server | None = None
        self._shared: SharedPage | None = None
        #: Called with the status, just before `exit_now` ends the process.
        self.exiting: Subscribers[Callable[[int], None]] = Subscribers()
        self._ending: dict[str, Any] = {}
        with contextlib.ExitStack() as undo:
            token = earlier.token if earlier else secrets.token_hex(32)
            self.core = Core(token, calls.registry.copy(), self)
            undo.callback(self._release)
            undo.callback(self.core.close)
            self.core.work_timer.collections.start()
            undo.callback(self.core.work_timer.collections.stop)
            if earlier is not None:
                self.core.continue_from(
                    earlier.generation, earlier.handles_made, earlier.breaks_made
                )
            self.line_debugger = LineDebugger(self.core)
            self.core.use_line_debugger(self.line_debugger)
            handlers.register(self.core)
            undo.callback(self.line_debugger.close)
            self.driver = FrameDriver(self.core)
            undo.callback(self.driver.patches.undo)
            if start_paused:
                self.core.pause("start", "started paused")
            if port is not None:
                self._listen(None if earlier else port, undo)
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

    def _listen(self, port: int | None, undo: contextlib.ExitStack) -> None:
        """Without a port, it is to take the session over from the generation before it."""
        undo.callback(self._close_page)
        if port is not None:
            self._share_page(None)
        self._start_server(port)
        undo.callback(lambda: self._server.stop() if self._server else None)
        # First, so that its last replies can still leave.
        undo.callback(lambda: self.core.close(**self._ending))
        self._announce()
        undo.callback(self._withdraw)

    def _start_server(self, port: int | None) -> None:
        from .._transport.server import Server

        self._server = Server(self.core, port)
        self.port = self._server.port()

    def _share_page(self, earlier: Path | None) -> None:
        with explaining_failure():
            self._shared = SharedPage(self.id, earlier)
        self.core.run_state.move_page(self._shared.page)

    def _close_page(self) -> None:
        if self._shared is not None:
            self.core.run_state.move_page(new_page())
            self._shared.close()

    def start_serving(self) -> None:
        if self._server is not None:
            self._server.start_serving()

    # From one generation to the next

    def next_identity(self) -> SessionIdentity:
        core = self.core
        named = self.name, self.has_default_name, core.token
        return SessionIdentity(
            *named, core.gate.generation + 1, core.names.handles.made, core.breaks.made
        )

    def start_again(self) -> None:
        """In a woken checkpoint: leave the session to the process that has it."""
        self._pid, self.port, self.descriptor_path = os.getpid(), None, None
        self._before_exit, self._before_forced_exit = [], []
        self.exiting.clear()
        self.driver.asked_to_end.clear()
        if self._server is not None:
            self._server.after_fork_in_child()
            _left_behind.append(self._server)
        if self._shared is not None:
            self._shared.let_go()
        self._server = self._shared = None
        self._wants_descriptors = self._output is not None and self._output.start_again()
        self.core.start_again()
        self.line_debugger.sync()

    def become(self, identity: SessionIdentity, supervisor: int) -> None:
        """After `start_again`: be a new generation, which is to `take_over`."""
        self.name, self.has_default_name = identity.name, identity.has_default_name
        self._supervisor = supervisor
        self.core.continue_from(identity.generation, identity.handles_made, identity.breaks_made)

    def start_threads_again(self) -> None:
        """After `become`."""
        self.core.start_threads_again()
        self._start_server(None)

    def capture_again(self) -> None:
        """After `become`: capture the descriptors, if the checkpoint's game did."""
        if self._output is not None and self._wants_descriptors:
            self._output.add_descriptors()

    def original_outputs(self) -> tuple[int, int]:
        """The descriptors that another process gets as its standard output and error."""
        self._flush_briefly(None)
        return (self._output.original(1), self._output.original(2)) if self._output else (1, 2)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[list[Connection]]:
        """Fall silent for a handover, and give the open connections. An error undoes that."""
        assert self._server is not None and self._shared is not None
        try:
            clients = self._server.freeze()
            self.core.run_state.move_page(new_page())
            yield clients
        except BaseException:
            if self.is_open():
                self.core.run_state.move_page(self._shared.page)
                with contextlib.suppress(OSError):  # The other may have announced itself.
                    self._announce()
                self._server.start_serving()
            raise
        self.descriptor_path = None  # It is the other's to withdraw.

    def export_state(self, carried: int) -> tuple[SessionState, list[socket.socket]]:
        """While `frozen`, with `carried` requests left for the next generation to answer."""
        assert self._server is not None and self._shared is not None
        connections, sockets = self._server.export_state(carried)
        entries, dropped = self.core.timeline.after(0)
        page, last_seq = str(self._shared.path), len(entries) + dropped
        return SessionState(connections, page, to_wire(entries), last_seq), sockets

    def take_over(
        self, state: SessionState, sockets: list[socket.socket], target: int
    ) -> list[Connection]:
        """Become the session, on the way to tick `target`. Raises OSError."""
        assert self._server is not None
        self.core.timeline.inherit(from_wire(state.entries), state.last_seq, target)
        clients = self._server.adopt(state.connections, sockets)
        self._share_page(Path(state.page))
        self.port = self._server.port()
        self._announce()
        return clients

    def page_descriptor(self) -> int:
        assert self._shared is not None
        return self._shared.descriptor

    def give_back_output(self) -> None:
        self._flush_briefly(self._output.close if self._output else None)

    # The descriptor, and the end

    def _announce(self) -> None:
        if self.port is None or self._shared is None:
            return
        with explaining_failure():
            self.descriptor_path = announce(
                id=self.id,
                name=self.name,
                port=self.port,
                token=self.core.token,
                page=self._shared.path,
                supervisor=self._supervisor,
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

    def offer_to_game(self) -> None:
        """A session that the game opens itself is to adopt this one."""
        SessionRuntime.launcher_runtime = self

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

    def keep_profiler_to_this_thread(self) -> None:
        trace_owner.keep_profiler_to_this_thread()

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
        for subscriber in self.exiting.all:
            subscriber(status)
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
after_games_fork(_leave_to_parent)


def _checked(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"A session's name is 1 to {MAX_NAME} characters: Session('cave').")
    return name
