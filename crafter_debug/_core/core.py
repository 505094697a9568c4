"""Holds the parts of one session, and the few actions that need several of them."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from types import FrameType
from typing import Any, Protocol

from .._discovery.vitals import GENERATION
from .._platform import stack_frames
from .._protocol.errors import DebugError
from .._protocol.operations import AddBreak, Lane, Observe, Params, Resume
from .._values.commands import Command
from .._values.shapes import forget_classes
from .drawing.frames import DrawnFrames
from .drawing.overlay import Overlay, WindowParts
from .evaluation.bindings import Bindings
from .evaluation.expressions import Expression, Scope, compile_expression
from .evaluation.name_resolver import NameResolver
from .faults import Faults
from .gate import EVERYONE, Gate
from .handler_table import HandlerTable
from .loop.breaks import BreakTable
from .loop.clock import GameClock
from .loop.diagnosis import Diagnosis
from .loop.frame_times import FrameTimes
from .loop.gil_yield import GilYielder
from .loop.inputs import Inputs
from .loop.loop_api import LoopApi
from .loop.pump import Pump
from .loop.tape_hooks import Tape
from .loop.tick_events import TickEvents
from .profiling.slow_break import SlowBreak
from .profiling.work_timer import WorkTimer
from .registry import Registry
from .requests.deadline_timer import DeadlineTimer
from .requests.log_subscribers import LogSubscribers
from .requests.pending import PendingRequests
from .requests.request import Request
from .requests.state_waiters import StateWaiters
from .requests.tasks import Tasks
from .requests.worker import Worker
from .timeline import Timeline
from .user_code import failure_of

_NOT_LOGGED = ("reason", "message", "lines")


class HostServices(Protocol):
    """What the core needs from the layers above it."""

    def identity(self) -> dict[str, Any]:
        """The id, name, pid and port, the `engine`, and any `notice` for the user."""

    def default_capture(self) -> Callable[[], object] | None:
        """The engine's capture function, if it has a picture to give."""

    def as_picture(self, captured: object) -> object:
        """`captured` as `Pixels`, if it is an engine's own kind of picture."""

    def serve_until(self, done: Callable[[], bool]) -> None:
        """Serve requests and the window, while the game's own code stands still."""

    def keep_profiler_to_this_thread(self) -> None:
        """cProfile has just been enabled, and is to hear no other thread."""

    def tell_quit(self) -> None:
        """Tell the app to end its loop."""

    def exit_now(self, status: int = 0) -> None:
        """End the process."""


class EnginePort(Protocol):
    """The game engine that the session has attached to."""

    inputs: Inputs
    clock: GameClock | None
    headless: bool

    def size(self) -> tuple[int, int] | None:
        """Of its picture, if a window is open."""

    def names(self) -> dict[str, Any]:
        """Its objects that expressions may use."""

    def send_close(self) -> bool:
        """Send the window's close event. True if that is all that can end the game's loop."""

    def keep_alive(self) -> None:
        """Serve the window of a game that stands still."""


class LineDebuggerPort(Protocol):
    """What the core needs of the line debugger, which is a layer above it."""

    def add(self, params: AddBreak, holder: Hashable, id: int | None) -> dict[str, Any]: ...

    def step(self, kind: Any, holder: Hashable) -> None: ...

    def interrupt(self, holder: Hashable) -> None: ...

    def forget(self, holder: Hashable) -> None: ...

    def is_lasting(self, frame: FrameType) -> bool | None: ...


def _needs_ticks(params: Params) -> bool:
    return type(params) is Resume or (params.lane is Lane.LATER and type(params) is not Observe)


class Core:
    """One session without its socket: its parts, and the actions that need several of them.

    The layers above plug in through `host`, the `use_` methods, `handlers` and `tick_events`.
    """

    def __init__(
        self,
        token: str,
        registry: Registry,
        host: HostServices,
    ) -> None:
        self.token = token
        self.registry = registry
        self.host = host
        self.handlers = HandlerTable()
        self._engine: EnginePort | None = None
        self._tape: Tape | None = None
        self.gate: Gate = Gate(self._report_transition)
        self.run_state = self.gate.run_state
        self.timeline = Timeline(self.gate)
        self.faults = Faults(self.timeline)
        self.names = NameResolver(registry, lambda: self._engine.names() if self._engine else {})
        self.requests = PendingRequests(
            self.gate, lambda request: self.diagnosis.lateness(request), self.faults
        )
        self.state_waiters = StateWaiters(self.requests, self.faults)
        self.log_subscribers = LogSubscribers(self.timeline, self.requests)
        self.worker = Worker(self.requests.wakeup.set, self.faults)
        self.tasks = Tasks(self.gate, self.requests, self.timeline, self.worker, self.faults)
        self.tick_events: TickEvents = TickEvents(
            self.faults, lambda: self.loop_api.enable_sync_points()
        )
        self.work_timer = WorkTimer(self.gate, lambda: bool(self._tape and self._tape.replaying))
        gil_yielder = GilYielder(self.worker.backlog, self.work_timer.processor_time)
        self.pump = Pump(
            self.gate,
            self.requests,
            self.tasks,
            self.tick_events,
            self.names,
            self.run,
            gil_yielder,
            self.work_timer,
        )
        self.frame_times = FrameTimes(self.gate)
        self.loop_api: LoopApi = LoopApi(
            self.gate, self.pump, self.tick_events, self.work_timer, host.serve_until
        )
        self.breaks = BreakTable(
            self.timeline, self.faults, self.tick_events.end, self.stop, self.state_waiters.notify
        )
        self.diagnosis: Diagnosis = Diagnosis(self.gate, self.pump, threading.get_ident())
        self.deadline_timer = DeadlineTimer(self.requests, self.log_subscribers.feed, self.faults)
        self.drawn_frames = DrawnFrames(self.gate)
        window = WindowParts(self.picture_size, self._has_window, self.evaluating)
        self.overlay = Overlay(self.drawn_frames, self.names, window, self.faults)
        self._commands: dict[str, Command] = {}

    def use_line_debugger(self, line_debugger: LineDebuggerPort) -> None:
        """Call it once, before the first request."""
        self.line_debugger = line_debugger

    def use_engine(self, engine: EnginePort) -> None:
        self._engine = engine

    @property
    def engine(self) -> EnginePort | None:
        return self._engine

    def picture_size(self) -> tuple[int, int] | None:
        return self._engine.size() if self._engine else None

    def _has_window(self) -> bool:
        is_shown = self._engine is not None and not self._engine.headless
        return is_shown and not self.run_state.is_fast_forwarding

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """In the middle of a tick: clients' code is no part of the run, and time stands still."""
        clock = self._engine.clock if self._engine else None
        with contextlib.ExitStack() as undo:
            undo.enter_context(self.work_timer.suspended())
            undo.enter_context(self.pump.inside())
            if clock is not None:
                undo.enter_context(clock.frozen())
            if self._tape is not None:
                undo.enter_context(self._tape.evaluating())
            yield

    def continue_from(self, generation: int, handles: int, breaks: int) -> None:
        """In a new generation: go on from the numbers that the last one gave out."""
        self.run_state.page[GENERATION] = self.gate.generation = generation
        self.names.handles.made, self.breaks.made = handles, breaks

    def start_again(self) -> None:
        """In a woken checkpoint: drop all that clients have set up, and let the game run.

        Nobody is answered, since the clients are another process's. It has no threads of ours.
        """
        self.run_state.after_fork_in_child()
        self.frame_times.start_again()
        self.timeline.start_again()
        self.log_subscribers.start_again()
        for request in self.requests.everything():
            self.requests.withdraw(request)
        self.tasks.drop_all()
        self.worker.forget_jobs()
        self.overlay.set([])
        self.drawn_frames.start_again()
        for break_id in [*self.breaks.table]:
            self.breaks.remove(break_id)
        if self._engine is not None:
            self._engine.inputs.stop_all()
        if self.run_state.is_fast_forwarding:
            self.run_state.end_fast_forward({})
        self.resume(quietly=True)
        self.pump.start_again()
        self.names.start_again()
        self.timeline.start_again()  # Those requests have made entries as they ended.

    def start_threads_again(self) -> None:
        """After `start_again`, if it is to have clients."""
        self.worker.start_again()
        self.deadline_timer.start_again()

    def use_tape(self, tape: Tape) -> None:
        """Record the game on `tape`. Call it once, before the game runs."""
        self._tape = tape
        self.loop_api.use_tape(tape)
        tape.on_live.append(lambda: self.work_timer.times.drop_after(self.gate.tick))
        self.tick_events.subscribe_to_sync(tape.on_sync_begin, tape.on_sync_end)

    @property
    def tape(self) -> Tape | None:
        return self._tape

    def _report_transition(self, transition: str) -> None:
        self.faults.report(RuntimeError(transition), "changing the run state")

    def run(self, request: Request) -> None:
        params = request.params
        handler = self.handlers[type(params)]
        if (end_error := self.run_state.end_error) is not None and _needs_ticks(params):
            self.requests.fail(request, end_error)
            return
        self.tasks.run(request, lambda: handler(request, params))

    def scope(self, bindings: Bindings | None = None) -> Scope:
        return Scope(self.names, bindings)

    def compile(self, text: str) -> Expression:
        return compile_expression(text, self.names)

    def command(self, name: str) -> Command:
        fn, known = self.registry.commands[name], self._commands.get(name)
        if known is None or known.fn is not fn:
            known = self._commands[name] = Command(name, fn)
        return known

    def branch(self, request: Request, cause: str, *, to_end: bool = False) -> None:
        """Call before `request` gives the game something that is not on its tape."""
        if self.tape is not None:
            request.add_notice(self.tape.branch(cause, to_end=to_end))

    def begin_mutation(self) -> None:
        """Call before a request runs code that may change the app."""
        if self.tape is not None:
            self.tape.begin_mutation()

    def note_mutation(self) -> None:
        """Call after a request ran code that may have changed the app."""
        self.pump.mutated_in = self.gate.frame
        self.requests.wakeup.set()  # A wait may have come true.
        if self.breaks.table:
            with self.names.unfocused():
                self.breaks.check_changes(self.scope())

    def add_break(
        self, params: AddBreak, holder: Hashable, id: int | None = None
    ) -> dict[str, Any]:
        """With `id`, it is one from an earlier generation."""
        if params.slow is not None:
            slow = SlowBreak(params, holder, self.work_timer, self.work_timer.ended)
            return self.breaks.add_slow(slow, id)
        if not params.is_condition():
            return self.line_debugger.add(params, holder, id)
        expression = self.compile(params.when or params.on_change or "")
        return self.breaks.add(params, expression, holder, self.scope(), id)

    def pause(self, reason: str, message: str, holder: Hashable = EVERYONE) -> None:
        if self.gate.pause("paused", {"reason": reason, "message": message}, holder):
            self.timeline.add("pause", message)
        self._gate_moved()

    def stop(
        self,
        stop: dict[str, Any],
        holder: Hashable,
        severity: str = "info",
        *,
        quietly: bool = False,
    ) -> None:
        """Pause because of something that happened in the app."""
        self.gate.pause("break", stop, holder)
        if not quietly:
            facts = {key: part for key, part in stop.items() if key not in _NOT_LOGGED}
            self.timeline.add("break", stop["message"], severity, facts)
        self._gate_moved()

    def stop_for_host(self, reason: str) -> None:
        if self.run_state.is_fast_forwarding:
            return
        message = f"paused by the host: {reason}" if reason else "paused by the host"
        self.stop({"reason": "break", "message": message}, EVERYONE)

    def resume(self, *, quietly: bool = False) -> None:
        if self.gate.resume() and not quietly:
            self.timeline.add("resume", "resumed")
        self._gate_moved()

    def _gate_moved(self) -> None:
        if self.run_state.paused:
            self.frame_times.end_run()
        else:
            self.frame_times.begin_run(self.gate.frame + 1)
        self.state_waiters.notify()
        self.requests.wakeup.set()

    def disconnect(self, client: Hashable) -> None:
        for request in self.requests.of_client(client):
            self.requests.abort(request, "cancelled", "The client disconnected.")
        self.breaks.remove_held_by(client)
        self.line_debugger.forget(client)
        if self.engine is not None:
            self.engine.inputs.forget(client)
        self.release_pause(client, "the client that owned the pause has left")

    def release_pause(self, holder: Hashable, cause: str) -> None:
        """Resume, if `holder` alone kept the host paused."""
        if self.gate.release(holder):
            self.timeline.add("resume", f"resumed: {cause}")
            self._gate_moved()

    def settle(self) -> None:
        """Wait for whatever the core's own threads still owe. The app plays no part in it."""
        self.worker.drain()
        self.log_subscribers.feed()

    def note_end(self, error: BaseException, message: str | None, hint: str | None) -> None:
        """`error` has ended the game. From now on, expressions see the frames that it left."""
        failure, has_crashed = failure_of(error), not isinstance(error, SystemExit)
        message = message or f"The game crashed: {failure.message}"
        leave = "`rewind` or `quit`" if self.tape and self.tape.describe() else "`quit`"
        advice = f"Look at it with `status`, `get` and `screenshot`, then {leave}."
        facts = failure.data if has_crashed else {}
        self.names.pin(stack_frames.of_traceback(error))
        text = " ".join(filter(None, [f"{message}.", hint, advice]))
        end_error = DebugError("failed", text, facts | {"crashed": has_crashed})
        stop = {"reason": "crash" if has_crashed else "exit", "message": message, **facts}
        with self.gate.lock:
            self.gate.pause("break", stop, EVERYONE)
            self.run_state.end(end_error, has_crashed=has_crashed)
        self.frame_times.end_run()
        if has_crashed:
            self.timeline.add("crash", facts["traceback"].rstrip(), "critical")
        else:
            self.timeline.add("quit", message)
        self.state_waiters.notify()
        self.end_ticking(end_error)

    def end_ticking(self, error: DebugError) -> None:
        """Fail the requests that wait for ticks."""
        for request in self.requests.everything():
            if _needs_ticks(request.params) or request.result_at_close is not None:
                self.requests.abort(request, error.code, error.message, **error.data)

    def close(self, cause: str = "The session closed.", **facts: Any) -> None:
        if self.requests.closed:
            return
        self.requests.close(cause, facts)
        self.deadline_timer.stop()
        self.worker.stop()
        self.log_subscribers.feed()
        for request in self.requests.everything():
            if request.result_at_close is not None:
                self.requests.succeed(request, request.result_at_close)
            else:
                self.requests.abort(request, "closed", cause, **facts)
        if self.pump.owner is threading.current_thread():
            self.tasks.drop_all()

    def release(self) -> None:
        """Once closed, let go of all that is the app's, so that its finalizers can run."""
        self.drawn_frames.start_again()
        self.names.release()
        self._commands.clear()
        forget_classes()
