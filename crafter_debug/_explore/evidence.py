"""Confirms a fault in a new process, as its test will run it, and writes the finding's files."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from .._client.client import Client
from .._format import motion
from .._options.options import Options
from .._plans import text
from .._plans.moves import Move, length
from .._protocol.errors import DebugError
from .._protocol.limits import SECONDS_TO_LOAD
from .._run.parent.launch import launch
from .._run.trial_messages import Fault
from . import pytest_file
from .findings import Finding

_GIF_TICKS, _GIF_PICTURES = 240, 80
_SECONDS_FOR_WHY = 20.0


class Setup(NamedTuple):
    """How the game is started, for each finding alike."""

    options: Options
    cwd: Path
    #: The tape that comes before the plan, and how many of its ticks.
    tape: tuple[str, int] | None
    hang_seconds: float

    def launch_arguments(self, tape: Path | None) -> dict[str, Any]:
        """With the copy of the first tape that is to be used."""
        options = self.options
        given = {
            "script": options.script and self.cwd / options.script,
            "module": options.module,
            "args": options.args,
            "cwd": self.cwd,
            "replay": tape,
            "allow_edits": options.allow_edits,
            "allow_side_effects": options.allow_side_effects,
        }
        chosen = {name: value for name, value in given.items() if value}
        return chosen | ({} if tape else {"seed": options.seed}) | {"sandbox": True}


class Evidence:
    """The files of one finding, which share a name that no other file has."""

    def __init__(self, setup: Setup, folder: Path, fault: Fault) -> None:
        self._setup = setup
        self.fault = fault
        place = f"{Path(fault.file).stem} {fault.line}" if fault.file else " ".join(fault.cause[1:])
        stem = pytest_file.identifier(f"{fault.kind} {place}")
        folder.mkdir(parents=True, exist_ok=True)
        for name in (f"{stem}_{n}" if n > 1 else stem for n in itertools.count(1)):
            self.plan, self._test = folder / f"{name}.plan", folder / f"test_{name}.py"
            self._tape, self._gif = folder / f"{name}.tape", folder / f"{name}.gif"
            self._first_tape = folder / f"{name}.start.tape"
            if not any(map(os.path.lexists, [self._test, self._tape, self._gif, self._first_tape])):
                with contextlib.suppress(FileExistsError):  # Another search may share the folder.
                    self.plan.touch(exist_ok=False)
                    break

    def save_plan(self, plan: list[Move]) -> None:
        """From the first moment on, so that nothing is lost however the search ends."""
        setup = self._setup
        start = (
            f"from tick {setup.tape[1]} of its tape"
            if setup.tape
            else f"with seed {setup.options.seed}"
        )
        self.plan.write_text(
            f"# A {self.fault.kind}, {start}.\n{text.write(plan)}", encoding="utf-8"
        )

    def confirm(self, plan: list[Move], seconds: float) -> Finding | None:
        """None if the fault does not come. `seconds` is when it was found."""
        setup, fault, tape = self._setup, self.fault, None
        if setup.tape is not None:
            shutil.copyfile(setup.tape[0], tape := self._first_tape)
        arguments = setup.launch_arguments(tape)
        patience = setup.hang_seconds if fault.kind == "hang" else SECONDS_TO_LOAD
        with launch(**arguments, record=self._tape, timeout=patience) as game:
            if setup.tape is not None:
                game.step(setup.tape[1], timeout=None)
            is_confirmed = self._comes(game, text.write(plan))
            place = self._place(game) if is_confirmed else None
        if place is None:
            for file in (self._tape, self._first_tape):
                file.unlink(missing_ok=True)
            return None
        ticks = length(plan) + (setup.tape[1] if setup.tape else 0)
        self.save_plan(plan)
        self._write_test(plan, arguments, place, ticks)
        facts = fault.kind, fault.message, *place, ticks
        return Finding(*facts, self._tape, self._test, self.plan, self._write_gif(ticks), seconds)

    def _comes(self, game: Client, plan: str) -> bool:
        fault = self.fault
        try:
            game.play(plan)
            if fault.kind in ("assert", "goal"):
                return game.get(f"bool({fault.cause[1]})") is (fault.kind == "goal")
        except DebugError as error:
            if fault.kind == "hang":
                return error.code in ("overrun", "no_reply")
            if error.data.get("crashed"):  # Its text may hold an address, say.
                return fault.kind == "crash" and fault.message.partition(":")[0] in error.message
            return fault.kind == "crash" and error.data.get("exit_status", 0) != 0
        return False

    def _place(self, game: Client) -> tuple[str | None, int | None]:
        if self.fault.kind in ("assert", "goal"):
            with contextlib.suppress(DebugError):
                change = game.why(f"bool({self.fault.cause[1]})", timeout=_SECONDS_FOR_WHY)
                return change.file, change.line
        return self.fault.file, self.fault.line

    def _write_test(
        self, plan: list[Move], arguments: dict[str, Any], place: tuple[Any, Any], ticks: int
    ) -> None:
        fault, setup = self.fault, self._setup
        where = f", at {Path(place[0]).name}:{place[1]}" if place[0] else ""
        outcome = (
            "It fails if that is no longer so."
            if fault.kind == "goal"
            else "It passes once that is fixed."
        )
        about = [
            f"Found by `crafter-debug explore`, in tick {ticks}{where}:",
            f"    {fault.message}",
            outcome,
        ]
        steps = ["game.play(PLAN)"]
        if setup.tape is not None:
            steps.insert(0, f"game.seek({setup.tape[1]})")
        if fault.kind in ("assert", "goal"):
            steps.append(f"assert game.get({pytest_file.literal(f'bool({fault.cause[1]})')})")
        elif fault.kind == "hang":
            arguments = arguments | {"timeout": setup.hang_seconds}
        source = pytest_file.source(self._test, about, arguments, text.write(plan), steps)
        self._test.write_text(source, encoding="utf-8")

    def _write_gif(self, ticks: int) -> Path | None:
        """From its tape. A tick that crashes or hangs draws nothing."""
        last = ticks - (self.fault.kind in ("crash", "hang"))
        arguments = self._setup.launch_arguments(self._tape)
        try:
            with launch(**arguments, checkpoints=False, timeout=SECONDS_TO_LOAD) as game:
                film: list[dict[str, Any]] = []
                if last > _GIF_TICKS:
                    game.step(last - _GIF_TICKS)
                if last:
                    step = {"count": min(last, _GIF_TICKS), "film": _GIF_PICTURES}
                    film = game.request("step", step)["film"]
                film = film or [game.request("screenshot") | {"time": 0}]
        except DebugError:
            return None
        self._gif.write_bytes(motion.animation(film))
        return self._gif
