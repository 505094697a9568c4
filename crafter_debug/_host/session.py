"""One debug session: a core, and the socket and files that lead to it."""

from __future__ import annotations

import atexit
import contextlib
import os
import secrets
import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from .._core import dispatch
from .._core.core import Core
from .._core.handlers import HANDLERS
from .._discovery.descriptor import announce
from .._engines import pygame_capture
from .._protocol.messages import Exchange
from . import calls
from .stdio import StreamCapture

F = TypeVar("F", bound=Callable[..., Any])

_opening = threading.RLock()  # guards `calls.current` against other sessions


class Session:
    """Lets clients in, from construction until `close()`, the end of `with`, or exit.

    One is open at a time. `name` defaults to the script's. With `listen=False` there is no
    socket and no file, and requests come only through `handle`. `on_quit` runs on the owning
    thread when a client asks to quit; it should end the loop, not exit the process.

    Whoever holds `token` can run code in this process.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        port: int = 0,
        listen: bool = True,
        capture_stdio: bool = False,
        on_quit: Callable[[], object] | None = None,
        start_paused: bool = False,
    ) -> None:
        self.name = _script_name() if name is None else name
        if not isinstance(self.name, str) or not 0 < len(self.name) <= 200:
            raise ValueError("A session's name is 1 to 200 characters of text: Session('cave').")
        self.id = secrets.token_hex(4)
        self.token = secrets.token_hex(32)
        self.port: int | None = None
        self.descriptor_path: Path | None = None
        self._pid = os.getpid()
        with _opening, contextlib.ExitStack() as undo:
            if calls.current is not None:
                other = calls.current.surroundings.identity()["name"]
                raise RuntimeError(
                    f"The session {other!r} is still open, and a process has one at a time. "
                    "Close it first, or open each in a `with` block."
                )
            surroundings = _Surroundings(self, on_quit)
            self._core = Core(self.token, calls.registry.copy(), surroundings, HANDLERS)
            undo.callback(self._core.close)
            if start_paused:
                self._core.pause("start", "started paused")
            if listen:
                self._listen(port, undo)
            if capture_stdio:
                undo.callback(StreamCapture(self._core.timeline).close)
            calls.current = self._core
            atexit.register(self.close)
            self._undo = undo.pop_all()

    def _listen(self, port: int, undo: contextlib.ExitStack) -> None:
        from .._transport.server import Server

        server = Server(self._core, port)
        undo.callback(server.stop)
        undo.callback(self._core.close)  # First, so that its last replies can still leave.
        self.port = server.port
        self.descriptor_path = announce(
            id=self.id, name=self.name, port=self.port, token=self.token
        )
        undo.callback(self._withdraw)

    def _withdraw(self) -> None:
        if self.descriptor_path is not None:
            with contextlib.suppress(OSError):
                self.descriptor_path.unlink()

    def close(self) -> None:
        """Answer what is pending with `closed`, and remove the descriptor. Safe to repeat."""
        with _opening:
            if calls.current is not self._core or os.getpid() != self._pid:
                return
            calls.current = None
        atexit.unregister(self.close)
        if self._core.pump.is_inside():  # The command that called us still has a reply to send.
            self._core.pump.afterwards.append(self._undo.close)
        else:
            self._undo.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Session {self.name!r} id={self.id} port={self.port}>"

    def handle(
        self, request: Mapping[str, Any], exchange: Exchange, *, client: Hashable = None
    ) -> None:
        """Take one request, from any thread. Its answer, even to a bad one, goes to `exchange`."""
        dispatch.handle(self._core, request, exchange, client)

    def disconnect(self, client: Hashable) -> None:
        """Cancel `client`'s pending requests, and end the pauses and breaks that it owns."""
        self._core.disconnect(client)

    @overload
    def command(self, fn: F, /, *, name: str | None = None) -> F: ...
    @overload
    def command(self, /, *, name: str | None = None) -> Callable[[F], F]: ...
    def command(self, fn: Any = None, /, *, name: str | None = None) -> Any:
        """Like `crafter_debug.command`, until this session closes."""
        if fn is None:
            return lambda fn: self.command(fn, name=name)
        self._core.registry.add_command(fn, name)
        return fn

    def watch(
        self, name: str, fn: Callable[[], object], *, set: Callable[[Any], object] | None = None
    ) -> None:
        """Like `crafter_debug.watch`, until this session closes."""
        self._core.registry.add_watch(name, fn, set)

    def expose(self, /, **roots: object) -> None:
        """Like `crafter_debug.expose`, until this session closes."""
        self._core.registry.add_roots(roots)

    def set_capture(self, fn: Callable[[], object] | None) -> None:
        """Like `crafter_debug.set_capture`, until this session closes."""
        self._core.registry.set_capture(fn)


class _Surroundings:
    def __init__(self, session: Session, on_quit: Callable[[], object] | None) -> None:
        self._session = session
        self._on_quit = on_quit

    def identity(self) -> dict[str, Any]:
        session = self._session
        return {"id": session.id, "name": session.name, "pid": session._pid, "port": session.port}

    def default_capture(self) -> Callable[[], object] | None:
        return pygame_capture.display_capture()

    def as_picture(self, captured: object) -> object:
        return pygame_capture.as_picture(captured)

    def on_quit(self) -> None:
        if self._on_quit is not None:
            self._on_quit()

    def exit_now(self) -> None:
        self._session._withdraw()
        # The stuck thread may hold a stream's lock, so the flush gets a thread and a limit.
        with contextlib.suppress(RuntimeError):
            flusher = threading.Thread(
                target=lambda: sys.stdout and sys.stdout.flush(), daemon=True
            )
            flusher.start()
            flusher.join(0.2)
        os._exit(0)


def _script_name() -> str:
    script = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "python")
    return script.absolute().parent.name if script.stem == "__main__" else script.stem
