"""Pause, step, inspect, drive and see a running game or simulation from outside.

This file is the public surface, with `crafter_debug.testing`. The rest is private, and stands
in floors, each of which imports only from those under it:

    _cli, testing     front ends: thin, over the client; `_pytest_plugin` is over testing
    _mcp              the MCP server, a front end too
    _dap              the Debug Adapter Protocol: an adapter for editors, and a client
    _runner           the process that runs an unmodified game, and runs it again
      _embedding      the session inside a C or C++ host
      _views          plots and sheets
    _launch           starts and ends a runner, from outside
      _replay         records what reaches a game, and hands it back
    _host             Session and the module-level calls: puts the parts below together
    _transport        the trio thread
      _engines        what is particular to an engine
      _source         line debugging
    _core             gate, mailbox, timeline, expressions, handlers: no sockets, no trio
      _client         Client and AsyncClient
      _tape           tapes as files
    _values           the app's values as plain data, and back
      _discovery      descriptors and liveness
    _protocol         operations, messages, errors, framing, limits: no I/O, no threads

A package that is set in shares the floor of the one above it, and neither imports the other.

Only the calls that a game's loop makes are loaded with this file. The other names are loaded
when first used, so that a shipped game keeps its `pump()` calls for next to nothing.
"""

from ._session.calls import (
    advance,
    command,
    expose,
    log,
    pause,
    paused,
    pump,
    quit_requested,
    set_capture,
    stepping,
    take_steps,
    watch,
)

__all__ = [
    "AsyncClient",
    "Change",
    "Client",
    "DebugError",
    "Exchange",
    "Instance",
    "LogHandler",
    "Pixels",
    "Screenshot",
    "Session",
    "Step",
    "Trace",
    "advance",
    "command",
    "connect",
    "expose",
    "instances",
    "launch",
    "log",
    "pause",
    "paused",
    "pump",
    "quit_requested",
    "set_capture",
    "stepping",
    "take_steps",
    "watch",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import results as results
    from ._client.async_client import AsyncClient
    from ._client.client import Client, connect
    from ._client.results import Change, Screenshot, Step, Trace
    from ._core.pixels import Pixels
    from ._discovery.descriptor import Instance
    from ._discovery.search import instances
    from ._protocol.errors import DebugError
    from ._protocol.messages import Exchange
    from ._run.parent.launch import launch
    from ._session.log_handler import LogHandler
    from ._session.session import Session
else:
    _HOMES = {
        "AsyncClient": "_client.async_client",
        "Change": "_client.results",
        "Client": "_client.client",
        "DebugError": "_protocol.errors",
        "Exchange": "_protocol.messages",
        "Instance": "_discovery.descriptor",
        "LogHandler": "_session.log_handler",
        "Pixels": "_core.pixels",
        "Screenshot": "_client.results",
        "Session": "_session.session",
        "Step": "_client.results",
        "Trace": "_client.results",
        "connect": "_client.client",
        "instances": "_discovery.search",
        "launch": "_run.parent.launch",
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in ("results", "testing"):
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
