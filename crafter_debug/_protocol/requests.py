"""Checks a request's map against the table of operations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from .errors import DebugError, shorten, unknown
from .escapes import from_request, to_wire
from .messages import id_of
from .operations import OPERATIONS, Params

_Seconds = Annotated[float, msgspec.Meta(ge=0)]


class Envelope(msgspec.Struct, forbid_unknown_fields=True):
    """A request's outer map: its operation and token, and how long it may take."""

    token: str
    op: str
    id: Any = None
    params: dict[str, Any] | None = None
    timeout: _Seconds | None = None
    deadline: float | None = None
    patience: _Seconds | None = None

    def __post_init__(self) -> None:
        if self.deadline != self.deadline:
            raise ValueError("`deadline` is not a number")


def parse(request: Mapping[str, Any]) -> tuple[Envelope, Params]:
    """Raises `bad_request` for whatever the table does not allow."""
    envelope = checked(request, Envelope, "A request")
    if envelope.id is not None and id_of(request) is None:
        raise DebugError("bad_request", "An id is an integer, or text of up to 256 characters.")
    if (kind := OPERATIONS.get(envelope.op)) is None:
        raise unknown("operation", envelope.op, OPERATIONS, "`describe` lists them.", "bad_request")
    params = from_request(envelope.params) if envelope.params else {}
    return envelope, checked(params, kind, f"`{envelope.op}`").variant()


def params_as_sent(params: Params) -> dict[str, Any]:
    """The `params` of a request that `parse` would turn into these."""
    fields = msgspec.structs.asdict(params.original()).items()
    return dict(to_wire({name: value for name, value in fields if value is not msgspec.UNSET}))


def checked(value: Any, kind: type[Any], subject: str, *, strict: bool = True) -> Any:
    """`value` as the struct `kind`, or a `bad_request` that says what `subject` takes."""
    try:
        return msgspec.convert(value, kind, strict=strict)
    except (ValueError, OverflowError, msgspec.ValidationError) as error:
        takes = ", ".join(kind.__struct_fields__) or "no parameters"
        problem = shorten(str(error).replace("$.", ""), 300)
        raise DebugError("bad_request", f"{problem}. {subject} takes {takes}.") from None
