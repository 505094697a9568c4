"""Puts together the parts of a recorded run: its tape, its checkpoints, its queries and seeks."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from time import time as real_time  # Taken before the game's clock is put in its place.
from typing import TYPE_CHECKING, Any

from ..._core.handler_table import Handler
from ..._options.launch_context import LaunchContext
from ..._protocol import operations as ops
from ..._session.runtime import SessionRuntime
from ..._timetravel.checkpoints.table import CheckpointTable
from ..._timetravel.interceptors import Differences, ReplaySource
from ..._timetravel.queries import changed_files
from ..._timetravel.queries.service import QueryService
from ..._timetravel.recording_policy import RecordingPolicy
from ..._timetravel.replayer import Divergence
from ..._timetravel.seek.departure import SeekParts
from ..._timetravel.seek.kept_settings import KeptSettings
from ..._timetravel.seek.messages import Plan
from ..._timetravel.seek.saves import Saves
from ..._timetravel.seek.service import SeekService
from ..._timetravel.seek.supervision import Supervision
from ..._timetravel.tape.snapshot import TapeSnapshot
from ..._timetravel.tape_files import TapeFiles
from ..._timetravel.verify_policy import VerifyPolicy
from . import hooks

if TYPE_CHECKING:
    from ..._timetravel.checkpoints.sleeper import Woken
    from ..._timetravel.checkpoints.taker import Taker


class RecordedRun:
    """The parts that last as long as the game's process, and those of its present generation.

    A process that was woken from a checkpoint has the first from there, and makes the second anew.
    """

    def __init__(
        self,
        context: LaunchContext,
        runtime: SessionRuntime,
        supervision: Supervision,
        plan: Plan | None,
        on_woken: Callable[[Woken], None],
    ) -> None:
        self._context, self._runtime, self._supervision = context, runtime, supervision
        self._began_at, options, core = real_time(), context.options, runtime.core
        replayed = plan.tape if plan else None
        if replayed is None and options.replay is not None:
            replayed = TapeSnapshot.of_finished(Path(options.replay))
        source = self._begin_tape_files(replayed, plan)
        self.interceptors = hooks.make_interceptors(context, runtime, source)
        if plan is not None and plan.sources is not None:
            self.interceptors.files.freeze(plan.sources)
        self._checkpoints = CheckpointTable(
            options.checkpoint_memory * 2**20,
            lambda message: core.timeline.add("tape", message, "warning"),
            _why_no_checkpoints(context) or "the game has not shown its first frame",
        )
        self.taker: Taker | None = None
        if _why_no_checkpoints(context) is None:
            from ..._timetravel.checkpoints import taker

            self.taker = taker.Taker(runtime, self.interceptors, self._checkpoints, on_woken)
        hooks.install(runtime, options, self.interceptors)
        core.handlers.wrap(self._with_checkpoints, ops.Status)
        self._drop_generations_handlers = core.handlers.saved()

    def _with_checkpoints(self, status: Handler) -> Handler:
        def run(*args: Any) -> Any:
            checkpoints = self._checkpoints.describe()
            if (cause := self.interceptors.tape.abort_cause) is not None:
                checkpoints["reason"] = cause
            return status(*args) | {"checkpoints": checkpoints}

        return run

    def _begin_tape_files(
        self, replayed: TapeSnapshot | None, plan: Plan | None
    ) -> ReplaySource | None:
        options, runtime = self._context.options, self._runtime
        named = Path(options.record) if isinstance(options.record, str) else None
        generation = runtime.core.gate.generation
        self._tape_files = TapeFiles(runtime.id, runtime.name, generation, named, replayed)
        allows_effects = options.allow_side_effects or bool(plan and plan.allows_effects)
        if replayed is None and not options.sandbox:
            return None
        return ReplaySource(replayed, self._tape_files.sandbox(), allows_effects)

    def begin_generation(self, plan: Plan | None) -> SeekParts:
        context, runtime, core = self._context, self._runtime, self._runtime.core
        options, tape_files, checkpoints = context.options, self._tape_files, self._checkpoints
        kind = VerifyPolicy if options.replay is not None and plan is None else RecordingPolicy
        policy = kind(runtime, options, self.interceptors, tape_files, checkpoints)
        queries = QueryService(core, context, policy, checkpoints, self._began_at)
        saves, settings = Saves(core, policy), KeptSettings(core, policy)
        parts = SeekParts(
            runtime,
            context,
            policy,
            saves,
            settings,
            self._supervision,
            queries.end_all,
            checkpoints,
        )
        seeks = SeekService(parts)
        runtime.call_before_forced_exit(seeks.abandon)
        runtime.call_before_forced_exit(saves.finish_before_exit)
        runtime.call_before_exit(
            seeks.abandon,
            queries.end_all,
            lambda: policy.tape.finish("cut"),
            policy.recorder.writer.close,
            saves.keep_at_end,
            checkpoints.end_all,
            tape_files.clean_up,
        )
        if self.interceptors.tape.engine and not (plan and plan.waking):
            policy.began()  # Something has imported the engine before the game.
        if plan is not None and self.taker is not None:
            self.taker.leave_some_before(plan.tick)
        return parts

    def wake_as_generation(self, plan: Plan) -> SeekParts:
        """In a copy of a checkpoint."""
        taker, waking, runtime = self.taker, plan.waking, self._runtime
        assert taker is not None and waking is not None
        options = self._context.options
        self._drop_generations_handlers()
        changed_files.stop_watching()
        runtime.become(plan.identity, self._supervision.pid)
        source = self._begin_tape_files(plan.tape, plan)
        assert source is not None
        divergence = waking.divergence and Divergence(*waking.divergence)
        taker.replay(source, Differences(waking.changed_modules, divergence))
        self.interceptors.files.freeze(plan.sources or {})
        self.interceptors.record_from_here(waking.past or plan.tape, plan.tape)
        with taker.descriptors.disposable():
            runtime.start_threads_again()
        taker.open_devices(headless=options.headless, position=waking.window_position)
        runtime.capture_again()
        parts = self.begin_generation(plan)
        if options.owner is not None:
            hooks.end_with(options.owner, runtime)
        return parts


def _why_no_checkpoints(context: LaunchContext) -> str | None:
    if not context.options.checkpoints:
        return "the run has --no-checkpoints"
    return None if sys.platform == "linux" else "they need Linux"
