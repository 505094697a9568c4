"""The verb that turns a tape into a test or a plan."""

from __future__ import annotations

import sys
from typing import Any

import click

from .._format.exports import export_text
from .._protocol.errors import DebugError
from . import terminal
from .verb import edits_option, json_option, local_verb, side_effects_option


@local_verb(
    "export bug.tape --test test_bug.py", "export bug.tape --plan bug.plan --script game.py"
)
@click.argument("tape")
@click.option("--test", metavar="FILE.py", help="Write a pytest test.")
@click.option("--plan", metavar="FILE", help="Write an input plan.")
@click.option(
    "--script", metavar="FILE", help="The game's script, if the name on the tape does not find it."
)
@click.option(
    "-m",
    "--module",
    metavar="MODULE",
    help="The game's module, or the module that launches the script.",
)
@click.option("--cwd", metavar="FOLDER", help="The folder to run the game in.")
@edits_option
@side_effects_option
@json_option
def export(tape: str, as_json: bool, **how: Any) -> None:
    """Turn the input on a tape (a recording) into a pytest test, or into a plan for `play`.

    It then runs the game, and says whether the new file does what the tape did. If a test does not,
    the exit status is 1. `tapes` and `status` show where tapes are.
    """
    from .._explore.export import export

    if how["test"] is None and how["plan"] is None:
        raise click.UsageError("Say what to write: --test FILE.py, --plan FILE, or both.")
    try:
        result = export(tape, **how)
    except DebugError as error:
        terminal.fail(error, as_json=as_json)
    if as_json:
        terminal.say_json({"id": None, "ok": True, "result": result})
    else:
        terminal.say(export_text(result))
    sys.exit(int(result["test"] is not None and not result["reproduces"]))
