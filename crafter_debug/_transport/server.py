"""Listens on loopback, on a thread of its own."""

from __future__ import annotations

import contextlib
import socket
import threading
import traceback
from collections.abc import Callable
from time import monotonic, sleep

import trio

from .._core.core import Core
from .._protocol.errors import DebugError
from .._protocol.limits import MAX_CONNECTIONS
from .connection import Connection
from .pacing import Pacer
from .socket_state import OpenConnection

_POLL = 0.005
_SECONDS_FOR_REPLIES = 1.0
_FULL = DebugError(
    "busy", f"The host has {MAX_CONNECTIONS} connections, which is the limit. Close some."
)


def _listen_on(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=2 * MAX_CONNECTIONS)
    except OSError as error:
        raise OSError(
            error.errno,
            f"Cannot listen on port {port}: {error.strerror}. "
            "Leave `port` at 0 for any free one, or pass listen=False.",
        ) from None


class Server:
    """The listening socket, and the trio thread that serves its connections.

    The port is bound when the constructor returns. Nothing is read before `start_serving`.
    """

    def __init__(self, core: Core, port: int | None) -> None:
        """Without a port, it is to `adopt` the sockets of another process."""
        self._listener = None if port is None else _listen_on(port)
        self._core = core
        self._has_frozen = threading.Event()
        # Only the transport thread uses these seven, but while it is frozen.
        self._may_go_on = trio.Event()
        self._is_freezing = False
        self._is_stopping = False
        self._spare: socket.socket | None = None
        self._connections: dict[Connection, None] = {}
        self._pacer = Pacer()
        self._accepting = trio.CancelScope()

        self._expected: Connection | None = None  # Any thread may set or clear it.
        core.pump.add_fetcher(self._fetch)
        self._ready = threading.Event()
        self._token: trio.lowlevel.TrioToken | None = None
        self._failure: BaseException | None = None
        # A daemon, or a host that never calls close() would hang at exit.
        self._thread = threading.Thread(target=self._run, name="crafter-debug socket", daemon=True)
        self._thread.start()
        self._ready.wait()
        if self._failure is not None:
            raise self._failure

    def port(self) -> int | None:
        return self._listener.getsockname()[1] if self._listener else None

    def _soon(self, action: Callable[[], object]) -> None:
        assert self._token is not None
        with contextlib.suppress(trio.RunFinishedError):
            self._token.run_sync_soon(action)

    def start_serving(self) -> None:
        """At first, and again after `freeze`."""
        self._soon(lambda: self._may_go_on.set())

    def stop(self) -> None:
        def stop_here() -> None:
            self._is_stopping, self._is_freezing = True, False
            self._accepting.cancel()
            self._may_go_on.set()

        self._soon(stop_here)
        if self._thread is not threading.current_thread():
            self._thread.join()

    # Handing the sockets to another process

    def freeze(self) -> list[Connection]:
        """Stop reading and accepting, but close nothing. Returns the open connections."""

        def freeze_here() -> None:
            self._is_freezing = not self._is_stopping
            self._accepting.cancel()

        self._has_frozen.clear()
        self._soon(freeze_here)
        while not self._has_frozen.wait(_POLL):
            if not self._thread.is_alive():
                raise DebugError("closed", "The session closed.")
        return [*self._connections]

    def export_state(self, carried: int) -> tuple[list[OpenConnection], list[socket.socket]]:
        """Of a frozen one, once all but `carried` requests are answered. The listener is first."""
        assert self._listener is not None
        connections, deadline = [*self._connections], monotonic() + _SECONDS_FOR_REPLIES
        # Another thread may have claimed a request's outcome, and not yet sent it.
        while sum(len(x.unanswered) for x in connections) > carried and monotonic() < deadline:
            sleep(_POLL)
        states = [connection.export_state() for connection in connections]
        return states, [self._listener, *(connection.sock for connection in connections)]

    def adopt(self, states: list[OpenConnection], sockets: list[socket.socket]) -> list[Connection]:
        """Take what another's `export_state` has given."""

        def adopt_here() -> list[Connection]:
            self._listener = sockets[0]
            for state, sock in zip(states, sockets[1:], strict=True):
                self._connect(sock).resume_from(state)
            return [*self._connections]

        return trio.from_thread.run_sync(adopt_here, trio_token=self._token)

    # The transport thread

    def _expect(self, connection: Connection) -> None:
        """A client that has just had its only answer is likely to ask again at once."""
        self._expected = connection

    def _fetch(self) -> bool:
        connection, self._expected = self._expected, None
        return connection is not None and connection.fetch()

    def after_fork_in_child(self) -> None:
        """In a forked child, whose copies would keep the port and the connections open."""
        self._close_listener()
        for connection in list(self._connections):
            connection.sock.close()

    def _close_listener(self) -> None:
        if self._listener is not None:
            self._listener.close()

    def _run(self) -> None:
        try:
            trio.run(self._serve)
        except BaseException as error:
            self._failure = error
        finally:
            self._close_listener()
            self._free_spare()
            self._ready.set()

    async def _serve(self) -> None:
        self._token = trio.lowlevel.current_trio_token()
        self._root_task = trio.lowlevel.current_root_task()  # It keeps trio's descriptors open.
        self._keep_spare()
        self._ready.set()
        while True:
            await self._may_go_on.wait()
            if self._is_stopping or self._listener is None:
                return
            await self._serve_until_cancelled(self._listener)
            if self._is_stopping:
                return
            self._may_go_on, self._accepting = trio.Event(), trio.CancelScope()
            self._has_frozen.set()

    async def _serve_until_cancelled(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        async with trio.open_nursery() as nursery:
            for connection in self._connections:
                connection.thaw()
                nursery.start_soon(self._serve_connection, connection)
            with self._accepting:
                while True:
                    nursery.start_soon(self._serve_connection, await self._accept(listener))
            if not self._is_freezing:
                listener.close()
            for connection in self._connections:
                (connection.freeze if self._is_freezing else connection.end)()

    def _connect(self, sock: socket.socket) -> Connection:
        connection = Connection(sock, self._core, self._pacer, self._expect)
        self._connections[connection] = None
        return connection

    async def _accept(self, listener: socket.socket) -> Connection:
        while True:
            await trio.lowlevel.wait_readable(listener)
            try:
                connection = self._connect(listener.accept()[0])
            except BlockingIOError:
                continue
            except OSError:  # Out of descriptors, most likely. The client waits in the backlog.
                if not self._free_spare():
                    await trio.sleep(0.1)
                continue
            self._make_room()
            return connection

    def _keep_spare(self) -> None:
        """One descriptor in reserve, so that a host that has leaked all others can be reached."""
        with contextlib.suppress(OSError):
            self._spare = self._spare or socket.socket()

    def _free_spare(self) -> bool:
        spare, self._spare = self._spare, None
        if spare is not None:
            spare.close()
        return spare is not None

    def _make_room(self) -> None:
        admitted = [each for each in self._connections if not each.turned_away]
        if len(admitted) > MAX_CONNECTIONS:
            # The oldest that has shown no token goes, so strangers cannot keep the owner out.
            next(each for each in admitted if not each.trusted).turn_away(_FULL)

    async def _serve_connection(self, connection: Connection) -> None:
        try:
            await connection.serve()
        except Exception:  # A fault of ours ends one connection, not all of them.
            message = f"A connection failed:\n{traceback.format_exc()}"
            self._core.timeline.add("debugger", message, "error")
        finally:
            if not connection.is_frozen():
                del self._connections[connection]
            self._keep_spare()
