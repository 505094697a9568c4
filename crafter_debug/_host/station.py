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

from .._core.core import Core
from .._core.handlers import HANDLERS
from .._discovery.descriptor import announce, explaining_failure
from .._discovery.vitals import SharedPage, new_page
from .._engines import pygame_capture
from . import calls
from .driver import Driver
from .stdio import OutputCapture

if TYPE_CHECKING:
    from .._transport.server import Server

_NO_HOOK = (
    "No frame hook was found: the program has presented no pygame, pyglet or arcade frame. On "
    "another engine, call crafter_debug.pump() once a frame, and tick if crafter_debug.advance()."
)


def name_of(script: Path) -> str:
    return (script.absolute().parent.name if script.stem == "__main__" else script.stem) or "python"


class Station:
    """Open from construction. It is the core's `Surroundings`."""

    #: The one that `run` opened, which a session of the game's own adopts.
    launchers: ClassVar[Station | None] = None

    def __init__(
        self,
        name: str,
        *,
        port: int | None,
        capture: Literal["nothing", "streams", "descriptors"],
        start_paused: bool,
        id: str | None = None,
    ) -> None:
        self.name = _checked(name)
        #: Whether a name from the game's own session is better.
        self.has_default_name = False
        self.id = id or secrets.token_hex(4)
        self.port: int | None = None
        self.descriptor_path: Path | None = None
        self.on_quit: Callable[[], object] | None = None
        self._pid = os.getpid()
        self._output: OutputCapture | None = None
        self._server: Server | None = None
        self._ending: dict[str, Any] = {}
        with contextlib.ExitStack() as undo:
            self.core = Core(secrets.token_hex(32), calls.registry.copy(), self, HANDLERS)
            undo.callback(self.core.close)
            self.driver = Driver(self.core)
            undo.callback(self.driver.patches.undo)
            if start_paused:
                self.core.pause("start", "started paused")
            if port is not None:
                self._listen(port, undo)
            if capture != "nothing":
                self._output = OutputCapture(self.core.timeline)
                undo.callback(self._output.close)
                if capture == "descriptors":
                    self._output.add_descriptors()
            calls.current = self.core
            atexit.register(self.close)
            self._undo = undo.pop_all()

    def _listen(self, port: int, undo: contextlib.ExitStack) -> None:
        from .._transport.server import Server

        with explaining_failure():
            shared = SharedPage(self.id)
        undo.callback(shared.close)
        undo.callback(self._move_page, new_page())
        self._move_page(shared.page)
        self._page_path = shared.path
        self._server = server = Server(self.core, port)
        undo.callback(server.stop)
        # First, so that its last replies can still leave.
        undo.callback(lambda: self.core.close(**self._ending))
        self.port = server.port
        self._announce()
        undo.callback(self._withdraw)

    def _move_page(self, page: memoryview[float]) -> None:
        page[:] = self.core.pump.page
        self.core.pump.page = page

    def _announce(self) -> None:
        assert self.port is not None
        with explaining_failure():
            self.descriptor_path = announce(
                id=self.id,
                name=self.name,
                port=self.port,
                token=self.core.token,
                page=self._page_path,
            )

    def _withdraw(self) -> None:
        if self.descriptor_path is not None:
            with contextlib.suppress(OSError):
                self.descriptor_path.unlink()
                self.descriptor_path.with_suffix(".vitals").unlink(missing_ok=True)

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
        if self.core.pump.is_inside():  # The command that called us still has a reply to send.
            self.core.pump.afterwards.append(self._undo.close)
        else:
            self._undo.close()

    def disown(self) -> None:
        """In a forked child, which has none of our threads. It must take no lock of theirs."""
        calls.current = None
        self.driver.disown()
        if self._server is not None:
            self._server.disown()
        if self._output is not None:
            self._output.disown()

    def lend(self, name: str | None, start_paused: bool, capture_stdio: bool) -> None:
        """From now on the game pumps and gates for itself."""
        if capture_stdio and self._output is not None:
            self._output.add_descriptors()
        if name is not None and self.has_default_name:
            self.name = _checked(name)
            self._announce()
        if start_paused:
            self.core.pause("start", "started paused")
        self.driver.stand_aside(True)

    def take_back(self) -> None:
        self.on_quit = None
        self.core.registry.reset_to(calls.registry)
        self.driver.stand_aside(False)

    # Surroundings

    def identity(self) -> dict[str, Any]:
        adapter = self.driver.adapter
        lacks_hook = not self.core.gate.frame and not self.driver.gates_itself()
        return {
            "id": self.id,
            "name": self.name,
            "pid": self._pid,
            "port": self.port,
            "engine": adapter.name if adapter else None,
            "notice": _NO_HOOK if lacks_hook else None,
        }

    def default_capture(self) -> Callable[[], object] | None:
        return self.driver.capture() or pygame_capture.display_capture()

    def as_picture(self, captured: object) -> object:
        return pygame_capture.as_picture(captured)

    def tell_quit(self) -> None:
        if self.on_quit is not None:
            self.on_quit()

    def exit_now(self) -> None:
        self._withdraw()
        # The stuck thread may hold a stream's lock, so the flush gets a thread and a limit.
        with contextlib.suppress(RuntimeError):
            flusher = threading.Thread(target=_flush, args=[self._output], daemon=True)
            flusher.start()
            flusher.join(0.2)
        os._exit(0)


def _flush(output: OutputCapture | None) -> None:
    if sys.stdout is not None:
        sys.stdout.flush()
    if output is not None:
        output.flush()


def _leave_to_parent() -> None:
    if calls.current is not None and isinstance(station := calls.current.surroundings, Station):
        station.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)


def _checked(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= 200:
        raise ValueError("A session's name is 1 to 200 characters of text: Session('cave').")
    return name
