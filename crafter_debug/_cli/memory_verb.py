"""The verb that finds what grows in the game's memory."""

from __future__ import annotations

import click

from .._format.memory import memory_text
from .._protocol.limits import DEFAULT_MEMORY_TICKS
from .remote import Remote
from .verb import ticks_option, verb


@verb("memory", "memory --ticks 3000 --json")
@ticks_option(DEFAULT_MEMORY_TICKS, "How many to measure over.")
@click.option("--no-step", is_flag=True, help="If the host is paused, wait for others to step it.")
def memory(host: Remote, ticks: int, no_step: bool) -> None:
    """Show what grows over the next ticks, and what holds it.

    Each holder is an expression for `get`. A running host runs on. A paused host is stepped, and
    stays paused.
    """
    host.say(memory_text(host.ask_showing_progress("memory", ticks=ticks, step=not no_step)))
