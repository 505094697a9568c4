"""Verbs that step through the game's code."""

from __future__ import annotations

from typing import Any

import click

from .remote import Remote
from .terminal import place
from .value_verbs import frame_option, limit_option, offset_option, say_page
from .verb import tick_options, verb


def say_stop(host: Remote, stop: dict[str, Any] | None) -> None:
    if stop is None:
        host.say(f"still running at tick {host.reply['tick']}; `resume --wait` waits on")
    else:
        host.say(f"tick {host.reply['tick']}: {stop['message']}")
        say_lines(host, stop)


def say_lines(host: Remote, stop: dict[str, Any] | None) -> None:
    lines = (stop or {}).get("lines", [])
    for number, text in lines:
        is_here = stop is not None and number == stop["at"]["line"]
        line = f"{'->' if is_here else '  '} {number:>{len(str(lines[-1][0]))}}  {text}"
        host.say(line.rstrip(), "cyan" if is_here else None)


@verb("next")
def next_(host: Remote) -> None:
    """Run to the next line of this function, without entering calls.

    To stop on a line first, use `break FILE:LINE`.
    """
    say_stop(host, host.ask("next")["stop"])


@verb("into")
def into(host: Remote) -> None:
    """Run to the next line of the game's code, entering a function if this line calls one."""
    say_stop(host, host.ask("into")["stop"])


@verb("out")
def out(host: Remote) -> None:
    """Run until this function returns."""
    say_stop(host, host.ask("out")["stop"])


@verb("locals", "locals --stack-frame 1")
@frame_option
@click.option("--globals", is_flag=True, help="List the module's global variables instead.")
@offset_option
@limit_option
@tick_options
def locals_(host: Remote, past: dict[str, Any], **params: Any) -> None:
    """List the local variables of the function that the game is in.

    Between two ticks, that is a function of the game's loop. `stack` lists the others.
    """
    found = host.ask_showing_progress("locals", short=not host.as_json, **params, **past)
    frames = {frame["stack_frame"]: frame for frame in found["stack"] + found["traceback"]}
    if not frames:
        host.say("None of the game's code is on the stack.")
        if found["children"]:  # the globals of a script whose launcher has the loop
            say_page(host, found["children"], found)
        return
    frame = frames[params["stack_frame"] or 0]
    host.say(f"#{frame['stack_frame']} {place(frame)}", "cyan")
    say_page(host, found["children"], found)
