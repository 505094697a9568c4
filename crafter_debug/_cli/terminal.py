"""Everything that is printed goes through here, so the host's text always stays text."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from .._format import rendering
from .._format.progress import Estimate
from .._format.rendering import escape_control_chars, one_line
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire, to_json
from .._protocol.messages import failure

#: A control character, with which no line of the host's text can begin.
PROGRESS_SIGN = "\x01"
_is_progress_for_parent = False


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
    return rendering.place(frame | {"file": typed_path(frame["file"])})


def typed_path(file: str) -> str:
    with contextlib.suppress(ValueError, OSError):
        return str(Path(file).relative_to(Path.cwd()))
    return file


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


def send_progress_to_parent() -> None:
    """From now on each estimate is a line on standard error: `PROGRESS_SIGN`, and then JSON."""
    global _is_progress_for_parent
    _is_progress_for_parent = True


def shows_progress() -> bool:
    return _is_progress_for_parent or sys.stderr.isatty()


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[Estimate], None]]:
    """Takes estimates. The bar appears with the first, so a quick request shows none."""
    with contextlib.ExitStack() as stack:
        bars: list[Any] = []

        def show(estimate: Estimate) -> None:
            if _is_progress_for_parent:
                click.echo(PROGRESS_SIGN + json.dumps(estimate), err=True)
                return
            facts = {"completed": estimate.done, "total": estimate.total, "text": estimate.text}
            if not bars:
                bars.append(_bar())
                bars[0].add_task(label, **facts)
                stack.enter_context(bars[0])
            bars[0].update(0, **facts)

        yield show


@contextlib.contextmanager
def changing_line() -> Iterator[tuple[Callable[[str], None], Callable[[str, str | None], None]]]:
    """What sets the text of a terminal's last line, and what writes a `note` above that."""
    if not sys.stderr.isatty():
        yield lambda text: None, note
        return
    from rich import console, text

    screen = console.Console(file=sys.stderr)

    def say_above(words: str, colour: str | None) -> None:
        screen.print(text.Text(escape_control_chars(words), style=colour or ""))

    with screen.status("") as line:
        yield lambda words: line.update(text.Text(escape_control_chars(words))), say_above


def _bar() -> Any:
    from rich import console, progress

    columns = "{task.description}", progress.BarColumn(20), "{task.fields[text]} (Ctrl-C ends it)"
    return progress.Progress(*columns, console=console.Console(file=sys.stderr), transient=True)


def fail(error: DebugError, *, as_json: bool) -> NoReturn:
    """For a verb that talks to no host: say the error as a host's would be said, and exit."""
    if as_json:
        say_json(from_wire(failure(None, error)))
    else:
        note(error.message, "red")
    sys.exit(1)
