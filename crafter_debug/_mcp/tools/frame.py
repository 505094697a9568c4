"""The tools that look inside a frame."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..._client.arguments import at_tick
from ..._format.draws import draw_lines, pick_notes
from ..._format.memory import memory_text
from ..._format.profiles import profile_text
from ..._protocol import operations as ops
from ..games import GameConnection
from ..results import Outcome
from ..tool import TIMEOUT, ServerState, fields_of, picked, tool


@tool(*fields_of(ops.Pick, "x", "y", "tick", "allow_side_effects"), TIMEOUT)
async def pick(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """What is drawn on a pixel, topmost first: the lines, and the objects with handles for `get`
    and `why`."""
    past = at_tick(args.tick, args.allow_side_effects)
    found = await game.ask("pick", **picked(args, "x", "y"), **past)
    draws = [[*draw_lines(x, found["tick"], _place)] for x in found["draws"]]
    notes = {"notes": said} if (said := [*pick_notes(found)]) else {}
    return Outcome({"tick": found["tick"], "draws": draws} | notes)


def _place(call: dict[str, Any]) -> str:
    return "{file}:{line} in {function}".format(**call)


@tool(*fields_of(ops.Overlay, "exprs"))
async def overlay(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """Outline rects, points, sprites or collections of them in the window and in all pictures from
    now on, wherever the camera put them. [] clears it."""
    return Outcome(await game.ask("overlay", exprs=args.exprs))


@tool(*fields_of(ops.Memory, "ticks"), TIMEOUT)
async def memory(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """What grows over the next `ticks`, with an expression for what holds it."""
    return Outcome(memory_text(await game.ask("memory", ticks=args.ticks)).splitlines())


@tool(*fields_of(ops.Profile, "tick", "ticks", "allow_side_effects"), TIMEOUT)
async def profile(server: ServerState, game: GameConnection, args: Any) -> Outcome:
    """The slowest ticks so far, and the functions that took the time in the slowest, in `tick`, or
    in the next `ticks`."""
    found = await game.ask("profile", **picked(args, "tick", "ticks", "allow_side_effects"))
    return Outcome(profile_text(found, Path.cwd()).splitlines())
