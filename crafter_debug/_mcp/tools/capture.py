"""The tools that show the game, and how its values move."""

from __future__ import annotations

from typing import Any

import trio

from ..._protocol import operations as ops
from ..games import GameConnection
from ..results import MAX_PICTURE_SIDE, PICTURE_SIDE, Outcome, fit_picture
from ..summaries import summarised
from ..tool import TIMEOUT, ServerState, fields_of, optional, picked, tool


@tool(
    *fields_of(ops.Trace, "exprs", "ticks", "hold", "tap"),
    optional("count", ops.Count),
    ("plot", bool, False),
    TIMEOUT,
)
async def trace(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Record expressions on each of the next `ticks`, stepping the game if it is paused, with
    keys to `hold` or `tap`. Returns each one's extremes and changes, and perhaps a `plot`."""
    params = picked(args, "exprs", "ticks", "hold", "tap")
    return await summarised(game.ask("trace", **params), args.plot)


# It takes no `allow_side_effects`, since clients run a read-only tool without asking their user.
@tool(
    optional("scale", ops.Scale),
    *fields_of(ops.Screenshot, "region", "overlay", "tick"),
    TIMEOUT,
    read_only=True,
)
async def screenshot(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The game's picture, at most 800 pixels a side unless `scale` is given. `region` is
    [x, y, width, height] in the game's pixels; enlarge a small one to see detail. `overlay`:
    expressions to outline in this one. `tick` is as for `get`, whose `screenshot` is the way if
    side effects must be allowed."""
    shot = await game.ask("screenshot", **picked(args, "scale", "region", "overlay", "tick"))
    side = PICTURE_SIDE if args.scale is None else MAX_PICTURE_SIDE
    png, facts = await trio.to_thread.run_sync(fit_picture, shot, side, args.scale or 1)
    if shot.get("warnings"):
        facts["warnings"] = shot["warnings"]
    if args.region:
        facts["then_add"] = args.region[:2]
    return Outcome(facts, (png,))
