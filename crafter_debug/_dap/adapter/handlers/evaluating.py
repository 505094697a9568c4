"""Requests that run what the user has typed."""

from __future__ import annotations

import ast
from typing import Any

from ...._format.rendering import escape_control_chars, short_repr
from ...._protocol import syntax
from ...._protocol.errors import DebugError
from ..console import ConsoleVerb
from ..session import EditorSession, stop_key
from ..table import Arguments, BackgroundReply, handles
from .variables import assign, describe


class Evaluate(Arguments):
    expression: str
    frame_id: int | None = None
    context: str = "repl"


@handles("evaluate")
async def evaluate(session: EditorSession, args: Evaluate) -> object:
    text = args.expression.strip()
    session.require_game()
    if args.context == "repl" and text.startswith(":"):
        verb = session.parse_verb(text[1:])
        return BackgroundReply(lambda: _run_verb(session, verb))
    frame = session.references.frame(args.frame_id)
    try:
        tree = syntax.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None and args.context == "repl":
        done = await session.ask(
            "exec", code=args.expression, short=True, stack_frame=frame.stack_frame
        )
        result = done["output"] + (
            "" if done["value"] is None else short_repr(done["value"], 4_000)
        )
        return {"result": escape_control_chars(result.removesuffix("\n")), "variablesReference": 0}
    # Opening the result must not make its calls again.
    calls = tree is not None and any(isinstance(node, ast.Call) for node in ast.walk(tree))
    assigns = tree is not None and any(isinstance(node, ast.NamedExpr) for node in ast.walk(tree))
    if args.context == "hover" and (calls or assigns):
        message = "A hover makes no call and no assignment, which could change the game."
        raise DebugError("unsupported", f"{message} Evaluate it in the debug console.")
    found = await session.ask(
        "inspect", expr=text, limit=1, handle=calls, short=True, stack_frame=frame.stack_frame
    )
    shown = describe(session, found | {"expr": found["handle"] or text}, frame)
    return {"result": shown.pop("value")} | shown


class SetExpression(Arguments):
    expression: str
    value: str
    frame_id: int | None = None


@handles("setExpression")
async def set_expression(session: EditorSession, args: SetExpression) -> object:
    frame = session.references.frame(args.frame_id)
    return await assign(session, args.expression.strip(), args.value, frame)


async def _run_verb(session: EditorSession, verb: ConsoleVerb) -> dict[str, Any]:
    game, before = session.require_game(), stop_key(await session.ask("changes"))
    cwd = game.plan.cwd if game.plan else None
    with session.bars.open(f":{verb.name()}") as show:
        has_succeeded, said = await verb.run(game.instance, cwd, show)
    may_have_moved = verb.may_move() and session.game is game
    if may_have_moved and stop_key(await session.ask("changes")) not in (None, before):
        await session.own_the_pause()
    if not has_succeeded:
        raise DebugError("failed", said)
    return {"result": said, "variablesReference": 0}
