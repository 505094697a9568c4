"""What the rows share."""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

HERE = Path(__file__).parent
ROWS: list[Callable[[], Iterator[Row]]] = []


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str
    theirs: str
    ratio: str
    target: str
    holds: bool

    def __str__(self) -> str:
        return f"| {' | '.join(self[:-1])} | {'met' if self.holds else '**missed**'} |"


def row(measure: Callable[[], Iterator[Row]]) -> Callable[[], Iterator[Row]]:
    ROWS.append(measure)
    return measure


def duration(seconds: float) -> str:
    unit, scale = next(
        x for x in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= x[1]
    )
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def at_most(limit: float, work: str, baseline: str, times: list[float]) -> Row:
    ours, theirs = times
    figures = duration(ours), baseline, duration(theirs), f"{ours / theirs:.3g}x"
    return Row(work, *figures, f"at most {limit:g}x", ours / theirs <= limit)


def interleaved(*measures: Callable[[], float], rounds: int = 15) -> list[float]:
    """Each one's median, taken in turns so that the machine's moods fall on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def each_of(times: int, fn: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        began = perf_counter()
        for _ in range(times):
            fn()
        return (perf_counter() - began) / times

    return measure


@contextlib.contextmanager
def peer(*args: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """One of the programs in peers.py, and the line that it prints once it is ready."""
    command = [sys.executable, HERE / "peers.py", *args]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
