"""Stays with the session's game from its connection to its end."""

from __future__ import annotations

from typing import Any

import trio

from .game import Debuggee
from .output import TimelineRelay
from .session import EditorSession
from .stop_events import StopReporter


async def run_connection(session: EditorSession, game: Debuggee, task_status: Any) -> None:
    """Started once it is the session's game."""
    status = None
    try:
        with game.connection_scope:
            status = await game.exit_status(await _follow(session, game, task_status))
    finally:
        session.game, session.threads = None, {}
        session.went_on()
        session.passes.begin(0, 0, [])
        game.close()
    if not game.connection_scope.cancel_called:
        async with session.moving:
            if status is not None:
                session.editor.event("exited", exitCode=status)
            session.editor.event("terminated")


async def _follow(session: EditorSession, game: Debuggee, task_status: Any) -> int | None:
    """Returns the exit status, if the game has said."""
    async with game.client as client, trio.open_nursery() as nursery:
        since = 0 if game.plan else (await client.request("log", {"last": 0}))["last_seq"]
        timeline = TimelineRelay(session.editor, client, since, streams=game.plan is None)
        session.game, game.timeline = game, timeline
        nursery.start_soon(timeline.follow)
        for tail in game.tails:
            nursery.start_soon(tail.follow)
        if game.plan is None or game.plan.debugs:
            await nursery.start(session.breakpoints.keep_installed, client)
        task_status.started()
        status = await StopReporter(session, game, timeline).follow()
        with trio.move_on_after(1):
            await timeline.ended.wait()
        nursery.cancel_scope.cancel()
    return status
