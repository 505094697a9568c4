"""How each running host is doing, as a rule without asking it."""

from __future__ import annotations

import contextlib
import threading
from typing import Any

from .._discovery.descriptor import Instance, vitals_of
from .._protocol.errors import DebugError
from .client import connect

_PATIENCE = 0.25


def listing(hosts: list[Instance]) -> list[dict[str, Any]]:
    """A row for each. Those whose vitals cannot be read are asked, all at once."""
    states = {host: vitals.as_status() for host in hosts if (vitals := vitals_of(host))}

    def ask(host: Instance) -> None:
        with contextlib.suppress(DebugError), connect(host, timeout=_PATIENCE) as client:
            states[host] = client.request("status", timeout=_PATIENCE)

    threads = [threading.Thread(target=ask, args=(x,)) for x in hosts if x not in states]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [_row(host, states.get(host, {"state": "unreachable"})) for host in hosts]


def _row(host: Instance, status: dict[str, Any]) -> dict[str, Any]:
    named = {key: getattr(host, key) for key in ("name", "id", "pid", "port", "protocol")}
    return named | {key: status.get(key) for key in ("state", "paused", "frame", "tick", "fps")}
