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
    """Lets clients in, from construction until `close()`, the end of `with`, or exit.

    One is open at a time. `name` defaults to the script's. With `listen=False` there is no
    socket and no file, and requests come only through `handle`. `on_quit` runs on the owning
    thread when a client asks to quit; it should end the loop, not exit the process. `engine`
    hooks that engine for input and capture.

    Under `crafter-debug run` it adopts the launcher's session, and closing hands that back.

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
        """Answer what is pending with `closed`, and remove the descriptor. Safe to repeat."""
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


def script_name() -> str:
    return name_of(Path(getattr(sys.modules.get("__main__"), "__file__", None) or "python"))
