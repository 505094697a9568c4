"""The `crafter-debug` command itself."""

from __future__ import annotations

import importlib
import io
import sys
from typing import Any

from .._platform.collector import no_collections, skip_collections_at_exit

with no_collections():
    import click

    from .verb import Verb

#: The help's sections, and in each the verbs with their modules and summaries. They are here so
#: that the help imports no verb, and a verb imports only its own module.
_SECTIONS = {
    "Start here": [
        ("run", "run_verb", "Start a game under the debugger. --ui shows it in a browser."),
        ("step", "time_verbs", "Pause the game, and run it for some ticks."),
        ("get", "value_verbs", "Show the value of a variable, or of any Python expression."),
        ("why", "past_verbs", "Find the tick and the line that last changed a value."),
        ("rewind", "past_verbs", "Take the game back by some ticks."),
    ],
    "Running games": [
        ("ui", "ui_verb", "Open the inspector, which shows a game in a browser."),
        ("ls", "session_verbs", "List the running games."),
        ("status", "session_verbs", "Show whether the game runs, and why it stopped."),
        ("log", "session_verbs", "Show what the game printed, and what was done to it."),
        ("quit", "session_verbs", "End the game."),
    ],
    "Pausing": [
        ("pause", "time_verbs", "Pause the game."),
        ("resume", "time_verbs", "Let a paused game run on."),
        ("speed", "time_verbs", "Make the game run slower or faster."),
        ("wait", "time_verbs", "Wait until an expression is true."),
        ("break", "break_verb", "Pause on a condition, or stop at a line."),
    ],
    "Reading values": [
        ("locals", "line_verbs", "List the game's variables."),
        ("inspect", "value_verbs", "List the attributes or items of a value."),
        ("find", "value_verbs", "List the instances of a class."),
        ("observe", "series_verbs", "Print values whenever they change."),
        ("trace", "series_verbs", "Follow values over the next ticks, and plot them."),
    ],
    "Changing the game": [
        ("set", "value_verbs", "Assign to a variable, attribute or item."),
        ("exec", "value_verbs", "Run Python statements in the game."),
        ("commands", "session_verbs", "List the commands that the game has registered."),
        ("call", "value_verbs", "Run one of those commands."),
        ("reload", "past_verbs", "Load edited functions into the running game."),
    ],
    "Giving input": [
        ("press", "input_verbs", "Press keys."),
        ("type", "input_verbs", "Type text."),
        ("move", "input_verbs", "Move the mouse."),
        ("click", "input_verbs", "Click the mouse."),
        ("drag", "input_verbs", "Drag the mouse."),
        ("play", "time_verbs", "Play a plan: a text file of key presses and clicks."),
    ],
    "The picture": [
        ("screenshot", "picture_verbs", "Save the game's picture."),
        ("pick", "drawing_verbs", "Find the objects and the lines that drew a pixel."),
        ("overlay", "drawing_verbs", "Draw outlines around objects, such as hit boxes."),
    ],
    "The past": [
        ("history", "past_verbs", "Show the values that expressions had on earlier ticks."),
        ("seek", "past_verbs", "Take the game to a given tick."),
        ("restart", "past_verbs", "Take the game back to its first frame."),
        ("mark", "past_verbs", "Put a bookmark at this tick."),
        ("tapes", "tapes_verb", "List the recordings of earlier runs."),
    ],
    "Line by line": [
        ("next", "line_verbs", "Run to the next line of this function."),
        ("into", "line_verbs", "Run to the next line, entering a call."),
        ("out", "line_verbs", "Run until this function returns."),
        ("stack", "session_verbs", "Show the call stack of every thread."),
    ],
    "Speed and memory": [
        ("metrics", "session_verbs", "Show the frame rate, frame times and memory use."),
        (
            "profile",
            "profile_verb",
            "Find the slowest ticks, and the functions that took the time.",
        ),
        ("memory", "memory_verb", "Find what grows in memory, and what holds it."),
    ],
    "Finding bugs": [
        ("explore", "explore_verb", "Let the game play itself, and write a test for each fault."),
        ("export", "export_verb", "Turn a recording into a test or a plan."),
    ],
    "Agents, editors, C and C++": [
        ("mcp", "agent_verbs", "Run the MCP server for a coding agent."),
        ("guide", "agent_verbs", "Print a guide for a coding agent that works in a shell."),
        ("dap", "agent_verbs", "Run the debug adapter for an editor."),
        ("native", "native_verb", "Build the library for games in C and C++."),
    ],
}
_HOMES = {name: module for verbs in _SECTIONS.values() for name, module, _ in verbs}
_FIRST_SESSION = """
  For example, run the first line in one terminal, and the others in a second:

    crafter-debug run game.py
    crafter-debug step 60 --hold right
    crafter-debug get player.x
    crafter-debug why player.x
    crafter-debug rewind 30
"""
_EXIT_STATUS = (
    "0 done; 1 refused or failed; 2 wrong arguments; 3 no such game, or several; 4 timed out "
    "before it began; 5 timed out after it began, or no reply."
)
#: The names that Python has for two verbs. They work here too.
ALIASES = {"instances": "ls", "describe": "commands"}
# What other debuggers call things, where spelling alone would suggest something else.
_INSTEAD = {
    "continue": "resume",
    "stop": "pause, or quit",
    "kill": "quit --force",
    "print": "get",
    "eval": "get, or exec",
    "watch": "observe, or break --on-change",
    "list": "ls",
    "breaks": "break --list",
    "breakpoint": "break FILE:LINE",
    "help": "--help, or VERB --help",
    "backtrace": "stack",
    "bookmark": "mark",
    "launch": "run",
    "inspector": "ui",
    "record": "run --record FILE SCRIPT",
    "replay": "run --replay FILE SCRIPT",
}
_WORDS_TAKEN = {"-i": 2, "--instance": 2, "--timeout": 2, "--json": 1}


class _Main(click.Group):
    """The group of all verbs, which loads a verb's module only when it is needed."""

    def main(self, *args: Any, **named: Any) -> Any:
        """On Windows click would expand the `*`, `[0]`, `$x` and `%x%` of expressions."""
        named["windows_expand_args"] = False
        return super().main(*args, **named)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Takes `-i cave status` for `status -i cave`."""
        at = 0
        while at < len(args) and (option := args[at].partition("="))[0] in _WORDS_TAKEN:
            at += 1 if option[1] else _WORDS_TAKEN[args[at]]
        return super().parse_args(ctx, args[at : at + 1] + args[:at] + args[at + 1 :])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)

    def list_commands(self, ctx: click.Context | None) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context | None, name: str) -> click.Command | None:
        name = ALIASES.get(name, name)
        if name in _INSTEAD:
            raise click.UsageError(f"No such command {name!r}. Use {_INSTEAD[name]}.", ctx)
        if name not in _HOMES:
            self.commands = dict.fromkeys(_HOMES, self)  # click offers near names from these.
            return None
        with no_collections():
            module = importlib.import_module(f".{_HOMES[name]}", __package__)
        return next(x for x in vars(module).values() if isinstance(x, Verb) and x.name == name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for number, (title, verbs) in enumerate(_SECTIONS.items()):
            with formatter.section(title):
                formatter.write_dl([(f"{name:<10}", summary) for name, _, summary in verbs])
            if number == 0:
                formatter.write(_FIRST_SESSION)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The verbs come before the options, which a newcomer does not need."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In a terminal of usual height, the end is all of the help that stays in sight."""
        with formatter.section("Exit status"):
            formatter.write_text(_EXIT_STATUS)
        first_five = ", ".join(name for name, _, _ in _SECTIONS["Start here"])
        formatter.write_paragraph()
        formatter.write_text(f"New here? Start with these verbs: {first_five}.")
        formatter.write_text("`crafter-debug run --help` shows how to start a game.")


@click.group(
    cls=_Main,
    subcommand_metavar="VERB [ARGS]...",
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@click.version_option(package_name="crafter-debug")
def main() -> None:
    """A debugger for games: pause a running game, look inside it, and go back in time.

    The game needs no change. Time is counted in ticks: a tick is one update of the game.
    `crafter-debug VERB --help` shows a verb's options and examples.
    """
    skip_collections_at_exit()
    # On Windows, a pipe or a file would otherwise get a code page that lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
