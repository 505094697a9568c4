"""The result of `export`, which is no operation: it needs no running game."""

from __future__ import annotations

from typing import TypedDict


class LeftOut(TypedDict):
    """Something on a tape that a plan cannot hold, with the first tick that had it."""

    what: str
    tick: int


class ExportResult(TypedDict):
    """The files that `export` wrote, and what it saw when it tried them."""

    test: str | None
    plan: str | None
    #: The tape that the test follows. None if it plays a plan.
    tape: str | None
    ticks: int
    left_out: list[LeftOut]
    #: Whether the test, or without one the plan, does what the tape did. None if it was not run.
    reproduces: bool | None
    #: Whether the test fails now.
    fails: bool | None
    #: The same in sentences, with the reasons.
    notes: list[str]
