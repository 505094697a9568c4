"""One game, launched or attached to."""

from __future__ import annotations

import contextlib
import os
import secrets
from typing import NamedTuple

import trio

from ..._client.async_client import AsyncClient
from ..._discovery.descriptor import Instance
from ..._discovery.folder import create_private
from ..._options.options import Options
from ..._platform.exits import last_lines
from ..._protocol.errors import DebugError
from ..._run.parent import logs
from ..._run.parent.process import GameProcess
from .editor import Editor
from .output import Tail, TimelineRelay


class Plan(NamedTuple):
    """How to launch one."""

    options: Options
    cwd: str | None
    env: dict[str, str | None]
    stops_on_entry: bool
    debugs: bool

    def runs_the_same(self, other: Plan | None) -> bool:
        """Whether a game that was launched by `other` can serve for this one."""
        return other is not None and self._replace(stops_on_entry=other.stops_on_entry) == other


class Debuggee:
    """The game being debugged: its client, its output, and its process if we launched it."""

    def __init__(self, instance: Instance, plan: Plan | None) -> None:
        self.instance = instance
        self.plan = plan
        self.client = AsyncClient(instance)
        self._process: GameProcess | None = None
        self.tails: list[Tail] = []
        self.timeline: TimelineRelay | None = None
        self._cleanup = contextlib.ExitStack()
        #: Cancelled once the editor leaves it.
        self.connection_scope = trio.CancelScope()
        self._ended = trio.Event()

    @classmethod
    async def launch(cls, editor: Editor, plan: Plan) -> Debuggee:
        """It is held before its first line."""
        with contextlib.ExitStack() as undo:
            errors = logs.path_for(secrets.token_hex(4), os.getpid())
            undo.callback(logs.remove, errors)
            options = plan.options._replace(owner=os.getpid(), stop_at_entry=True)
            with create_private(errors) as file:
                process = GameProcess(options, plan.cwd, env=plan.env, errors=file)
            try:
                instance = await process.started()
            except DebugError as error:
                raise DebugError(error.code, f"{error.message}\n{last_lines(errors)}") from None
            undo.callback(process.end)
            game = cls(instance, plan)
            game._process = process
            for path, category in ((process.log, "stdout"), (errors, "stderr")):
                game.tails.append(
                    undo.enter_context(contextlib.closing(Tail(editor, path, category)))
                )
            game._cleanup = undo.pop_all()
        return game

    def close(self) -> None:
        self._cleanup.close()
        self._ended.set()

    async def exit_status(self, told: int | None) -> int | None:
        if self._process is None:
            return told
        status = await trio.to_thread.run_sync(self._process.exit_status, 5)
        return told if status is None else status

    def relay_output(self) -> None:
        for tail in self.tails:
            tail.relay()

    async def leave(self) -> None:
        """A launched game ends. Another loses our breaks and pauses with the connection."""
        self.connection_scope.cancel()
        await self._ended.wait()
