"""Requests that stop and start the game."""

from __future__ import annotations

from ...._protocol.errors import DebugError
from ..reversing import reverse
from ..session import GAME_THREAD, EditorSession
from ..table import Arguments, handles


class OnThread(Arguments):
    thread_id: int = GAME_THREAD

    def require_the_games(self, session: EditorSession) -> None:
        if self.thread_id != GAME_THREAD and self.thread_id in dict(session.threads.values()):
            message = "Only the thread that runs the frame loop can be stopped and stepped."
            raise DebugError("unsupported", f"{message} Select it, or use debugpy for the others.")


@handles("pause", moves=True)
async def pause(session: EditorSession, args: OnThread) -> None:
    args.require_the_games(session)
    await session.ask("pause", owned=True)
    session.expected = None if session.stop else "pause"


@handles("continue", moves=True)
async def continue_(session: EditorSession, args: Arguments) -> object:
    has_ended = session.stop is not None and session.stop.facts["reason"] in ("crash", "exit")
    await session.ask("quit" if has_ended else "resume")
    session.went_on()
    return {"allThreadsContinued": True}


async def _step(session: EditorSession, args: OnThread, op: str) -> None:
    args.require_the_games(session)
    session.require_stop()
    await session.ask(op, wait=False, owned=True)
    session.went_on()


@handles("next", moves=True)
async def next_(session: EditorSession, args: OnThread) -> None:
    await _step(session, args, "next")


@handles("stepIn", moves=True)
async def step_in(session: EditorSession, args: OnThread) -> None:
    await _step(session, args, "into")


@handles("stepOut", moves=True)
async def step_out(session: EditorSession, args: OnThread) -> None:
    await _step(session, args, "out")


@handles("stepBack", moves=True)
async def step_back(session: EditorSession, args: OnThread) -> None:
    args.require_the_games(session)
    session.require_stop()
    if warning := await session.go_back("rewind", "Step back"):
        session.editor.say(f"{warning}\n", "important")
    await session.own_the_pause()
    session.went_on()


@handles("reverseContinue", moves=True)
async def reverse_continue(session: EditorSession, args: OnThread) -> None:
    args.require_the_games(session)
    with session.bars.open("Reverse continue") as show:
        await reverse(session, session.require_stop(), show)
