"""`seek`, `rewind` and `restart`: the process execs itself, and replays its tape to a tick.

The pid stays, and so does every socket, so the next generation answers the very request.
"""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Hashable
from os import execve  # The real one, since `os.execve` is wrapped for the game.
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ..._core.gate import EVERYONE, StepBudget
from ..._core.handlers.tick_helpers import Progress, TickParts, holding_gate
from ..._core.requests.inbox import Inbox
from ..._core.requests.request import Request
from ..._core.requests.tasks import DEFERRED, WaitFor, Waiting
from ..._discovery.folder import create_private
from ..._format.rendering import count
from ..._options.launch_context import LaunchContext
from ..._platform.stderr import notice
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_request, to_wire
from ..._session.runtime import SessionRuntime
from ..._session.session_state import SessionState
from ..files.open_writes import SECONDS_FOR_A_WRITE
from ..recording_policy import RecordingPolicy
from . import pre_exec
from .saves import Saves

#: What a game gets to load in, before that counts as a lack of progress.
SECONDS_TO_LOAD = 60.0
_SECONDS_FOR_A_TICK = 0.5  # to finish, before it is taken to hang


class _Break(Struct):
    """A break, as it is handed to the next generation."""

    id: int
    params: dict[str, Any]
    hits: int
    #: The connection that owns it.
    holder: int | None


class SeekState(Struct):
    """All that a seek hands across the exec, in a file that the next generation takes."""

    session_state: SessionState
    tape: bytes
    home: bytes
    tick: int
    allows_effects: bool
    speed: float
    breaks: list[_Break]
    #: The folders that hold what earlier generations saved.
    saves: list[bytes]
    # The request
    client: int | None
    id: int | str | None
    deadline: float
    patience: float | None
    progress: bool

    @classmethod
    def take(cls, path: Path) -> SeekState:
        try:
            return msgspec.msgpack.decode(path.read_bytes(), type=cls)
        finally:
            path.unlink()  # It holds the token.


class _Arrival(ops.Params):
    """The parameters under which the next generation carries the seek's request on."""

    op = "seek"
    lane = ops.Lane.LATER


class SeekService:
    """Both halves of a seek: the restart in the old generation, and the fast-forward in the new."""

    def __init__(
        self,
        runtime: SessionRuntime,
        context: LaunchContext,
        policy: RecordingPolicy,
        saves: Saves,
        before_exec: Callable[[], None],
    ) -> None:
        self._runtime = runtime
        self._core = runtime.core
        self._context = context
        self._policy = policy
        self._saves = saves
        self._before_exec = before_exec
        #: Those of the last generation, which are set once the game is where it should be.
        self._breaks: list[tuple[_Break, Hashable]] = []
        self._speed: float | None = None
        self._core.handlers.add(self._seek, ops.Seek, ops.Rewind, ops.Restart)

    # The old generation

    def _seek(self, request: Request, params: ops.Seeking) -> object:
        core = self._core
        self._policy.require_tape(params.op)
        self._target(params)
        self._policy.require_consent(params.allow_side_effects)
        folder = self._policy.tape_files.scratch()
        if not core.run_state.begin_exec():
            raise DebugError("busy", "Another seek has just begun. Try again when it is done.")
        # Not on the owning thread, which may be stuck, nor on the socket's, which must be stopped.
        leave = threading.Thread(
            target=self._leave,
            args=(request, params, folder),
            name="crafter-debug seek",
            daemon=True,
        )
        try:
            leave.start()
        except RuntimeError:
            core.run_state.cancel_exec()
            raise
        return DEFERRED

    def _target(self, params: ops.Seeking) -> int:
        now, last = self._core.gate.tick, self._policy.last_tick()
        if isinstance(params, ops.Rewind) and params.count > now:
            message = f"It is at tick {now}, so it cannot go back {count(params.count, 'tick')}."
            raise DebugError("bad_request", f"{message} `restart` goes to tick 0.")
        if isinstance(params, ops.Seek) and params.tick > last:
            message = f"The tape ends at tick {last}. Seek to that, then `step` on."
            raise DebugError("bad_request", message, {"last_tick": last})
        return now - params.count if isinstance(params, ops.Rewind) else getattr(params, "tick", 0)

    def _stop_game(self, request: Request, params: ops.Seeking) -> int | None:
        """Returns the tick to go to. With None the seek has failed, and the game is as it was."""
        core, recorder = self._core, self._policy.recorder
        core.pause("seeking", f"stopped for `{params.op}`", request)
        patience = time.monotonic() + _SECONDS_FOR_A_TICK * (not core.run_state.is_at_line())
        while recorder.last_tick != core.gate.tick and time.monotonic() < patience:
            time.sleep(0.002)
        try:
            tick = self._target(params)
            time_left = request.deadline - time.monotonic() - _SECONDS_FOR_A_TICK
            seconds = min(SECONDS_FOR_A_WRITE, time_left)
            self._saves.await_writes(seconds, force=params.force)
        except Exception as error:
            core.release_pause(request, f"`{params.op}` was refused")
            core.run_state.cancel_exec()
            core.state_waiters.notify()
            core.requests.wakeup.set()
            core.requests.fail(request, core.faults.as_error(error, "stopping the game for a seek"))
            return None
        return tick

    def _leave(self, request: Request, params: ops.Seeking, folder: Path) -> None:
        if (tick := self._stop_game(request, params)) is None:
            return
        try:
            self._exec(self._end_generation(request, params, tick), folder / "seek_state")
        except Exception as error:  # The recording has ended, so the game cannot go on either.
            tape = self._policy.tape_files.past()
            notice(f"cannot start the game again: {error}. Its tape is {tape}")
            self._runtime.exit_now(1)

    def _end_generation(self, request: Request, params: ops.Seeking, tick: int) -> SeekState:
        core, policy = self._core, self._policy
        cause = f"The game was started again, for `{params.op}`."
        self._runtime.cancel_all_but(request, cause)
        policy.tape.finish("cut")
        with core.faults.contained("finishing the game's files"):
            self._saves.finish_open_files()
        policy.recorder.writer.close()
        if (
            policy.has_left_tape
            and policy.tape_files.replayed_tape
            and (old := policy.leave(keep_old=True))
        ):
            notice(f"the tape that the game had left is kept in {old}")
        self._saves.keep()
        breaks = self._breaks or [
            (_Break(x.id, to_wire(msgspec.structs.asdict(x.params)), x.hits, None), x.holder)
            for x in core.breaks.table.copy().values()
        ]
        self._before_exec()
        if policy.interceptors.effects:
            pre_exec.end_children()
        session_state, clients = self._runtime.export_state(request, cause)
        numbers: dict[Hashable, int] = {client: number for number, client in enumerate(clients)}
        return SeekState(
            session_state,
            tape=os.fsencode(policy.tape_files.past() or ""),
            home=os.fsencode(policy.tape_files.home or ""),
            tick=tick,
            allows_effects=params.allow_side_effects,
            speed=self._speed or policy.chosen_speed(),
            breaks=[
                msgspec.structs.replace(each, holder=numbers.get(holder))
                for each, holder in breaks
                if holder is EVERYONE or holder in numbers
            ],
            saves=[*map(os.fsencode, self._saves.kept)],
            client=numbers.get(request.client) if request.is_open() else None,
            id=request.id,
            deadline=request.deadline,
            patience=request.patience,
            progress=params.progress,
        )

    def _exec(self, seek_state: SeekState, path: Path) -> None:
        with create_private(path) as file:
            file.write(msgspec.msgpack.encode(seek_state))
        pre_exec.pass_on_only(
            [*seek_state.session_state.sockets.descriptors(), seek_state.session_state.page]
        )
        os.chdir(self._context.cwd)
        command = self._context.command(seek_state=str(path), id=self._runtime.id)
        execve(command[0], command, self._context.environment)

    # The new one

    def resume_seek(self, seek_state: SeekState) -> None:
        """Call before the game runs."""
        core, clients = self._core, self._runtime.inherited_clients()
        self._speed = seek_state.speed
        self._breaks = [
            (each, EVERYONE if each.holder is None else clients[each.holder])
            for each in seek_state.breaks
        ]
        client = None if seek_state.client is None else clients[seek_state.client]
        request = Request(
            seek_state.id,
            client,
            _Arrival(),
            client.exchange() if client else Inbox(),
            core.gate.epoch,
            time.monotonic(),
            math.inf,  # It has started, whatever the time.
            seek_state.patience,
        )
        core.requests.admit(request, queue=False)
        core.tasks.run(request, lambda: self._fast_forward(request, seek_state))
        if seek_state.patience is None and client is not None:
            request.deadline = seek_state.deadline
        core.deadline_timer.expect(request.deadline)

    def _fast_forward(self, request: Request, seek_state: SeekState) -> Waiting[dict[str, Any]]:
        core, gate, tape, target = self._core, self._core.gate, self._policy.tape, seek_state.tick
        loaded_by = time.monotonic() + SECONDS_TO_LOAD
        request.track(lambda: gate.frame or min(time.monotonic(), loaded_by))
        request.so_far = lambda: {"tick": gate.tick, "of": target}
        request.when_overdue = lambda: core.diagnosis.overrun(
            request, f"It got to tick {gate.tick} of {target}, and stays there."
        )
        progress = Progress(core.requests, request, target, seek_state.progress)
        core.run_state.begin_fast_forward()
        try:
            with holding_gate(
                TickParts.of(core),
                request,
                step_budget := StepBudget(target, request.epoch, request),
            ):
                message = f"on its way to tick {target}"
                core.run_state.explain_stop({"reason": "seeking", "message": message})
                if not target:  # The start is the way there, and its breakpoints are meant for it.
                    self._set_breaks(conditions=False)
                while (step_budget.live() or not gate.frame) and not core.run_state.is_at_line():
                    progress.report(gate.tick)
                    yield WaitFor.ANY_CHANGE if progress.is_wanted() else WaitFor.TICKS_END
        finally:
            self._settle(target)
        if gate.tick != target:
            message = f"A client {request.epoch.ended_by} the game at tick {gate.tick} of {target}."
            raise DebugError("cancelled", message, request.so_far() | {"started": True})
        if tape.divergence is not None and not tape.changed_modules:
            raise self._policy.as_error(f" It is at tick {target} now, but that is not the past.")
        edited = self._policy.interceptors.edited()
        reached = {"tick": target, "generation": gate.generation}
        result = reached | {"edited": edited, "diverged": self._policy.difference()}
        unequal = tape.describe_unequal_constants()
        return result if unequal is None else result | {"notice": unequal}

    def _settle(self, target: int) -> None:
        core, gate = self._core, self._core.gate
        if (clock := self._runtime.driver.clock) is not None:
            clock.set_speed(self._speed or 1.0)
            self._speed = None
        core.names.note_pumping_module()
        self._set_breaks(conditions=True)
        self._breaks = []
        message = f"came to tick {gate.tick}" + f" on the way to {target}" * (gate.tick != target)
        core.timeline.add("seek", f"Generation {gate.generation} {message}.")
        if (unequal := self._policy.tape.describe_unequal_constants()) is not None:
            core.timeline.add("seek", unequal, "warning")
        core.run_state.end_fast_forward({"reason": "seek", "message": message, "tick": gate.tick})
        core.state_waiters.notify()

    def _set_breaks(self, *, conditions: bool) -> None:
        core = self._core
        for each, holder in self._breaks:
            params = msgspec.convert(from_request(each.params), ops.AddBreak)
            is_due = each.id not in core.breaks.table and (conditions or not params.is_condition())
            if is_due and not getattr(holder, "has_left", False):
                try:
                    core.add_break(params, holder, each.id)
                    core.breaks.table[each.id].hits = each.hits if params.is_condition() else 0
                except DebugError as error:
                    core.timeline.add(
                        "break", f"break {each.id} is gone: {error.message}", "warning"
                    )
