"""The verb for breaks of every kind."""

from __future__ import annotations

from typing import Any

import click

from .._client.arguments import absolute_place
from .._format.rendering import count, short_repr
from .._protocol.choices import BREAK_KINDS
from . import terminal
from .remote import Remote
from .verb import verb

_PHRASES = {
    "when": "when",
    "on_change": "on change of",
    "at": "at",
    "function": "in",
    "exception": "on exception",
    "slow": "after a tick slower than",
}


@verb(
    "break --when 'player.hp <= 0'",
    "break --on-change score",
    "break player.py:42 --if 'self.vel.y > 900'",
    "break player.py:42 --log 'hit by {enemy.kind}'",
    "break --function Player.hurt --hits 3",
    "break --slow 20",
    "break --list",
    "break --remove 2",
)
@click.argument("words", nargs=-1, metavar="[FILE:LINE]")
@click.option("--when", metavar="EXPR", help="Pause on the tick on which EXPR turns true.")
@click.option("--on-change", metavar="EXPR", help="Pause on each tick that changes EXPR.")
@click.option("--function", metavar="NAME", help="Stop when this function is called.")
@click.option(
    "--exception", metavar="CLASS|any|uncaught", help="Stop where such an exception is raised."
)
@click.option(
    "--slow", type=float, metavar="MS", help="Pause after a tick that took over MS milliseconds."
)
@click.option(
    "--if",
    "--condition",
    "condition",
    metavar="EXPR",
    help="Stop at the breakpoint only if EXPR is true.",
)
@click.option(
    "--hits",
    metavar="N",
    help="Stop from the Nth time on. ==N stops only the Nth time, and %N every Nth time.",
)
@click.option("--log", metavar="TEXT", help="Do not stop, but log TEXT with each {EXPR} filled in.")
@click.option(
    "--list", "listing", is_flag=True, help="List the breaks and breakpoints. This is the default."
)
@click.option("--remove", metavar="ID|all", help="Remove the one with this number, or all.")
def break_(
    host: Remote, words: tuple[str, ...], listing: bool, remove: str | None, **params: Any
) -> None:
    """Pause the game on a condition, or stop it at a line. Also list or remove these.

    A break (--when, --on-change, --slow) pauses the game between two ticks. A breakpoint
    (FILE:LINE, --function, --exception) stops it on a line, from which `next`, `into` and `out` go
    on.
    """
    match words:  # The first two are often typed without their dashes.
        case ("list",):
            listing, words = True, ()
        case ("remove", which) if remove is None:
            remove, words = which, ()
        case (at,) if ":" in at:
            params["at"], words = absolute_place(at), ()
        case (name,) if all(map(str.isidentifier, name.split("."))):
            raise click.UsageError(f"Give --function {name}, --on-change {name} or --when {name}.")
    kinds = [params.get(kind) for kind in BREAK_KINDS]
    if words or listing + sum(option is not None for option in (*kinds, remove)) > 1:
        raise click.UsageError(
            "Give one of FILE:LINE, --when, --on-change, --function, --exception, --slow, "
            "--list and --remove. A breakpoint's condition is --if."
        )
    if remove is not None:
        _remove(host, remove)
    elif all(option is None for option in params.values()):
        _list(host)
    else:
        _add(host, params)


def _add(host: Remote, params: dict[str, Any]) -> None:
    added = host.ask("add_break", **params)
    now = f" (now {short_repr(added['value'])})" if "value" in added and not added["error"] else ""
    host.say(f"break {added['id']}: {_phrase(added)}{now}")
    if added["error"]:
        problem = f"It cannot be evaluated now: {added['error']}"
        terminal.note(f"{problem}\nIt stays set, and works once it can be.", "yellow")
    if added.get("note"):
        terminal.note(added["note"], "yellow")


def _remove(host: Remote, which: str) -> None:
    if which != "all" and not (which.isdecimal() and len(which) < 10):
        raise click.UsageError("--remove takes a number from `break --list`, or `all`.")
    removed = host.ask("remove_break", id=which if which == "all" else int(which))["removed"]
    host.say(f"removed {count(len(removed), 'break')}")


def _phrase(described: dict[str, Any]) -> str:
    extras = (("if", "condition"), ("hits", "hits"), ("log", "log"))
    more = "".join(f" {word} {described[key]}" for word, key in extras if described.get(key))
    return f"{_PHRASES[described['kind']]} {described['expr']}{more}"


def _list(host: Remote) -> None:
    rows = [[x["id"], x["hit_count"], _phrase(x), x["error"] or ""] for x in host.ask("breaks")]
    if rows:
        errors = "ERROR" if any(row[-1] for row in rows) else ""
        host.say(terminal.table([["ID", "HITS", "BREAK", errors], *rows]))
    else:
        terminal.note("No breaks are set. Add one with FILE:LINE, --when or --on-change.")
