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

# Each verb's module, by section of the help. Only the one that is asked for is imported.
_SECTIONS = {
    "The session": {
        "run_verb": "run",
        "ui_verb": "ui",
        "session_verbs": "ls status commands metrics stack log quit",
    },
    "State": {"value_verbs": "call get set exec inspect find"},
    "Time": {"time_verbs": "pause resume step play speed wait", "break_verb": "break"},
    "Lines": {"line_verbs": "next into out locals"},
    "The past": {
        "past_verbs": "rewind seek restart reload history why mark",
        "tapes_verb": "tapes",
    },
    "Input": {"input_verbs": "press type move click drag"},
    "Seeing": {"series_verbs": "observe trace", "picture_verbs": "screenshot"},
    "Inside a frame": {
        "profile_verb": "profile",
        "drawing_verbs": "pick overlay",
        "memory_verb": "memory",
    },
    "Finding bugs": {"explore_verb": "explore", "export_verb": "export"},
    "C and C++": {"native_verb": "native"},
    "Agents and editors": {"agent_verbs": "mcp guide dap"},
}
_HOMES = {
    name: module
    for modules in _SECTIONS.values()
    for module, names in modules.items()
    for name in names.split()
}
# What other debuggers call things, where spelling alone would suggest something else.
_INSTEAD = {
    "continue": "resume",
    "stop": "pause, or quit",
    "kill": "quit --force",
    "print": "get",
    "eval": "get, or exec",
    "watch": "observe, or break --on-change",
    "list": "ls",
    "describe": "commands",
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
        if name in _INSTEAD:
            raise click.UsageError(f"No such command {name!r}. Use {_INSTEAD[name]}.", ctx)
        if name not in _HOMES:
            self.commands = dict.fromkeys(_HOMES, self)  # click offers near names from these.
            return None
        with no_collections():
            module = importlib.import_module(f".{_HOMES[name]}", __package__)
        return next(x for x in vars(module).values() if isinstance(x, Verb) and x.name == name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in _SECTIONS.items():
            verbs = [self.get_command(ctx, name) for name in _HOMES if _HOMES[name] in modules]
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{x.name:<10}", x.get_short_help_str(80)) for x in verbs if x]
                )


@click.group(
    cls=_Main,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
    epilog="Exit status: 0 done, 1 refused or failed, 2 usage, 3 no such host or several, "
    "4 timed out and nothing ran, 5 cut off after it started or no reply.",
)
@click.version_option(package_name="crafter-debug")
def main() -> None:
    """Pause, step, inspect, drive and see a running game from outside.

    `crafter-debug VERB --help` has each verb's options and examples.
    """
    skip_collections_at_exit()
    # On Windows, a pipe or a file would otherwise get a code page that lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
