"""The verb that says where a tick's time went."""

from __future__ import annotations

from pathlib import Path

import click

from .._client.arguments import flags_set
from .._format.profiles import profile_text
from .._format.speedscope import SCHEMA, as_speedscope
from .._protocol.errors import DebugError
from . import files
from .remote import Remote
from .verb import side_effects_option, verb


@verb("profile", "profile --tick 1520", "profile --ticks 300 --speedscope play.json")
@click.option(
    "--tick",
    type=int,
    metavar="T",
    help="Profile tick T instead. A negative T counts back from now.",
)
@click.option(
    "--ticks", type=click.IntRange(1), metavar="N", help="Profile the next N ticks instead."
)
@click.option(
    "--speedscope", type=files.OutputFile(".json"), help="Save the profile for speedscope.app."
)
@side_effects_option
def profile(
    host: Remote,
    tick: int | None,
    ticks: int | None,
    speedscope: Path | None,
    allow_side_effects: bool,
) -> None:
    """Find the slowest ticks so far, and the functions that took the time in the slowest.

    The debugger replays that tick in another process, so the game is not disturbed. With --ticks it
    measures the next ticks instead: a running game keeps running, and a paused game is stepped.
    """
    if tick is not None and ticks is not None:
        raise click.UsageError("Give --tick for a past tick or --ticks for the next, not both.")
    if speedscope is not None and _holds_something_else(speedscope):
        message = f"{str(speedscope)!r} exists, and is not a saved profile. Choose another name."
        raise click.UsageError(message)
    flags = flags_set(allow_side_effects=allow_side_effects)
    result = host.ask_showing_progress("profile", tick=tick, ticks=ticks, **flags)
    host.say(profile_text(result, Path.cwd()))
    if speedscope is not None:
        if not result["functions"]:
            message = f"No tick was profiled, so {speedscope} was not written. Give --ticks N."
            raise DebugError("unmet", message)
        files.write(speedscope, as_speedscope(result))
        host.say(f"saved {speedscope}")


def _holds_something_else(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            start = file.read(200)
    except OSError:
        return True
    return bool(start) and not (SCHEMA.encode() in start and b'"crafter-debug"' in start)
