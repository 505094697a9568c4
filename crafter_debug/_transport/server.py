"""Listens on loopback, on a thread of its own."""

from __future__ import annotations

import contextlib
import socket
import threading
import traceback

import trio

from .._core.core import Core
from .._protocol.errors import DebugError
from .._protocol.limits import MAX_CONNECTIONS
from .connection import Connection
from .pacing import Pacer
from .socket_state import SocketState

_FULL = DebugError(
    "busy", f"The host has {MAX_CONNECTIONS} connections, which is the limit. Close some."
)


def _adopt(descriptor: int) -> socket.socket:
    (sock := socket.socket(fileno=descriptor)).set_inheritable(False)
    return sock


class Server:
    """The listening socket, and the trio thread that serves its connections.

    The port is bound when the constructor returns. Nothing is read before `start_serving`.
    """

    def __init__(self, core: Core, port: int, inherited: SocketState | None) -> None:
        try:
            self._listener = (
                _adopt(inherited.listener)
                if inherited
                else socket.create_server(("127.0.0.1", port), backlog=2 * MAX_CONNECTIONS)
            )
        except OSError as error:
            raise OSError(
                error.errno,
                f"Cannot listen on port {port}: {error.strerror}. "
                "Leave `port` at 0 for any free one, or pass listen=False.",
            ) from None
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self._core = core
        self._earlier = inherited.connections if inherited else []
        #: The connections that came from the last generation, or that go to the next.
        self.inherited_connections: list[Connection] = []
        self._is_freezing = False
        # Only the transport thread uses these five.
        self._serving = trio.Event()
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

    def start_serving(self) -> None:
        assert self._token is not None
        self._token.run_sync_soon(self._serving.set)

    def freeze(self) -> int:
        """Stop, but close nothing. Returns the listener's descriptor."""
        listener, self._is_freezing = self._listener.dup().detach(), True
        self.stop()
        return listener

    def stop(self) -> None:
        assert self._token is not None
        with contextlib.suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._accepting.cancel)
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _expect(self, connection: Connection) -> None:
        """A client that has just had its only answer is likely to ask again at once."""
        self._expected = connection

    def _fetch(self) -> bool:
        connection, self._expected = self._expected, None
        return connection is not None and connection.fetch()

    def after_fork_in_child(self) -> None:
        """In a forked child, whose copies would keep the port and the connections open."""
        self._listener.close()
        for connection in list(self._connections):
            connection.sock.close()

    def _run(self) -> None:
        try:
            with self._listener:
                trio.run(self._serve)
        except BaseException as error:
            self._failure = error
        finally:
            self._free_spare()
            self._ready.set()

    async def _serve(self) -> None:
        self._token = trio.lowlevel.current_trio_token()
        self._keep_spare()
        for earlier in self._earlier:
            self.inherited_connections.append(
                connection := self._connect(_adopt(earlier.descriptor))
            )
            connection.resume_from(earlier)
        self._ready.set()
        async with trio.open_nursery() as nursery:
            with self._accepting:
                await self._serving.wait()
                for connection in self.inherited_connections:
                    nursery.start_soon(self._serve_connection, connection)
                while True:
                    nursery.start_soon(self._serve_connection, await self._accept())
            self._listener.close()
            if self._is_freezing:
                self.inherited_connections = [
                    connection for connection in self._connections if connection.freeze()
                ]
            for connection in self._connections:
                connection.end()

    def _connect(self, sock: socket.socket) -> Connection:
        connection = Connection(sock, self._core, self._pacer, self._expect)
        self._connections[connection] = None
        return connection

    async def _accept(self) -> Connection:
        while True:
            await trio.lowlevel.wait_readable(self._listener)
            try:
                connection = self._connect(self._listener.accept()[0])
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
            del self._connections[connection]
            self._keep_spare()
