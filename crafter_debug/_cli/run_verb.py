"""The verb that starts a game."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .._options.options import CHOICES, Options
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.messages import failure
from . import terminal, ui_verb
from .verb import Verb, json_option, local_verb


class _Run(Verb):
    """A verb whose own options end where the game's arguments begin."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """As with `python`, whatever follows the script or the module is the game's."""
        takes_value, at = self.options_taking_values(ctx), 0
        while at < len(args) and args[at].startswith("-") and args[at] != "--":
            word = args[at]
            at += 1 + takes_value.get(word, False)
            if word.startswith(("-m", "--module")):
                break
        rest = args[at + (args[at : at + 1] == ["--"]) :]
        return click.Command.parse_args(self, ctx, [*args[:at], "--", *rest] if rest else args[:at])


def _choice_options(fn: Callable[..., None]) -> Callable[..., None]:
    for name, choice in reversed(CHOICES.items()):
        spelling, (text, metavar) = f"--{name.replace('_', '-')}", choice.help
        how: dict[str, Any] = {"is_flag": True}
        if metavar is not None and choice.type is int:
            how = {"type": int, "metavar": metavar, "default": choice.default, "show_default": True}
        elif metavar is not None:
            how = {"type": int if choice.type == int | None else str, "metavar": metavar}
        elif choice.default:
            spelling = f"--no-{spelling[2:]}"
            how["callback"] = lambda context, option, is_given: not is_given
        fn = click.option(spelling, name, help=text, **how)(fn)
    return fn


@local_verb(
    "run game.py",
    "run --ui game.py --level 2",
    "run --headless --paused --seed 1 --detach -m pygame.examples.aliens",
    "run --headless --replay bug.tape game.py",
    cls=_Run,
)
@click.argument("words", nargs=-1, metavar="(SCRIPT | -m MODULE) [ARGS]...")
@click.option("-m", "--module", metavar="MODULE", help="Run a module, as `python -m` does.")
@_choice_options
@click.option(
    "--no-record", is_flag=True, help="Do not record the run. You cannot go back in time then."
)
@click.option(
    "--detach",
    is_flag=True,
    help="Leave the game in the background, and return once it has started.",
)
@click.option(
    "--ui", is_flag=True, help="Also open the inspector, which shows the game in a browser."
)
@click.option(
    "--hold-on-crash/--no-hold-on-crash",
    default=None,
    help="After an uncaught exception, keep the game's process so that you can look at it. "
    "This is the default with --detach or --ui.",
)
@json_option
def run(
    words: tuple[str, ...],
    module: str | None,
    detach: bool,
    ui: bool,
    hold_on_crash: bool | None,
    as_json: bool,
    record: str | None,
    no_record: bool,
    **how: Any,
) -> None:
    """Start a game under the debugger. The game needs no change.

    Put options before SCRIPT. Whatever follows SCRIPT or MODULE goes to the game. Use the other
    verbs from a second terminal, or from this one after --detach.

    The run is recorded in a file called a tape, so that you can go back in time.
    """
    from .._run.parent.tapes import with_tapes

    if module is None and not words:
        raise click.UsageError("Give a script to run, or a module with -m.")
    script, args = (None, words) if module is not None else (words[0], words[1:])
    if "--detach" in args and not detach:
        terminal.note(
            "--detach goes to the game. Options of `run` come before the script.", "yellow"
        )
    holds = detach or ui if hold_on_crash is None else hold_on_crash
    if no_record and record is not None:
        raise click.UsageError("Give --record or --no-record, not both.")
    tape = not no_record if record is None else record
    options = Options(script, module, list(args), hold_on_crash=holds, record=tape, **how)
    try:
        options.check(Path())
    except DebugError as error:
        raise click.UsageError(error.message) from None
    if ui:
        ui_verb.require_the_extra()
    try:
        if detach:
            _detach(options, as_json, ui)
            return
        options = with_tapes(options, Path())
    except DebugError as error:
        if as_json:
            terminal.say_json(from_wire(failure(None, error)))
        else:
            terminal.note(error.message)
        sys.exit(1)
    if ui:
        terminal.say(ui_verb.start_beside(os.getpid()))
    if sys.platform == "win32":  # Its exec would return to the shell at once.
        from .._platform import supervisor

        sys.exit(supervisor.run(options.command(), options.environment()))
    else:
        os.execve(sys.executable, options.command(), options.environment())


def _detach(options: Options, as_json: bool, with_ui: bool) -> None:
    from .._run.parent.process import GameProcess

    warnings.simplefilter("ignore", ResourceWarning)  # It is meant to outlive us.
    process = GameProcess(options)
    instance, status = process.await_first_frame()
    address = ui_verb.start_beside(instance._first_pid) if with_ui else None
    if as_json:
        facts = dict(status)
        stamp = {key: facts[key] for key in ("frame", "tick", "paused", "generation")}
        result = facts | {"log": str(process.log)} | ({"ui": address} if address else {})
        terminal.say_json({"id": None, "ok": True, "result": result, **stamp})
        return
    terminal.say(str(instance) + (f"\n{address}" if address else ""))
    terminal.note(status["notice"] or f"It is {status['state']}. Its output goes to {process.log}")
    if status["tape"] and not status["tape"]["following"]:
        terminal.note(f"Its tape is {status['tape']['path']}")
