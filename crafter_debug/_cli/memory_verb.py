"""The verb that finds what grows in the game's memory."""

from __future__ import annotations

from .._format.memory import memory_text
from .._protocol.limits import DEFAULT_MEMORY_TICKS
from .remote import Remote
from .verb import no_step_option, ticks_option, verb


@verb("memory", "memory --ticks 3000 --json")
@ticks_option(DEFAULT_MEMORY_TICKS, "How many ticks to measure.")
@no_step_option
def memory(host: Remote, ticks: int, no_step: bool) -> None:
    """Find what grows in memory over the next ticks, and which container holds it.

    Each holder is shown as an expression that you can give to `get`. A running game keeps running.
    A paused game is stepped, and stays paused.
    """
    host.say(memory_text(host.ask_showing_progress("memory", ticks=ticks, step=not no_step)))
