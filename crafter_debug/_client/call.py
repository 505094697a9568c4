"""What both clients send, and what they make of the answers. No I/O."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from .._discovery.descriptor import Instance, liveness
from .._discovery.liveness import Liveness
from .._discovery.search import gone
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire, to_wire
from .._protocol.framing import Message, PlainReply
from .._protocol.limits import PROTOCOL
from .unresponsive import SILENCE, cause_of_silence, status_from_vitals

#: How long past a deadline the host's own verdict on it may take to arrive.
GRACE = 0.75


class PendingCall:
    """One request in flight, and how long the host may keep silent about it.

    A `timeout` bounds all of it. Without one, `patience` bounds only the time without
    progress, which the host measures; the client just checks now and then that it still answers.
    """

    def __init__(
        self,
        request_id: int,
        token: str,
        op: str,
        params: Mapping[str, Any] | None,
        timeout: float | None,
        patience: float,
        host: Instance | None,
    ) -> None:
        self._host = host
        self._pinged_at = 0.0
        self.id, self.op = request_id, op
        self._limit = patience if timeout is None else timeout
        if not self._limit >= 0:
            raise DebugError("bad_request", f"A timeout is 0 or more seconds, not {self._limit}.")
        self._open_ended = timeout is None
        self._sent_at = monotonic()
        try:
            encoded = to_wire(dict(params or {}))
        except RecursionError:
            message = "The parameters nest too deeply, or hold themselves. Flatten them."
            raise DebugError("bad_request", message) from None
        self.message: Message = {
            "id": request_id,
            "token": token,
            "op": op,
            "params": encoded,
            "patience" if timeout is None else "timeout": float(self._limit),
            "deadline": self._sent_at + self._limit,
        }

    def poll_timeout(self, heard_at: float, ping: Callable[[], None]) -> float | Message:
        """While nothing has come: the seconds to wait before asking again, or a reply in the
        host's place. `heard_at` is when the host last said anything. Raises `no_reply`.
        """
        now = monotonic()
        since = max(self._sent_at, heard_at) if self._open_ended else self._sent_at
        due = [since + self._limit + GRACE]
        if self.op == "status":
            if now >= self._sent_at + SILENCE and (
                reply := status_from_vitals(self._host, self.id)
            ):
                return reply
            due.append(max(self._sent_at + SILENCE, now + 0.05))
        if now >= due[0]:
            cause = cause_of_silence(self._host) or "It may be suspended, or inside native code."
            raise DebugError(
                "no_reply",
                f"The host said nothing for {self._limit + GRACE:.1f} s, so the outcome of "
                f"`{self.op}` is unknown. {cause} Check `log` once it answers.",
            )
        if self._open_ended:
            period = max(self._limit / 2, 0.05)
            if now >= max(since, self._pinged_at) + period:
                self._pinged_at = now
                ping()
            due.append(max(since, self._pinged_at) + period)
        return min(due) - now

    def seconds_to_send(self) -> float:
        return self._limit + GRACE


def notification(token: str, op: str, **params: Any) -> Message:
    """A request whose answer nobody waits for. Requests proper count from 1."""
    return {"id": 0, "token": token, "op": op, "params": params}


def is_verdict_on_connection(message: Message) -> bool:
    """Whether the host is refusing the connection itself, which it then closes."""
    if message.get("ok") is not False:
        return False
    return message.get("id") is None or message["error"]["code"] == "unauthorized"


def error_in(reply: Message) -> DebugError:
    error = from_wire(reply["error"])
    return DebugError(error["code"], error["message"], error.get("data"))


def advice_on_releases(message: str) -> str:
    """What a front end adds to a host's error. It sends only what a host of its release knows."""
    if not message.startswith(("Object contains unknown field", "There is no operation")):
        return ""
    return " The game runs an older crafter-debug than this one. Use the same release for both."


def result_of(reply: Message) -> Any:
    if not reply["ok"]:
        raise error_in(reply)
    return reply["result"] if type(reply) is PlainReply else from_wire(reply["result"])


def lost(op: str) -> DebugError:
    return DebugError(
        "no_reply",
        f"The connection ended before the host answered, so the outcome of `{op}` is unknown. "
        "The host may have exited: see `crafter-debug ls`.",
    )


def not_sent() -> DebugError:
    message = "The connection is closed, so nothing was sent. Connect again."
    return DebugError("closed", message, {"started": False})


def check_protocol(instance: Instance) -> None:
    if instance.protocol != PROTOCOL:
        raise DebugError(
            "unsupported",
            f"{instance} speaks protocol {instance.protocol}, and this client {PROTOCOL}. "
            "Use the crafter-debug that the host uses.",
        )


def cannot_connect(instance: Instance, error: OSError) -> DebugError:
    if (state := liveness(instance)) is Liveness.DEAD or not instance.descriptor_path.exists():
        return gone(instance)
    if isinstance(error, TimeoutError):
        message = f"{instance} did not accept the connection in time, and nothing ran."
        return DebugError("timeout", f"{message} It may be suspended.")
    reason = error.strerror or errno.errorcode.get(error.errno or 0, "refused")
    return DebugError(
        "unsupported",
        f"{instance} {'is' if state is Liveness.ALIVE else 'may be'} running, but this process "
        f"cannot connect to 127.0.0.1:{instance.port} ({reason}). A sandbox or firewall may refuse "
        "loopback connections: allow them, or run this outside it.",
    )
