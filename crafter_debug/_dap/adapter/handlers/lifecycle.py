"""Requests that begin and end a session."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import msgspec

from ...._discovery.descriptor import Instance
from ...._discovery.search import locate
from ...._format import shell
from ...._options.options import Options, choice_fields
from ...._protocol.errors import DebugError
from ...._run.parent.tapes import with_tapes
from ..connection_task import run_connection
from ..game import Debuggee, Plan
from ..session import GAME_THREAD, EditorSession
from ..table import HANDLERS, Arguments, Then, handles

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
    supports_progress_reporting: bool = False


@handles("initialize")
async def initialize(session: EditorSession, args: Initialize) -> Then:
    if session.is_initialized:
        raise DebugError("bad_request", "`initialize` comes once. Start another adapter.")
    session.is_initialized, session.editor.uses_uris = True, args.path_format == "uri"
    session.editor.line_offset, session.editor.column = (
        args.lines_start_at1 - 1,
        int(args.columns_start_at1),
    )
    session.editor.shows_progress = args.supports_progress_reporting
    can: dict[str, Any] = {f"supports{name}": True for name in _CAN.split()}
    return Then(
        can | {"exceptionBreakpointFilters": _FILTERS}, lambda: session.editor.event("initialized")
    )


# An editor has `stopOnEntry` instead of `paused`, and its `name` is that of its configuration.
_Choices: Any = msgspec.defstruct(
    "_Choices", choice_fields(without=("paused", "name")), bases=(Arguments,)
)


class Launch(_Choices):  # type: ignore[misc]
    program: str | None = None
    module: str | None = None
    args: list[str | int | float] | str = []
    cwd: str | None = None
    env: dict[str, str | None] = {}
    stop_on_entry: bool = False
    no_debug: bool = False

    def plan(self) -> Plan:
        if not self.program and not self.module:
            raise DebugError("bad_request", 'Give the "program" to run, or a "module".')
        try:
            words = shell.split(self.args) if isinstance(self.args, str) else map(str, self.args)
        except ValueError as error:
            raise DebugError("bad_request", f'Cannot read "args": {error}. Give a list.') from None
        chosen = {name: getattr(self, name) for name in _Choices.__struct_fields__}
        options = Options(self.program or None, self.module or None, list(words), **chosen)
        stops = self.stop_on_entry and not self.no_debug
        return Plan(options, self.cwd or None, self.env, stops, debugs=not self.no_debug)


@handles("launch", moves=True)
async def launch(session: EditorSession, args: Launch) -> Then:
    _require_no_game(session)
    return await _launch(session, args.plan())


async def _launch(session: EditorSession, plan: Plan) -> Then:
    game = await Debuggee.launch(session.editor, plan)
    await _begin(session, game)
    if session.is_configured:
        await _let_go(session)
    return _announcing(session, game, "launch")


class Attach(Arguments):
    instance: str | int | None = None
    process_id: str | int | None = None

    def selector(self) -> str | int | None:
        return self.instance or self.process_id or None


@handles("attach", moves=True)
async def attach(session: EditorSession, args: Attach) -> Then:
    _require_no_game(session)
    return await _attach(session, locate(args.selector()))


async def _attach(session: EditorSession, instance: Instance) -> Then:
    await _begin(session, game := Debuggee(instance, None))
    if ((await session.ask("status"))["stop"] or {}).get("reason") == "start":
        await session.own_the_pause()  # It was waiting for someone like us.
    return _announcing(session, game, "attach")


def _require_no_game(session: EditorSession) -> None:
    if session.game is not None:
        raise DebugError("busy", "A game is being debugged already. Start another session.")


async def _begin(session: EditorSession, game: Debuggee) -> None:
    try:
        await session.nursery.start(run_connection, session, game)
    except* DebugError as group:
        raise group.exceptions[0] from None


def _announcing(session: EditorSession, game: Debuggee, method: str) -> Then:
    facts = {"name": game.instance.name, "systemProcessId": game.instance.pid}
    return Then(None, lambda: session.editor.event("process", startMethod=method, **facts))


@handles("configurationDone", moves=True)
async def configuration_done(session: EditorSession, args: Arguments) -> None:
    was_configured, session.is_configured = session.is_configured, True
    if not was_configured and session.game is not None:
        await _let_go(session)


async def _let_go(session: EditorSession) -> None:
    await session.breakpoints.settle()
    if (plan := session.require_game().plan) is not None:
        session.went_on("entry" if plan.stops_on_entry else None)
        if plan.stops_on_entry:
            await session.ask("into", wait=False, owned=True)
        else:
            await session.ask("resume")


class RestartArguments(Arguments):
    #: The editor's latest configuration, as for `launch` or `attach`.
    arguments: dict[str, Any] | None = None


@handles("restart", moves=True)
async def restart(session: EditorSession, args: RestartArguments) -> Then:
    """On the tape if it can be, so that the same input is played on the edited code."""
    game = session.require_game()
    wanted = _wanted(game, args.arguments)
    if isinstance(wanted, Instance) and wanted.id != game.instance.id:
        return await _replace(session, game, wanted)
    if isinstance(wanted, Plan) and not wanted.runs_the_same(game.plan):
        return await _replace(session, game, wanted)
    try:
        warning = await session.go_back("restart", "Restart")
    except DebugError as error:
        if error.code != "unsupported" or not isinstance(wanted, Plan):
            raise
        return await _replace(session, game, wanted)
    if warning:
        session.editor.say(f"{warning}\n", "important")
    if isinstance(wanted, Plan):
        game.plan = wanted
    stop = (await session.ask("status"))["stop"] or {}
    session.went_on("entry")
    if stop.get("reason") != "seek" or (game.plan is not None and game.plan.stops_on_entry):
        await session.own_the_pause()
    else:
        session.went_on()
        await session.ask("resume")
    return Then(None, lambda: session.editor.event("continued", threadId=GAME_THREAD))


def _wanted(game: Debuggee, configuration: dict[str, Any] | None) -> Plan | Instance:
    """How to launch the game, or the one to attach to."""
    if not configuration:
        return game.plan or game.instance
    if configuration.get("request", "launch" if game.plan else "attach") == "launch":
        launching: Launch = HANDLERS["launch"].parse(configuration)
        return launching.plan()
    selector = HANDLERS["attach"].parse(configuration).selector()
    return game.instance if selector is None else locate(selector)


async def _replace(session: EditorSession, game: Debuggee, wanted: Plan | Instance) -> Then:
    if isinstance(wanted, Plan):  # A mistake in the configuration does not cost the running game.
        wanted.options.check(cwd := Path(wanted.cwd or "."))
        with_tapes(wanted.options, cwd)
    was_stopped = session.stop is not None
    await game.leave()
    if was_stopped:
        session.editor.event("continued", threadId=GAME_THREAD)
    try:
        return await (
            _launch(session, wanted) if isinstance(wanted, Plan) else _attach(session, wanted)
        )
    except DebugError:
        if session.game is None:
            session.nursery.start_soon(_tell_of_the_end, session)
        raise


async def _tell_of_the_end(session: EditorSession) -> None:
    async with session.moving:
        session.editor.event("terminated")


@handles("terminate", urgent=True)
async def terminate(session: EditorSession, args: Arguments) -> None:
    session.require_game()
    await _quit(session, may_decline=True)


async def _quit(session: EditorSession, *, may_decline: bool = False) -> None:
    """As closing its window would; and by force if it does not heed that.

    With `may_decline`, a game that runs on, perhaps to ask whether to save, is left to.
    """
    try:
        await session.ask("quit", 4)
        for _ in range(20):  # Until the connection ends.
            state = await session.ask("changes")
            await session.ask("changes", 0.1, since=state["revision"])
    except DebugError as error:
        if may_decline and error.code == "unmet":
            message = "The game did not close when it was asked to. Disconnect to end it."
            session.editor.say(f"{message}\n", "important")
            return
    with contextlib.suppress(DebugError):
        await session.ask("quit", 2, force=True)


class Disconnect(Arguments):
    terminate_debuggee: bool = False


@handles("disconnect")
async def disconnect(session: EditorSession, args: Disconnect) -> None:
    if (game := session.game) is not None:
        if args.terminate_debuggee and game.plan is None:
            await _quit(session)
        await game.leave()
