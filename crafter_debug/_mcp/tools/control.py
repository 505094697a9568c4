"""The tools that stop, start and play the game."""

from __future__ import annotations

import contextlib
from typing import Annotated, Any, Literal

import trio
from msgspec import Meta

from ..._format import motion
from ..._format.rendering import short_repr
from ..._protocol import operations as ops
from ..._protocol.choices import BREAK_KINDS
from ..._protocol.errors import DebugError
from ..._protocol.limits import DEFAULT_TIMEOUT, SHEET_PICTURES
from ..._protocol.messages import drop_none
from ..games import GameConnection
from ..results import PICTURE_SIDE, Outcome, fit_picture
from ..summaries import stop_digest
from ..tool import TIMEOUT, ServerState, exactly_one, fields_of, optional, picked, tool

_Point = tuple[ops.Pixel, ops.Pixel]
_BREAK_FIELDS = (*BREAK_KINDS, "condition", "hits", "log")


@tool(
    optional("ticks", ops.Count),
    *fields_of(ops.Step, "count", "until", "get", "screenshot", "hold", "tap", "dt", "plan"),
    ("sheet", bool, False),
    optional("type", str),
    optional("move", _Point),
    optional("click", _Point),
    optional("drag", Annotated[list[ops.Pixel], Meta(min_length=4, max_length=4)]),
    *fields_of(ops.Click, "button"),
    TIMEOUT,
)
async def step(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Pause, play so many `ticks` (or `count`) or until the expression `until` holds (600 at most
    by default), then report the expressions in `get` and a `screenshot`, or a contact `sheet`.
    Input: keys to `hold` throughout or `tap` at the start ("right", "space", "ctrl+s"); text to
    `type`; `move` or `click` at [x, y] and `drag` [x1, y1, x2, y2], in the game's pixels from the
    top left. `dt` makes each tick last that many milliseconds. `plan` is a sequence of moves, one
    a line: "hold right+space 30", "tap enter", "wait 10", "click 80 40", "type abc"."""
    params = picked(args, "until", "get", "screenshot", "hold", "tap", "dt")
    params |= picked(args, "move", "click", "drag", "type", "plan")
    params |= {"button": args.button} if args.click or args.drag else {}
    film, error = SHEET_PICTURES * args.sheet, None
    try:
        done = await game.ask("step", count=args.ticks, film=film, short=True, **params)
    except DebugError as failure:
        if "reason" not in failure.data:
            raise
        done = failure.data
        error = DebugError(failure.code, failure.message, {"traceback": done.get("traceback")})
    result = {
        key: done[key] for key in ("ticks", "reason", "values") if done[key] not in (None, {})
    }
    result |= {"stop": stop_digest(done["stop"])} if done["stop"] else {}
    result |= {"notice": done["notice"]} if "notice" in done else {}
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
async def control(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Pause the game (`at_line`: even inside an endless loop); resume it, and `wait` for the next
    stop; or step by lines: next, into, out. Or set the `speed` at which it runs, or `press` keys
    for `ticks` without pausing it."""
    if args.action is None and args.speed is None and not args.press:
        raise DebugError("bad_request", "Give an `action`, a `speed` or keys to `press`.")
    done: dict[str, Any] = {}
    old_speed = None if args.speed is None else (await game.ask("speed"))["speed"]
    if args.speed is not None:
        done |= await game.ask("speed", factor=args.speed)
    has_acted = False
    try:
        if args.action is not None:
            how = {"resume": {"wait": args.wait}, "pause": {"at_line": args.at_line}}
            done |= await game.ask(args.action, **how.get(args.action, {}))
            if "stop" in done:
                done["stop"] = stop_digest(done["stop"]) or "none: it is still running"
            has_acted = True
        if args.press:
            done |= await game.ask("press", keys=args.press, ticks=args.ticks)
    except DebugError as error:
        if has_acted:  # Ticks cannot be taken back.
            message = f"`{args.action}` was done, but `press` failed: {error.message}"
            return Outcome(done, error=DebugError(error.code, message, error.data))
        if old_speed is not None:
            with contextlib.suppress(DebugError):
                await game.ask("speed", factor=old_speed)
        raise
    return Outcome(done)


@tool(optional("until", ops.Source), optional("on_change", ops.Source), TIMEOUT)
async def wait(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """While the game runs, wait `until` an expression holds, or for the next change of `on_change`.
    With neither, for its next stop. For a paused game use `step` with `until`. `timeout` is in
    seconds, as in every tool."""
    if args.until is None and args.on_change is None:
        state: dict[str, Any] = {"stop": None, "revision": None}
        with trio.move_on_after(args.timeout or DEFAULT_TIMEOUT):
            while state["stop"] is None:
                state = await game.ask("changes", since=state["revision"])
        return Outcome({"stop": stop_digest(state["stop"]) or "none: it is still running"})
    if exactly_one(args, "until", "on_change") == "until":
        return Outcome(await game.ask("wait", until=args.until))
    seen = []
    stream = game.client.stream(
        "observe", {"exprs": [args.on_change]}, timeout=args.timeout or DEFAULT_TIMEOUT
    )
    try:
        async with contextlib.aclosing(stream) as items:
            async for item in items:
                seen.append(item["values"][args.on_change])
                if len(seen) == 2:
                    break
    except DebugError as error:
        if error.code != "overrun" or not seen:
            raise
        message = f"{args.on_change} stayed {short_repr(seen[0])}. Allow more time, or `step`."
        raise DebugError("unmet", message) from None
    return Outcome({"old": seen[0], "new": seen[1], "tick": item["tick"]})


@tool(*fields_of(ops.AddBreak, *_BREAK_FIELDS), optional("remove", int | Literal["all"]))
async def break_(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Pause on the very tick on which `when` turns true or the value of `on_change` changes, or
    after one that took over `slow` ms. Or stop `at` "file.py:42", in a `function`, or on an
    `exception` (a class, "any" or "uncaught"): if a `condition` holds, from so many `hits` on, or
    only to `log` a text with {expressions}. Or `remove` a break. Returns those that are set."""
    params = drop_none(picked(args, *_BREAK_FIELDS))
    unwanted = [] if args.remove is None else [args.remove]
    if params and unwanted:  # The old ones go only once the new one has been accepted.
        known = [each["id"] for each in await game.ask("breaks")]
        if args.remove == "all":
            unwanted = known
        elif args.remove not in known:
            params = {}  # The host refuses that id, and says which there are.
    if params:
        await game.ask("add_break", **params)
    for each in unwanted:
        await game.ask("remove_break", id=each)
    return Outcome([{k: v for k, v in each.items() if v} for each in await game.ask("breaks")])
