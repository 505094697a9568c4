"""One game, launched or attached to, from its connection to its end."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import trio

from ..._client.async_client import AsyncClient
from ..._discovery.descriptor import Instance
from ..._launch.options import Options
from ..._launch.process import GameProcess, last_lines
from ..._protocol.errors import DebugError
from .following import Follower
from .output import Tail, TimelineRelay
from .session import Session


class Plan(NamedTuple):
    """How to launch one."""

    options: Options
    cwd: str | None
    env: dict[str, str | None]
    stops_on_entry: bool
    debugs: bool


class Game:
    def __init__(self, session: Session, instance: Instance, plan: Plan | None) -> None:
        self._session = session
        self.instance = instance
        self.plan = plan
        self.client = AsyncClient(instance)
        self.has_tape = False
        self._process: GameProcess | None = None
        self._tails: list[Tail] = []
        self._cleanup = contextlib.ExitStack()
        self._scope = trio.CancelScope()
        self._ended = trio.Event()

    @classmethod
    async def launch(cls, session: Session, plan: Plan) -> Game:
        """It is held before its first line."""
        with contextlib.ExitStack() as undo:
            errors = undo.enter_context(tempfile.NamedTemporaryFile(prefix="crafter-debug-"))
            options = plan.options._replace(owner=os.getpid(), stop_at_entry=True)
            process = GameProcess(options, plan.cwd, env=plan.env, errors=errors)
            try:
                instance = await process.started()
            except DebugError as error:
                raise DebugError(
                    error.code, f"{error.message}\n{last_lines(Path(errors.name))}"
                ) from None
            undo.callback(process.end)
            game = cls(session, instance, plan)
            game._process = process
            for path, category in ((process.log, "stdout"), (Path(errors.name), "stderr")):
                game._tails.append(
                    undo.enter_context(contextlib.closing(Tail(session, path, category)))
                )
            game._cleanup = undo.pop_all()
        return game

    async def run(self, task_status: Any) -> None:
        """Started once it is the session's game."""
        session, status = self._session, None
        try:
            with self._scope:
                async with self.client as client, trio.open_nursery() as nursery:
                    since = (
                        0 if self.plan else (await client.request("log", {"last": 0}))["last_seq"]
                    )
                    timeline = TimelineRelay(session, client, since, streams=self.plan is None)
                    session.game = self
                    nursery.start_soon(timeline.follow)
                    for tail in self._tails:
                        nursery.start_soon(tail.follow)
                    if self.plan is None or self.plan.debugs:
                        await nursery.start(session.breakpoints.keep_installed, client)
                    task_status.started()
                    status = await Follower(session, self, timeline).follow()
                    with trio.move_on_after(1):
                        await timeline.ended.wait()
                    nursery.cancel_scope.cancel()
                status = await self._exit_status(status)
        finally:
            self._cleanup.close()
            session.game, session.threads = None, {}
            session.went_on()
            self._ended.set()
        if not self._scope.cancel_called:
            async with session.moving:
                if status is not None:
                    session.event("exited", exitCode=status)
                session.event("terminated")

    async def _exit_status(self, told: int | None) -> int | None:
        if self._process is None:
            return told
        with contextlib.suppress(subprocess.TimeoutExpired):
            return await trio.to_thread.run_sync(self._process.popen.wait, 5)
        return told

    def relay_output(self) -> None:
        for tail in self._tails:
            tail.relay()

    async def leave(self) -> None:
        """A launched game ends. Another loses our breaks and pauses with the connection."""
        self._scope.cancel()
        await self._ended.wait()
