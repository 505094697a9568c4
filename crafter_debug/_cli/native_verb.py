"""The verb for C and C++ hosts."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from .._protocol.errors import DebugError
from . import terminal
from .verb import local_verb


@local_verb("native build", "native flags", "native flags --libs --folder vendor/debug")
@click.argument("action", type=click.Choice(["build", "flags"]))
@click.option(
    "--folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="The library's folder. By default it is in your cache folder.",
)
@click.option("--cflags", is_flag=True, help="Only the flags for compiling.")
@click.option("--libs", is_flag=True, help="Only the flags for linking.")
def native(action: str, folder: Path | None, cflags: bool, libs: bool) -> None:
    """Build the library for games in C and C++, or print the compiler's flags for it.

    The header crafter_debug.h describes the library's functions.
    """
    from .._capi import building

    folder = folder or building.default_folder()
    try:
        if action == "build":
            terminal.say(f"built {building.build(folder)}")
            return
        compiling, linking = building.flags(folder)
    except DebugError as error:
        raise click.ClickException(error.message) from None
    terminal.say(shlex.join(compiling * (cflags or not libs) + linking * (libs or not cflags)))
