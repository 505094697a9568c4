"""The results that are more than plain data. None is a tuple, so that each can gain fields."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .._protocol.results import Place, Stop, WriteInfo


@dataclass(frozen=True, kw_only=True)
class Screenshot:
    """A picture of the game: the bytes of a PNG file, its size, and its `frame` and `tick`."""

    png: bytes
    width: int
    height: int
    frame: int
    tick: int

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the picture to a PNG file, and return the file's path."""
        (file := Path(path)).write_bytes(self.png)
        return file

    def __repr__(self) -> str:
        return f"<Screenshot {self.width}x{self.height} of frame {self.frame}, tick {self.tick}>"


@dataclass(frozen=True, kw_only=True)
class Step:
    """The result of `step` or `play`: how many `ticks` ran, and where the game is now.

    `reason` says why it ended: "count" (all ticks ran), "until", "paused", "resumed" or "break".
    `values` has the value of each expression in `get`.
    """

    ticks: int
    reason: str
    values: dict[str, Any]
    screenshot: Screenshot | None
    #: For a break: its `message`, `id` and `expr`, and `old` and `new` if a value changed.
    stop: Stop | None
    frame: int
    tick: int
    #: The pictures taken on the way, scaled down.
    film: list[Screenshot]
    #: Set if its input made the run branch from its tape. It says where the old tape is.
    notice: str | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """The result of `why`: the `tick` and the line that changed a value from `old` to `new`."""

    tick: int
    old: Any
    new: Any
    #: These four are None if it was an `edit`, or another thread.
    file: str | None
    line: int | None
    function: str | None
    source: str | None
    #: The game's frames at that line, innermost first, each with those four keys.
    stack: list[Place]
    #: Every change in that tick, in order, each with those four, `stack`, `old` and `new`.
    writes: list[WriteInfo]
    #: The request that did it, such as "set score = 5".
    edit: str | None
    #: Whether this is where the value came to be. `old` is then None.
    initial: bool
    #: The tick that hangs or is stopped at a line, if any. It is left out.
    unfinished: int | None


@dataclass(frozen=True, kw_only=True)
class Trace:
    """The result of `trace` or `history`: the values of expressions over some ticks.

    `values[expr][i]` is the value after tick `ticks[i]`. `dropped` counts the earlier ticks that
    did not fit. `reason` says why it ended: "count" (all ticks ran), "paused", "resumed" or
    "break".
    """

    values: dict[str, list[Any]]
    ticks: list[int]
    frames: list[int]
    dropped: int
    reason: str


R = TypeVar("R", Change, Screenshot, Step, Trace)


def build(kind: type[R], fields: Mapping[str, Any]) -> R:
    """From an operation's result, whose other keys are left out."""
    return kind(**{name: fields[name] for name in kind.__dataclass_fields__ if name in fields})


def step_of(result: Mapping[str, Any]) -> Step:
    picture = result["screenshot"] and build(Screenshot, result["screenshot"])
    shots = [build(Screenshot, shot) for shot in result["film"]]
    return build(Step, {**result, "screenshot": picture, "film": shots})
