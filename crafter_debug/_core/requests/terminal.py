"""The way back for a reply to the player, who has no client."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._platform.stderr import notice


class TerminalExchange:
    """An `Exchange` that tells the player what a client would be told beside the result."""

    def __init__(self, name: str) -> None:
        self._name = name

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
