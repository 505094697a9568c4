"""The `crafter-debug` command itself."""

from __future__ import annotations

import io
import sys
from typing import Any

import click

from . import (
    input_verbs,
    picture_verbs,
    run_verb,
    series_verbs,
    session_verbs,
    time_verbs,
    value_verbs,
)

_SECTIONS = {
    "The session": run_verb.VERBS + session_verbs.VERBS,
    "State": value_verbs.VERBS,
    "Time": time_verbs.VERBS,
    "Input": input_verbs.VERBS,
    "Seeing": series_verbs.VERBS + picture_verbs.VERBS,
}
_WORDS_TAKEN = {"-i": 2, "--instance": 2, "--timeout": 2, "--json": 1}


class _Main(click.Group):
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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, verbs in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{x.name:<10}", x.get_short_help_str(80)) for x in verbs])


@click.group(
    cls=_Main,
    commands=[verb for verbs in _SECTIONS.values() for verb in verbs],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 refused or failed, 2 usage, 3 no such host or several, "
    "4 timed out and nothing ran, 5 cut off after it started or no reply.",
)
@click.version_option(package_name="crafter-debug")
def main() -> None:
    """Pause, step, inspect, drive and see a running game from outside.

    `crafter-debug VERB --help` has each verb's options and examples.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
