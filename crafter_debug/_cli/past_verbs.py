"""Verbs that run the game again from its tape."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._format.rendering import count, one_line, short_repr
from .._protocol.choices import FORCE_SEEK
from . import terminal
from .remote import Remote
from .series_verbs import ask_for_series, csv_option, plot_option
from .terminal import place
from .verb import side_effects_option, verb

_TICK = click.IntRange(0)
_MOST_WRITES = 20
_force_option = click.option("--force", is_flag=True, help=FORCE_SEEK)


def _seek(host: Remote, op: str, force: bool, **params: Any) -> None:
    # Sent only if it is set, since a host of an earlier release refuses it.
    result = host.ask_showing_progress(op, force=force or None, **params)
    loaded = f", with the edited {', '.join(result['edited'])}" if result["edited"] else ""
    host.say(f"paused at tick {result['tick']}{loaded}")
    if "notice" in result:
        terminal.note(result["notice"], "yellow")
    if result["diverged"]:
        terminal.note(result["diverged"]["message"], "yellow")


@verb("rewind 60")
@click.argument("count", type=_TICK, default=1, metavar="[N]")
@side_effects_option
@_force_option
def rewind(host: Remote, **params: Any) -> None:
    """Go back N ticks (one by default), also from a crash.

    Stepping on follows the tape. New input or an edit branches from there.
    """
    _seek(host, "rewind", **params)


@verb("seek 1200")
@click.argument("tick", type=_TICK)
@side_effects_option
@_force_option
def seek(host: Remote, **params: Any) -> None:
    """Load the game's source again, and follow the tape to TICK."""
    _seek(host, "seek", **params)


@verb("restart")
@side_effects_option
@_force_option
def restart(host: Remote, **params: Any) -> None:
    """Load the game's source again, and stop at its first frame."""
    _seek(host, "restart", **params)


@verb("history player.hp", "history player.pos --from 300 --to 420 --plot fall.png")
@click.argument("exprs", nargs=-1, required=True, metavar="EXPR...")
@click.option("--from", "from_tick", type=_TICK, metavar="T", help="The first tick; by default, 1.")
@click.option("--to", "to_tick", type=_TICK, metavar="T", help="The last tick; by default, now.")
@csv_option
@plot_option
@side_effects_option
def history(host: Remote, csv: Path | None, plot: Path | None, **params: Any) -> None:
    """Show the values that expressions had, as `trace` would have.

    They come from a replay on the side. The game is not disturbed.
    """
    ask_for_series(host, "history", csv, plot, **params)


@verb("why score", "why player.hp --became '<= 0'")
@click.argument("expr")
@click.option("--became", metavar="CONDITION", help="Find where this first held instead.")
@side_effects_option
def why(host: Remote, **params: Any) -> None:
    """Find the tick and the line at which a value last changed."""
    found = host.ask_showing_progress("why", **params)
    expr, tick = one_line(found["expr"]), found["tick"]
    if found["became"]:
        host.say(f"{found['became']} first held at tick {tick}")
    if found["initial"]:
        since = "" if found["became"] else ", and has not changed since"
        host.say(f"{expr} was first {short_repr(found['new'])} at tick {tick}{since}")
    else:
        host.say(f"{expr} changed from {_from_to(found)} at tick {tick}")
    if found["edit"]:
        host.say(f"  by the debugger: {one_line(found['edit'])}")
    elif not found["stack"]:
        host.say("  by no line of the game's own thread")
    for depth, frame in enumerate(found["stack"]):
        host.say(f"  {'called from' if depth else 'at'} {place(frame)}", None if depth else "cyan")
        host.say(f"      {frame['source']}")
    if found["unfinished"]:
        terminal.note(f"Tick {found['unfinished']} is not over, and is left out.", "yellow")
    if len(writes := found["writes"]) > 1:
        shown = f", the last {_MOST_WRITES}" * (len(writes) > _MOST_WRITES)
        host.say(f"{count(len(writes), 'write')} in that tick{shown}:")
        rows = [
            ["", f"{Path(x['file']).name}:{x['line']}", _from_to(x), x["source"]]
            for x in writes[-_MOST_WRITES:]
        ]
        host.say(terminal.table(rows))


def _from_to(change: dict[str, Any]) -> str:
    return f"{short_repr(change['old'])} to {short_repr(change['new'])}"
