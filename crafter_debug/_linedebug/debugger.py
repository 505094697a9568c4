"""Keeps the hook in line with the breakpoints and the step, and decides where to stop."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from threading import get_ident
from types import FrameType
from typing import Any, Concatenate, ParamSpec

from .._core.core import Core
from .._core.evaluation.expressions import Scope
from .._core.gate import EVERYONE
from .._core.user_code import failure_of
from .._format.rendering import short_repr
from .._platform import code_origin, stack_frames
from .._platform.code_origin import is_apps, is_apps_own, is_our_doing
from .._platform.patches import Patches
from .._platform.stack_frames import Stack, stack_from
from .._protocol import operations as ops
from .._protocol.errors import DebugError
from .._values.short_form import preview
from .._values.snapshots import PREVIEW, snapshot
from . import locations
from .breakpoints import Breakpoint
from .hook import NOTHING, Hook, Subscriptions, real_file
from .line_stop import LineStop
from .monitoring_hook import SysMonitoringHook
from .settrace_hook import SettraceHook
from .stepping import LineStep, StepKind

P = ParamSpec("P")


def _contained(
    method: Callable[Concatenate[LineDebugger, P], None],
) -> Callable[Concatenate[LineDebugger, P], None]:
    """Python would raise an exception of ours at the game's own line."""

    def call(self: LineDebugger, /, *args: P.args, **named: P.kwargs) -> None:
        try:
            method(self, *args, **named)
        except Exception as error:
            self._core.faults.report(error, "following the game's lines")

    return call


class LineDebugger:
    """Line breakpoints and stepping by lines. Only the owning thread stops or changes it."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._opened_at = time.time()
        self._hook: Hook = (
            SysMonitoringHook(self) if sys.version_info >= (3, 12) else SettraceHook(self)
        )
        self._line_stop = LineStop(core)
        self._step: LineStep | None = None
        self._at_line: dict[tuple[str, int], list[Breakpoint]] = {}
        self._others: list[Breakpoint] = []
        self._probes: dict[tuple[str, int], Callable[[FrameType], None]] = {}
        self._shown_error: int | None = None
        self._excepthook: Any = None  # the one that ours has replaced
        self._patches = Patches()
        self._is_stale = False
        self._is_closed = False
        core.breaks.removed.add(self._note_removal)

    # What is wanted

    def add(self, params: ops.AddBreak, holder: Hashable, id: int | None) -> dict[str, Any]:
        added = Breakpoint(params, holder, self._core.compile, is_inherited=id is not None)
        if params.log is None:
            self._require_a_client_elsewhere()
        if added.text != "uncaught":
            self._require_hook()
        if id is None and added.file is not None and self._is_outdated(added.file):
            added.note = "The file was edited while the game ran, so its lines may have moved."
        if id is None and added.kind == "function" and not locations.defines(added.text):
            added.note = "None of the game's files that are loaded so far defines this function."
        self._core.breaks.enter(added, id)
        self._line_stop.note_loop()
        self.sync()
        return added.describe()

    def _is_outdated(self, file: str) -> bool:
        is_loaded = real_file(file) in map(real_file, code_origin.loaded_files().values())
        is_reloaded = bool(locations.noted_texts(file))  # Then its lines are followed.
        return is_loaded and not is_reloaded and Path(file).stat().st_mtime > self._opened_at

    def step(self, kind: StepKind, holder: Hashable) -> None:
        core = self._core
        if not core.gate.is_closed():
            raise DebugError("bad_request", "The game is running. `pause` it, or set a breakpoint.")
        self._require_a_client_elsewhere()
        self._require_hook()
        self._line_stop.note_loop()
        stack = core.names.stack()
        core.resume(quietly=True)
        self._step = LineStep(kind, stack, core.gate.epoch, holder, "line")
        self.sync()

    def interrupt(self, holder: Hashable) -> None:
        """Stop at whichever line of the app's comes next. Any thread may ask."""
        core = self._core
        self._require_a_client_elsewhere()
        if core.run_state.is_at_line() or core.run_state.has_ended():
            return
        self._step = LineStep("into", [], core.gate.epoch, holder, "pause")
        if not self._hook.soon(core.diagnosis.owning_thread(), self.sync):
            self._step = None
            message = "On Python 3.11, only the main thread can be stopped while it does not pump."
            raise DebugError("unsupported", f"{message} It is paused from its next frame on.")

    def probe(self, probes: dict[tuple[str, int], Callable[[FrameType], None]]) -> None:
        """Calls for lines, which never stop the game. They replace the earlier ones."""
        self._probes = {(real_file(file), line): call for (file, line), call in probes.items()}
        self.sync()

    def forget(self, holder: Hashable) -> None:
        """Its client has left. Any thread may say so."""
        if (step := self._step) is not None and step.holder == holder:
            self._step = None

    def is_lasting(self, frame: FrameType) -> bool | None:
        return self._line_stop.is_lasting(frame)

    def close(self) -> None:
        self._is_closed, self._step = True, None
        if self._core.diagnosis.owning_thread() == get_ident():
            self.sync()
        else:
            self._hook.soon(self._core.diagnosis.owning_thread(), self.sync)

    def _require_hook(self) -> None:
        if other_tool := self._hook.other_tool():
            raise DebugError("busy", _held_by(other_tool), {"rival": other_tool})

    def _require_a_client_elsewhere(self) -> None:
        if not self._core.pump.may_wait:
            message = "A Harness runs the game on the test's own thread, which cannot stop itself."
            raise DebugError("unsupported", f"{message} Use `launch`, or a log point.")

    def _note_removal(self) -> None:
        self._is_stale = True
        if self._core.pump.is_inside():
            self.sync()

    def sync(self) -> None:
        """Bring the hook into line with the breakpoints and the step."""
        core, self._is_stale = self._core, False
        if self._step is not None and self._step.epoch.ended_by is not None:
            self._step = None
        if self._step is not None and (other_tool := self._hook.other_tool()):
            self._step = None
            core.timeline.add("break", _held_by(other_tool), "warning")
        table = {} if self._is_closed else core.breaks.table.copy()
        every, step = [x for x in table.values() if isinstance(x, Breakpoint)], self._step
        at_line, lines = defaultdict(list), defaultdict(set)
        for each in every:
            for line in each.running_lines():
                at_line[real_file(each.file or ""), line].append(each)
        for file, line in [*at_line, *self._probes]:
            lines[file].add(line)
        self._at_line, self._others = dict(at_line), [x for x in every if x.kind != "at"]
        subscriptions = Subscriptions(
            {file: frozenset(numbers) for file, numbers in lines.items()},
            frozenset(x.text.rpartition(".")[2] for x in every if x.kind == "function"),
            any(x.kind == "exception" and x.text != "uncaught" for x in every),
            step.codes if step else frozenset(),
            bool(step and step.everywhere),
        )
        self._hook.subscribe(NOTHING if self._is_closed else subscriptions)
        self._watch_uncaught(any(x.text == "uncaught" for x in self._others))
        core.tick_events.periodic.set(self._check_hook, bool(every))
        core.tick_events.end.set(self._after_tick, step is not None)

    def _after_tick(self, scope: Scope) -> None:
        if self._step is not None:
            self._step.note_tick()
        self.sync()

    def _check_hook(self) -> None:
        self._line_stop.note_loop()
        error = _held_by(other_tool) if (other_tool := self._hook.other_tool()) else None
        for each in [*self._others, *(x for row in self._at_line.values() for x in row)]:
            if error and each.error != error and each.text != "uncaught":
                each.error = error
                self._core.timeline.add("break", f"break {each.id}: {error}", "warning")
                self._core.state_waiters.notify()
        if self._is_stale or sys.version_info < (3, 12):
            self.sync()

    def _watch_uncaught(self, is_wanted: bool) -> None:
        if is_wanted and self._excepthook is None:
            self._excepthook, sys.excepthook = sys.excepthook, self._on_uncaught
            self._patches.note("sys.excepthook", self._restore_excepthook)
        elif not is_wanted and sys.excepthook == self._on_uncaught:
            self._patches.undo()

    def _restore_excepthook(self) -> None:
        sys.excepthook, self._excepthook = self._excepthook, None

    def _on_uncaught(self, kind: Any, error: BaseException, traceback: Any) -> None:
        self._excepthook(kind, error, traceback)
        self.uncaught(error)

    # What the hook reports

    @_contained
    def on_line(self, frame: FrameType) -> None:
        if not self._line_stop.is_possible() or is_our_doing(frame):
            return
        place, step = (real_file(frame.f_code.co_filename), frame.f_lineno), self._step
        if (probe := self._probes.get(place)) is not None:
            probe(frame)
        here = [each for each in self._at_line.get(place, ()) if each.is_at(frame)]
        if here and self._test(here, stack_from(frame)):
            return
        if step is not None and step.epoch.ended_by is not None:
            self.sync()
        elif step is not None and step.ends_at_line(frame):
            verb = "stepped to" if step.reason == "line" else "paused at"
            stop = step.stop or {"reason": step.reason, "message": verb}
            self._stop(stack_from(frame), step.holder, stop)

    @_contained
    def on_call(self, frame: FrameType) -> None:
        if self._line_stop.is_possible() and not is_our_doing(frame):
            named = [x for x in self._others if x.kind == "function" and x.names_function(frame)]
            if named:
                self._test(named, stack_from(frame))

    @_contained
    def on_return(self, frame: FrameType, value: object) -> None:
        if (
            (step := self._step) is None
            or step.epoch.ended_by is not None
            or not self._line_stop.is_possible()
        ):
            return
        if step.ends_at_return(frame) and frame.f_back is not None:
            returned = snapshot(value, PREVIEW)
            message = f"{frame.f_code.co_qualname} returned {short_repr(preview(value))} to"
            stop = {"reason": "line", "message": message, "returned": returned}
            self._stop(stack_from(frame.f_back), step.holder, stop)
        elif step.everywhere:
            self.sync()

    @_contained
    def on_exception(self, frame: FrameType, error: BaseException) -> None:
        if not (self._line_stop.is_possible() and is_apps_own(frame)):
            return
        # Only where it first reaches the app's code, not in each frame that it passes.
        if sum(map(is_apps_own, stack_frames.of_traceback(error))) > 1:
            return
        if named := [x for x in self._others if x.kind == "exception" and x.names_exception(error)]:
            self._test(named, stack_from(frame), error)

    @_contained
    def uncaught(self, error: BaseException) -> None:
        """`error` is about to end the program."""
        named = [x for x in self._others if x.kind == "exception" and x.text == "uncaught"]
        stack = {x: line for x, line in stack_frames.of_traceback(error).items() if is_apps(x)}
        if named and isinstance(error, Exception) and self._shown_error != id(error):
            self._shown_error = id(error)
            if self._line_stop.is_possible() and (stack or isinstance(error, SyntaxError)):
                self._test(named, stack, error)

    def leave_to_the_crash(self, error: BaseException) -> None:
        """It will be held as a crash, and one stop is enough."""
        self._shown_error = id(error)

    def stop_at_entry(self) -> None:
        """Before the program's first line."""
        self._stop({}, EVERYONE, {"reason": "entry", "message": "about to start"})

    # Stopping

    def _test(
        self, candidates: list[Breakpoint], stack: Stack, error: BaseException | None = None
    ) -> bool:
        """Stops if one of them fires."""
        core, firing = self._core, []
        with self._line_stop.paused_at(stack), core.names.in_stack_frame(None):
            for each in candidates:
                if each.id in core.breaks.table and each.fires(scope := core.scope()):
                    if (message := each.message(scope)) is None:
                        firing.append(each)
                    else:
                        core.timeline.add("logpoint", message, "info", {"id": each.id})
        if not firing:
            return False
        first = firing[0]
        stop = {"reason": "breakpoint", "id": first.id, "ids": [each.id for each in firing]}
        stop |= {"kind": first.kind, "message": f"break {first.id} at"}
        if first.error is not None:
            stop["message"] = f"break {first.id} cannot evaluate its condition ({first.error}) at"
        elif error is not None:
            failure = failure_of(error)
            stop |= {"reason": "exception", "message": f"{failure.message} at", **failure.data}
            stop |= {"error": failure.message, "uncaught": first.text == "uncaught"}
            stop |= {"at": _place_of(error)} if isinstance(error, SyntaxError) else {}
        if first.kind == "function":  # At its first line, not at a decorator.
            self._step = LineStep("next", [*stack], core.gate.epoch, first.holder, "breakpoint")
            self._step.stop = stop
            self.sync()
        else:
            with core.names.raised_in({} if error is None else stack_frames.of_traceback(error)):
                self._stop(stack, first.holder, stop)
        return True

    def _stop(self, stack: Stack, holder: Hashable, stop: dict[str, Any]) -> None:
        self._step = None
        try:
            self._line_stop.stop_here(stack, holder, stop)
        finally:
            self.sync()


def _place_of(error: SyntaxError) -> dict[str, Any]:
    """It has one, though no frame is there."""
    place = {"file": error.filename or "<unknown>", "line": error.lineno or 1}
    return place | {"function": "<module>", "source": (error.text or "").strip()}


def _held_by(other_tool: str) -> str:
    return (
        f"Another debugger or a coverage tool ({other_tool}) holds Python's hook, so lines "
        "cannot be followed. Run the game without it, or use `break --when`."
    )
