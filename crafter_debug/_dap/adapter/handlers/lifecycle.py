"""Requests that begin and end a session."""

from __future__ import annotations

import contextlib
import shlex
from typing import Any

from ...._discovery.search import locate
from ...._launch.options import Options
from ...._protocol.errors import DebugError
from ..attending import attend
from ..game import Game, Plan
from ..session import GAME_THREAD, Session
from ..table import Arguments, Then, handles

_CAN = """
    CancelRequest ConditionalBreakpoints ConfigurationDoneRequest DataBreakpoints
    DelayedStackTraceLoading EvaluateForHovers ExceptionFilterOptions ExceptionInfoRequest
    FunctionBreakpoints HitConditionalBreakpoints LoadedSourcesRequest LogPoints ModulesRequest
    RestartRequest SetExpression SetVariable StepBack TerminateRequest
"""
_FILTERS = [
    {
        "filter": "raised",
        "label": "Raised exceptions",
        "default": False,
        "supportsCondition": True,
        "conditionDescription": "Classes, such as KeyError, ValueError",
    },
    {"filter": "uncaught", "label": "Uncaught exceptions", "default": True},
]


class Initialize(Arguments):
    lines_start_at1: bool = True
    columns_start_at1: bool = True
    path_format: str = "path"


@handles("initialize")
async def initialize(session: Session, args: Initialize) -> Then:
    if session.is_initialized:
        raise DebugError("bad_request", "`initialize` comes once. Start another adapter.")
    session.is_initialized, session.editor.uses_uris = True, args.path_format == "uri"
    session.editor.line_offset, session.editor.column = (
        args.lines_start_at1 - 1,
        int(args.columns_start_at1),
    )
    can: dict[str, Any] = {f"supports{name}": True for name in _CAN.split()}
    return Then(
        can | {"exceptionBreakpointFilters": _FILTERS}, lambda: session.editor.event("initialized")
    )


class Launch(Arguments):
    program: str | None = None
    module: str | None = None
    args: list[str | int | float] | str = []
    cwd: str | None = None
    env: dict[str, str | None] = {}
    headless: bool = False
    seed: int | None = None
    record: str | bool = True
    replay: str | None = None
    allow_edits: bool = False
    allow_side_effects: bool = False
    stop_on_entry: bool = False
    no_debug: bool = False

    def plan(self) -> Plan:
        if not self.program and not self.module:
            raise DebugError("bad_request", 'Give the "program" to run, or a "module".')
        try:
            words = shlex.split(self.args) if isinstance(self.args, str) else map(str, self.args)
        except ValueError as error:
            raise DebugError("bad_request", f'Cannot read "args": {error}. Give a list.') from None
        options = Options(
            self.program or None,
            self.module or None,
            list(words),
            headless=self.headless,
            seed=self.seed,
            record=self.record,
            replay=self.replay,
            allow_edits=self.allow_edits,
            allow_side_effects=self.allow_side_effects,
        )
        stops = self.stop_on_entry and not self.no_debug
        return Plan(options, self.cwd or None, self.env, stops, debugs=not self.no_debug)


@handles("launch", moves=True)
async def launch(session: Session, args: Launch) -> Then:
    _require_no_game(session)
    return await _launch(session, args.plan())


async def _launch(session: Session, plan: Plan) -> Then:
    game = await Game.launch(session.editor, plan)
    await _begin(session, game)
    if session.is_configured:
        await _let_go(session)
    return _announcing(session, game, "launch")


class Attach(Arguments):
    instance: str | int | None = None
    process_id: str | int | None = None


@handles("attach", moves=True)
async def attach(session: Session, args: Attach) -> Then:
    _require_no_game(session)
    instance = locate(args.instance or args.process_id or None)
    await _begin(session, game := Game(instance, None))
    if ((await session.ask("status"))["stop"] or {}).get("reason") == "start":
        await session.own_the_pause()  # It was waiting for someone like us.
    return _announcing(session, game, "attach")


def _require_no_game(session: Session) -> None:
    if session.game is not None:
        raise DebugError("busy", "A game is being debugged already. Start another session.")


async def _begin(session: Session, game: Game) -> None:
    try:
        await session.nursery.start(attend, session, game)
    except* DebugError as group:
        raise group.exceptions[0] from None


def _announcing(session: Session, game: Game, method: str) -> Then:
    facts = {"name": game.instance.name, "systemProcessId": game.instance.pid}
    return Then(None, lambda: session.editor.event("process", startMethod=method, **facts))


@handles("configurationDone", moves=True)
async def configuration_done(session: Session, args: Arguments) -> None:
    was_configured, session.is_configured = session.is_configured, True
    if not was_configured and session.game is not None:
        await _let_go(session)


async def _let_go(session: Session) -> None:
    await session.breakpoints.settle()
    if (plan := session.require_game().plan) is not None:
        session.went_on("entry" if plan.stops_on_entry else None)
        if plan.stops_on_entry:
            await session.ask("into", wait=False, owned=True)
        else:
            await session.ask("resume")


@handles("restart", moves=True)
async def restart(session: Session, args: Arguments) -> Then:
    """On the tape if it can be, so that the same input is played on the edited code."""
    game = session.require_game()
    try:
        await session.go_back("restart")
    except DebugError as error:
        if error.code != "unsupported" or game.plan is None:
            raise
        await game.leave()
        return await _launch(session, game.plan)
    stop = (await session.ask("status"))["stop"] or {}
    session.went_on("entry")
    if stop.get("reason") != "seek" or (game.plan is not None and game.plan.stops_on_entry):
        await session.own_the_pause()
    else:
        session.went_on()
        await session.ask("resume")
    return Then(None, lambda: session.editor.event("continued", threadId=GAME_THREAD))


@handles("terminate", urgent=True)
async def terminate(session: Session, args: Arguments) -> None:
    session.require_game()
    await _quit(session)


async def _quit(session: Session) -> None:
    """As closing its window would; and by force if it does not heed that."""
    try:
        await session.ask("quit", 4)
        for _ in range(20):  # Until the connection ends.
            state = await session.ask("changes")
            await session.ask("changes", 0.1, since=state["revision"])
    except DebugError:
        pass
    with contextlib.suppress(DebugError):
        await session.ask("quit", 2, force=True)


class Disconnect(Arguments):
    terminate_debuggee: bool = False


@handles("disconnect")
async def disconnect(session: Session, args: Disconnect) -> None:
    if (game := session.game) is not None:
        if args.terminate_debuggee and game.plan is None:
            await _quit(session)
        await game.leave()
