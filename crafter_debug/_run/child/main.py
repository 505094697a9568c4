"""Opens the launcher's session, runs the game under it, and sees the game out."""

from __future__ import annotations

import atexit
import json
import os
import shlex
import shutil
import sys
import threading
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn

from ..._core.requests.request import Request
from ..._options.launch_context import LaunchContext
from ..._options.options import Options
from ..._platform.code_origin import is_ours
from ..._platform.exits import LAST_LINES, describe_exit
from ..._platform.inheritance import inherited_socket
from ..._platform.patches import note_lasting
from ..._platform.stderr import notice
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._session import finalization
from ..._session.runtime import SessionRuntime
from ..._session.stdio import OUTPUT_KINDS
from ..._timetravel.recording_policy import RecordingPolicy
from ..._timetravel.seek.arrival import Arrival
from ..._timetravel.seek.link import GenerationLink
from ..._timetravel.seek.messages import Failed, Plan
from ..._timetravel.seek.supervision import Supervision
from . import hooks, program
from .crash_hints import hint_for
from .recorded_run import RecordedRun

if TYPE_CHECKING:
    from ..._timetravel.checkpoints.sleeper import Woken
    from .query_worker import QueryWorker


def main(argument: str, preloaded: set[str]) -> None:
    context = LaunchContext(Options(**json.loads(argument)))
    if context.options.query_file is not None:
        from .query_worker import answer

        answer(context, Path(context.options.query_file), preloaded)
    if context.options.trial_file is not None:
        from .exploring.process import TrialProcess

        TrialProcess(context, Path(context.options.trial_file)).run(preloaded)
    supervision, number = Supervision(context), context.options.seek_link
    link = None if number is None else GenerationLink(inherited_socket(number), None)
    try:
        runner = _Runner(context, supervision, link)
    except EOFError:  # The generation that started this one is gone.
        os._exit(1)
    except Exception as error:
        cause = error.message if isinstance(error, DebugError) else str(error)
        if link is not None:
            link.send_last(Failed(f"Cannot start the game again: {cause.rstrip('.')}."))
            os._exit(1)
        if isinstance(error, OSError | DebugError):
            sys.exit(f"crafter-debug: {cause}")
        raise
    runner.run(preloaded)


class _Runner:
    """One process of a game under `run`: its session, its tape, and what happens at its end."""

    def __init__(
        self, context: LaunchContext, supervision: Supervision, link: GenerationLink | None
    ) -> None:
        """With a `link`, a seek has started it."""
        self._context = context
        self._supervision = supervision
        self._options = options = context.options
        plan = link.expect(Plan) if link else None
        self._runtime = runtime = SessionRuntime(
            options.name or program.default_name(options),
            port=0,
            # Not the descriptors: what a dying process last writes to them would be lost.
            capture="streams",
            start_paused=options.paused and plan is None,
            has_default_name=options.name is None,
            id=options.id,
            supervisor=supervision.pid if supervision.exists() else None,
            earlier=plan.identity if plan else None,
        )
        runtime.offer_to_game()
        runtime.exiting.add(supervision.report_exit)
        self._core = runtime.core
        # Whoever has gone back in time is looking for a fault, and may want to go again.
        self._holds = options.hold_on_crash or plan is not None
        self._end = program.end_of(None)
        self._policy: RecordingPolicy | None = None
        self._arrival: Arrival | None = None
        #: Set in a copy of a checkpoint that answers a query, and so is no generation.
        self._worker: QueryWorker | None = None
        self._recording: RecordedRun | None = None
        if options.record or options.replay:
            self._recording = RecordedRun(context, runtime, supervision, plan, self._on_woken)
            parts = self._recording.begin_generation(plan)
            self._policy = parts.policy
            self._arrival = Arrival(parts, link, plan) if link and plan else None
        else:
            need_a_tape = ops.Seek, ops.Rewind, ops.Restart, ops.History, ops.Why, ops.Mark
            self._core.handlers.add(_refuse_without_tape, *need_a_tape, ops.PastReading)
        runtime.driver.patches.wrap(os, "_exit", self._exit_at_once)
        for name in ("execv", "execve"):
            runtime.driver.patches.wrap(os, name, self._exec)
        self._report_in_thread = threading.excepthook
        if self._recording is None:
            hooks.install(runtime, options, None)
        if self._holds:
            self._hold_threads_too()
        if self._arrival is not None:
            self._arrival.begin()
            return
        if supervision.exists():
            supervision.await_turn(lambda: runtime.exit_now(1))
        runtime.start_serving()
        if options.paused and options.id is None:  # Whoever chose the id knows how to reach it.
            notice(f"{runtime.name} starts paused. Step or resume it from another shell.")

    def _on_woken(self, woken: Woken) -> None:
        """This process is a copy of a checkpoint, in the middle of `run`."""
        recording = self._recording
        assert recording is not None and recording.taker is not None
        if self._arrival is not None:
            self._arrival.let_go()
        if self._worker is not None:
            self._worker.pipe.close()
            threading.excepthook = self._report_in_thread
        self._arrival = self._worker = None
        self._supervision.start_again(woken.descriptors.get("supervisor"))
        if woken.order.query_file is not None:
            from .query_worker import begin_in_copy

            path, taker = Path(woken.order.query_file), recording.taker
            self._worker = begin_in_copy(self._runtime, recording.interceptors, taker, woken, path)
            return
        link = GenerationLink(inherited_socket(woken.descriptors["channel"]), None, woken.tapes())
        parts = recording.wake_as_generation(plan := link.expect(Plan))
        self._policy, self._arrival, self._holds = parts.policy, Arrival(parts, link, plan), True
        self._arrival.begin()

    def run(self, preloaded: set[str]) -> None:
        # At exit, since the game may go on in a thread after its main one has returned.
        atexit.register(self._see_out)
        files = self._policy.interceptors.files if self._policy else None
        ending: BaseException | None = None
        try:
            if self._options.stop_at_entry:
                self._runtime.line_debugger.stop_at_entry()
            program.run(self._options, preloaded, files)
        except BaseException as error:
            ending = error  # Seen to outside this block, or later errors would be chained to it.
        if self._worker is not None:
            self._worker.end(ending)
        ending = SystemExit() if ending is None else ending
        self._check_at_end()
        if isinstance(ending, SystemExit):
            self._exited(ending)
        else:
            self._failed(ending)
        try:
            raise ending
        finally:
            del ending  # In a cycle, the game's frames would lose what their open files hold.

    def _check_at_end(self) -> None:
        if self._policy is not None and not program.other_threads():
            self._policy.tape.check_at_end()

    def _failed(self, error: BaseException) -> None:
        error.__traceback__ = _without_ours(error.__traceback__)
        if self._will_hold():
            self._runtime.line_debugger.leave_to_the_crash(error)
        sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            self._end = program.end_of(error)
        else:
            self._crashed(error)
        sys.excepthook = lambda *shown_already: None

    def _exited(self, exit: SystemExit) -> None:
        self._end = program.end_of(exit)
        replayer = self._policy and self._policy.tape.replayer
        # A seek or a replay that ended the process would leave nothing to ask, fix and seek with.
        is_taped = (
            replayer
            and replayer.is_replaying
            and (self._core.run_state.is_fast_forwarding or replayer.is_due_to_exit())
        )
        if is_taped and self._will_hold() and not program.other_threads():
            status, tick = self._end.status, self._core.gate.tick
            self._finish()
            self._hold(exit, f"The game exited with status {status} at tick {tick}")

    def _crashed(self, error: BaseException) -> None:
        self._end = program.end_of(error)
        if not self._runtime.is_open() or not self._core.pump.is_for_caller():
            return
        if self._arrival is not None:
            self._arrival.note_crash(error)
        if advice := hint_for(error, self._context):
            notice(advice)
        self._finish()
        if self._will_hold():
            self._hold(error, advice=advice)

    def _will_hold(self) -> bool:
        """A game that never reached a frame has failed to start, which is reported."""
        return self._holds and bool(self._core.gate.frame or self._core.gate.generation)

    def _finish(self) -> None:
        if self._policy is not None:
            self._end = self._end._replace(status=self._policy.finish(*self._end))

    def _hold(
        self, error: BaseException, message: str | None = None, advice: str | None = None
    ) -> None:
        core, driver = self._core, self._runtime.driver
        notice(f"holding the {'exited' if message else 'crashed'} game until `crafter-debug quit`.")
        core.pump.withdraw_quit()
        core.note_end(error, message, advice)
        if driver.clock is not None:
            driver.clock.hold()
        try:
            driver.serve_until(lambda: core.pump.quit_requested)
        except KeyboardInterrupt:
            pass

    def _hold_threads_too(self) -> None:
        """Of which only the one that presents the frames is the game."""
        report = threading.excepthook

        def hook(failure: threading.ExceptHookArgs) -> None:
            report(failure)
            is_game = self._core.pump.idle_owner_id == threading.get_ident()
            if is_game and isinstance(failure.exc_value, Exception):
                self._crashed(failure.exc_value)

        threading.excepthook = hook
        note_lasting("threading.excepthook")

    def _exit_at_once(self, exit: Any, status: int) -> NoReturn:
        if self._runtime.is_open() and not is_ours(sys._getframe(1)):
            if self._worker is not None:
                self._worker.end(SystemExit(status))
            self._end = program.end_of(SystemExit(status))
            self._check_at_end()
            self._finish()
            status = self._end.status
            self._runtime.prepare_exit()
            self._runtime.hang_up(**self._ending())
            self._supervision.report_exit(status)
        exit(status)
        raise AssertionError

    def _exec(self, exec: Any, path: Any, argv: Any, *environment: Any, **named: Any) -> Any:
        """`os.execvp` tries one path after another, so only one that can be run is the end."""
        is_games = self._runtime.is_open() and not is_ours(sys._getframe(1))
        if is_games and self._worker is not None:
            raise PermissionError("A replay on the side cannot replace itself.")
        if is_games and (isinstance(path, int) or shutil.which(os.path.abspath(path))):  # noqa: PTH100
            sys.audit("os.exec", path, argv, None)  # A replay refuses it here.
            cause = f"The game replaced itself with {shlex.join(map(os.fsdecode, argv))}."
            notice(f"{cause} That runs without the debugger.")
            self._runtime.prepare_exit()
            self._runtime.hang_up(cause=cause)
            if self._policy is not None:
                self._policy.interceptors.stop_watching()
        return exec(path, argv, *environment, **named)

    def _ending(self) -> dict[str, Any]:
        """How the game has ended, for those who wait."""
        entries, _ = self._core.timeline.after(0)
        lines = [x["message"] for x in entries if x["kind"] in OUTPUT_KINDS and not x["abandoned"]]
        cause, facts = describe_exit(self._end.status, "\n".join(lines[-LAST_LINES:]))
        return {"cause": cause, **facts}

    def _see_out(self) -> None:
        runtime, policy = self._runtime, self._policy
        if not runtime.is_open():  # This is a forked child.
            return
        self._finish()
        if policy is not None:
            policy.tape.release()
        # What the finalizers of a game that is run again write must be kept too, so they run now.
        is_run_again = policy is not None and policy.interceptors.sandbox is not None
        if is_run_again:
            self._core.release()
            with self._core.faults.contained("finalizing the game's objects"):
                finalization.finalize_now()
            runtime.prepare_forced_exit()
        runtime.prepare_exit()
        runtime.flush_output()
        runtime.close(**self._ending())
        if is_run_again:
            runtime.exit_now(self._end.status)
        elif policy is not None:
            last_steps = [policy.interceptors.stop_watching, policy.recorder.writer.append_late]
            finalization.after_finalizers += last_steps


def _refuse_without_tape(request: Request, params: ops.Params) -> NoReturn:
    message = f"`{params.op}` is not supported without a tape. Run the game without --no-record."
    raise DebugError("unsupported", message)


def _without_ours(entry: TracebackType | None) -> TracebackType | None:
    kept = []
    while entry is not None:
        if not is_ours(entry.tb_frame):
            kept.append(entry)
        entry = entry.tb_next
    for outer in reversed(kept):
        entry = TracebackType(entry, outer.tb_frame, outer.tb_lasti, outer.tb_lineno)
    return entry
