"""The old generation's half of a seek: it starts the new one, and makes way once that is there."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Hashable
from socket import socket
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._core.gate import EVERYONE
from ..._core.handlers.tick_helpers import Progress
from ..._core.requests.request import Request
from ..._format.rendering import count, place
from ..._options.launch_context import LaunchContext
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import DEFAULT_TIMEOUT, SECONDS_TO_LOAD
from ..._session.runtime import SessionRuntime
from ..checkpoints.checkpoint import Checkpoint, CopyFailedError
from ..checkpoints.table import CheckpointTable
from ..files.open_writes import SECONDS_FOR_A_WRITE
from ..files.reads import Stamp, stamp_of
from ..recording_policy import RecordingPolicy
from ..tape.snapshot import TapeSnapshot
from . import cleanup
from .carried_requests import CarriedRequests
from .kept_settings import KeptSettings
from .messages import Ended, Handover, Plan, Waking
from .next_generation import NextGeneration, StartedGeneration, WokenGeneration
from .saves import Saves
from .starts import starts_for
from .supervision import Supervision

if TYPE_CHECKING:  # It would bring in trio, which a query's process does not need.
    from ..._transport.connection import Connection

_SECONDS_FOR_A_TICK = 0.5  # to finish, before it is taken to hang
_POLL = 0.02


class SeekParts(NamedTuple):
    """What the two halves of a seek need of their generation."""

    runtime: SessionRuntime
    context: LaunchContext
    policy: RecordingPolicy
    saves: Saves
    settings: KeptSettings
    supervision: Supervision
    end_queries: Callable[[], None]
    checkpoints: CheckpointTable


def target_of(params: ops.Seeking, now: int, policy: RecordingPolicy) -> int:
    """The tick that a seek goes to from tick `now`. Raises if that is not on the tape."""
    if isinstance(params, ops.Rewind) and params.count > now:
        message = f"It is at tick {now}, so it cannot go back {count(params.count, 'tick')}."
        raise DebugError("bad_request", f"{message} `restart` goes to tick 0.")
    tick = now - params.count if isinstance(params, ops.Rewind) else getattr(params, "tick", 0)
    if tick > (last := policy.last_tick()):
        message = policy.describe_gap() or f"The tape ends at tick {last}."
        raise DebugError(
            "bad_request", f"{message} Seek to that tick, then `step` on.", {"last_tick": last}
        )
    return tick


class Departure:
    """One seek, in the generation that it leaves.

    It has a thread of its own, since the game's may hang and the socket's must go on serving.
    Until the new generation has accepted the session, a failure leaves this one as it was.
    """

    def __init__(self, parts: SeekParts, request: Request, params: ops.Seeking) -> None:
        self._parts = parts
        self._core = parts.runtime.core
        self._policy = parts.policy
        self._request = request
        self._params = params
        self._carried = CarriedRequests(self._core, request)
        self._earlier_stop: dict[str, Any] | None = None
        self._was_replaying = False
        self._originals_sent = 0
        self._checkpoints: list[Checkpoint] = []
        self._lock = threading.RLock()  # guards the fields below
        self._next: NextGeneration | None = None
        self._is_interrupted = False
        self._is_cancelled = False
        self._abandoned_for: str | None = None
        self._is_too_late = False  # to abandon it
        self._is_over = False

    def start(self) -> None:
        self._core.run_state.begin_departure()
        try:
            threading.Thread(target=self._run, name="crafter-debug seek", daemon=True).start()
        except RuntimeError:
            self._core.run_state.cancel_departure()
            raise

    def hold(self, request: Request, *, ends_the_seek: bool) -> bool:
        """Keep `request` for whichever generation is the game afterwards. False if it need not be.

        One that ends the seek makes the new generation take over at the tick that it has reached.
        """
        seek, params = self._request, request.params
        is_cancel = isinstance(params, ops.Cancel)
        if isinstance(params, ops.Cancel) and (request.client, params.id) != (seek.client, seek.id):
            return False
        with self._lock:
            if not self._is_over:
                self._carried.hold(request)
                self._is_interrupted |= ends_the_seek
                self._is_cancelled |= is_cancel
            return not self._is_over

    def abandon(self, cause: str) -> None:
        with self._lock:
            if not self._is_too_late and not self._is_over:
                self._abandoned_for = cause
                self._kill_next()

    def _run(self) -> None:
        try:
            self._require_readable_source()
            tick = self._stop_game()
        except Exception as error:
            self._stay(error, is_refusal=True)
            return
        try:
            with self._parts.checkpoints.borrowed() as self._checkpoints:
                new = self._bring_next(tick)
                self._await_writes()
                self._hand_over(new)
        except Exception as error:
            lacks_consent = isinstance(error, DebugError) and "effects" in error.data
            self._stay(error, is_refusal=lacks_consent and self._next is None)
            return
        self._make_way(new)

    # Up to the handover

    def _require_readable_source(self) -> None:
        """A typo is no reason to give up the game that the user has."""
        if not self._params.hot and (error := self._policy.interceptors.files.syntax_error()):
            message = f"{error.filename}:{error.lineno} has a SyntaxError: {error.msg}."
            advice = "The game is as it was. Correct the file, and try again."
            raise DebugError("failed", f"{message} {advice}", {"type": type(error).__name__})

    def _stop_game(self) -> int:
        """Returns the tick to go to."""
        core, recorder, request = self._core, self._policy.recorder, self._request
        core.pause("seeking", f"stopped for `{self._params.op}`", request)
        self._earlier_stop = core.run_state.stop
        patience = time.monotonic() + _SECONDS_FOR_A_TICK * (not core.run_state.is_at_line())
        while time.monotonic() < patience and (
            self._policy.tape.mutations.is_mutating
            or (recorder.last_tick != core.gate.tick and not recorder.has_ended)
        ):
            time.sleep(0.002)
        if not self._params.force:  # So that a refusal does not wait for the whole replay.
            self._await_writes()
            self._parts.saves.allow_writes()
        if self._is_cancelled or not request.is_open():
            raise DebugError("cancelled", "The client cancelled it.", {"started": False})
        return target_of(self._params, core.gate.tick, self._policy)

    def _await_writes(self) -> None:
        time_left = self._request.deadline - time.monotonic() - _SECONDS_FOR_A_TICK
        seconds = min(SECONDS_FOR_A_WRITE, time_left)
        self._parts.saves.await_writes(seconds, force=self._params.force)

    def _bring_next(self, tick: int) -> NextGeneration:
        """From the nearest checkpoint that works, or else from the game's first line."""
        policy, table = self._policy, self._parts.checkpoints
        breaks = [each for each, _ in self._parts.settings.breaks()]
        tape = self._tape_to(tick)
        for start in starts_for(self._params, tick, tape, self._checkpoints, breaks, policy):
            try:
                return self._try_from(start, tick, tape)
            except CopyFailedError as failure:
                table.note_failure(failure)
                self._checkpoints.remove(start)
                self._drop_next()
            except DebugError as error:
                if error.code != "failed":
                    raise
                message = f"Starting from the game's first line, after this: {error.message}"
                self._core.timeline.add("seek", message, "warning")
                self._drop_next()
                break
        self._checkpoints = []  # They are of no use to a game that may run other code.
        return self._try_from(None, tick, tape)

    def _tape_to(self, tick: int) -> TapeSnapshot:
        policy = self._policy
        self._was_replaying = policy.tape.replaying
        self._originals_sent = len(policy.recorder.writer.originals)
        tape = policy.tape_for_seek()
        if tick > tape.summary.last_tick:  # The recording or the tape has changed just now.
            raise DebugError("failed", policy.describe_gap() or "The run has just left its tape.")
        return tape

    def _try_from(self, start: Checkpoint | None, tick: int, tape: TapeSnapshot) -> NextGeneration:
        runtime, context, policy, _, settings, supervision, _, _ = self._parts
        params = self._params
        policy.require_consent(params.allow_side_effects, start.start() if start else None, tick)
        plan = Plan(
            runtime.next_identity(),
            tape,
            policy.tape_files.export_home(policy.recorder.writer),
            tick,
            params.allow_side_effects,
            settings.speed(),
            [each for each, _ in settings.breaks()],
            runtime.core.overlay.exprs,
            params.progress,
            policy.interceptors.files.loaded.copy() if params.hot else None,
            self._waking(start, tick, tape) if start else None,
            self._core.work_timer.times.packed(),
        )
        outputs, past = runtime.original_outputs(), plan.waking and plan.waking.past
        with self._lock:
            self._require_wanted()
            new: NextGeneration
            if start is None:
                self._next = new = StartedGeneration(
                    context, runtime.id, supervision, outputs, tape.file.descriptor
                )
            else:
                tapes = [each.file.descriptor for each in (tape, past) if each]
                self._next = new = WokenGeneration(start, supervision, outputs, tapes)
        self._report_on(new, tick)
        new.send_plan(plan)
        self._await_arrival(new, tick)
        return new

    def _waking(self, start: Checkpoint, tick: int, tape: TapeSnapshot) -> Waking:
        policy, devices = self._policy, self._policy.interceptors.devices
        position = devices.window_position() if devices else None
        is_allowed = policy.has_consent(self._params.allow_side_effects, None, tick)
        must_match = is_allowed and self._parts.checkpoints.is_run_short()
        if tape is not policy.tape_files.replayed:
            return Waking(None, [], None, position, must_match)
        is_recorded = start.info.segments <= policy.recorder.segments
        past = policy.recorder.snapshot(with_open_tick=False) if is_recorded else None
        divergence = policy.tape.divergence
        before = (
            (divergence.tick, divergence.what)
            if divergence and divergence.tick <= start.info.tick
            else None
        )
        return Waking(
            past, policy.tape.changed_modules, before, position, must_match and not divergence
        )

    def _drop_next(self) -> None:
        self._kill_next()
        if self._next is not None:
            self._next.close()

    def _report_on(self, new: NextGeneration, target: int) -> None:
        """Make the request's deadline, and what it says there, those of the new generation."""
        request, loaded_by = self._request, time.monotonic() + SECONDS_TO_LOAD

        def so_far() -> dict[str, Any]:
            return {"tick": new.position.tick if new.position else 0, "of": target}

        def overdue() -> DebugError:
            at = new.position and new.position.at
            message = f"`{self._params.op}` had got to tick {so_far()['tick']} of {target} at its "
            message += f"deadline, and sat at {place(at)}." if at else "deadline. Allow more time."
            return self._with_whereabouts(DebugError("overrun", message, so_far() | {"at": at}))

        request.so_far, request.when_overdue = so_far, overdue
        request.track(
            lambda: (new.position and new.position.frame) or min(time.monotonic(), loaded_by)
        )

    def _await_arrival(self, new: NextGeneration, target: int) -> None:
        """Or until the seek is ended, and the new generation can take over where it is."""
        core, request, reached = self._core, self._request, None
        progress = Progress(core.requests, request, target, self._params.progress)
        while new.position is None or not (new.is_ready or self._is_ended_by_a_client()):
            if reached != (reached := request.so_far()["tick"]):
                message = f"on its way to tick {target}, and has got to tick {reached}"
                core.run_state.explain_stop({"reason": "seeking", "message": message})
            progress.report(reached)
            new.listen(_POLL)
            self._require_wanted()
            if not request.is_open() and time.monotonic() - new.heard_at > DEFAULT_TIMEOUT:
                raise DebugError("failed", "The game that was started again does not answer.")

    def _is_ended_by_a_client(self) -> bool:
        return self._is_interrupted or self._request.outcome == "cancelled"

    def _require_not_abandoned(self) -> None:
        if self._abandoned_for is not None:
            raise DebugError("cancelled", self._abandoned_for)

    def _require_wanted(self) -> None:
        self._require_not_abandoned()
        if self._request.outcome not in (None, "cancelled"):
            raise DebugError("overrun", "Its client's time was up.")

    def _hand_over(self, new: NextGeneration) -> None:
        if self._was_replaying and not self._policy.tape.replaying:
            raise DebugError("busy", "The run left its tape during the seek. Try again.")
        self._parts.saves.warn_of_transactions()
        with self._parts.runtime.frozen() as clients:
            try:
                new.hand_over(*self._handover(clients))
                with self._lock:
                    self._require_not_abandoned()
                    self._is_too_late = True
                self._parts.checkpoints.give_away(self._checkpoints)
            except BaseException:
                self._kill_next()  # Before the thaw, since it may be taking the session over.
                raise

    def _handover(self, clients: list[Connection]) -> tuple[Handover, list[socket]]:
        numbers: dict[Hashable, int] = {client: at for at, client in enumerate(clients)}
        with self._core.gate.lock:  # so that its deadline cannot pass in between
            self._require_wanted()
            is_cancelled = not self._request.is_open()
            seek, others = self._carried.withdraw(numbers)
        self._carried.cancel_the_rest(f"The game was started again, for `{self._params.op}`.")
        holders = {
            each.id: numbers.get(holder)
            for each, holder in self._parts.settings.breaks()
            if holder is EVERYONE or holder in numbers
        }
        session, sockets = self._parts.runtime.export_state(len(self._carried.withdrawn))
        originals = self._policy.recorder.writer.originals[self._originals_sent :]
        given = [(each.info, each.bytes) for each in self._checkpoints], self._read_files()
        sockets += [each.orders for each in self._checkpoints]
        return Handover(session, seek, is_cancelled, others, holders, originals, *given), sockets

    def _read_files(self) -> dict[str, Stamp]:
        """A later checkpoint may hold files that the new generation has yet to read."""
        interceptors = self._policy.interceptors
        if not self._checkpoints:
            return {}
        sources = {file: stamp_of(file) for file in interceptors.files.loaded.copy()}
        return interceptors.reads.stamps | ({} if self._params.hot else sources)

    # The two ends

    def _make_way(self, new: NextGeneration) -> None:
        """Nothing may stop this, since the session is the new generation's."""
        runtime, _, policy, saves, _, supervision, end_queries, checkpoints = self._parts
        writer, tape_files = policy.recorder.writer, policy.tape_files

        def say_last() -> None:
            new.send_last(Ended(tape_files.export_home(writer), [*map(str, saves.kept)]))

        def end_children() -> None:
            if (effects := policy.interceptors.effects).first or effects.has_started_a_process:
                cleanup.end_children(but=new.pids())

        for step in (
            functools.partial(policy.tape.finish, "cut"),
            saves.finish_open_files,
            writer.close,
            saves.keep,
            end_queries,
            checkpoints.end_all,
            end_children,
            say_last,
            new.close,
            tape_files.clean_up,
            runtime.give_back_output,
        ):
            with self._core.faults.contained("ending a generation"):
                step()
        supervision.make_way_for(new.pid, runtime.page_descriptor())

    def _stay(self, error: Exception, *, is_refusal: bool) -> None:
        """After a refusal the game runs if it ran before. After a failure it stays paused."""
        core, op = self._core, self._params.op
        if self._abandoned_for is not None:
            error = DebugError("cancelled", self._abandoned_for, {"started": True})
        elif isinstance(error, OSError | CopyFailedError):
            error = DebugError("failed", f"Cannot start the game again: {error}.")
        failure = core.faults.as_error(error, "going to another tick")
        with core.faults.contained("ending a game that did not arrive"):
            self._drop_next()
        self._parts.saves.allow_writes()
        if is_refusal:
            core.release_pause(self._request, f"`{op}` was refused")
        else:
            core.timeline.add("seek", f"`{op}` did not arrive. {failure.message}", "warning")
            core.run_state.explain_stop(self._earlier_stop)
            failure = self._with_whereabouts(failure)
        with self._lock:
            core.run_state.cancel_departure()
            self._is_over = True
        core.state_waiters.notify()
        core.requests.wakeup.set()
        self._carried.answer_here(failure)

    def _kill_next(self) -> None:
        if (new := self._next) is not None:
            new.kill()
            self._policy.tape_files.clean_up_after(new.pid)

    def _with_whereabouts(self, error: DebugError) -> DebugError:
        message = f"{error.message} The game is still at tick {self._core.gate.tick}, as it was."
        return DebugError(error.code, message, error.data | {"started": True})
