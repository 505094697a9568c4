"""Confirms a fault in a new process, as its test will run it, and writes the finding's files."""

from __future__ import annotations

import ast
import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._client.client import Client
from .._format import motion
from .._options.options import Options
from .._plans import text
from .._plans.moves import Move, length
from .._protocol import syntax
from .._protocol.errors import DebugError
from .._protocol.limits import SECONDS_TO_LOAD
from .._run.parent.launch import launch
from .._run.trial_messages import Fault
from . import pytest_file
from .findings import Finding

_GIF_TICKS, _GIF_PICTURES = 240, 80
_SECONDS_FOR_WHY = 20.0
_IS_LOADED = "__import__('threading').active_count() == 1"


class Setup(NamedTuple):
    """How the game is started, for each finding alike."""

    options: Options
    cwd: Path
    #: The tape that comes before the plan, and how many of its ticks.
    tape: tuple[str, int] | None
    hang_seconds: float
    #: Whether the plan begins once the threads that the game has started by tick 0 have ended.
    has_loaders: bool = False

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
        self._game: Client | None = None
        self._is_stopped = False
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
        about = f"# The input that leads to the {self.fault.kind}, {start}."
        draft = self.plan.with_name(f".{self.plan.name}.{os.getpid()}")
        draft.write_text(f"{about}\n{self._text(plan)}", encoding="utf-8")
        draft.replace(self.plan)

    def _text(self, plan: list[Move]) -> str:
        """A game gets no further than its crash, so a last key may as well be a tap."""
        is_tap = self.fault.kind in ("crash", "hang") and plan[-1].keys and plan[-1].ticks == 1
        return text.write([*plan, Move()] if is_tap else plan)

    def stop(self) -> None:
        """End the game that it runs, and start no other. Any thread may call it."""
        self._is_stopped = True
        if (game := self._game) is not None:
            game.close()

    @contextlib.contextmanager
    def _launch(self, tape: Path | None, **more: Any) -> Iterator[Client]:
        if not self._is_stopped:
            with launch(**self._setup.launch_arguments(tape), **more) as self._game:
                if not self._is_stopped:
                    yield self._game
                    return
        raise DebugError("cancelled", "The search was ended.")

    def confirm(self, plan: list[Move], seconds: float) -> Finding | None:
        """None if the fault does not come. `seconds` is when it was found."""
        setup, fault, tape = self._setup, self.fault, None
        if setup.tape is not None:
            shutil.copyfile(setup.tape[0], tape := self._first_tape)
        arguments = setup.launch_arguments(tape)
        patience = setup.hang_seconds if fault.kind == "hang" else SECONDS_TO_LOAD
        place = None
        try:
            with self._launch(tape, record=self._tape, timeout=patience) as game:
                if setup.tape is not None:
                    game.seek(setup.tape[1])
                if setup.has_loaders:
                    game.wait(_IS_LOADED, timeout=SECONDS_TO_LOAD)
                if self._comes(game, plan):
                    place = self._place(game)
        finally:
            for file in (self._tape, self._first_tape) if place is None else ():
                file.unlink(missing_ok=True)
        if place is None:
            return None
        ticks = length(plan) + (setup.tape[1] if setup.tape else 0)
        self.save_plan(plan)
        self._write_test(plan, arguments, place, ticks)
        facts = fault.kind, fault.message, *place, ticks
        return Finding(*facts, self._tape, self._test, self.plan, self._write_gif(ticks), seconds)

    def _comes(self, game: Client, plan: list[Move]) -> bool:
        """This very fault, and in the plan's last tick."""
        fault = self.fault
        try:
            game.play(self._text(plan))
            if fault.kind in ("assert", "goal"):
                return game.get(_as_truth(fault.cause[1])) is (fault.kind == "goal")
        except DebugError as error:
            if error.data.get("ticks", length(plan)) != length(plan):
                return False
            if fault.kind == "hang":
                return error.code in ("overrun", "no_reply")
            if fault.is_native:  # A game that exits by itself says in which tick.
                return error.data.get("exit_status", 0) != 0 and "ticks" not in error.data
            if fault.kind == "crash" and error.data.get("crashed"):
                # Its text may differ: it may hold an address, say.
                _, name, *place = fault.cause
                frame = 'File "{}", line {},'.format(*place) if place else ""
                return error.data["type"] == name and frame in error.data["traceback"]
        return False

    def _place(self, game: Client) -> tuple[str | None, int | None]:
        if self.fault.kind in ("assert", "goal"):
            with contextlib.suppress(DebugError):
                change = game.why(_as_truth(self.fault.cause[1]), timeout=_SECONDS_FOR_WHY)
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
        steps = [f"game.seek({setup.tape[1]})"] if setup.tape else []
        if setup.has_loaders:
            steps.append("# The game loads in a thread, which takes a varying number of ticks.")
            steps.append(f'game.wait("{_IS_LOADED}", timeout={SECONDS_TO_LOAD:.0f})')
        if fault.kind in ("assert", "goal"):
            truth = pytest_file.literal(_as_truth(fault.cause[1]))
            steps += ["game.play(PLAN)", f"assert game.get({truth})"]
        else:
            steps.append("game.expect_no_crash(PLAN)")
        if fault.kind == "hang":
            arguments = arguments | {"timeout": setup.hang_seconds}
        source = pytest_file.source(self._test, about, arguments, self._text(plan), steps)
        self._test.write_text(source, encoding="utf-8")

    def _write_gif(self, ticks: int) -> Path | None:
        """From its tape. A tick that crashes or hangs draws nothing."""
        last = ticks - (self.fault.kind in ("crash", "hang"))
        try:
            with self._launch(self._tape, checkpoints=False, timeout=SECONDS_TO_LOAD) as game:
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


def _as_truth(expr: str) -> str:
    """`get` gives an object as a description, which is true even if the object is empty."""
    return expr if _is_true_or_false(syntax.parse(expr, mode="eval").body) else f"bool({expr})"


def _is_true_or_false(node: ast.expr) -> bool:
    match node:
        case ast.BoolOp(values=values):
            return all(map(_is_true_or_false, values))
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id="all" | "any" | "bool" | "isinstance")):
            return True
    return False
