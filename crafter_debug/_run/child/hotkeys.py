"""What the hotkeys in a game's window do. Each sends the request that a client would."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core import dispatch
from ..._engines.base import Hotkey
from ..._platform.stderr import notice
from ..._session.runtime import SessionRuntime


class _Terminal:
    """An `Exchange` that tells the player what a client would be told beside the result."""

    def __init__(self, hotkey: Hotkey) -> None:
        self._name = f"Ctrl+{hotkey}"

    def reply(self, message: dict[str, Any]) -> None:
        if not message["ok"]:
            notice(f"{self._name}: {message['error']['message']}")
        elif text := message["result"].get("notice"):
            notice(f"{self._name}: {text}")

    def stream(self, message: dict[str, Any]) -> bool:
        return True

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        self.reply(message)
        after_sent()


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
        dispatch.handle(core, request | {"token": core.token}, _Terminal(hotkey), None)
