"""One page's connection to the host that it shows."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import trio

from .._client.async_client import AsyncClient, request_with_progress
from .._protocol.errors import DebugError
from .._protocol.messages import drop_none
from .taped_keys import TapedKeys

_SECONDS_BETWEEN_TRIES = 0.05


class HostLink:
    """A client that connects when it is first needed, and again after it has been cut off."""

    def __init__(self, wanted: str | None) -> None:
        #: How the user named the host to show first.
        self.wanted = wanted
        self._client: AsyncClient | None = None
        self._host: str | None = None
        self._connecting = trio.StrictFIFOLock()  # It also keeps the page's requests in order.
        self.taped_keys = TapedKeys()

    async def client(self, host: str | None) -> AsyncClient:
        if host is None:
            raise DebugError("not_found", "No game is chosen. Choose one at the top of the page.")
        async with self._connecting:
            if self._client is None or self._host != host or not self._client.is_open:
                await self._disconnect()
                self._client, self._host = await AsyncClient(host).__aenter__(), host
            return self._client

    async def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.__aexit__()

    async def aclose(self) -> None:
        self.taped_keys.close()
        await self._disconnect()


class Asking(NamedTuple):
    """What the answer to one question may use."""

    link: HostLink
    host: str | None
    report_progress: Callable[[dict[str, int]], Awaitable[None]]

    async def ask(self, op: str, /, **params: Any) -> Any:
        """A host runs only so many replays at once, so a request that needs one awaits its turn."""
        while True:
            client = await self.link.client(self.host)
            try:
                return await request_with_progress(
                    client, op, drop_none(params), None, self.report_progress
                )
            except DebugError as error:
                if "replays" not in error.data:
                    raise
            await trio.sleep(_SECONDS_BETWEEN_TRIES)

    async def read_one(self, op: str, params: dict[str, Any], moment: dict[str, Any]) -> Any:
        """As `ask`, but in the past a name means what it did then, as it does in the tree."""
        if moment.get("tick") is None:
            return await self.ask(op, **params)
        requests = [{"op": op, "params": drop_none(params)}]
        [reply] = (await self.ask("read", requests=requests, **moment))["replies"]
        if reply["error"] is not None:
            raise DebugError(**reply["error"])
        return reply["result"]
