"""One run of `explore`: it searches, and then shrinks and confirms what it has found."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from .._format.rendering import count
from .._plans.moves import Move, first_ticks
from .._protocol.errors import DebugError
from .._run.trial_messages import Condition, Fault, Loaded, Report, Trial
from .controls import Controls
from .coverage import Coverage
from .evidence import Evidence, Setup
from .findings import Finding, Findings
from .search import Attempt, Search
from .shrinking import Shrinker, size
from .trials import Ended, Trials

_MOST_FINDINGS = 30
_SECONDS_TO_SHRINK = 30.0  # for each finding, or as long as the search took
_SECONDS_AFTER_CTRL_C = 3.0  # to shrink all of them
_PERIOD = 0.1


class Status(NamedTuple):
    """How far an exploration has got."""

    #: `starting`, `searching` or `shrinking`.
    stage: str
    #: Of the search.
    seconds: float
    ticks: int
    lines_reached: int
    lines: int
    faults: list[Fault]
    notices: list[str]


class Wishes(NamedTuple):
    """What the user wants searched for, and how."""

    seconds: float
    conditions: list[Condition]
    keys: Sequence[str] | None
    jobs: int
    seed: int
    out: Path
    #: The search ends once it has so many.
    most_findings: int | None


@dataclass
class _Found:
    """A fault, and the smallest plan that has led to it."""

    evidence: Evidence
    plan: list[Move]
    seconds: float
    finding: Finding | None = None


class Exploration:
    """Its jobs are threads, each of which waits for one of the game's processes at a time."""

    def __init__(
        self, setup: Setup, wishes: Wishes, scratch: Path, show: Callable[[Status], None]
    ) -> None:
        self._setup, self._wishes, self._show = setup, wishes, show
        self._lock = threading.RLock()  # guards the search and the fields below
        self._controls, self._coverage = Controls(wishes.keys), Coverage()
        self._search = Search(wishes.seed, self._controls, self._coverage)
        self._trials = Trials(setup.options, setup.cwd, scratch, self._on_load)
        self._found: dict[tuple[str, ...], _Found] = {}
        self._unreadable: dict[str, str | None] = {}
        self._notices: dict[str, None] = {}
        self._began, self._seconds, self._ticks = 0.0, 0.0, 0
        self._end_by = self._shrink_by = float("inf")  # in seconds since the epoch
        self._interrupts = 0

    def run(self) -> Findings:
        with (
            contextlib.closing(self._trials),
            futures.ThreadPoolExecutor(self._wishes.jobs) as pool,
        ):
            try:
                with self._counting_interrupts():
                    self._await("starting", [pool.submit(self._start)])
                    self._search_with(pool)
                    if jobs := [pool.submit(self._finish, x) for x in self._found.values()]:
                        self._await("shrinking", jobs)
            finally:
                self._trials.stop()
                for found in self._found.copy().values():
                    found.evidence.stop()
                pool.shutdown(cancel_futures=True)
        return self._result()

    @contextlib.contextmanager
    def _counting_interrupts(self) -> Iterator[None]:
        """A KeyboardInterrupt at just any line could leave a lock held that a job waits for."""

        def note(number: int, frame: object) -> None:
            self._interrupts += 1

        is_main = threading.current_thread() is threading.main_thread()
        with contextlib.ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                if is_main and signal.getsignal(number) is signal.default_int_handler:
                    stack.callback(signal.signal, number, signal.signal(number, note))
            yield

    def _await(self, stage: str, jobs: list[futures.Future[None]]) -> None:
        """The first Ctrl-C hurries the work, and the second ends it."""
        while True:
            done, waiting = futures.wait(jobs, _PERIOD, futures.FIRST_EXCEPTION)
            for job in done:
                job.result()
            if self._interrupts > (stage != "starting"):
                raise KeyboardInterrupt
            if self._interrupts:
                self._shrink_by = min(self._shrink_by, time.time() + _SECONDS_AFTER_CTRL_C)
                if stage == "searching":
                    self._trials.stop()
            self._trials.end_silent()
            self._show(self._status(stage))
            if not waiting:
                return

    def _status(self, stage: str) -> Status:
        with self._lock:
            if stage == "searching":
                self._seconds, self._ticks = time.time() - self._began, self._trials.ticks
            faults = [each.evidence.fault for each in self._found.values()]
            lines = self._coverage.lines()
            return Status(stage, self._seconds, self._ticks, *lines, faults, [*self._notices])

    def _trial(self, plan: list[Move], old_ticks: int, conditions: list[Condition]) -> Trial:
        with self._lock:
            faults = (each.evidence.fault for each in self._found.values())
            hangs = [(x.file, x.line) for x in faults if x.kind == "hang" and x.file and x.line]
            setup, known = self._setup, self._coverage.known()
        trial = Trial(plan, conditions, setup.hang_seconds, hangs, known, setup.tape, old_ticks)
        return replace(trial, has_loaders=setup.has_loaders)

    def _on_load(self, loaded: Loaded) -> None:
        with self._lock:
            self._coverage.add_file(loaded)
            self._controls.learn(loaded.keys, uses_mouse=loaded.uses_mouse)

    # Searching

    def _start(self) -> None:
        """The game's start is not part of the search's time."""
        trial = self._trial([], 0, self._wishes.conditions)
        report = self._trials.play(replace(trial, has_loaders=False if trial.tape else None))
        self._setup = self._setup._replace(has_loaders=report.has_loaders)
        self._learn(Attempt([], 0), report)
        self._trials.ticks = 0

    def _search_with(self, pool: futures.Executor) -> None:
        self._began = time.time()
        self._end_by = self._began + self._wishes.seconds
        self._await("searching", [pool.submit(self._job) for _ in range(self._wishes.jobs)])
        self._trials.go_on()

    def _job(self) -> None:
        with contextlib.suppress(Ended):
            while time.time() < self._end_by:
                with self._lock:
                    attempt = self._search.next_attempt(restarts=not self._trials.has_checkpoints())
                    unmet = [
                        x for x in self._wishes.conditions if (x.kind, x.expr) not in self._found
                    ]
                trial = self._trial(attempt.plan, attempt.old_ticks, unmet)
                self._learn(attempt, self._trials.play(replace(trial, end_by=self._end_by)))

    def _learn(self, attempt: Attempt, report: Report) -> None:
        with self._lock:
            self._search.learn(attempt, report)
            for expr, reason in report.unreadable.items():
                if self._unreadable.get(expr, "") is not None:
                    self._unreadable[expr] = reason
            if report.refusal is not None:
                self._notices[f"{report.refusal} What lies beyond that is not explored."] = None
            if not attempt.plan and not self._trials.has_checkpoints():
                self._notices[
                    f"There is no checkpoint at the start, since {self._trials.obstacle}. Without "
                    "one, each trial starts the game again, which is slower."
                ] = None
            if self._trials.failure is not None:
                self._notices[
                    f"Checkpoints were given up, since {self._trials.failure}. Each trial starts "
                    "the game again, which is slower."
                ] = None
            if report.fault is not None:
                self._note(report.fault, first_ticks(attempt.plan, report.ticks))

    def _note(self, fault: Fault, plan: list[Move]) -> None:
        wishes, most = self._wishes, self._wishes.most_findings or _MOST_FINDINGS
        if (found := self._found.get(fault.cause)) is None and len(self._found) < most:
            evidence = Evidence(self._setup, wishes.out, fault)
            found = self._found[fault.cause] = _Found(evidence, plan, time.time() - self._began)
            evidence.save_plan(plan)
        elif found is not None and size(plan) < size(found.plan):
            found.plan, found.evidence.fault = plan, fault
            found.evidence.save_plan(plan)
        if len(self._found) == _MOST_FINDINGS:
            self._notices[f"The search has ended early, at {count(most, 'finding')}."] = None
        if len(self._found) >= most or (fault.kind == "goal" and len(wishes.conditions) == 1):
            self._trials.stop()

    # Shrinking and confirming

    def _finish(self, found: _Found) -> None:
        fault, end_by = found.evidence.fault, time.time() + max(_SECONDS_TO_SHRINK, self._seconds)
        conditions = [x for x in self._wishes.conditions if (x.kind, x.expr) == fault.cause]
        faults = {}  # by plan, since a message may differ between two

        def test(plan: list[Move], old_ticks: int) -> int | None:
            if time.time() >= (limit := min(end_by, self._shrink_by)):
                raise Ended
            trial = replace(self._trial(plan, old_ticks, conditions), end_by=limit)
            report = self._trials.play(trial)
            if report.fault is None or report.fault.cause != fault.cause:
                return None
            faults[tuple(first_ticks(plan, report.ticks))] = report.fault
            return report.ticks

        shrinker = Shrinker(found.plan, test)
        try:
            shrinker.run()
        except Ended:
            with self._lock:
                self._notices[
                    f"The time to shrink {found.evidence.plan.name} ran out, so a shorter plan may "
                    "do the same."
                ] = None
        cause = "It did not come again in a new process"
        for plan in dict.fromkeys(map(tuple, (shrinker.plan, found.plan))):
            found.evidence.fault = faults.get(plan, fault)
            try:
                found.finding = found.finding or found.evidence.confirm([*plan], found.seconds)
            except DebugError as error:
                cause = f"It could not be tried in a new process ({error.message})"
        if found.finding is None:
            with self._lock:
                self._notices[
                    f"Not confirmed: {fault.message}. {cause}, so it may depend on a thread or on "
                    f"the machine's speed. Its input is in {found.evidence.plan}."
                ] = None

    def _result(self) -> Findings:
        result = Findings(x.finding for x in self._found.values() if x.finding is not None)
        result.seed, result.seconds, result.ticks = self._wishes.seed, self._seconds, self._ticks
        result.lines_reached, result.lines = self._coverage.lines()
        result.unreached, result.notices = self._coverage.unreached(), [*self._notices]
        result.keys = sorted(self._controls.keys) + ["mouse"] * self._controls.uses_mouse
        result.unreadable = {expr: reason for expr, reason in self._unreadable.items() if reason}
        unconfirmed = (x for x in self._found.values() if x.finding is None)
        result.unconfirmed = [each.evidence.plan for each in unconfirmed]
        result.was_interrupted = bool(self._interrupts)
        return result
