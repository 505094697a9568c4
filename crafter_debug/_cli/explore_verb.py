"""The verb that lets a game play itself."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._format.rendering import count, one_line
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.limits import DEFAULT_EXPLORE_SECONDS, DEFAULT_FINDINGS, DEFAULT_HANG_SECONDS
from .._protocol.messages import failure
from . import terminal
from .verb import Seconds, edits_option, json_option, local_verb, side_effects_option

if TYPE_CHECKING:
    from .._explore.exploration import Status

_SECONDS_BETWEEN_LINES = 10  # where no terminal can show one line that changes


@local_verb(
    "explore game.py",
    "explore game.py --seconds 300 --assert 'player.hp >= 0'",
    "explore game.py --goal 'level == 2' --from played.tape -- --easy",
)
@click.argument("words", nargs=-1, metavar="(SCRIPT | -m MODULE) [-- ARGS...]")
@click.option("-m", "--module", metavar="MODULE", help="Run a module, as `python -m` does.")
@click.option(
    "--seconds", type=Seconds(), default=DEFAULT_EXPLORE_SECONDS, help="How long to search."
)
@click.option(
    "--assert",
    "asserts",
    multiple=True,
    metavar="EXPR",
    help="Report a fault if EXPR is false after a tick. May be repeated.",
)
@click.option("--goal", metavar="EXPR", help="Search for input that makes EXPR true.")
@click.option(
    "--from", "--from-tape", "from_tape", metavar="TAPE", help="Begin where this recording ends."
)
@click.option("--keys", metavar="K,...", help="Press only these keys. Add `mouse` for the mouse.")
@click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="How many games play at once. By default, one for each core.",
)
@click.option(
    "--seed",
    type=int,
    metavar="N",
    help="Seed the search and the game. With --jobs 1, a seed repeats a search.",
)
@click.option(
    "--out",
    default=DEFAULT_FINDINGS,
    metavar="DIR",
    help="The folder for the tests, tapes and GIFs.",
)
@click.option(
    "--hang-after",
    type=Seconds(),
    default=DEFAULT_HANG_SECONDS,
    help="Report a tick that takes longer as a hang.",
)
@click.option("--most-findings", type=int, metavar="N", help="End the search after N findings.")
@click.option(
    "--no-checkpoints",
    is_flag=True,
    help="Start the game anew for each trial, and keep no copies of it. This is slower.",
)
@edits_option
@side_effects_option
@json_option
def explore(words: tuple[str, ...], no_checkpoints: bool, as_json: bool, **asked: Any) -> None:
    """Let a game play itself, and write a failing test for each fault that it finds.

    It finds crashes, hangs and assertions that turn false. It starts the game itself, with no
    window, and changes none of the game's files. The exit status is 1 if it finds a fault or misses
    the goal.
    """
    from .._explore.explore import explore_showing, unreadable_error
    from .._format.exploring import as_data, summary

    if asked["module"] is None and not words:
        raise click.UsageError("Give a script to explore, or a module with -m.")
    script, args = (None, words) if asked["module"] is not None else (words[0], words[1:])
    asked |= {"script": script, "args": args, "checkpoints": not no_checkpoints}
    try:
        with _showing() as show, _ending_as_by_ctrl_c():
            found = explore_showing(show, **asked)
    except DebugError as error:
        terminal.fail(error, as_json=as_json)
    kinds, unreadable = {each.kind for each in found}, unreadable_error(found)
    is_missed = asked["goal"] is not None and "goal" not in kinds
    if as_json:
        reply = from_wire(failure(None, unreadable)) if unreadable else {"id": None, "ok": True}
        terminal.say_json(reply | {"result": as_data(found)})
    else:
        terminal.say("\n".join(summary(as_data(found), terminal.typed_path)))
        if unreadable is not None:
            terminal.note(unreadable.message, "red")
        elif is_missed:
            terminal.note(
                "The goal was not reached. Search for longer, or begin nearer with --from."
            )
    has_fault = bool(kinds - {"goal"} or found.unconfirmed)
    sys.exit(1 if has_fault or is_missed or unreadable else 130 * found.was_interrupted)


@contextlib.contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """So that a CI job which runs out of time keeps its findings too."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextlib.contextmanager
def _showing() -> Iterator[Callable[[Status], None]]:
    """Each fault and each notice gets a line as it comes."""
    said: set[object] = set()

    def once(key: object, text: str, colour: str | None = None) -> None:
        if key not in said:
            said.add(key)
            say(text, colour)

    def show(status: Status) -> None:
        for fault in status.faults:
            place = f" at {Path(fault.file).name}:{fault.line}" if fault.file else ""
            once(fault.cause, f"found {fault.kind}{place}: {one_line(fault.message)}", "red")
        for notice in status.notices:
            once(notice, notice, "yellow")
        if not sys.stderr.isatty() and (status.seconds >= 1 or status.stage == "shrinking"):
            once((status.stage, status.seconds // _SECONDS_BETWEEN_LINES), _line(status))
        update(_line(status))

    with terminal.changing_line() as (update, say):
        yield show


def _line(status: Status) -> str:
    if status.stage == "starting":
        return "starting the game"
    if status.stage == "shrinking":
        return f"shrinking and confirming {count(len(status.faults), 'finding')}"
    return (
        f"{status.seconds:.0f} s: {status.ticks / max(status.seconds, 0.1):,.0f} ticks a second, "
        f"{status.lines_reached:,} of {count(status.lines, 'line')}, "
        f"{count(len(status.faults), 'finding')} (Ctrl-C keeps them)"
    )
