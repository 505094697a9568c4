"""Verbs that stop, start and wait."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import click

from .._format.rendering import count, short_repr
from .._protocol.errors import DebugError
from .._protocol.limits import DEFAULT_UNTIL_TICKS, MAX_FILM, MAX_PLAN, SHEET_PICTURES
from .files import OutputFile
from .input_verbs import hold_option, tap_option
from .line_verbs import say_lines, say_stop
from .picture_verbs import PICTURE_FILE, save_film, save_picture
from .remote import Remote
from .value_verbs import say_values
from .verb import ticks_synonym, verb

_ENDINGS = {"paused": "ended early by a pause", "resumed": "ended early by a resume"}


@verb("pause", "pause -i server -i client", "pause --at-line", several=True)
@click.option("--reason", metavar="TEXT", help="A note for `status` and `log` to show.")
@click.option("--at-line", is_flag=True, help="Stop at the next line, even in an endless loop.")
def pause(host: Remote, **params: Any) -> None:
    """Pause the game between two ticks. You can still read it, change it and take screenshots."""
    changed = host.ask("pause", **params)["changed"]
    if params["at_line"] and "at" not in host.reply:
        host.say("the game will stop at the next line that it runs; `status` then shows the line")
    else:
        host.say(f"{'paused' if changed else 'already paused'} at tick {host.reply['tick']}")


@verb("resume", "resume --wait --timeout 60", several=True)
@click.option(
    "--wait", is_flag=True, help="Wait until the game stops again, for 10 seconds or --timeout."
)
def resume(host: Remote, wait: bool) -> None:
    """Let a paused game run on."""
    result = host.ask("resume", wait=wait)
    if wait:
        say_stop(host, result["stop"])
    else:
        host.say(
            f"{'resumed' if result['changed'] else 'already running'} at tick {host.reply['tick']}"
        )


def _milliseconds(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else float(text.removesuffix("ms"))
    except ValueError:
        raise click.BadParameter("Give milliseconds, such as 250.") from None


def _picture_options(fn: Callable[..., None]) -> Callable[..., None]:
    option = click.option
    option("--gif", type=OutputFile(".gif"), help="Save the ticks as an animated GIF.")(fn)
    option(
        "--sheet",
        type=OutputFile(".png"),
        help="Save up to 12 of the ticks side by side in one PNG.",
    )(fn)
    return option("--screenshot", type=PICTURE_FILE, help="Save the last picture as a PNG.")(fn)


@verb(
    "step 10 --get player.pos",
    "step --until 'score > 0' --screenshot hit.png",
    "step 60 --hold right --tap space --sheet jump.png",
    several=True,
)
@click.argument("count", type=click.IntRange(1), required=False, metavar="[N]")
@ticks_synonym("--ticks", of="count", meaning="Another way to give N.")
@ticks_synonym("--count", of="count")
@click.option(
    "--until",
    metavar="EXPR",
    help=f"Stop when EXPR is true, and fail if N ticks pass first. N is then {DEFAULT_UNTIL_TICKS} "
    "by default.",
)
@click.option(
    "--get", multiple=True, metavar="EXPR", help="Show this value afterwards. May be repeated."
)
@hold_option
@tap_option
@click.option(
    "--dt",
    callback=_milliseconds,
    metavar="MS",
    help="Tell the game that each tick took MS milliseconds.",
)
@_picture_options
def step(host: Remote, **params: Any) -> None:
    """Pause the game, and run it for N ticks (one by default).

    A tick is one update of the game. A step can also press keys, and show values and pictures. The
    game stays paused afterwards, until `resume`.
    """
    _run_ticks(host, "step", **params)


@verb("play level-1.plan --get score", "play - --gif jump.gif")
@click.argument("file", type=click.File(encoding="utf-8-sig"), metavar="(FILE | -)")
@click.option("--until", metavar="EXPR", help="Stop when EXPR is true.")
@click.option(
    "--get", multiple=True, metavar="EXPR", help="Show this value afterwards. May be repeated."
)
@_picture_options
def play(host: Remote, file: TextIO, **params: Any) -> None:
    """Pause the game, and play a plan from FILE, or with - from standard input.

    \b
    A plan is text with one move on each line. A # begins a comment. Some moves:
      hold right+space 30    tap enter      wait 10      type hello
      click 160 90           move 10 20     drag 0 0 50 50
    """
    try:
        plan = file.read(MAX_PLAN + 1)
    except UnicodeError:
        raise click.UsageError(f"{file.name} is not UTF-8 text. Save it as that.") from None
    if len(plan) > MAX_PLAN:
        raise click.UsageError(f"A plan may have {MAX_PLAN:,} characters. Split it.")
    _run_ticks(host, "play", plan=plan, **params)


def _run_ticks(
    host: Remote,
    op: str,
    until: str | None,
    screenshot: Path | None,
    sheet: Path | None,
    gif: Path | None,
    **params: Any,
) -> None:
    def report(result: dict[str, Any]) -> None:
        ending = _ENDINGS.get(result["reason"])
        if result["reason"] == "until":
            ending = f"{until} holds"
        elif result["stop"]:
            early = "ended early by " * ("at" in result["stop"])
            ending = early + result["stop"]["message"]
        done = f"stepped {count(result['ticks'], 'tick')} to tick {host.reply['tick']}"
        host.say(f"{done}: {ending}" if ending else done)
        say_lines(host, result["stop"])
        say_values(host, result["values"], result.get("expr"))
        if screenshot and result["screenshot"]:
            save_picture(host, result["screenshot"], screenshot)
        if result["film"]:
            save_film(host, result["film"], sheet, gif)

    film = MAX_FILM if gif else SHEET_PICTURES if sheet else 0
    params |= {"until": until, "screenshot": bool(screenshot), "film": film}
    params["short"] = not host.as_json
    try:
        result = host.ask_showing_progress(op, **params)
    except DebugError as error:
        if "reason" in error.data:  # The ticks have run, so what they led to is worth having.
            report(error.data)
        raise
    report(result)


@verb("speed 0.25", "speed max")
@click.argument("factor", required=False, metavar="[FACTOR | max]")
def speed(host: Remote, factor: str | None) -> None:
    """Make the game run slower or faster: 0.5 is half speed, and max has no limit.

    With no FACTOR, show the speed. The game must have been started by `run`.
    """
    word = None if factor is None else factor.lower()
    try:
        chosen = word if word is None or word == "max" else float(word.strip("x"))
    except ValueError:
        raise click.UsageError("Give a factor such as 0.5 or 4, or `max`.") from None
    now = host.ask("speed", factor=chosen)["speed"]
    host.say(f"speed {now if now == 'max' else f'{now:g}x'}")


@verb("wait 'not world.enemies' --timeout 60")
@click.argument("until", metavar="EXPR")
def wait(host: Remote, until: str) -> None:
    """Wait until the Python expression EXPR is true in a running game.

    It gives up after 10 seconds, or after --timeout. It does not pause or step the game. For a
    paused game, use `step --until EXPR`.
    """
    held = host.ask("wait", until=until)
    host.say(f"{until} is {short_repr(held['value'])} at tick {held['tick']}")
