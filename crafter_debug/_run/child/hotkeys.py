"""What the hotkeys in a game's window do. Each sends the request that a client would."""

from __future__ import annotations

from typing import Any

from ..._core import dispatch
from ..._core.requests.terminal import TerminalExchange
from ..._engines.base import Hotkey
from ..._session.runtime import SessionRuntime


def press(runtime: SessionRuntime, hotkey: Hotkey) -> None:
    core = runtime.core
    if core.run_state.is_seeking() or core.run_state.is_fast_forwarding:
        return  # Any of them would leave the game at some tick on its way.
    request: dict[str, Any]
    match hotkey:
        case "F7":
            ticks = min(runtime.driver.ticks_a_second(), core.gate.tick)
            request = {"op": "rewind", "params": {"count": ticks}}
        case "F8":
            request = {"op": "mark"}
        case "F9" if core.run_state.paused:
            request = {"op": "resume"}
        case "F9":
            request = {"op": "pause", "params": {"reason": "Ctrl+F9 in the window"}}
        case "F10":
            request = {"op": "step"}
    with core.faults.contained("acting on a hotkey"):
        dispatch.handle(
            core, request | {"token": core.token}, TerminalExchange(f"Ctrl+{hotkey}"), None
        )
