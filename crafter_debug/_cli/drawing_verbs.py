"""Verbs about what the game draws."""

from __future__ import annotations

import math
import re
from typing import Any

import click

from .._format.draws import draw_lines, pick_notes
from .._format.rendering import one_line
from . import terminal
from .remote import Remote
from .verb import tick_options, verb


def _pixel(words: tuple[str, ...]) -> dict[str, int]:
    parts = re.split(r"[\s,]+", " ".join(words).strip("()[] "))
    if len(parts) != 2 or not all(re.fullmatch(r"\d{1,6}(\.\d*)?", part) for part in parts):
        raise click.UsageError("Give X and Y in pixels from the top left, such as 160 90.")
    return {name: math.floor(float(part)) for name, part in zip("xy", parts, strict=True)}


@verb("pick 160 90", "pick 160 90 --tick -60")
@click.argument("words", nargs=-1, required=True, metavar="X Y")
@tick_options
def pick(host: Remote, words: tuple[str, ...], past: dict[str, Any]) -> None:
    """Find the objects and the lines that drew the pixel at X Y, counted from the top left.

    The topmost comes first. Each object gets a handle, such as _1, which names it in expressions:
    `why _1.rect.x`.
    """
    pixel = _pixel(words)
    found = host.ask_showing_progress("pick", **pixel, **past)
    host.say("pixel {x}, {y} at tick {tick}:".format(**pixel, **found))
    for draw in found["draws"]:
        first, *rest = draw_lines(draw, found["tick"], terminal.place)
        host.say(first, None if draw["hidden"] else "cyan")
        host.say("\n".join(f"    {line}" for line in rest))
    for note in pick_notes(found):
        host.say(note, "yellow")


@verb("overlay enemies player.hitbox", "overlay --clear")
@click.argument("exprs", nargs=-1, metavar="[EXPR...]")
@click.option("--clear", is_flag=True, help="Remove all outlines.")
def overlay(host: Remote, exprs: tuple[str, ...], clear: bool) -> None:
    """Draw outlines around rects, points and sprites, in the window and in screenshots.

    An EXPR may also be a list or a group of them. The outlines follow their objects on every tick,
    and replace the earlier outlines. With no EXPR, list what is outlined.
    """
    if exprs and clear:
        raise click.UsageError("Give expressions or --clear. New ones replace the old anyway.")
    kept = host.ask("overlay", exprs=exprs if exprs or clear else None)["exprs"]
    host.say(f"outlining {', '.join(map(one_line, kept)) or 'nothing'}")
