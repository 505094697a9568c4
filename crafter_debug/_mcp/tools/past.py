"""The tools that run the game again."""

from __future__ import annotations

from typing import Any

from ..._format.rendering import short_repr
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..games import GameConnection
from ..results import Outcome, frame_line
from ..summaries import summarised
from ..tool import TIMEOUT, ServerState, fields_of, optional, picked, tool

_CONSENT = fields_of(ops.Rerun, "allow_side_effects")
_MOST_WRITES = 12


@tool(
    optional("tick", ops.Index),
    optional("rewind", ops.Index),
    ("restart", bool, False),
    *_CONSENT,
    TIMEOUT,
)
async def seek(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Go back in a pygame game, also from a crash: to a `tick`, `rewind` so many ticks, or
    `restart`. It loads edited source and replays the same input, so fix, seek, look. Stepping on
    follows the tape; new input or a `set` branches from there. Breaks stay."""
    given = {"seek": args.tick, "rewind": args.rewind, "restart": args.restart or None}
    if len(chosen := [op for op, value in given.items() if value is not None]) != 1:
        raise DebugError("bad_request", "Give exactly one of tick, rewind, restart.")
    params = {
        "tick": args.tick,
        "count": args.rewind,
        "allow_side_effects": args.allow_side_effects,
    }
    with server.games.leaving_old_output(game.instance):
        done = await game.ask(chosen[0], **params)
    return Outcome({"edited": done["edited"]} if done["edited"] else None)


@tool(
    *fields_of(ops.History, "exprs", "from_tick", "to_tick"),
    ("plot", bool, False),
    *_CONSENT,
    TIMEOUT,
)
async def history(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Like `trace`, for ticks that are over: by default all so far. The game is not disturbed."""
    params = picked(args, "exprs", "from_tick", "to_tick", "allow_side_effects")
    return await summarised(game.ask("history", **params), args.plot)


@tool(*fields_of(ops.Why, "expr", "became"), *_CONSENT, TIMEOUT)
async def why(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The tick on which `expr` last changed, and the line of the game's code that changed it.
    With `became`, such as "<= 0", where that first held. The game is not disturbed."""
    params = picked(args, "expr", "became", "allow_side_effects")
    found = await game.ask("why", **params)
    result = {key: found[key] for key in ("tick", "old", "new")}
    result |= {key: found[key] for key in ("file", "line", "edit", "initial") if found[key]}
    result |= {"unfinished": tick} if (tick := found["unfinished"]) else {}
    result["stack"] = [*map(frame_line, found["stack"])]
    if len(writes := found["writes"]) > 1:
        shown = writes[-_MOST_WRITES:]
        result["writes"] = [f"{frame_line(x)} -> {short_repr(x['new'])}" for x in shown]
        result |= {"earlier_writes": len(writes) - len(shown)} if len(writes) > len(shown) else {}
    return Outcome(result)
