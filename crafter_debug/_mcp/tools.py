"""The tools. Each docstring is what the model reads."""

from __future__ import annotations

import contextlib
import itertools
from typing import Annotated, Any, Literal

import trio
from msgspec import UNSET, Meta

from .._client.client import given
from .._discovery.descriptor import vitals_of
from .._discovery.search import instances
from .._launch.options import Options
from .._protocol import operations as ops
from .._protocol.errors import DebugError
from .._protocol.limits import DEFAULT_TIMEOUT, SHEET_PICTURES
from .._protocol.rendering import brief, timeline_line
from .._views import motion
from . import native_tools, past_tools
from .digests import stop_digest, summarised
from .games import Visit
from .results import (
    MAX_CHARACTERS,
    MAX_PICTURE_SIDE,
    PICTURE_SIDE,
    Outcome,
    as_text,
    fit_picture,
    frame_line,
)
from .tool import TIMEOUT, TOOLS, Server, exactly_one, fields_of, optional, tool

__all__ = ["TOOLS", "native_tools", "past_tools"]  # Importing a module declares its tools.

_Point = tuple[ops.Pixel, ops.Pixel]


@tool(read_only=True, on_game=False)
async def games(server: Server, args: Any) -> Outcome:
    """List the running games. Other tools take a name or id from here as `instance`, which may
    be left out while only one runs."""
    rows = []
    for each in instances():
        status = vitals.as_status() if (vitals := vitals_of(each)) else {}
        row = {"name": each.name, "id": each.id, "launched_here": server.games.is_launched(each)}
        rows.append(row | {key: status.get(key) for key in ("state", "frame", "tick")})
    return Outcome(rows)


@tool(
    optional("script", str),
    optional("module", str),
    ("args", list[str], []),
    optional("cwd", str),
    ("headless", bool, True),
    ("paused", bool, True),
    optional("seed", int),
    optional("name", str),
    optional("record", str),
    optional("replay", str),
    ("allow_edits", bool, False),
    *fields_of(ops.Rerun, "allow_side_effects"),
    on_game=False,
)
async def launch(server: Server, args: Any) -> Outcome:
    """Run an unmodified pygame, pyglet or arcade script or module, paused at its first frame
    (which may be a loading screen: step before reading state). Launching it again replaces it.
    A seed makes runs repeat exactly. `record` names its tape; `replay` follows one, and a step
    fails where the run differs. It ends with this server."""
    how = args.headless, args.paused, args.seed
    options = Options(args.script, args.module, args.args, *how, hold_on_crash=True, name=args.name)
    consent = {name: getattr(args, name) for name in ("allow_edits", "allow_side_effects")}
    options = options._replace(record=args.record or True, replay=args.replay, **consent)
    return Outcome(await server.games.launch(options, args.cwd))


@tool(
    ("show", Literal["status", "commands", "stack", "metrics", "modules"], "status"),
    optional("source", str),
    read_only=True,
)
async def status(server: Server, game: Visit, args: Any) -> Outcome:
    """The game's status (with the traceback if it crashed); its commands, watches and exposed
    objects; every thread's stack; frame times and memory; its modules; or one file's `source`.
    Works while the game is stuck."""
    if args.source is not None:
        return Outcome(await game.ask("source", file=args.source))
    if args.show == "modules":
        return Outcome({x["name"]: x["file"] for x in await game.ask("modules") if x["app"]})
    if args.show == "commands":
        offer = await game.ask("describe")
        commands = [f"{each['signature']}  {each['doc']}".strip() for each in offer["commands"]]
        watches = [each["name"] for each in offer["watches"]]
        if not (commands or watches or offer["roots"]):
            return Outcome(
                "None so far: it may register some once it has loaded. `get` needs none."
            )
        return Outcome({"commands": commands, "watches": watches, "objects": offer["roots"]})
    result = await game.ask(args.show)
    if args.show == "stack":
        threads = (thread for thread in result["threads"] if not thread["debugger"])
        return Outcome(
            {x["name"]: [frame_line(f) for f in x["frames"] if not f["debugger"]] for x in threads}
        )
    return Outcome({key: value for key, value in result.items() if value is not None})


@tool(*fields_of(ops.Call, "name", "args", "kwargs"), TIMEOUT)
async def call(server: Server, game: Visit, args: Any) -> Outcome:
    """Run a command that the game registered. `status` with show="commands" lists them."""
    return Outcome(await game.ask("call", name=args.name, args=args.args, kwargs=args.kwargs))


@tool(
    *fields_of(ops.Get, "exprs"),
    ("depth", ops.Depth, 3),
    ("size", ops.Count, 50),
    optional("inspect", ops.Source),
    optional("find", ops.Source),
    *fields_of(ops.Inspect, "offset"),
    ("locals", bool, False),
    *fields_of(ops.Get, "stack_frame"),
    optional("rest", str),
)
async def get(server: Server, game: Visit, args: Any) -> Outcome:
    """Read state. `exprs`: Python expressions over the game's locals, globals and watches, cut
    at `depth` and `size`; with nothing given, all watches. `inspect`: one value's children, each
    with its expression. `find`: a class's live instances, with handles such as _3 to use in
    expressions. `locals`: the variables of the `stack_frame` (0 is the innermost), which also says
    where names are looked up. `offset` pages those three; `rest` pages a result that was cut."""
    frame = {"stack_frame": args.stack_frame}
    if args.locals:
        page = await game.ask("locals", offset=args.offset, limit=40, **frame)
    elif args.inspect is None and args.find is None:
        within = {"depth": args.depth, "size": args.size}
        return Outcome(await game.ask("get", exprs=args.exprs or None, **within, **frame))
    elif exactly_one(args, "exprs", "inspect", "find") == "find":
        page = await game.ask("find", type=args.find, offset=args.offset, limit=25)
    else:
        page = await game.ask("inspect", expr=args.inspect, offset=args.offset, limit=40, **frame)
    parts = page.get("children", page.get("instances"))
    lines = [f"{each['expr']}: {each['type']} = {brief(each['value'], 100)}" for each in parts]
    summary = {"total": page["total"], "parts": lines or brief(page.get("value", []), 400)}
    extra = {"next_offset": page["next"], "properties": page.get("properties")}
    extra["stack"] = [*map(frame_line, page.get("stack", []))]
    return Outcome(summary | {key: value for key, value in extra.items() if value})


@tool(
    optional("target", ops.Source),
    ("value", Any, UNSET),
    optional("code", ops.Source),
    *fields_of(ops.Set, "stack_frame"),
    TIMEOUT,
)
async def set_(server: Server, game: Visit, args: Any) -> Outcome:
    """Change state: assign `value` to `target` (a name, attribute or item), keeping its type; or
    run the Python statements in `code`, and get what they print and the last one's value."""
    if exactly_one(args, "target", "code") == "code":
        return Outcome(await game.ask("exec", code=args.code, stack_frame=args.stack_frame))
    if args.value is UNSET:
        raise DebugError("bad_request", "Give the `value` to assign to `target`.")
    form = "text" if isinstance(args.value, str) else "value"  # Some clients send "5" for 5.
    params = {"target": args.target, form: args.value, "stack_frame": args.stack_frame}
    return Outcome(await game.client.request("set", params))


@tool(
    *fields_of(ops.Step, "count", "until", "get", "screenshot", "hold", "tap", "dt"),
    ("sheet", bool, False),
    optional("type", str),
    optional("move", _Point),
    optional("click", _Point),
    optional("drag", Annotated[list[ops.Pixel], Meta(min_length=4, max_length=4)]),
    *fields_of(ops.Click, "button"),
    TIMEOUT,
)
async def step(server: Server, game: Visit, args: Any) -> Outcome:
    """Pause, play `count` ticks or until the expression `until` holds (600 at most by default),
    then report the expressions in `get` and a `screenshot`, or a contact `sheet` of the motion.
    Input: keys to `hold` throughout or `tap` at the start ("right", "space", "ctrl+s"); text to
    `type`; `move` or `click` at [x, y] and `drag` [x1, y1, x2, y2], in the game's pixels from the
    top left. `dt` makes each tick last that many milliseconds."""
    inputs: list[tuple[str, dict[str, Any]]] = []
    if args.move:
        inputs.append(("move", {"x": args.move[0], "y": args.move[1]}))
    if args.click:
        inputs.append(("click", {"x": args.click[0], "y": args.click[1], "button": args.button}))
    if args.drag:
        inputs.append(
            ("drag", {"start": args.drag[:2], "end": args.drag[2:], "button": args.button})
        )
    if args.type:
        inputs.append(("type", {"text": args.type}))
    needed = 0
    for op, params in inputs:
        await game.ask("pause")
        needed += (await game.ask(op, **params))["ticks"] + 1  # One more shows the release.
    params = {
        name: getattr(args, name) for name in ("until", "get", "screenshot", "hold", "tap", "dt")
    }
    count = args.count or (needed if needed and args.until is None else None)
    film, error = SHEET_PICTURES * args.sheet, None
    try:
        done = await game.ask("step", count=count, film=film, **params)
    except DebugError as failure:
        if "reason" not in failure.data:
            raise
        done = failure.data
        error = DebugError(failure.code, failure.message, {"traceback": done.get("traceback")})
    result = {
        key: done[key] for key in ("ticks", "reason", "values") if done[key] not in (None, {})
    }
    result |= {"stop": stop_digest(done["stop"])} if done["stop"] else {}
    pictures = []
    if done["film"]:
        pictures.append(await trio.to_thread.run_sync(motion.contact_sheet, done["film"]))
    if done["screenshot"]:
        png, result["screenshot"] = await trio.to_thread.run_sync(
            fit_picture, done["screenshot"], PICTURE_SIDE
        )
        pictures.append(png)
    return Outcome(result, tuple(pictures), error)


@tool(
    optional("action", Literal["pause", "resume", "next", "into", "out"]),
    *fields_of(ops.Resume, "wait"),
    *fields_of(ops.Pause, "at_line"),
    optional("speed", ops.Factor),
    ("press", ops.Keys, []),
    *fields_of(ops.Press, "ticks"),
    TIMEOUT,
)
async def control(server: Server, game: Visit, args: Any) -> Outcome:
    """Pause the game (`at_line`: even inside an endless loop); resume it, and `wait` for the next
    stop; or step by lines: next, into, out. Or set the `speed` at which it runs, or `press` keys
    for `ticks` without pausing it."""
    done: dict[str, Any] = {}
    if args.speed is not None:
        done |= await game.ask("speed", factor=args.speed)
    if args.action is not None:
        how = {"resume": {"wait": args.wait}, "pause": {"at_line": args.at_line}}
        done |= await game.ask(args.action, **how.get(args.action, {}))
        if "stop" in done:
            done["stop"] = stop_digest(done["stop"]) or "none: it is still running"
    if args.press:
        done |= await game.ask("press", keys=args.press, ticks=args.ticks)
    if not done:
        raise DebugError("bad_request", "Give an `action`, a `speed` or keys to `press`.")
    return Outcome(done)


@tool(optional("until", ops.Source), optional("change", ops.Source), TIMEOUT)
async def wait(server: Server, game: Visit, args: Any) -> Outcome:
    """While the game runs, wait `until` an expression holds, or for the next `change` of one.
    With neither, for its next stop. For a paused game use `step` with `until`."""
    if args.until is None and args.change is None:
        state: dict[str, Any] = {"stop": None, "revision": None}
        with trio.move_on_after(args.timeout or DEFAULT_TIMEOUT):
            while state["stop"] is None:
                state = await game.ask("changes", since=state["revision"])
        return Outcome({"stop": stop_digest(state["stop"]) or "none: it is still running"})
    if exactly_one(args, "until", "change") == "until":
        return Outcome(await game.ask("wait", until=args.until))
    seen = []
    stream = game.client.stream(
        "observe", {"exprs": [args.change]}, timeout=args.timeout or DEFAULT_TIMEOUT
    )
    try:
        async with contextlib.aclosing(stream) as items:
            async for item in items:
                seen.append(item["values"][args.change])
                if len(seen) == 2:
                    break
    except DebugError as error:
        if error.code != "overrun" or not seen:
            raise
        message = f"{args.change} stayed {brief(seen[0])}. Allow more time, or `step`."
        raise DebugError("unmet", message) from None
    return Outcome({"old": seen[0], "new": seen[1], "tick": item["tick"]})


_BREAK_FIELDS = ("when", "on_change", "at", "function", "exception", "condition", "hits", "log")


@tool(*fields_of(ops.AddBreak, *_BREAK_FIELDS), optional("remove", int | Literal["all"]))
async def break_(server: Server, game: Visit, args: Any) -> Outcome:
    """Pause on the very tick on which `when` turns true or the value of `on_change` changes,
    whether running or stepping. Or stop `at` "file.py:42", in a `function`, or on an `exception`
    (a class, "any" or "uncaught"): if a `condition` holds, from so many `hits` on, or only to `log`
    a text with {expressions}. Or `remove` a break. Returns the breaks that are set."""
    if args.remove is not None:
        await game.ask("remove_break", id=args.remove)
    if params := given({name: getattr(args, name) for name in _BREAK_FIELDS}):
        await game.ask("add_break", **params)
    return Outcome([{k: v for k, v in each.items() if v} for each in await game.ask("breaks")])


@tool(
    *fields_of(ops.Trace, "exprs", "ticks"),
    *fields_of(ops.Step, "hold", "tap"),
    ("plot", bool, False),
    TIMEOUT,
)
async def trace(server: Server, game: Visit, args: Any) -> Outcome:
    """Record expressions on each of the next `ticks`, stepping the game if it is paused, with
    keys to `hold` or `tap`. Returns each one's extremes and changes, and perhaps a `plot`."""
    for keys, length in ((args.hold, args.ticks), (args.tap, 1)):
        if keys:
            await game.ask("pause")
            await game.ask("press", keys=keys, ticks=length)
    return await summarised(game.ask("trace", exprs=args.exprs, ticks=args.ticks), args.plot)


@tool(*fields_of(ops.Log, "since", "severity"), read_only=True)
async def log(server: Server, game: Visit, args: Any) -> Outcome:
    """The timeline: the game's output and logs, calls, input, pauses and breaks. Gives the
    latest entries, or those after number `since`."""
    timeline = await game.ask("log", since=args.since, severity=args.severity)
    entries = timeline["entries"] if args.since else timeline["entries"][::-1]
    sizes = itertools.accumulate(
        len(as_text(timeline_line(entry, aligned=False))) + 1 for entry in entries
    )
    fitting = max(sum(1 for _ in itertools.takewhile(lambda n: n < MAX_CHARACTERS * 0.8, sizes)), 1)
    shown = sorted(entries[:fitting], key=lambda entry: entry["seq"])
    result: dict[str, Any] = {"lines": [timeline_line(x, aligned=False) for x in shown]}
    result["next_since"] = shown[-1]["seq"] if shown else timeline["last_seq"]
    if left_out := len(entries) - len(shown):
        result["more"] = (
            f"{left_out} {'later' if args.since else 'earlier'} entries; page with `since`."
        )
    return Outcome(result | ({"dropped": timeline["dropped"]} if timeline["dropped"] else {}))


@tool(optional("scale", ops.Scale), *fields_of(ops.Screenshot, "region"), read_only=True)
async def screenshot(server: Server, game: Visit, args: Any) -> Outcome:
    """The game's picture, at most 800 pixels a side unless `scale` is given. `region` is
    [x, y, width, height] in the game's pixels; enlarge a small one to see detail."""
    shot = await game.ask("screenshot", scale=args.scale, region=args.region)
    side = PICTURE_SIDE if args.scale is None else MAX_PICTURE_SIDE
    png, facts = await trio.to_thread.run_sync(fit_picture, shot, side, args.scale or 1)
    if args.region:
        facts["then_add"] = args.region[:2]
    return Outcome(facts, (png,))


@tool(*fields_of(ops.Quit, "force"))
async def quit_(server: Server, game: Visit, args: Any) -> Outcome:
    """Ask the game to close; with `force`, end its process even if it is stuck."""
    await game.ask("quit", force=args.force)
    await server.games.await_exit(game.instance, 3)
    ending = server.games.ending(game.instance)
    return Outcome(ending.data if ending else None)
