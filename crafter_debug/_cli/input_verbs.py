"""Verbs that play the game."""

from __future__ import annotations

import re
from typing import Any

import click

from .._format.rendering import count
from .._protocol.choices import BUTTONS
from .._protocol.limits import DEFAULT_DRAG_TICKS
from .remote import Remote
from .verb import ticks_option, verb

hold_option = click.option(
    "--hold",
    multiple=True,
    metavar="KEY",
    help="Hold this key down on every tick. May be repeated.",
)
tap_option = click.option(
    "--tap",
    multiple=True,
    metavar="KEY",
    help="Press this key on the first tick only. May be repeated.",
)
button_option = click.option(
    "--button",
    type=click.Choice(BUTTONS, case_sensitive=False),
    default="left",
    help="The mouse button.",
)


def _numbers(words: tuple[str, ...], form: str) -> dict[str, float]:
    """By the names in `form`. `10 20`, `10,20` and `(10, 20)` are the same point."""
    parts = [part for part in re.split(r"[\s,()\[\]]+", " ".join(words)) if part]
    if len(parts) != len(form.split()) or not all(re.fullmatch(r"-?\d+\.?\d*", x) for x in parts):
        raise click.UsageError(f"Give {form}, in pixels from the top left of a screenshot.")
    return dict(zip(form.lower().split(), map(float, parts), strict=True))


def _play(host: Remote, op: str, **params: Any) -> None:
    done = host.ask(op, **params)
    ticks = count(done["ticks"], "tick")
    host.say(
        f"played over {ticks}" if done["played"] else f"scheduled: {ticks}, once the game goes on"
    )


@verb("press space", "press right --ticks 30", "press ctrl+s")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@ticks_option(1, "How many ticks the keys stay down.")
def press(host: Remote, **params: Any) -> None:
    """Press keys together, and release them.

    A paused game gets the input on its next ticks. To press keys and step at once, use `step
    --hold` or `step --tap`.
    """
    _play(host, "press", **params)


@verb("type 'Ann Lee'")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def type_(host: Remote, words: tuple[str, ...]) -> None:
    """Type text, one character on each tick. A paused game gets it on its next ticks."""
    _play(host, "type", text=" ".join(words))


@verb("move 320 240")
@click.argument("point", nargs=-1, metavar="X Y")
def move(host: Remote, point: tuple[str, ...]) -> None:
    """Move the mouse to X Y, in pixels from the top left.

    A paused game gets the input on its next tick.
    """
    _play(host, "move", **_numbers(point, "X Y"))


@verb("click 320 240", "click 320 240 --button right")
@click.argument("point", nargs=-1, metavar="X Y")
@button_option
@ticks_option(1, "How many ticks the button stays down.")
def click_(host: Remote, point: tuple[str, ...], **params: Any) -> None:
    """Click at X Y, in pixels from the top left. A paused game gets it on its next ticks."""
    _play(host, "click", **_numbers(point, "X Y"), **params)


@verb("drag 100 100 300 180")
@click.argument("points", nargs=-1, metavar="X1 Y1 X2 Y2")
@button_option
@ticks_option(DEFAULT_DRAG_TICKS, "How many ticks the move takes.")
def drag(host: Remote, points: tuple[str, ...], **params: Any) -> None:
    """Press a mouse button at X1 Y1, move to X2 Y2, and release it.

    Pixels count from the top left. A paused game gets the input on its next ticks.
    """
    _play(host, "drag", **_numbers(points, "X1 Y1 X2 Y2"), **params)
