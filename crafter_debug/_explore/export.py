"""`export`: writes a tape's input as a plan or as a test, and tries what it writes.

A plan is the better test, since people can read and change it. But it holds less than a tape does.
So the plan is played first, and if it does not do what the tape did, the test follows the tape.
"""

from __future__ import annotations

import itertools
import os
import shutil
import tempfile
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from .._client.client import Client
from .._plans import text as plan_text
from .._protocol.errors import DebugError, shorten
from .._protocol.export_result import ExportResult
from .._run.parent.launch import launch
from .._run.parent.outcome import Outcome, outcome_of, play_through
from .._timetravel.tape import consent
from .._timetravel.tape.reader import TapeReader
from .._timetravel.tape.records import VERSION, Original
from . import pytest_file
from .tape_comparison import Difference, first_difference
from .taped_plan import last_tick_of_input, plan_of
from .taped_program import launch_arguments

_Name = str | os.PathLike[str]
_COMMENT_WIDTH = 94


def export(
    tape: _Name,
    *,
    test: _Name | None = None,
    plan: _Name | None = None,
    script: _Name | None = None,
    module: str | None = None,
    cwd: _Name | None = None,
    allow_edits: bool = False,
    allow_side_effects: bool = False,
) -> ExportResult:
    """Write the input on `tape` as the pytest file `test`, as the file `plan`, or as both.

    It runs the game in a sandbox to see whether they do what the tape did, and replaces no file.
    `script` or `module`, and `cwd`, say what to run where the tape's own name for it is not enough.
    """
    source, test_file, plan_file = Path(tape).expanduser(), _path(test), _path(plan)
    _require_new(test_file, plan_file)
    with tempfile.TemporaryDirectory(prefix="crafter-debug-", ignore_cleanup_errors=True) as folder:
        job = _Export(source, Path(folder), allow_edits, allow_side_effects)
        if plan_file is not None:
            job.require_plan()
        try:
            job.find_program(_path(script), module, _path(cwd))
        except DebugError as error:
            if test_file is not None or script or module or cwd:
                raise
            job.notes.append(f"The plan was not tried. {error.message}")
        else:
            job.try_plan()
        files: dict[Path, str | Path] = {}
        if test_file is not None:
            files |= job.test_files(test_file)
        if plan_file is not None:
            files[plan_file] = job.plan_file()
        _write_all(files)
    trial, left_out = job.trial, job.left_out.items()
    return {
        "test": str(test_file) if test_file else None,
        "plan": str(plan_file) if plan_file else None,
        "tape": str(job.followed) if job.followed else None,
        "ticks": job.ticks,
        "left_out": [{"what": what, "tick": tick} for what, tick in left_out],
        "reproduces": trial.reproduces if trial else None,
        "fails": trial.outcome.is_fault if trial and test_file else None,
        "notes": job.notes,
    }


class _NoStart(DebugError):
    """The game ended before its first frame."""


class _Trial(NamedTuple):
    """One run of a plan or of the tape."""

    outcome: Outcome
    difference: Difference | None
    reproduces: bool

    def __str__(self) -> str:
        if self.difference is None:
            return f"the game {self.outcome}"
        return f"the run differs from the tape ({self.difference}), and the game {self.outcome}"


class _Export:
    """One tape on its way to a test. `notes` gathers what the user is to be told."""

    def __init__(self, source: Path, scratch: Path, edits: bool, side_effects: bool) -> None:
        self._source, self._scratch = source, scratch
        self._tape = scratch / "source.tape"  # A game may still be recording the other.
        TapeReader(source).summarize()  # Its errors are to name the user's file.
        shutil.copyfile(source, self._tape)
        self._summary = summary = TapeReader(self._tape).summarize()
        self._allows_edits, self._allows_effects = edits, side_effects
        self._ending: str | None = summary.ending[0] if summary.ending else None
        self._detail = summary.ending[1] if summary.ending else ""
        #: A tick in which the game chose to exit is left out, so that a test can go on from there.
        self.ticks = max(summary.last_tick - (self._ending == "exit"), 0)
        if not self.ticks:
            message = f"The run on {source} ended before its first tick, so it holds no input."
            raise DebugError("unsupported", f"{message} Record a longer one.")
        #: A fault between two ticks is met only on the way to the later one.
        may_be_fault = self._ending in ("crash", "cut")
        self._target = last_tick_of_input(self._tape) if may_be_fault else self.ticks
        taped = plan_of(self._tape, summary, self._target)
        self._plan = plan_text.write(taped.moves) if taped else None
        self.left_out = taped.left_out if taped else {}
        self._program: dict[str, Any] = {}
        #: Of the test, or without one of the plan.
        self.trial: _Trial | None = None
        self._plan_trial: _Trial | None = None
        self._tape_trial: _Trial | None = None
        self.followed: Path | None = None
        self.notes: list[str] = []
        if summary.ending is None or summary.is_truncated:
            self.notes.append(
                "The tape lacks the end of its run, so the last input may be missing."
            )
        if self.left_out:
            parts = (f"{what} (tick {tick:,})" for what, tick in self.left_out.items())
            self.notes.append(f"The tape holds what a plan cannot: {'; '.join(parts)}.")

    def require_plan(self) -> None:
        if self._plan is None:
            message = "The tape's game uses no engine, so it has no keys to put in a plan."
            raise DebugError("unsupported", f"{message} Export it with --test.")
        try:
            plan_text.parse(self._plan)
        except DebugError as error:
            message = f"The tape is too long for a plan. {error.message}"
            raise DebugError("too_large", message.replace("Split it.", "Use --test.")) from None

    def find_program(self, script: Path | None, module: str | None, cwd: Path | None) -> None:
        self._program = launch_arguments(self._summary, self._source, script, module, cwd)
        if self._allows_effects:
            self._program["allow_side_effects"] = True
        else:
            consent.require_no_effects(self._summary.effects)
        if script is None and module is None:
            name = self._program.get("script") or f"the module {self._program['module']}"
            self.notes.append(f"The game is {name}.")

    # Trying

    def _for_plan(self) -> dict[str, Any]:
        return self._program | {"seed": int(self._summary.start.seed), "sandbox": True}

    def _for_tape(self, tape: Path) -> dict[str, Any]:
        return (
            self._program | {"replay": tape} | ({"allow_edits": True} if self._allows_edits else {})
        )

    def try_plan(self) -> None:
        try:
            self.require_plan()
        except DebugError:
            return
        record = self._scratch / "plan.tape"
        try:
            with self._launch(self._for_plan(), record) as game:
                outcome = play_through(game, self._plan)
        except _NoStart as error:  # It may need what only the tape gives it, such as a command.
            cause = shorten(error.message.splitlines()[-1], 300)
            self.notes.append(f"The plan was not tried, since the game does not start: {cause}")
            return
        is_current = self._summary.version == VERSION
        difference = first_difference(self._tape, record, same_version=is_current)
        reproduces = self._ends_as_taped(outcome) and (
            difference is None or (outcome.kind == "crashed" and self._is_taped_crash(outcome))
        )
        self.trial = self._plan_trial = trial = _Trial(outcome, difference, reproduces)
        if not reproduces:
            self.notes.append(f"The plan does not do what the tape did: {trial}.")
        elif difference is None:
            self.notes.append(f"The plan does what the tape did: {trial}.")
        else:
            self.notes.append(f"The plan leads to the tape's crash, though not exactly: {trial}.")

    def _launch(self, arguments: dict[str, Any], record: Path) -> Client:
        try:
            return launch(**arguments, record=record)
        except DebugError as error:
            outcome_of(error, None)
            advice = (
                "If that is the wrong program or folder, give --script, -m or --cwd. "
                "A Pygame Zero game needs --script FILE -m pgzero."
            )
            program = arguments.get("script") or arguments["module"]
            message = f"{program} does not start in {arguments['cwd']}. {advice} {error.message}"
            raise _NoStart("failed", message, error.data) from None

    def _try_tape(self) -> _Trial:
        if self._tape_trial is None:
            with self._launch(self._for_tape(self._tape), self._scratch / "replay.tape") as game:
                outcome = play_through(game, None, self._target)
                tape = None if outcome.tick is None else game.status()["tape"]
            found = tape and tape["diverged"]
            difference = Difference(found["tick"], found["what"]) if found else None
            reproduces = difference is None and self._ends_as_taped(outcome)
            self._tape_trial = _Trial(outcome, difference, reproduces)
        return self._tape_trial

    def _ends_as_taped(self, outcome: Outcome) -> bool:
        if self._ending == "crash":
            return outcome[:3] == ("crashed", self.ticks, self._detail)
        # A run that was cut short may have hung, and a fatal signal leaves no ending.
        kinds = {"cut": ("played", "hung"), None: ("played", "died")}.get(self._ending, ("played",))
        return outcome.kind in kinds and outcome.tick in (None, self.ticks, self._target)

    def _is_taped_crash(self, outcome: Outcome) -> bool:
        """The tape has only the exception's class. Its line takes a replay."""
        try:
            replay = self._try_tape()
        except DebugError as error:
            if error.code == "unauthorized":
                return False
            raise
        return replay.reproduces and replay.outcome.place == outcome.place

    # The files

    def test_files(self, test: Path) -> dict[Path, str | Path]:
        """Each with its text, or with the file that it is a copy of."""
        trial, files = self._plan_trial, dict[Path, str | Path]()
        if trial is None or not (trial.reproduces or self._is_as_good_as_tape(trial)):
            self.trial = trial = self._try_tape()
            self.followed = followed = _place_for_tape(test)
            files[followed] = self._tape
            self.notes.append(f"The test follows the tape {followed}, so keep the two together.")
            arguments, plan = self._for_tape(followed), ""
            step = f"game.expect_no_crash(tick={self._target})"
        else:
            arguments, plan, step = self._for_plan(), self._plan or "", "game.expect_no_crash(PLAN)"
            if saves := [x.parts[-1] for x in self._summary.originals if _may_be_save(x)][:3]:
                self.notes.append(
                    f"The game writes {', '.join(saves)}. The test changes no file, but reads each "
                    "as it is by then, so later play may change what the test does."
                )
        self.notes.append(self._verdict(trial))
        return files | {test: pytest_file.source(test, self._about(), arguments, plan, [step])}

    def _is_as_good_as_tape(self, plan: _Trial) -> bool:
        """As it is when the bug has been fixed already."""
        if (tape := self._try_tape()).reproduces:
            return False
        ours, theirs = (x.difference.tick if x.difference else self.ticks for x in (plan, tape))
        return ours >= theirs and plan.outcome.is_fault >= tape.outcome.is_fault

    def _verdict(self, trial: _Trial) -> str:
        now = f"It {'fails' if trial.outcome.is_fault else 'passes'} now"
        if trial.reproduces:
            does = "leads to the tape's crash" if trial.difference else "does what the tape did"
            return f"The test {does}. {now}: the game {trial.outcome}."
        return (
            f"The test does NOT do what the tape did, on which the game {self._as_taped()}. "
            f"{now}: {trial}. The game or its files may have changed since the recording."
        )

    def _as_taped(self) -> str:
        if self._ending == "crash":
            return f"crashed at tick {self.ticks:,} with {self._detail}"
        return f"played to tick {self.ticks:,}"

    def _about(self) -> list[str]:
        text = f"The input of {self._source.name}, on which the game {self._as_taped()}."
        return textwrap.wrap(text, _COMMENT_WIDTH)

    def plan_file(self) -> str:
        about = [
            *self._about(),
            f"Play it from tick 0 of a run with --seed {self._summary.start.seed}.",
        ]
        about += [f"It leaves out {what} (tick {tick:,})." for what, tick in self.left_out.items()]
        comments = ("".join(x if x.isprintable() else "?" for x in line) for line in about)
        return "".join(f"# {line}\n" for line in comments) + (self._plan or "")


def _may_be_save(changed: Original) -> bool:
    """A new file away from the game's folders and the user's is taken for a temporary one."""
    return changed.kind == "file" or (changed.kind == "absent" and changed.anchor != "root")


def _path(name: _Name | None) -> Path | None:
    return None if name is None else Path(name).expanduser()


def _require_new(test: Path | None, plan: Path | None) -> None:
    if test is None and plan is None:
        raise DebugError("bad_request", "Say what to write: --test FILE.py, --plan FILE, or both.")
    if test is not None and test.suffix != ".py":
        raise DebugError("bad_request", "End the test's name with .py, as in test_crash.py.")
    if plan is not None and plan.suffix in (".py", ".tape"):
        raise DebugError(
            "bad_request", f"A plan is no {plan.suffix} file. End its name with .plan."
        )
    for path in filter(None, (test, plan)):
        if path.name in ("", "-"):
            raise DebugError("bad_request", "Give the name of a new file to write.")
        if os.path.lexists(path):
            raise DebugError("bad_request", f"{path} exists. Choose another name, or remove it.")
        if not os.path.isdir(path.parent):  # noqa: PTH112
            message = f"There is no folder {str(path.parent)!r}. Make it, or choose another."
            raise DebugError("bad_request", message)


def _place_for_tape(test: Path) -> Path:
    """Not the user's own tape, even if it lies there: the next `--record` would replace that."""
    stems = (f"{test.stem}{'' if n == 1 else f'-{n}'}" for n in itertools.count(1))
    return next(x for stem in stems if not os.path.lexists(x := test.with_name(f"{stem}.tape")))


def _write_all(files: dict[Path, str | Path]) -> None:
    """Or none of them."""
    written: list[Path] = []
    try:
        for path, content in files.items():
            with path.open("xb") as file:
                written.append(path)
                file.write(content.encode() if isinstance(content, str) else content.read_bytes())
    except OSError as error:
        for each in written:
            each.unlink(missing_ok=True)
        message = f"Cannot write {path}: {error.strerror}. Choose another place."
        raise DebugError("failed", message) from None
