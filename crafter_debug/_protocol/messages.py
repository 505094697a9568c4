"""The maps that travel, and the way back that a reply takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NotRequired, Protocol, TypedDict

from .errors import DebugError
from .escapes import to_wire


class Exchange(Protocol):
    """The interface through which `Session.handle` sends the answers to one request.

    Implement it to carry requests over a transport of your own. Any thread may call its methods,
    and none of them may block.
    """

    def reply(self, message: dict[str, Any]) -> None:
        """Send the request's final reply. It is called once."""

    def stream(self, message: dict[str, Any]) -> bool:
        """Send one item that comes before the reply. Return False if the client is gone or lags."""

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        """Send the final reply, and call `after_sent` once it has been sent or cannot be."""


class Stamp(TypedDict):
    """Where the host stood when an answer was true."""

    frame: int
    tick: int
    paused: bool
    generation: int
    #: While it is stopped at a line: its `file`, `line`, `function` and `source`.
    at: NotRequired[dict[str, Any]]


def drop_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are None, which leaves them to their defaults."""
    return {name: value for name, value in fields.items() if value is not None}


def id_of(request: object) -> int | str | None:
    """The id to answer under, however malformed the rest of `request` is."""
    found = request.get("id") if isinstance(request, (dict, Mapping)) else None
    if type(found) is int or (type(found) is str and len(found) <= 256):
        return found if to_wire(found) is found else None
    return None


def success(request_id: object, result: Any, stamp: Stamp) -> dict[str, Any]:
    return {"id": request_id, "ok": True, "result": to_wire(result), **stamp}


def error_map(error: DebugError) -> dict[str, Any]:
    return {"code": error.code, "message": error.message, "data": error.data}


def failure(request_id: object, error: DebugError, stamp: Stamp | None = None) -> dict[str, Any]:
    message = {"id": request_id, "ok": False, "error": to_wire(error_map(error))}
    return {**message, **stamp} if stamp else message


def item(request_id: object, value: Any) -> dict[str, Any]:
    return {"id": request_id, "item": to_wire(value)}
