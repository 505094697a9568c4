"""The tools that read and change the app's state."""

from __future__ import annotations

from typing import Any

import trio
from msgspec import UNSET, structs

from ..._client.arguments import at_tick, flags_set
from ..._format.rendering import short_repr, summary_text
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..games import GameConnection
from ..results import PICTURE_SIDE, Outcome, fit_picture, frame_line
from ..tool import TIMEOUT, ServerState, exactly_one, fields_of, optional, picked, tool


@tool(*fields_of(ops.Call, "name", "args", "kwargs"), TIMEOUT)
async def call(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Run a command that the game registered. `status` with show="commands" lists them."""
    return Outcome(await game.ask("call", **picked(args, "name", "args", "kwargs")))


@tool(
    *fields_of(ops.Get, "exprs", "expr", "depth", "size", "expand"),
    ("raw", bool, False),
    optional("inspect", ops.Source),
    optional("find", ops.Source),
    *fields_of(ops.Inspect, "offset", "limit"),
    ("locals", bool, False),
    *fields_of(ops.Locals, "globals"),
    *fields_of(ops.Get, "stack_frame", "tick", "allow_side_effects"),
    ("screenshot", bool, False),
    TIMEOUT,
)
async def get(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Read state; change it only with `set`, which is recorded. `exprs`: Python expressions over
    the game's locals, globals and watches, cut at `depth` and `size`; with nothing given, all
    watches. Inner objects are one line unless `expand`; `raw` gives fields as stored. `inspect`:
    one value's children, each with its expression. `find`: a class's live instances, with handles
    such as _3 to use in expressions. `locals` or `globals`: the variables of the `stack_frame` (0
    is the innermost), which also says where names are looked up. `offset` pages those. With `tick`,
    all is as it was at the end of that tick (negative: that many ago), and the game is not
    disturbed. `screenshot` adds the picture."""
    if args.expr is not None:
        args = structs.replace(args, exprs=[args.expr, *(args.exprs or [])])
    past = at_tick(args.tick, args.allow_side_effects)
    if not args.screenshot:
        return Outcome(await _read(game, args, past))
    shot = await game.ask("screenshot", **past)
    if past:  # A negative tick would mean a later one by now, if the game runs.
        past["tick"] = shot["tick"]
    png, facts = await trio.to_thread.run_sync(fit_picture, shot, PICTURE_SIDE)
    return Outcome({"values": await _read(game, args, past), "screenshot": facts}, (png,))


async def _read(game: GameConnection, args: Any, past: dict[str, Any]) -> Any:
    past = past | {"short": not args.raw}
    frame = {"stack_frame": args.stack_frame} | past
    paging = picked(args, "offset", "limit")
    if args.locals or args.globals:
        # A star import would otherwise fill the first pages with the engine's names.
        which = flags_set(globals=args.globals, data_only=args.globals and not args.raw)
        page = await game.ask("locals", **which, **paging, **frame)
    elif args.inspect is None and args.find is None:
        within = picked(args, "depth", "size", "expand")
        return await game.ask("get", exprs=args.exprs or None, **within, **frame)
    elif exactly_one(args, "exprs", "inspect", "find") == "find":
        page = await game.ask("find", type=args.find, **paging, **past)
    else:
        page = await game.ask("inspect", expr=args.inspect, **paging, **frame)
    parts = page.get("children", page.get("instances"))
    lines = [f"{x['expr']}: {x['type']} = {summary_text(x['value'], 100)}" for x in parts]
    summary = {"total": page["total"], "parts": lines or short_repr(page.get("value", []), 400)}
    extra = {"next": page["next"], "properties": page.get("properties")}
    extra["stack"] = [*map(frame_line, page.get("stack", []))]
    if len(crashed_in := page.get("traceback", [])) > len(extra["stack"]):
        extra["stack"] = [f"#{frame['stack_frame']} {frame_line(frame)}" for frame in crashed_in]
    return summary | {key: value for key, value in extra.items() if value}


@tool(
    optional("target", ops.Source),
    ("value", Any, UNSET),
    optional("code", ops.Source),
    *fields_of(ops.Set, "stack_frame"),
    TIMEOUT,
)
async def set_(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Change state: assign `value` to `target` (a name, attribute or item), keeping its type; or
    run the Python statements in `code`, and get what they print and the last one's value."""
    if exactly_one(args, "target", "code") == "code":
        return Outcome(await game.ask("exec", short=True, **picked(args, "code", "stack_frame")))
    if args.value is UNSET:
        raise DebugError("bad_request", "Give the `value` to assign to `target`.")
    form = "text" if isinstance(args.value, str) else "value"  # Some clients send "5" for 5.
    params = {"target": args.target, form: args.value, "stack_frame": args.stack_frame}
    return Outcome(await game.client.request("set", params))


@tool(("cursor", str), read_only=True, on_game=False)
async def rest(server: ServerState, args: Any) -> Outcome:
    """Read a result that was cut, a page at a time, from the `cursor` that it names."""
    return Outcome(server.pager.page(args.cursor))
