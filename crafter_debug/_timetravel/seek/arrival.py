"""The new generation's half of a seek: it replays up to the tick, and takes the session over."""

from __future__ import annotations

import contextlib
import errno
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._core import dispatch
from ..._core.gate import EVERYONE, StepBudget
from ..._core.handlers.tick_helpers import Progress, TickParts, holding_gate
from ..._core.requests.request import Request
from ..._core.requests.tasks import WaitFor, Waiting
from ..._core.requests.terminal import TerminalExchange
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire
from ..._protocol.limits import PROGRESS_PERIOD, SECONDS_TO_LOAD
from ..._protocol.messages import Exchange
from ..checkpoints.checkpoint import Checkpoint
from ..game_tape import TapeListener
from .departure import SeekParts
from .link import GenerationLink
from .messages import Accepted, Ended, Failed, Handover, Message, Plan, Position, Ready

if TYPE_CHECKING:  # It would bring in trio, which a query's process does not need.
    from ..._transport.connection import Connection

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _FastForward(ops.Params):
    """The parameters under which the new generation carries the seek's request on."""

    op = "seek"
    lane = ops.Lane.LATER


class _EarlyExchange:
    """The `Exchange` of a request whose client this generation may not have yet."""

    def __init__(self, lock: threading.RLock, on_early_reply: Callable[[Any], None]) -> None:
        self._lock = lock
        self._on_early_reply = on_early_reply
        self._reply: dict[str, Any] | None = None
        self._client: tuple[Exchange, object] | None = None

    def connect(self, exchange: Exchange, request_id: object) -> None:
        with self._lock:
            self._client, reply = (exchange, request_id), self._reply
        if reply is not None:
            self.reply(reply)

    def reply(self, message: dict[str, Any]) -> None:
        with self._lock:
            client, self._reply = self._client, message
        if client is None:
            self._on_early_reply(message)
        else:
            client[0].reply(message | {"id": client[1]})

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        self.reply(message)
        after_sent()

    def stream(self, message: dict[str, Any]) -> bool:
        """Until the handover, the old generation reports the progress."""
        return self._client is None or self._client[0].stream(message | {"id": self._client[1]})


class Arrival(TapeListener):
    """One seek, in the generation that it has started.

    The game's thread replays the tape. Another thread talks to the old generation, so that the
    session can be taken over wherever the game has got to, even if it hangs there.
    """

    def __init__(self, parts: SeekParts, link: GenerationLink, plan: Plan) -> None:
        self._parts = parts
        self._core = core = parts.runtime.core
        self._policy = parts.policy
        self._link = link
        self._target, self._wants_progress = plan.tick, plan.progress
        self._plan = plan
        #: The tick of the checkpoint that it has woken from.
        self._start = core.gate.tick if plan.waking else None
        self._exchange = _EarlyExchange(core.gate.lock, self._report_outcome)
        core.gate.pause("paused", {"reason": "seeking", "message": "on its way"}, EVERYONE)
        now = time.monotonic()
        self._request = Request(
            None, None, _FastForward(), self._exchange, core.gate.epoch, now, math.inf, None
        )
        self._failure: Failed | None = None
        self._inherited: list[Checkpoint] = []
        self._has_taken_over = threading.Event()
        parts.settings.inherit(plan.breaks, plan.speed)
        core.overlay.set(plan.outlined, plan.tick)
        parts.policy.tape_files.inherit(plan.home)

    def begin(self) -> None:
        """Call before the game runs, or goes on from its checkpoint."""
        core, request = self._core, self._request
        self._policy.tape.add_listener(self)
        self._policy.interceptors.before_effect.add(self._await_takeover)
        core.requests.admit(request, queue=False)
        core.tasks.run(request, self._arrive)
        if self._start is not None:
            self._policy.began()
        threading.Thread(target=self._run, name="crafter-debug arrival", daemon=True).start()

    # The game's side

    def _arrive(self) -> Waiting[dict[str, Any]]:
        result = yield from self._fast_forward()
        if self._plan.sources is None:
            return result
        # A reload makes the run branch, and only the session's holder may change its tapes.
        self._send(Ready())
        while not self._has_taken_over.is_set():
            yield WaitFor.ANY_CHANGE
        self._policy.interceptors.files.freeze({})
        try:
            reloaded = self._core.handlers[ops.Reload](self._request, ops.Reload())
        except DebugError as error:
            message = f"It is at tick {self._target}, with the code as it was. {error.message}"
            raise DebugError(error.code, message, error.data) from None
        return result | dict(reloaded)

    def _fast_forward(self) -> Waiting[dict[str, Any]]:
        core, request, target = self._core, self._request, self._target
        gate, tape, first_frame = core.gate, self._policy.tape, core.gate.frame
        request.so_far = lambda: {"tick": gate.tick, "of": target}
        request.when_overdue = lambda: core.diagnosis.overrun(
            request, f"It got to tick {gate.tick} of {target}, and stays there."
        )
        progress = Progress(core.requests, request, target, self._wants_progress)
        core.run_state.begin_fast_forward()
        try:
            step_budget = StepBudget(target - gate.tick, request.epoch, request)
            with holding_gate(TickParts.of(core), request, step_budget):
                message = f"on its way to tick {target}"
                core.run_state.explain_stop({"reason": "seeking", "message": message})
                if not target:  # The start is the way there, and its breakpoints are meant for it.
                    self._parts.settings.apply_breakpoints()
                while (
                    step_budget.live() or gate.frame == first_frame
                ) and not core.run_state.is_at_line():
                    progress.report(gate.tick)
                    yield WaitFor.ANY_CHANGE if progress.is_wanted() else WaitFor.TICKS_END
                tape.recorder.writer.flush()  # A full disk is to show now.
        finally:
            self._settle()
        if gate.tick != target:
            message = f"A client {request.epoch.ended_by} the game at tick {gate.tick} of {target}."
            raise DebugError("cancelled", message, request.so_far() | {"started": True})
        if tape.divergence is not None and not tape.changed_modules:
            raise self._policy.as_error(f" It is at tick {target} now, but that is not the past.")
        edited = self._policy.interceptors.edited()
        reached = {"tick": target, "generation": gate.generation, "checkpoint": self._start}
        request.add_notice(tape.describe_what_was_let_pass())
        request.add_notice(self._describe_caveats())
        return reached | {"edited": edited, "diverged": self._policy.difference()}

    def _describe_caveats(self) -> str | None:
        plan, sentences = self._plan, []
        if self._policy.tape.differences.has_thread_at(plan.tick):
            sentences.append(
                "A thread of the game's was alive at this tick. What it writes may be ahead of the "
                "recorded run, or behind it."
            )
        reloads = [
            x for x, op, _ in plan.tape.summary.mutations if op == "reload" and x >= plan.tick
        ]
        if reloads and plan.sources is None and not self._policy.tape.changed_modules:
            sentences.append(
                f"The code is as it was before the reload at tick {reloads[0]}. `reload` brings "
                "the edit in now."
            )
        if plan.sources is None and (
            undone := self._policy.interceptors.files.reloaded_and_edited()
        ):
            names = ", ".join(Path(file).name for file in undone)
            sentences.append(
                f"The game runs {names} as a reload on the tape left it, and not as it is now. "
                "`reload` brings that in."
            )
        ahead = [x for x in self._policy.interceptors.effects.first if x.tick > plan.tick]
        if ahead and not self._policy.has_consent(plan.allows_effects, None, math.inf):
            sentences.append(
                f"At tick {ahead[0].tick} the game {ahead[0].what}. That will raise "
                "PermissionError now, unless you go back with --allow-side-effects."
            )
        return " ".join(sentences) or None

    def _settle(self) -> None:
        core, tape, tick, target = self._core, self._policy.tape, self._core.gate.tick, self._target
        tape.require_agreement()
        core.names.note_pumping_module()
        self._parts.settings.apply_all()
        self._inherit_tick_times()
        core.timeline.stand_at(tick, tape.divergence and tape.divergence.tick)
        message = f"came to tick {tick}" + f" on the way to {target}" * (tick != target)
        core.timeline.add("seek", f"Generation {core.gate.generation} {message}.")
        if (unequal := tape.describe_what_was_let_pass()) is not None:
            core.timeline.add("seek", unequal, "warning")
        core.run_state.end_fast_forward({"reason": "seek", "message": message, "tick": tick})
        core.state_waiters.notify()

    def _inherit_tick_times(self) -> None:
        """In place of the replay's, unless they are of other code or another course of events."""
        tape, times = self._policy.tape, self._core.work_timer.times
        if not tape.changed_modules and tape.divergence is None:
            times.unpack(self._plan.tick_times)
            if not tape.replaying:
                times.drop_after(self._tick())

    def aborted(self, cause: str) -> None:
        """The game would go on without the tape, to a state that is not the past."""
        self._fail(DebugError("failed", f"The replay stopped at tick {self._tick()}: {cause}."))

    def let_go(self) -> None:
        """In a woken checkpoint, which was taken on the way."""
        self._link.close()
        for each in self._inherited:
            each.orders.close()

    def note_crash(self, error: BaseException) -> None:
        """A crash on the way is the game's to show, unless its sandbox had no room."""
        if isinstance(error, OSError) and error.errno in _OUT_OF_ROOM:
            message = f"At tick {self._tick()}, the game's sandbox could not be written: {error}."
            self._fail(DebugError("failed", message))

    def _tick(self) -> int:
        return self._core.gate.tick

    def _fail(self, error: DebugError) -> None:
        if self._request.is_open():
            self._failure = Failed.of(error)
            self._core.requests.fail(self._request, error)

    def _report_outcome(self, reply: dict[str, Any]) -> None:
        """A game that differs or has ended on the way takes over too, to be looked at."""
        error = from_wire(reply.get("error"))
        is_to_be_seen = not error or error["code"] == "diverged" or self._core.run_state.has_ended()
        if (waking := self._plan.waking) and waking.must_match and not waking.changed_modules:
            is_to_be_seen &= self._policy.tape.divergence is None
        if not is_to_be_seen and self._failure is None:
            cause = error["message"].removesuffix(" The request had started.")
            message = f"It got to tick {self._tick()} of {self._target}. {cause}"
            self._failure = Failed.of(DebugError("failed", message, error.get("data")))
        self._send(self._failure or Ready())

    def _await_takeover(self) -> None:
        """What the old game holds, such as a port or a database's lock, may be in the way."""
        if not self._has_taken_over.is_set():
            self._send(Ready())
            self._has_taken_over.wait()

    def _send(self, message: Message) -> None:
        with contextlib.suppress(EOFError, OSError):
            self._link.send(message)

    # The side of the thread

    def _run(self) -> None:
        runtime = self._parts.runtime
        try:
            handover = self._await_handover()
            clients = self._accept(handover)
        except Exception as error:
            with contextlib.suppress(EOFError, OSError):
                if isinstance(error, OSError):
                    cause = f"The new game cannot take the session over: {error}"
                    self._link.send_last(Failed(cause))
                elif not isinstance(error, EOFError):
                    fault = self._core.faults.as_error(error, "taking the session over")
                    self._link.send_last(Failed.of(fault))
            runtime.exit_now(1)
            return
        with contextlib.suppress(EOFError, OSError):
            ended = self._link.expect(Ended)
            self._policy.tape_files.inherit(ended.home)
            self._parts.saves.inherit(ended.saves)
        self._link.close()
        self._parts.supervision.await_turn(lambda: runtime.exit_now(1))
        with self._core.faults.contained("taking the session over"):
            self._inherit_checkpoints(handover)
            self._answer(handover, clients)
        runtime.start_serving()
        self._has_taken_over.set()
        self._core.requests.wakeup.set()

    def _await_handover(self) -> Handover:
        gate, frame = self._core.gate, None
        while True:
            at = self._core.diagnosis.position() if frame == (frame := gate.frame) else None
            self._link.send(Position(os.getpid(), frame, gate.tick, at))
            if self._link.has_news(PROGRESS_PERIOD):
                return self._link.expect(Handover)

    def _accept(self, handover: Handover) -> list[Connection]:
        """All that can fail is done here, while the old generation can still go on."""
        runtime, policy, settings = self._parts.runtime, self._policy, self._parts.settings
        count = 1 + len(handover.session.connections)
        sockets = self._link.receive_sockets(count + len(handover.checkpoints))
        sockets, of_checkpoints = sockets[:count], sockets[count:]
        if self._failure is not None:
            raise self._failure.as_error()
        policy.interceptors.restore(handover.originals)
        clients = runtime.take_over(handover.session, sockets, self._target)
        owners = handover.break_holders.items()
        settings.give_breaks_to({id: EVERYONE if at is None else clients[at] for id, at in owners})
        self._link.send(Accepted())
        self._inherited = [
            Checkpoint(info, orders, size)
            for (info, size), orders in zip(handover.checkpoints, of_checkpoints, strict=True)
        ]
        return clients

    def _inherit_checkpoints(self, handover: Handover) -> None:
        """Not before the old generation has let go, since ending one ends it for both."""
        interceptors, table = self._policy.interceptors, self._parts.checkpoints
        loaded = interceptors.files.loaded
        interceptors.reads.inherit(
            {k: v for k, v in handover.read_files.items() if k not in loaded}
        )
        for each in self._inherited:
            each.orders.settimeout(None)
        table.add(*self._inherited)
        self._inherited = []

    def _answer(self, handover: Handover, clients: list[Connection]) -> None:
        """Go on with the seek's request, and take in those that came after it."""
        core, request = self._core, self._request
        if (seek := handover.seek) is not None:
            client, loaded_by = clients[seek.client], time.monotonic() + SECONDS_TO_LOAD
            core.requests.reassign(request, client, seek.message["id"])
            self._exchange.connect(client.exchange(), seek.message["id"])
            request.limit(seek.message["deadline"], seek.message["patience"])
            request.track(lambda: core.gate.frame or min(time.monotonic(), loaded_by))
            core.deadline_timer.expect(request.deadline)
        elif handover.is_cancelled:
            core.requests.abort(request, "cancelled", "The client disconnected.")
        else:  # A hotkey has asked for it.
            self._exchange.connect(TerminalExchange("going back"), None)
        for each in handover.requests:
            client, message = clients[each.client], each.message | {"token": core.token}
            dispatch.handle(core, message, client.exchange(), client)
