"""Tells the caller of a tool how far its call has got."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from .._format.progress import ProgressMeter


class CallProgress:
    """One call's progress notifications.

    MCP requires their `progress` to rise. A host's count starts over when it runs the game a second
    time, so the ticks of earlier runs are added to it.
    """

    def __init__(self, notify: Callable[[float, float, str], Awaitable[None]]) -> None:
        self._notify = notify
        self._earlier = self._latest = 0
        self._sent = -1

    def follow(
        self, op: str, params: Mapping[str, Any]
    ) -> Callable[[dict[str, int]], Awaitable[None]]:
        """What takes the progress items of one of the call's requests."""
        meter = ProgressMeter.of_request(op, params)

        async def take(item: dict[str, int]) -> None:
            done, total, text = meter.take(item)
            if done < self._latest:
                self._earlier += self._latest
            self._latest = done
            if self._earlier + done > self._sent:
                self._sent = self._earlier + done
                await self._notify(self._sent, self._earlier + total, f"{op}: {text}")

        return take
