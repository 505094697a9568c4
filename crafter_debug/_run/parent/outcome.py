"""Plays a plan or a tape in a launched game, and says how the game came out of it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..._client.client import Client
from ..._protocol.errors import DebugError, shorten

_MOST_STEPS = 4  # One may end at a difference, and one at the tape's end.


class Outcome(NamedTuple):
    """What became of a game. Its text follows "the game"."""

    kind: Literal["played", "exited", "crashed", "died", "hung"]
    #: None if its process has ended.
    tick: int | None
    #: The exception's class, or the exit status.
    detail: str = ""
    #: The exception's text, and the innermost file and line of its traceback.
    message: str = ""
    place: str = ""

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("played", "exited")

    def __str__(self) -> str:
        when = "" if self.tick is None else f" at tick {self.tick:,}"
        match self.kind:
            case "played":
                return f"plays on to tick {self.tick:,}"
            case "crashed":
                where = f" in {self.place}" if self.place else ""
                return f"crashes{when}{where}, with {shorten(self.message, 200).rstrip('.')}"
            case "hung":
                return f"hangs{when}"
        return f"exits{when} with status {self.detail}"


def play_through(game: Client, plan: str | None, tick: int | None = None) -> Outcome:
    """Without a plan, it follows the tape that it replays up to `tick`, however it differs."""
    try:
        if plan is not None:
            return _after(game.play(plan).reason, game)
        if (tape := game.status()["tape"]) is None or not tape["following"]:
            raise DebugError("bad_request", "Give a plan, or launch the game with replay=TAPE.")
        target = tape["last_tick"] if tick is None else tick
        with _passing_differences():  # A seek, unlike a step, goes on to its end after one.
            game.seek(min(target, tape["last_tick"]))
        for _ in range(_MOST_STEPS):
            if (now := game.status()["tick"]) >= target:
                return Outcome("played", now)
            with _passing_differences():
                game.step(target - now)
        raise DebugError("cancelled", f"The game was stopped on its way to tick {target}.")
    except DebugError as error:
        return outcome_of(error, game)


@contextlib.contextmanager
def _passing_differences() -> Iterator[None]:
    try:
        yield
    except DebugError as error:
        if error.code != "diverged":
            raise


def _after(reason: str, game: Client) -> Outcome:
    tick = game.status()["tick"]
    if reason != "count":
        raise DebugError("cancelled", f"The plan was cut short at tick {tick} ({reason}).")
    return Outcome("played", tick)


def outcome_of(error: DebugError, game: Client | None) -> Outcome:
    """Raises `error` unless it tells how the game ended. With no `game`, it is from `launch`."""
    if (status := error.data.get("exit_status")) is not None:
        return Outcome("died" if status else "exited", None, str(status))
    if game is None or not ("crashed" in error.data or error.code == "overrun"):
        raise error
    now = game.status()
    if error.code == "overrun":
        return Outcome("hung", now["tick"])
    message = now["stop"]["message"] if now["stop"] else error.message
    if not error.data["crashed"]:
        status = re.findall(r"status (-?\d+)", message)[0]
        return Outcome("died" if int(status) else "exited", now["tick"], status)
    places = re.findall(r'(?m)^  File "(.*)", line (\d+)', error.data.get("traceback", ""))
    place = f"{Path(places[-1][0]).name}:{places[-1][1]}" if places else ""
    text = message.removeprefix("The game crashed: ")
    return Outcome("crashed", now["tick"], error.data.get("type", ""), text, place)
