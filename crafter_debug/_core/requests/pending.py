"""The requests that have no answer yet. Sees to it that each gets exactly one."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from time import monotonic
from typing import Any

from ..._protocol import limits, messages
from ..._protocol.errors import Code, DebugError
from ..._protocol.escapes import to_wire
from ..._protocol.messages import Stamp
from ..._protocol.operations import Call, Step
from ..faults import Faults
from ..gate import Gate
from ..wakeup import Wakeup
from .request import Request


class PendingRequests:
    """The unanswered requests, and the queue of those that wait for the pump.

    Any thread may call any method. The gate's lock guards every field.
    """

    def __init__(
        self, gate: Gate, explain_lateness: Callable[[Request], DebugError], faults: Faults
    ) -> None:
        self._faults = faults
        self._gate = gate
        self._lock = gate.lock
        self._explain_lateness = explain_lateness
        # Dicts serve as ordered sets: an answered request must leave even if nobody pumps.
        self.pending: dict[Request, None] = {}
        self._by_client: dict[Hashable, dict[Request, None]] = {}
        self._ids: set[tuple[Hashable, int | str]] = set()
        self.mailbox: OrderedDict[Request, None] = OrderedDict()
        self.deferred_steps: OrderedDict[Request, None] = OrderedDict()
        self.closed = False
        self._ending: tuple[str, dict[str, Any]] = "", {}
        #: Set whenever a waiting pump may have something new to do.
        self.wakeup = Wakeup()

    def admit(self, request: Request, *, queue: bool) -> None:
        """Raises if there is no room for `request`, or the session is closed."""
        client = request.client
        with self._lock:
            if self.closed:
                cause, facts = self._ending
                raise DebugError("closed", cause, facts | {"started": False})
            # `pause`, `cancel` and `status` must get through a full queue.
            if queue:
                self._check_room(client)
            if (client, request.id) in self._ids:
                message = f"Request {request.id!r} is still pending. Use a new id."
                raise DebugError("bad_request", message)
            self._enter(request)
            if queue:
                request.queued_behind = len(self.mailbox)
                self.mailbox[request] = None
        if queue:
            self.wakeup.set()

    def _enter(self, request: Request) -> None:
        if request.client is not None and request.id is not None:
            self._ids.add((request.client, request.id))
        self.pending[request] = None
        self._by_client.setdefault(request.client, {})[request] = None

    def _check_room(self, client: Hashable) -> None:
        if len(self._by_client.get(client, ())) >= limits.MAX_PENDING_PER_CLIENT:
            full = f"This client has {limits.MAX_PENDING_PER_CLIENT:,} requests pending"
        elif len(self.pending) >= limits.MAX_PENDING:
            full = f"The host has {limits.MAX_PENDING:,} requests pending"
        else:
            return
        raise DebugError("busy", f"{full}, which is the limit. Wait for replies, then send again.")

    def next_queued(self) -> Request | None:
        """The request whose turn it is. All wait during a seek, and a step during another step."""
        with self._lock:
            if self._gate.run_state.is_seeking():
                return None
            step_budget = self._gate.step_budget
            if step_budget is None and self.deferred_steps:
                return self.deferred_steps.popitem(last=False)[0]
            while self.mailbox:
                request = self.mailbox.popitem(last=False)[0]
                if step_budget is None or type(request.params) is not Step:
                    return request
                self.deferred_steps[request] = None
                if request.deadline > monotonic():
                    request.track(self._gate.progress)
            return None

    def start(self, request: Request) -> bool:
        """Claim `request` for running. False if it is answered already, or overdue."""
        with self._lock:
            now = monotonic()
            if request.outcome is None and not request.is_overdue(now):
                request.started_at = now
                return True
        self.expire(request)
        return False

    def stream(self, request: Request, value: Any) -> bool:
        message = messages.item(request.id, value)
        with self._lock:  # held, so that no item can follow the reply
            return request.is_open() and bool(_guarded(request.exchange.stream, message))

    def succeed(
        self,
        request: Request,
        result: Any,
        stamp: Stamp | None = None,
        after_sent: Callable[[], object] | None = None,
    ) -> bool:
        """False if another outcome came first."""
        message = messages.success(request.id, result, stamp or self._gate.stamp())
        if request.notice is not None:
            message["notice"] = to_wire(request.notice)
            if type(request.params) is not Call:  # Its result is the app's own value.
                message["result"]["notice"] = message["notice"]
        if not self._claim_outcome(request, "ok"):
            return False
        if after_sent is None:
            _guarded(request.exchange.reply, message)
        else:
            _guarded(request.exchange.reply_then, message, after_sent)
        return True

    def fail(self, request: Request, error: DebugError, stamp: Stamp | None = None) -> bool:
        """False if another outcome came first."""
        if not self._claim_outcome(request, error.code):
            return False
        self._send_failure(request, error, stamp or self._gate.stamp())
        return True

    def expire(self, request: Request) -> None:
        if request.result_at_deadline is not None:
            self.succeed(request, request.result_at_deadline())
            return
        with self._lock:  # held, so that the pump cannot start it between test and claim
            code: Code = "timeout" if request.started_at is None else "overrun"
            if not self._claim_outcome(request, code):
                return
        error = DebugError(code, "The request ran out of time.")
        with self._faults.contained("explaining a deadline"):
            error = self._explain_lateness(request)
        self._fail_closed(request, error)

    def abort(self, request: Request, code: Code, cause: str, **facts: Any) -> bool:
        """End `request` from outside, saying how far it had got."""
        if not self._claim_outcome(request, code):
            return False
        started = request.started_at is not None
        message = f"{cause} The request {'had' if started else 'had not'} started."
        data = {**facts, "started": started}
        with self._faults.contained("saying how far a request had got"):
            data = request.so_far() | data
        self._fail_closed(request, DebugError(code, message, data))
        return True

    def _fail_closed(self, request: Request, error: DebugError) -> None:
        self._send_failure(request, error, self._gate.stamp())
        self.wakeup.set()

    @staticmethod
    def _send_failure(request: Request, error: DebugError, stamp: Stamp) -> None:
        message = messages.failure(request.id, error, stamp)
        if request.notice is not None:
            message["notice"] = to_wire(request.notice)
        _guarded(request.exchange.reply, message)

    @staticmethod
    def refuse(
        exchange: messages.Exchange, request_id: object, error: DebugError, stamp: Stamp | None
    ) -> None:
        _guarded(exchange.reply, messages.failure(request_id, error, stamp))

    def withdraw(self, request: Request) -> bool:
        """Drop it without a reply, which is then the caller's to see to. False if it has one."""
        return self._claim_outcome(request, "withdrawn")

    def reassign(self, request: Request, client: Hashable, request_id: int | str | None) -> None:
        """From now on it is `client`'s, which may cancel it. Does nothing once it is answered."""
        with self._lock:
            if request.outcome is None:
                self._remove(request)
                request.client, request.id = client, request_id
                self._enter(request)

    def of_client(self, client: Hashable) -> list[Request]:
        with self._lock:
            return list(self._by_client.get(client, ()))

    def everything(self) -> list[Request]:
        with self._lock:
            return list(self.pending)

    def close(self, cause: str, facts: dict[str, Any]) -> None:
        """Admit no more, and start no more."""
        with self._lock:
            self.closed, self._ending = True, (cause, facts)
            self.mailbox.clear()
            self.deferred_steps.clear()
        self.wakeup.set()

    def _claim_outcome(self, request: Request, outcome: str) -> bool:
        with self._lock:
            if request.outcome is not None:
                return False
            request.outcome = outcome
            self._remove(request)
            return True

    def _remove(self, request: Request) -> None:
        del self.pending[request]
        self.mailbox.pop(request, None)
        self.deferred_steps.pop(request, None)
        if request.id is not None:
            self._ids.discard((request.client, request.id))
        siblings = self._by_client[request.client]
        del siblings[request]
        if not siblings:
            del self._by_client[request.client]


def _guarded(send: Callable[..., object], *args: object) -> object:
    """An `Exchange` that raises is a client that is gone, and no concern of the host's."""
    try:
        return send(*args)
    except Exception:
        return False
