"""`explore`: checks what it is asked, and runs an `Exploration`."""

from __future__ import annotations

import ast
import contextlib
import math
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .._options.options import Options
from .._plans.keys import keys_of
from .._platform import supervisor
from .._protocol import syntax
from .._protocol.errors import DebugError, shorten
from .._protocol.limits import (
    DEFAULT_EXPLORE_SECONDS,
    DEFAULT_FINDINGS,
    DEFAULT_HANG_SECONDS,
    MAX_JOBS,
)
from .._run.parent.tapes import with_tapes
from .._run.trial_messages import Condition
from .._timetravel.files.removal import remove_folder
from .._timetravel.tape.reader import TapeReader
from .evidence import Setup
from .exploration import Exploration, Status, Wishes
from .findings import Findings

_Path = str | os.PathLike[str]
# How many ticks before a tape's end the search begins. Closing a game may take it a tick or two.
_BEFORE_THE_END = {"exit": 4, "crash": 120}


def explore(
    script: _Path | None = None,
    *,
    seconds: float = DEFAULT_EXPLORE_SECONDS,
    asserts: str | Sequence[str] = (),
    goal: str | None = None,
    from_tape: _Path | None = None,
    keys: str | Sequence[str] | None = None,
    jobs: int | None = None,
    seed: int | None = None,
    out: _Path = DEFAULT_FINDINGS,
    module: str | None = None,
    args: Sequence[str] = (),
    cwd: _Path | None = None,
    hang_after: float = DEFAULT_HANG_SECONDS,
    most_findings: int | None = None,
    checkpoints: bool = True,
    allow_edits: bool = False,
    allow_side_effects: bool = False,
) -> Findings:
    """Let a game play itself for `seconds`, and return a list of what it found.

    It finds crashes, ticks that take longer than `hang_after` seconds, expressions in `asserts`
    that turn false, and input that makes the expression `goal` true. For each finding it writes a
    short plan, a tape, a GIF and a pytest file to the folder `out`. The game changes no file.

    With `from_tape`, the search begins where that recording ends. `keys` are the only keys to
    press, with "mouse" for the mouse. `jobs` is how many games play at once. With one job, a `seed`
    repeats the same search. The search ends early once it has `most_findings` findings. The other
    arguments are those of `launch`.
    """
    found = explore_showing(lambda status: None, **locals())
    if found.was_interrupted:
        raise KeyboardInterrupt
    if (error := unreadable_error(found)) is not None:
        raise error
    return found


def unreadable_error(found: Findings) -> DebugError | None:
    """An assertion that was never looked at has not held."""
    for expr, reason in found.unreadable.items():
        message = f"{shorten(expr)} could not be evaluated on any tick. {reason}"
        kept = f" The findings are in {found[0].test.parent}." if found else ""
        return DebugError("not_found", message + kept, {"expr": expr})
    return None


def explore_showing(show: Callable[[Status], None], **asked: Any) -> Findings:
    """Takes the arguments of `explore` by name. `show` is called ten times a second."""
    asked = {"script": None, **(explore.__kwdefaults__ or {}), **asked}
    wishes = _wishes(asked)
    setup = _setup(asked, wishes.seed)
    with contextlib.ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="crafter-debug-explore-"))
        stack.callback(remove_folder, scratch)
        stack.enter_context(_adopting_orphans())
        return Exploration(setup, wishes, scratch, show).run()


@contextlib.contextmanager
def _adopting_orphans() -> Iterator[None]:
    """Checkpoints outlive the processes that leave them. Later orphans are not ours."""
    if sys.platform != "linux":
        yield
        return
    supervisor.adopt_orphans()
    try:
        yield
    finally:
        supervisor.adopt_orphans(False)


def _require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise DebugError("bad_request", f"`{name}` must be {wanted}, not {value!r}.")


def _wishes(asked: dict[str, Any]) -> Wishes:
    for name in ("seconds", "hang_after"):
        is_time = isinstance(asked[name], int | float) and 0 < asked[name] < math.inf
        _require(is_time, name, asked[name], "a number of seconds above 0")
    for name, least, most in (
        ("jobs", 1, MAX_JOBS),
        ("most_findings", 1, 30),
        ("seed", 0, 2**63 - 1),
    ):
        fits = asked[name] is None or (type(asked[name]) is int and least <= asked[name] <= most)
        _require(fits, name, asked[name], f"a whole number from {least} to {most:,}")
    asserts = [asked["asserts"]] if isinstance(asked["asserts"], str) else asked["asserts"]
    conditions = [Condition("assert", _expression(text)) for text in asserts]
    conditions += [] if asked["goal"] is None else [Condition("goal", _expression(asked["goal"]))]
    out = Path(asked["out"]).expanduser().absolute()
    nearest = next(x for x in (out, *out.parents) if x.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise DebugError("bad_request", f"{out} is no folder that can be written. Choose another.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return Wishes(
        asked["seconds"],
        [*dict.fromkeys(conditions)],
        None if asked["keys"] is None else _keys(asked["keys"]),
        asked["jobs"] or min(cores or 1, MAX_JOBS),
        secrets.randbelow(10**6) if asked["seed"] is None else asked["seed"],
        out,
        asked["most_findings"],
    )


def _expression(text: str) -> str:
    """On one line and without a comment, so that it can be put into another."""
    try:
        tree = syntax.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", error)
        advice = "Give one Python expression, and compare with ==."
        raise DebugError(
            "bad_request", f"Cannot read {shorten(text)!r}: {cause}. {advice}"
        ) from None
    return ast.unparse(tree)


def _keys(given: str | Sequence[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    names = [name for text in texts for name in re.split(r"[,\s]+", text) if name]
    _require(bool(names), "keys", given, "one or more keys, such as left,right,space")
    return [key for x in names for key in (["mouse-left"] if x.lower() == "mouse" else keys_of(x))]


def _setup(asked: dict[str, Any], seed: int) -> Setup:
    cwd, script, tape = Path(asked["cwd"] or ".").absolute(), asked["script"], asked["from_tape"]
    if isinstance(asked["args"], str):
        raise DebugError(
            "bad_request", f"`args` is a list of words: args={asked['args'].split()!r}."
        )
    options = Options(
        None if script is None else os.fspath(script),
        asked["module"],
        [*map(str, asked["args"])],
        headless=True,
        seed=seed if tape is None else None,
        replay=None if tape is None else os.fspath(tape),
        **{name: asked[name] for name in ("checkpoints", "allow_edits", "allow_side_effects")},
    )
    options.check(cwd)
    options, start = with_tapes(options, cwd), None
    if options.replay is not None:
        summary = TapeReader(Path(options.replay)).summarize()
        before = _BEFORE_THE_END.get(summary.ending[0] if summary.ending else "", 1)
        start = options.replay, max(summary.last_tick - before, 0)
    return Setup(options, cwd, start, asked["hang_after"])
