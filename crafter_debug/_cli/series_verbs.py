"""Verbs that follow values over time."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

import click

from .._format import series
from .._format.rendering import count, render, short_repr
from .._protocol.errors import DebugError
from .._protocol.limits import DEFAULT_TRACE_TICKS
from . import files, terminal
from .input_verbs import hold_option, tap_option
from .remote import Remote
from .verb import Seconds, no_step_option, ticks_option, ticks_synonym, verb

csv_option = click.option("--csv", type=files.OutputFile(), help="Save every value in a CSV file.")
plot_option = click.option("--plot", type=files.OutputFile(".png"), help="Save a plot as a PNG.")


@verb("observe player.pos score --interval 0.5", "observe score --count 5 --json")
@click.argument("exprs", nargs=-1, required=True, metavar="EXPR...")
@click.option("--interval", type=Seconds(), default=0.0, help="The least time between two lines.")
@click.option("--count", "most", type=click.IntRange(1), metavar="N", help="Stop after N lines.")
def observe(host: Remote, exprs: tuple[str, ...], interval: float, most: int | None) -> None:
    """Print the values of expressions whenever they change, until Ctrl-C.

    It may skip values that change quickly. `trace` gives the value on every tick.
    """
    for item in itertools.islice(host.stream("observe", exprs=exprs, interval=interval), most):
        values = "  ".join(f"{expr} = {render(value)}" for expr, value in item["values"].items())
        host.say(f"tick {item['tick']:<6} {values}")


@verb(
    "trace player.pos --ticks 300", "trace player.vel.y --tap space --csv jump.csv --plot jump.png"
)
@click.argument("exprs", nargs=-1, required=True, metavar="EXPR...")
@ticks_option(DEFAULT_TRACE_TICKS, "How many ticks to follow the values for.")
@ticks_synonym("--count", of="ticks")
@hold_option
@tap_option
@csv_option
@plot_option
@no_step_option
def trace(host: Remote, csv: Path | None, plot: Path | None, no_step: bool, **params: Any) -> None:
    """Follow the values of expressions over the next ticks, and summarise or plot them.

    A running game keeps running. A paused game is stepped, and stays paused. For ticks that are
    over, use `history`.
    """
    reason = ask_for_series(host, "trace", csv, plot, step=not no_step, **params)
    if reason != "count":
        cause = "a break" if reason == "break" else "a pause"
        terminal.note(f"The trace was ended early by {cause}: see `status`.")


def ask_for_series(
    host: Remote, op: str, csv: Path | None, plot: Path | None, **params: Any
) -> str:
    """Reports them, even those of a request that was cut off. Returns why they end."""
    result: dict[str, Any] = {}
    try:
        result = host.ask_showing_progress(op, **params)
    except DebugError as error:
        result = error.data
        raise
    finally:
        if result.get("frames"):
            _report(host, result, csv, plot, params.get("changes", False))
    return str(result["reason"])


def _report(
    host: Remote, result: dict[str, Any], csv: Path | None, plot: Path | None, only_changes: bool
) -> None:
    columns, ticks = series.columns(result["values"]), result["ticks"]
    # A host that never calls advance() counts no ticks while it runs.
    unit, across = ("tick", ticks) if len(set(ticks)) == len(ticks) else ("frame", result["frames"])
    if only_changes:
        rows = zip(ticks, *(map(short_repr, x) for x in result["values"].values()), strict=True)
        host.say(terminal.table([["tick", *result["values"]], *rows]))
    else:
        host.say(f"{count(len(across), unit)}, {across[0]} to {across[-1]}")
        names = max(len(column.name) for column in columns)
        room = min(max(terminal.width() - names - 46, 16), 60)
        host.say(terminal.table([series.summary(column, room) for column in columns]))
    if result["dropped"]:
        terminal.note(f"The ring was full: {count(result['dropped'], f'earlier {unit}')} dropped.")
    for expr, values in result["values"].items():
        if errors := [value for value in values if series.is_error(value)]:
            when = "" if only_changes else f" on {count(len(errors), unit)}"
            terminal.note(f"{expr} raised{when}: {errors[0]['message']}")
    if csv:
        from .._format.spreadsheet import as_csv

        files.write(csv, as_csv(ticks, result["frames"], columns))
        host.say(f"saved {csv}")
    if plot:
        from .._format.plot import MOST_PANELS, as_png

        if only_changes:
            across, columns = series.as_steps(across, columns)
        files.write(plot, as_png(across, unit, columns[:MOST_PANELS]))
        host.say(f"saved {plot}")
        if len(columns) > MOST_PANELS:
            terminal.note(f"The plot shows the first {MOST_PANELS} series. --csv holds them all.")
