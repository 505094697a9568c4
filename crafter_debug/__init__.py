"""Pause, step, inspect, drive and see a running game or simulation from outside.

This file is the public surface, with `crafter_debug.testing` and `crafter_debug.results`. The rest
is private. The package has layers, each of which imports only from those under it:

    _cli, testing     front ends: thin, over the client; `_pytest_plugin` is over testing
    _mcp              the MCP server, a front end too
      _inspector      the web page, and its server
    _dap              the Debug Adapter Protocol: an adapter for editors, and a client
      _explore        plays a game by itself, and turns findings and tapes into tests
    _run              runs an unmodified game: `parent` from outside, `child` in its process
      _capi           the session inside a C or C++ host
    _timetravel       records what reaches a game, replays it, seeks, and queries the past
    _session          Session and the module-level calls: puts the parts below together
    _transport        the trio thread
      _engines        what is particular to an engine
      _linedebug      line debugging
    _core             requests, the gate, the timeline, expressions, handlers: no sockets, no trio
      _client         Client and AsyncClient
      _options        the launch options
    _values           the app's values as plain data, and back
      _platform       patches, processes and stack frames
    _format           plain data as text, plots and CSV
      _discovery      descriptors and liveness
      _plans          input plans, and the names of keys
    _protocol         operations, results, messages, errors, framing, limits: no I/O, no threads

An indented package shares the layer of the one above it, and neither imports the other.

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
    recorded,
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
    "Finding",
    "Findings",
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
    "explore",
    "expose",
    "instances",
    "launch",
    "log",
    "pause",
    "paused",
    "pump",
    "quit_requested",
    "recorded",
    "set_capture",
    "stepping",
    "take_steps",
    "tapes",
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
    from ._explore.explore import explore
    from ._explore.findings import Finding, Findings
    from ._protocol.errors import DebugError
    from ._protocol.messages import Exchange
    from ._run.parent.launch import launch
    from ._session.log_handler import LogHandler
    from ._session.session import Session
    from ._timetravel.tape.listing import tapes
else:
    _HOMES = {
        "AsyncClient": "_client.async_client",
        "Change": "_client.results",
        "Client": "_client.client",
        "DebugError": "_protocol.errors",
        "Exchange": "_protocol.messages",
        "Finding": "_explore.findings",
        "Findings": "_explore.findings",
        "Instance": "_discovery.descriptor",
        "LogHandler": "_session.log_handler",
        "Pixels": "_core.pixels",
        "Screenshot": "_client.results",
        "Session": "_session.session",
        "Step": "_client.results",
        "Trace": "_client.results",
        "connect": "_client.client",
        "explore": "_explore.explore",
        "instances": "_discovery.search",
        "launch": "_run.parent.launch",
        "tapes": "_timetravel.tape.listing",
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
