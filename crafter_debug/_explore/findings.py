"""What `explore` returns."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .coverage import Function


@dataclass(frozen=True)
class Finding:
    """A fault that `explore` found, or a goal that it reached, with the files that reproduce it."""

    kind: Literal["crash", "hang", "assert", "goal"]
    message: str
    #: Where it crashes or hangs, or the line that made the expression change. None if not known.
    file: str | None
    line: int | None
    #: The tick in which it happens.
    ticks: int
    tape: Path
    test: Path
    #: The input that leads to it, as a plan.
    plan: Path
    #: Its last seconds. None if there is no picture of them.
    gif: Path | None
    #: How long the search had run when it first came upon it.
    seconds: float


class Findings(list[Finding]):
    """The result of `explore`: a list of `Finding`, whose attributes say how far the search got."""

    seed: int
    seconds: float
    ticks: int
    #: Of the lines in those files of the game's that it has loaded.
    lines_reached: int
    lines: int
    #: The functions in them that never ran.
    unreached: list[Function]
    keys: list[str]
    #: What else a user should know, such as that a fault did not come again in a new process.
    notices: list[str]
    #: The plans of the faults that did not come again in a new process.
    unconfirmed: list[Path]
    #: For each expression that could not be evaluated on any tick, the reason.
    unreadable: dict[str, str]
    was_interrupted: bool
