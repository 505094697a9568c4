"""Runs the inspector's server on a loopback port."""

from __future__ import annotations

import signal
import socket
import subprocess
import sys
from collections.abc import Callable

import trio
from hypercorn.config import Config
from hypercorn.trio import serve as serve_app

from .._platform.processes import NEW_GROUP
from .._protocol.errors import DebugError
from .site import Site

_LONGEST_MESSAGE = 2**20  # from a page
_SECONDS_BETWEEN_LOOKS = 0.25


def serve(
    port: int,
    wanted: str | None,
    announce: Callable[[str], None],
    is_wanted: Callable[[], bool],
    *,
    opens_browser: bool,
) -> None:
    """Until Ctrl-C, or until `is_wanted` gives False. `wanted` names the host to show first.

    With port 0 it takes any that is free. `announce` is given the page's address.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        message = f"Cannot listen on port {port}: {cause}. Choose another, or leave out --port."
        raise DebugError("failed", message) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    site = Site(listener.getsockname()[1], wanted)
    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.loglevel, config.graceful_timeout = "WARNING", 0
    config.websocket_max_message_size = _LONGEST_MESSAGE

    async def run() -> None:
        # As an exception, Ctrl-C would end only the answer that it happened to interrupt.
        with trio.open_signal_receiver(signal.SIGINT) as interrupts:

            async def until_done() -> None:
                while is_wanted():
                    with trio.move_on_after(_SECONDS_BETWEEN_LOOKS):
                        await anext(interrupts)
                        return

            announce(site.address)
            if opens_browser:
                _open_browser(site.address_for_one_visit())
            await serve_app(site, config, shutdown_trigger=until_done)  # type: ignore[arg-type]

    trio.run(run)


def _open_browser(address: str) -> None:
    """From a process of its own, so that no browser takes our terminal or ends with us."""
    nothing = subprocess.DEVNULL
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
    subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, **NEW_GROUP)
