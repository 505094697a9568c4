"""Everything that is printed goes through here, so the host's text always stays text."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from .._format import rendering
from .._format.rendering import escape_control_chars, one_line
from .._protocol.escapes import to_json


def say(text: str, colour: str | None = None) -> None:
    """A result."""
    click.secho(escape_control_chars(text), fg=colour)


def note(text: str, colour: str | None = None) -> None:
    """Anything that is not a result."""
    click.secho(escape_control_chars(text), fg=colour, err=True)


def say_json(value: Any) -> None:
    click.echo(json.dumps(to_json(value), allow_nan=False))


def place(frame: dict[str, Any]) -> str:
    """With the file as it would be typed here."""
    file = frame["file"]
    with contextlib.suppress(ValueError, OSError):
        file = Path(file).relative_to(Path.cwd())
    return rendering.place(frame | {"file": file})


def width() -> int:
    import shutil

    return shutil.get_terminal_size((100, 24)).columns


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, without borders, so that `awk` and `grep` can read them too."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_cells, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (room - _cells(cell)) for cell, room in zip(row, widths, strict=True)]
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[dict[str, int]], None]]:
    """Takes progress items. The bar appears with the first, so a quick request shows none."""
    with contextlib.ExitStack() as stack:
        bars: list[Any] = []

        def update(item: dict[str, int]) -> None:
            if not bars:
                bars.append(stack.enter_context(_bar()))
                bars[0].add_task(label)
            bars[0].update(0, completed=item["ticks"], total=item["of"])

        yield update


def _bar() -> Any:
    from rich import console, progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    screen = console.Console(file=sys.stderr)
    return progress.Progress("{task.description}", *columns, console=screen, transient=True)
