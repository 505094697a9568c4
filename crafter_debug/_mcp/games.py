"""The games that the server knows: those it launched, and which run of each it last spoke to."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from typing import Any

import trio

from .._client.async_client import AsyncClient, request_with_progress
from .._client.call import advice_on_releases
from .._discovery.descriptor import Instance
from .._discovery.search import NoHost, locate
from .._format.rendering import place
from .._options.options import Options
from .._platform.exits import describe_exit
from .._protocol.errors import DebugError, shorten
from .._protocol.messages import drop_none
from .._run.parent.process import GameProcess
from .progress import CallProgress

# The codes after which a game has neither ended nor been started again.
_REFUSALS = ("bad_request", "unsupported", "busy", "timeout", "unmet")
_SECONDS_TO_EXIT = 2.0  # for a game's process, once its session has closed


class GameConnection:
    """One tool call's connection. Each has its own, so nothing from an earlier run can arrive."""

    def __init__(self, instance: Instance, client: AsyncClient, restarted: bool) -> None:
        self.instance = instance
        self.client = client
        self.timeout: float | None = None
        #: Set if the caller wants to be told how far its call has got.
        self.progress: CallProgress | None = None
        self._restarted = restarted

    async def ask(self, op: str, /, **params: Any) -> Any:
        params = drop_none(params)
        try:
            if self.progress is None:
                return await self.client.request(op, params, timeout=self.timeout)
            on_item = self.progress.follow(op, params)
            return await request_with_progress(self.client, op, params, self.timeout, on_item)
        except DebugError as error:
            if advice := advice_on_releases(error.message):
                raise DebugError(error.code, error.message + advice, error.data) from None
            raise

    async def snapshot(self) -> dict[str, Any]:
        known: dict[str, Any] = {"name": self.instance.name, "id": self.instance.id}
        if self._restarted:
            known["restarted"] = (
                "This is a new process. Earlier values, handles and breaks are gone."
            )
        try:
            status = await self.client.request("status", timeout=2)
        except DebugError:
            return known | {"state": "exited"}
        known |= {key: status[key] for key in ("state", "frame", "tick")}
        if status["notice"]:
            known["notice"] = status["notice"]
        if status["stop"]:
            known["stop"] = shorten(status["stop"]["message"], 400)
        if status["generation"]:
            known["generation"] = status["generation"]
        if diverged := status["tape"] and status["tape"]["diverged"]:
            known["diverged"] = shorten(f"at tick {diverged['tick']}: {diverged['what']}", 300)
        if old_tape := status["tape"] and status["tape"].get("old_tape"):
            known["branched_from"] = old_tape
        if at := status["at"]:
            known["at"] = place(at)
        return known


class Games:
    """The games that the server has launched or spoken to."""

    def __init__(self) -> None:
        self._launched: dict[str, tuple[Instance, GameProcess]] = {}  # by id
        self._names: dict[str, str] = {}  # of every id and pid seen, for finding a game again
        self._last_instance: dict[str, Instance] = {}  # by name

    def is_launched(self, instance: Instance) -> bool:
        return instance.id in self._launched

    @contextlib.asynccontextmanager
    async def connect(self, selector: str | int | None) -> AsyncIterator[GameConnection]:
        instance = await self._find(None if selector is None else str(selector))
        self._names |= dict.fromkeys((instance.id, str(instance.pid)), instance.name)
        earlier = self._last_instance.get(instance.name, instance)
        self._last_instance[instance.name] = instance
        async with AsyncClient(instance) as client:
            yield GameConnection(
                instance, client, earlier.id != instance.id and not earlier.descriptor_path.exists()
            )

    async def _find(self, selector: str | None) -> Instance:
        try:
            return locate(selector)
        except NoHost as error:
            if selector in self._names:
                with contextlib.suppress(NoHost):
                    return locate(self._names[selector])
            for instance, _ in reversed([*self._launched.values()]):
                meant = selector in (instance.id, instance.name, str(instance.pid))
                if meant or not (selector or error.data["instances"]):
                    await self.await_exit(instance, _SECONDS_TO_EXIT)
                    if end := self.ending(instance):
                        raise end from None
            advice = "Give it as `instance`. " * bool(error.data["instances"])
            message = f"{error.message}\n{advice}`launch` starts a game."
            raise DebugError(error.code, message, error.data) from None

    def ending(self, instance: Instance) -> DebugError | None:
        """How a game that we launched has ended, if it has."""
        process = self._launched[instance.id][1] if self.is_launched(instance) else None
        if process is None or (status := process.exit_status()) is None:
            return None
        cause, facts = describe_exit(status, process.last_output())
        return DebugError("closed", f"{cause} `launch` starts it again.", facts)

    @contextlib.contextmanager
    def leaving_old_output(self, instance: Instance) -> Iterator[None]:
        """Around a quit or a seek. What the game wrote before that does not explain its end."""
        if not self.is_launched(instance):
            yield
            return
        process = self._launched[instance.id][1]
        earlier = process.skip_output()
        try:
            yield
        except DebugError as error:
            if error.code in _REFUSALS:
                process.skip_output(until=earlier)
            raise

    async def launch(
        self, options: Options, cwd: str | None, env: dict[str, str | None] | None
    ) -> Instance:
        """It takes the place of one that we launched earlier under its name."""
        process = GameProcess(options._replace(owner=os.getpid()), cwd, env=env)
        instance = await process.started()
        for earlier, _ in list(self._launched.values()):
            if earlier.name == instance.name:
                self._launched.pop(earlier.id)[1].end()
        self._launched[instance.id] = instance, process
        return instance

    async def await_exit(self, instance: Instance, seconds: float) -> None:
        with trio.move_on_after(seconds):
            while (
                self.ending(instance) is None
                if self.is_launched(instance)
                else instance.descriptor_path.exists()
            ):
                await trio.sleep(0.02)

    def end_all(self) -> None:
        while self._launched:
            self._launched.popitem()[1][1].end()
