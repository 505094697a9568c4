"""The verb that lists the stored tapes."""

from __future__ import annotations

from pathlib import Path

from .._format.rendering import tape_ending
from .._protocol.errors import DebugError, shorten
from .._protocol.results import StoredTape
from . import terminal
from .verb import json_option, local_verb

_MOST_MARKS = 3


@local_verb("tapes")
@json_option
def tapes(as_json: bool) -> None:
    """List the stored tapes, the newest first. A tape is the recording of one run.

    `run --replay TAPE SCRIPT` plays a tape again, and `export` turns it into a test.
    """
    from .._timetravel.tape import listing, store

    try:
        found = listing.tapes()
    except DebugError as error:
        terminal.fail(error, as_json=as_json)
    if as_json:
        terminal.say_json(found)
    elif found:
        head = ["DATE", "PROGRAM", "TICKS", "ENDING", "TAPE", ""]
        terminal.say(terminal.table([head, *map(_row, found)]))
    else:
        terminal.note(f"There is no tape in {store.store_folder()}. `run` records a game.")


def _row(tape: StoredTape) -> list[object]:
    date = tape["date"][:16].replace("T", " ")
    program = shorten(tape["program"], 40) or "-"
    ending = shorten(tape_ending(tape), 40)
    return [date, program, tape["ticks"], ending, tape["path"], "; ".join(_remarks(tape))]


def _remarks(tape: StoredTape) -> list[str]:
    remarks = []
    if branch := tape["branched_from"]:
        remarks.append(f"branched from {Path(branch['tape']).name} at tick {branch['tick']}")
    for mark in tape["marks"][:_MOST_MARKS]:
        text = f": {shorten(mark['text'], 40)}" if mark["text"] else ""
        remarks.append(f"mark at tick {mark['tick']}{text}")
    if (more := len(tape["marks"]) - _MOST_MARKS) > 0:
        remarks.append(f"{more:,} more with --json")
    return remarks
