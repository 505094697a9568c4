"""Verbs about a game's past: going back to it, asking about it, and marking it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from .._client.arguments import flags_set
from .._format.rendering import count, one_line, short_repr
from .._protocol.choices import FORCE_SEEK, HOT_SEEK
from . import terminal
from .remote import Remote
from .series_verbs import ask_for_series, csv_option, plot_option
from .terminal import place
from .verb import side_effects_option, ticks_synonym, verb

_TICK = click.IntRange(0)
_MOST_WRITES = 20
_force_option = click.option("--force", is_flag=True, help=FORCE_SEEK)
_hot_option = click.option("--hot", is_flag=True, help=HOT_SEEK)


def _seek(host: Remote, op: str, force: bool, hot: bool, **params: Any) -> None:
    result = host.ask_showing_progress(op, **params, **flags_set(force=force, hot=hot))
    edited = [] if hot else result["edited"]
    loaded = f", with the edited {', '.join(edited)}" if edited else ""
    host.say(f"paused at tick {result['tick']}{loaded}")
    if "reloaded" in result:
        _say_reloaded(host, result)
    if result.get("notice") not in (None, host.reply.get("notice")):
        terminal.note(result["notice"], "yellow")
    if result["diverged"]:
        terminal.note(result["diverged"]["message"], "yellow")


def _say_reloaded(host: Remote, result: dict[str, Any]) -> None:
    for name in result["reloaded"]:
        host.say(f"reloaded {one_line(name)}")
    for each in result["refused"]:
        host.say(f"refused {one_line(each['name'])}: {one_line(each['reason'])}", "red")
    if result["refused"]:
        left_out = count(len(result["refused"]), "edit")
        terminal.note(f"The game runs on without {left_out}.", "yellow")
    elif not result["reloaded"]:
        host.say("nothing to reload: no function has been edited")


@verb("rewind 60", "rewind 60 --hot")
@click.argument("count", type=_TICK, default=1, metavar="[N]")
@ticks_synonym("--ticks", of="count", least=0, meaning="Another way to give N.")
@ticks_synonym("--count", of="count", least=0)
@side_effects_option
@_force_option
@_hot_option
def rewind(host: Remote, **params: Any) -> None:
    """Take the game back by N ticks (one by default), and pause it. It works after a crash too.

    When the game goes on, it repeats what it did before, until you give it new input or change a
    value. If you have edited the source, the recorded input is played on the new code from tick 0.
    """
    _seek(host, "rewind", **params)


@verb("seek 1200")
@click.argument("tick", type=_TICK)
@side_effects_option
@_force_option
@_hot_option
def seek(host: Remote, **params: Any) -> None:
    """Take the game to the end of TICK, and pause it.

    If you have edited the source, the recorded input is played on the new code from tick 0. To look
    at a past tick and leave the game where it is, use `get --tick` or `screenshot --tick`.
    """
    _seek(host, "seek", **params)


@verb("restart")
@side_effects_option
@_force_option
@_hot_option
def restart(host: Remote, **params: Any) -> None:
    """Take the game back to its first frame, and pause it. Edited source is loaded."""
    _seek(host, "restart", **params)


@verb("reload")
def reload(host: Remote) -> None:
    """Load edited functions and methods into the running game, which keeps its state.

    An edit that cannot be loaded this way is listed as refused, with the reason.
    """
    _say_reloaded(host, host.ask("reload"))


@verb("mark", "mark 'fell through the floor'")
@click.argument("words", nargs=-1, metavar="[TEXT]")
def mark(host: Remote, words: tuple[str, ...]) -> None:
    """Put a bookmark at this tick. `status`, `tapes` and the inspector show the marks."""
    made = host.ask("mark", text=" ".join(words))
    host.say(f"marked tick {made['tick']}" + f": {one_line(made['text'])}" * bool(made["text"]))


@verb(
    "history player.hp",
    "history player.pos --from 300 --to 420 --plot fall.png",
    "history 'player.hp <= 2' --changes",
)
@click.argument("exprs", nargs=-1, required=True, metavar="EXPR...")
@click.option(
    "--from",
    "--from-tick",
    "from_tick",
    type=_TICK,
    metavar="T",
    help="The first tick; by default, 1.",
)
@click.option(
    "--to", "--to-tick", "to_tick", type=_TICK, metavar="T", help="The last tick; by default, now."
)
@click.option("--changes", is_flag=True, help="List only the ticks on which a value changed.")
@csv_option
@plot_option
@side_effects_option
def history(
    host: Remote, csv: Path | None, plot: Path | None, changes: bool, **params: Any
) -> None:
    """Show the values that expressions had on earlier ticks.

    The debugger replays the recording in another process, so the game is not disturbed.
    """
    ask_for_series(host, "history", csv, plot, **params, **flags_set(changes=changes))


@verb("why score", "why score --before 412", "why player.hp --became '<= 0'")
@click.argument("expr")
@click.option(
    "--became",
    metavar="CONDITION",
    help="Find where a condition such as '<= 0' first became true instead.",
)
@click.option(
    "--before",
    type=int,
    metavar="T",
    help="Look only before tick T. A negative T counts back from now.",
)
@side_effects_option
def why(host: Remote, **params: Any) -> None:
    """Find the tick and the line that last changed the value of EXPR.

    The debugger replays the recording in another process, so the game is not disturbed. To find the
    change before that one, give its tick to --before.
    """
    found = host.ask_showing_progress("why", **params)
    expr, tick = one_line(found["expr"]), found["tick"]
    if found["became"]:
        host.say(f"{found['became']} first held at tick {tick}")
    if found["initial"]:
        lasted = "has not changed since" if params["before"] is None else "had not changed by then"
        since = "" if found["became"] else f", and {lasted}"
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
    if not (found["initial"] or found["became"] or host.as_json) and sys.stderr.isatty():
        terminal.note(f"For the change before this one, use --before {tick}.")


def _from_to(change: dict[str, Any]) -> str:
    return f"{short_repr(change['old'])} to {short_repr(change['new'])}"
