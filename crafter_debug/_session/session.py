"""One debug session, as its host holds it."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from .._core import dispatch
from .._core.core import Core
from .._engines.registry import BY_NAME
from .._protocol.messages import Exchange
from . import calls
from .runtime import SessionRuntime, name_of

F = TypeVar("F", bound=Callable[..., Any])

_opening = threading.RLock()  # guards `_open`
_open: Session | None = None


class Session:
    """The debugger's part inside a game. While it is open, clients can connect to the game.

    It is open from its construction until `close()`, the end of its `with` block, or the end of the
    process. A process has one open session at a time. Under `crafter-debug run`, it takes over the
    session that `run` has opened, and closing it hands that back.

    `name` is what clients call the game, by default the script's name. `port` is the port on
    127.0.0.1, by default a free one. With `listen=False` there is no socket and no descriptor file,
    and requests come only through `handle`. `capture_stdio` copies the game's output to the
    timeline. `start_paused` pauses the game before its first tick. `engine` names the engine
    through which the debugger gives input and takes screenshots.

    `on_quit` is called on the thread that runs the loop when a client asks the game to quit. It
    should end the loop, and not exit the process.

    Whoever has the session's `token` can run code in this process.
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
        engine: str | None = None,
    ) -> None:
        global _open
        if engine is not None and engine not in BY_NAME:
            raise ValueError(f"There is no engine {engine!r}. Use one of {', '.join(BY_NAME)}.")
        with _opening:
            if _open is not None and calls.current is _open._core:
                raise RuntimeError(
                    f"The session {_open.name!r} is still open, and a process has one at a time. "
                    "Close it first, or open each in a `with` block."
                )
            if (
                launcher_runtime := SessionRuntime.launcher_runtime
            ) is not None and launcher_runtime.is_open():
                self._runtime = launcher_runtime
                launcher_runtime.adopt(name, start_paused, capture_stdio)
            else:
                self._runtime = SessionRuntime(
                    script_name() if name is None else name,
                    port=port if listen else None,
                    capture="descriptors" if capture_stdio else "nothing",
                    start_paused=start_paused,
                )
                if engine is not None:
                    self._runtime.driver.watch_for(BY_NAME[engine].package)
                self._runtime.start_serving()
            _open = self
        runtime = self._runtime
        runtime.call_on_quit(on_quit)
        self._core: Core = runtime.core
        self.name: str = runtime.name
        self.id: str = runtime.id
        self.token: str = runtime.core.token
        self.port: int | None = runtime.port
        self.descriptor_path: Path | None = runtime.descriptor_path

    def close(self) -> None:
        """Close the session, so that clients no longer find the game. It is safe to call twice.

        Requests that are still waiting fail with the code `closed`.
        """
        global _open
        with _opening:
            if _open is not self or not self._runtime.is_open():
                return
            _open = None
        if self._runtime is SessionRuntime.launcher_runtime:
            self._runtime.release()
        else:
            self._runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is not None and self._runtime is not SessionRuntime.launcher_runtime:
                self._runtime.line_debugger.uncaught(error)
        finally:
            self.close()

    def __repr__(self) -> str:
        return f"<Session {self.name!r} id={self.id} port={self.port}>"

    def handle(
        self, request: Mapping[str, Any], exchange: Exchange, *, client: Hashable = None
    ) -> None:
        """Take one request from a transport of your own. Any thread may call this.

        The answer goes to `exchange`, even if the request is malformed. `client` is any value that
        identifies the sender, for `disconnect`.
        """
        dispatch.handle(self._core, request, exchange, client)

    def disconnect(self, client: Hashable) -> None:
        """Tell the session that a `client` of `handle` has gone.

        Its waiting requests are cancelled, and the pauses and breaks that it owns end.
        """
        self._core.disconnect(client)

    @overload
    def command(self, fn: F, /, *, name: str | None = None) -> F: ...
    @overload
    def command(self, /, *, name: str | None = None) -> Callable[[F], F]: ...
    def command(self, fn: Any = None, /, *, name: str | None = None) -> Any:
        """Register a command, as `crafter_debug.command` does, until this session closes."""
        if fn is None:
            return lambda fn: self.command(fn, name=name)
        self._core.registry.add_command(fn, name)
        return fn

    def watch(
        self, name: str, fn: Callable[[], object], *, set: Callable[[Any], object] | None = None
    ) -> None:
        """Register a watch, as `crafter_debug.watch` does, until this session closes."""
        self._core.registry.add_watch(name, fn, set)

    def expose(self, /, **roots: object) -> None:
        """Give objects names, as `crafter_debug.expose` does, until this session closes."""
        self._core.registry.add_roots(roots)

    def set_capture(self, fn: Callable[[], object] | None) -> None:
        """Register the function that takes screenshots, until this session closes.

        `fn` is as for `crafter_debug.set_capture`.
        """
        self._core.registry.set_capture(fn)


def script_name() -> str:
    return name_of(Path(getattr(sys.modules.get("__main__"), "__file__", None) or "python"))
