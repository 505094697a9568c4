"""The tools about a game's past: going back to it, asking about it, and marking it."""

from __future__ import annotations

from typing import Any

import trio

from ..._client.arguments import flags_set
from ..._format.rendering import short_repr
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._timetravel.tape import listing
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
    ("hot", bool, False),
    ("force", bool, False),
    *_CONSENT,
    TIMEOUT,
)
async def seek(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Go back in a game, also from a crash: to a `tick`, `rewind` so many ticks, or
    `restart`. It loads edited source and replays the same input, so fix, seek, look. Stepping on
    follows the tape; new input or a `set` branches from there. Breaks stay. `hot` goes there
    with the old code and then reloads, which is quicker and keeps the past as it was. `force` goes
    even while the game is writing a file, which is left cut."""
    given = {"seek": args.tick, "rewind": args.rewind, "restart": args.restart or None}
    if len(chosen := [op for op, value in given.items() if value is not None]) != 1:
        raise DebugError("bad_request", "Give exactly one of tick, rewind, restart.")
    params = {
        "tick": args.tick,
        "count": args.rewind,
        "allow_side_effects": args.allow_side_effects,
    } | flags_set(hot=args.hot, force=args.force)
    with server.games.leaving_old_output(game.instance):
        done = await game.ask(chosen[0], **params)
    result = {key: done[key] for key in ("edited", "notice") if done.get(key)}
    result |= {key: done[key] for key in ("reloaded", "refused") if key in done}
    return Outcome(result or None)


@tool(TIMEOUT)
async def reload(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Swap the bodies of edited functions and methods into the live game, keeping its state. The
    edits in `refused` are not in effect; `seek` without `hot` loads those."""
    return Outcome(await game.ask("reload"))


@tool(
    *fields_of(ops.History, "exprs", "from_tick", "to_tick", "changes"),
    ("plot", bool, False),
    *_CONSENT,
    TIMEOUT,
)
async def history(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Like `trace`, for ticks that are over: by default all so far. With `changes`, each tick on
    which a value changed, such as of "hp < 3". The game is not disturbed."""
    params = picked(args, "exprs", "from_tick", "to_tick", "allow_side_effects")
    params |= flags_set(changes=args.changes)
    return await summarised(game.ask("history", **params), args.plot, only_changes=args.changes)


@tool(*fields_of(ops.Why, "expr", "became", "before"), *_CONSENT, TIMEOUT)
async def why(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The tick on which `expr` last changed, and the line of the game's code that changed it.
    With `became`, such as "<= 0", where that first held. With `before`, only earlier ticks count:
    give the tick of one answer to follow a chain of causes. The game is not disturbed."""
    params = picked(args, "expr", "became", "before", "allow_side_effects")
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


@tool(*fields_of(ops.Mark, "text"))
async def mark(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Put a bookmark at this tick. `status` lists the marks, also those that a player has made."""
    return Outcome(await game.ask("mark", text=args.text))


@tool(read_only=True, on_game=False)
async def tapes(server: ServerState, args: Any) -> Outcome:
    """List the stored recordings of earlier runs, newest first, with how each ended and its marks.
    `launch` takes a `path` as `replay`."""
    found = await trio.to_thread.run_sync(listing.tapes, abandon_on_cancel=True)
    return Outcome([{k: v for k, v in tape.items() if v not in (None, "", [])} for tape in found])
