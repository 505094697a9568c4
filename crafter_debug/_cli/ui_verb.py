"""The verb that serves the inspector, and its start beside a game."""

from __future__ import annotations

import importlib.util
import subprocess
import sys

import click

from .._protocol.errors import DebugError
from . import terminal
from .verb import WHICH_GAME, local_verb

#: The game ends its children when it goes back, so a short-lived parent comes between.
_START_AND_LEAVE = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)"


@local_verb("ui", "ui -i cave --port 8400 --no-open")
@click.option("-i", "--instance", metavar="NAME", envvar="CRAFTER_DEBUG_INSTANCE", help=WHICH_GAME)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    help="The page's port. By default, a free one.",
)
@click.option("--no-open", is_flag=True, help="Only print the address, and open no browser.")
@click.option("--beside", type=int, hidden=True, help="The process with which it ends.")
def ui(instance: str | None, port: int | None, no_open: bool, beside: int | None) -> None:
    """Open the inspector, which shows a game in a browser, with a slider for time.

    This prints the page's address, and serves the page until Ctrl-C. Keep the address to yourself:
    whoever has it can run code in your games.
    """
    require_the_extra()
    from .._discovery.liveness import Liveness, judge, pid_space, start_time
    from .._discovery.search import NoHost, locate
    from .._inspector.serving import serve

    started = None if beside is None else start_time(beside)

    def is_wanted() -> bool:
        return beside is None or judge(beside, started, pid_space()) is not Liveness.DEAD

    if instance is not None and beside is None:
        try:
            locate(instance)
        except NoHost as error:
            terminal.note(error.message, "red")
            sys.exit(3)
    try:
        serve(port or 0, instance, terminal.say, is_wanted, opens_browser=not no_open)
    except DebugError as error:
        raise click.ClickException(error.message) from None


def require_the_extra() -> None:
    if not all(map(importlib.util.find_spec, ("starlette", "hypercorn", "pygments"))):
        raise click.ClickException(
            "The inspector needs the extra `ui`. Install it with: "
            'pip install ".[ui]", in a clone of crafter-debug.'
        )


def start_beside(pid: int) -> str:
    """Start an inspector that ends with the game of that process. Returns its address."""
    game = str(pid)
    verb = [sys.executable, "-P", "-m", "crafter_debug", "ui", "-i", game, "--beside", game]
    command = [sys.executable, "-I", "-c", _START_AND_LEAVE, *verb]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as parent:
        assert parent.stdout is not None
        first_line = parent.stdout.readline()
        if not first_line.startswith(b"http://"):
            said = (first_line + parent.stdout.read()).decode(errors="replace")
            raise click.ClickException(f"The inspector did not start:\n{said}")
    return first_line.decode().strip()
