"""Runs handlers, carries those that span frames, and turns their outcomes into replies."""

from __future__ import annotations

import enum
import functools
import sys
import traceback
from collections.abc import Callable, Generator
from dataclasses import dataclass
from types import GeneratorType
from typing import Any, NamedTuple, TypeVar

from ..._format.rendering import short_repr
from ..._platform.code_origin import is_plumbing, outward
from ..._platform.stack_frames import of_traceback
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_ACTIVE_PER_OP
from ..._protocol.messages import Stamp
from ..._values.snapshots import PREVIEW, snapshot
from ..faults import Faults
from ..gate import Gate
from ..timeline import Timeline
from ..user_code import failure_of, is_from_signal
from .pending import PendingRequests
from .request import Request
from .worker import Worker

T = TypeVar("T")


class WaitFor(enum.Enum):
    """What a handler that is a generator yields to wait."""

    NEXT_FRAME = enum.auto()  # The host must come round its loop first.
    TICKS_END = enum.auto()  # Like ANY_CHANGE, but it has nothing to do while a step has ticks.
    ANY_CHANGE = enum.auto()  # Resume it whenever something may have changed.


_NEXT_FRAME, _TICKS_END = WaitFor.NEXT_FRAME, WaitFor.TICKS_END  # An enum is slow to look into.

Waiting = Generator[WaitFor, None, T]


class FinishOnWorker(NamedTuple):
    """A handler's result that is finished on the worker, and stamped as of now."""

    finish: Callable[[], Any]


class ReplyThen(NamedTuple):
    """A handler's result, and what to do once the reply has left."""

    result: Any
    after_sent: Callable[[], object]


#: A handler's result when someone else will answer.
DEFERRED = object()


@dataclass(eq=False, slots=True)
class _Task:
    """A request whose handler waits, and what it waits for."""

    request: Request
    steps: Waiting[Any]
    until: WaitFor = WaitFor.ANY_CHANGE


class Tasks:
    """Starts requests, and keeps the handlers that wait for later frames until they finish."""

    def __init__(
        self,
        gate: Gate,
        requests: PendingRequests,
        timeline: Timeline,
        worker: Worker,
        faults: Faults,
    ) -> None:
        self._faults = faults
        self._gate = gate
        self._requests = requests
        self._timeline = timeline
        self._worker = worker
        self.active: list[_Task] = []  # only the owning thread uses it

    def run(self, request: Request, handler: Callable[[], Any]) -> None:
        """Start `request`, unless it is answered or overdue.

        Only on the owning thread may `handler` return a generator.
        """
        if self._requests.start(request):
            self._attempt(request, lambda: self._carry_if_unfinished(request, handler()))

    def _carry_if_unfinished(self, request: Request, result: Any) -> Any:
        if type(result) is not GeneratorType:
            return result
        if not self._make_room(request):  # None of the generator's code has run yet.
            message = (
                f"{MAX_ACTIVE_PER_OP} `{request.params.op}` requests are under way, which is the "
                "limit. Cancel some, or let them finish."
            )
            raise DebugError("busy", message)
        self.active.append(task := _Task(request, result))
        self._resume(task)
        return DEFERRED

    def poll(self, *, new_frame: bool) -> None:
        for task in self.active.copy():
            request = task.request
            if request.outcome is not None and not _outlives(request):
                self._drop(task)
            elif new_frame or task.until is not _NEXT_FRAME:
                self._resume(task)

    def only_step(self) -> bool:
        """Whether all that is under way is a step with ticks to go, which needs no attention."""
        step_budget = self._gate.step_budget
        if step_budget is None or len(self.active) != 1:
            return False
        return self.active[0].until is _TICKS_END and step_budget.live()

    def owe_a_frame(self) -> bool:
        """Work past its deadline takes the frames that come, but calls for none."""
        return any(x.until is _NEXT_FRAME and x.request.is_open() for x in self.active)

    def overrunning(self) -> list[Request]:
        """The answered requests whose work goes on. Any thread may ask."""
        return [task.request for task in self.active.copy() if _outlives(task.request)]

    def drop_all(self) -> None:
        for task in self.active.copy():
            self._drop(task)

    def _make_room(self, request: Request) -> bool:
        """Each operation has its own allowance, so that many streams cannot shut out a step."""
        if len(self.active) < MAX_ACTIVE_PER_OP:
            return True
        alike = [task for task in self.active if task.request.params.op == request.params.op]
        if len(alike) < MAX_ACTIVE_PER_OP:
            return True
        if answered := next((task for task in alike if not task.request.is_open()), None):
            self._drop(answered)
        return answered is not None

    def _drop(self, task: _Task) -> None:
        self.active.remove(task)
        if task.request.outcome == "overrun" and task.request.when_overdue is None:
            self._note_late(task.request, "was stopped")
        try:
            task.steps.close()
        except DebugError as error:
            self._note_late(task.request, f"raised as it was stopped: {error.message}")
        except Exception as error:
            self._faults.report(error, f"stopping `{task.request.params.op}`")

    def _resume(self, task: _Task) -> None:
        try:
            task.until = next(task.steps)
        except BaseException as end:
            self.active.remove(task)
            self._attempt(task.request, functools.partial(_outcome, end))

    def _attempt(
        self, request: Request, work: Callable[[], Any], stamp: Stamp | None = None
    ) -> None:
        try:
            self._deliver(request, work(), stamp)
        except DebugError as error:
            if not self._requests.fail(request, error, stamp) and request.outcome == "overrun":
                self._note_late(request, f"failed: {error.message}")
        except BaseException as error:
            if is_from_signal(error):
                self._requests.abort(request, "cancelled", "A signal interrupted the host.")
                raise
            failure = failure_of(error)
            # If it never passed through the app's code, the fault is the library's.
            if all(map(is_plumbing, of_traceback(error).keys() - set(outward(sys._getframe())))):
                failure.data |= {"internal": True, "traceback": traceback.format_exc()}
            self._requests.fail(request, failure, stamp)

    def _deliver(self, request: Request, result: Any, stamp: Stamp | None) -> None:
        if type(result) is FinishOnWorker:
            now = self._gate.stamp()
            self._worker.submit(lambda: self._attempt(request, result.finish, now))
        elif type(result) is ReplyThen:
            self._requests.succeed(request, result.result, after_sent=result.after_sent)
        elif result is not DEFERRED:
            answered = self._requests.succeed(request, result, stamp)
            if not answered and request.outcome == "overrun":
                self._note_late(request, f"finished with {short_repr(snapshot(result, PREVIEW))}")

    def _note_late(self, request: Request, end: str) -> None:
        subject = f"{request.params.op} {getattr(request.params, 'name', '')}".strip()
        fields = {"id": request.id, "op": request.params.op}
        self._timeline.add("overrun", f"Past its deadline, {subject} {end}", "warning", fields)


def _outcome(end: BaseException) -> Any:
    if isinstance(end, StopIteration):
        return end.value
    raise end


def _outlives(request: Request) -> bool:
    return request.outlives_deadline and request.outcome == "overrun"
