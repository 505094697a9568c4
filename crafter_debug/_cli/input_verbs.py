"""Verbs that play the game."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import click

from .._protocol.rendering import count
from .remote import Remote
from .verb import verb

button_option = click.option(
    "--button", type=click.Choice(["left", "middle", "right"], case_sensitive=False), help="(left)"
)


def ticks_option(meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--ticks", type=click.IntRange(1), metavar="N", help=meaning)


def _numbers(words: tuple[str, ...], form: str) -> list[float]:
    """`10 20`, `10,20` and `(10, 20)` are the same point."""
    parts = [part for part in re.split(r"[\s,()\[\]]+", " ".join(words)) if part]
    if len(parts) != len(form.split()) or not all(re.fullmatch(r"-?\d+\.?\d*", x) for x in parts):
        raise click.UsageError(f"Give {form}, in pixels from the top left of a screenshot.")
    return [float(part) for part in parts]


def _play(host: Remote, op: str, **params: Any) -> None:
    done = host.ask(op, **params)
    ticks = count(done["ticks"], "tick")
    host.say(
        f"played over {ticks}" if done["played"] else f"scheduled: {ticks}, once the game goes on"
    )


@verb("press space", "press right --ticks 30", "press ctrl+s")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@ticks_option("How long they stay down (1).")
def press(host: Remote, **params: Any) -> None:
    """Press keys together, and release them."""
    _play(host, "press", **params)


@verb("type 'Ann Lee'")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def type_(host: Remote, words: tuple[str, ...]) -> None:
    """Type text, a character a tick."""
    _play(host, "type", text=" ".join(words))


@verb("move 320 240")
@click.argument("point", nargs=-1, metavar="X Y")
def move(host: Remote, point: tuple[str, ...]) -> None:
    """Move the mouse. Pixels count from the top left."""
    x, y = _numbers(point, "X Y")
    _play(host, "move", x=x, y=y)


@verb("click 320 240", "click 320 240 --button right")
@click.argument("point", nargs=-1, metavar="X Y")
@button_option
@ticks_option("How long it stays down (1).")
def click_(host: Remote, point: tuple[str, ...], **params: Any) -> None:
    """Move the mouse and click."""
    x, y = _numbers(point, "X Y")
    _play(host, "click", x=x, y=y, **params)


@verb("drag 100 100 300 180")
@click.argument("points", nargs=-1, metavar="X1 Y1 X2 Y2")
@button_option
@ticks_option("How long the move takes (10).")
def drag(host: Remote, points: tuple[str, ...], **params: Any) -> None:
    """Drag the mouse from one point to another."""
    numbers = _numbers(points, "X1 Y1 X2 Y2")
    _play(host, "drag", start=numbers[:2], end=numbers[2:], **params)
