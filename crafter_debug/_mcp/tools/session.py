"""The tools that find, start, ask after and end a game."""

from __future__ import annotations

import itertools
from typing import Any, Literal

import msgspec
import trio

from ..._client.listing import listing
from ..._discovery import search
from ..._format.rendering import timeline_line
from ..._options.options import Options, choice_fields
from ..._protocol import operations as ops
from ..games import GameConnection
from ..results import MAX_CHARACTERS, Outcome, as_text, frame_line
from ..tool import ServerState, fields_of, optional, picked, tool


@tool(read_only=True, on_game=False)
async def instances(server: ServerState, args: Any) -> Outcome:
    """List the running games. Other tools take a name or id from here as `instance`, which may
    be left out while only one runs."""
    hosts = search.instances()
    rows = await trio.to_thread.run_sync(listing, hosts)
    return Outcome(
        [
            {key: row[key] for key in ("name", "id", "state", "frame", "tick")}
            | {"launched_here": server.games.is_launched(host)}
            for host, row in zip(hosts, rows, strict=True)
        ]
    )


@tool(
    optional("script", str),
    optional("module", str),
    ("args", list[str], []),
    optional("cwd", str),
    optional("env", dict[str, str | None]),
    *choice_fields(headless=True, paused=True),
    on_game=False,
)
async def launch(server: ServerState, args: Any) -> Outcome:
    """Run an unmodified Python game's script or module, paused at its first frame
    (which may be a loading screen: step before reading state). Launching it again replaces it.
    A seed makes runs repeat exactly. `record` names its tape; `replay` follows one, and a step
    fails where the run differs. It ends with this server."""
    how = msgspec.structs.asdict(args)
    cwd, env = how.pop("cwd"), how.pop("env")
    instance = await server.games.launch(Options(**how, hold_on_crash=True), cwd, env)
    async with server.games.connect(instance.id) as game:
        return Outcome({"pid": instance.pid}, game=await game.snapshot())


@tool(
    ("show", Literal["status", "commands", "stack", "metrics", "modules"], "status"),
    optional("source", str),
    read_only=True,
)
async def status(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The game's status (with the traceback if it crashed); its commands, watches and exposed
    roots; every thread's stack; frame times and memory; its modules; or one file's `source`.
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
        return Outcome({"commands": commands, "watches": watches, "roots": offer["roots"]})
    result = await game.ask(args.show)
    if args.show == "stack":
        threads = (thread for thread in result["threads"] if not thread["debugger"])
        return Outcome(
            {x["name"]: [frame_line(f) for f in x["frames"] if not f["debugger"]] for x in threads}
        )
    return Outcome({key: value for key, value in result.items() if value is not None})


@tool(*fields_of(ops.Log, "since", "severity", "last"), read_only=True)
async def log(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The timeline: the game's output and logs, calls, input, pauses and breaks. Gives the
    latest entries, or those after number `since`."""
    timeline = await game.ask("log", **picked(args, "since", "severity", "last"))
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


@tool(*fields_of(ops.Quit, "force"))
async def quit_(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Ask the game to close; with `force`, end its process even if it is stuck."""
    with server.games.leaving_old_output(game.instance):
        await game.ask("quit", force=args.force)
    await server.games.await_exit(game.instance, 3)
    ending = server.games.ending(game.instance)
    return Outcome(ending.data if ending else None)
