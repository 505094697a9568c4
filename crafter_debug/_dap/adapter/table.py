"""The table of handlers, and how a request's arguments are checked."""

from __future__ import annotations

import typing
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..._protocol.errors import DebugError, shorten
from ..._protocol.messages import drop_none

Run = Callable[..., Awaitable[Any]]
F = TypeVar("F", bound=Run)


class Arguments(msgspec.Struct, rename="camel", kw_only=True):
    """What a handler does not name, it ignores."""


class Then(NamedTuple):
    """A response's body, and what to do once that has been sent."""

    body: object
    action: Callable[[], object]


class BackgroundReply(NamedTuple):
    """Work that gives a response's body, and that later requests need not wait for."""

    work: Callable[[], Awaitable[object]]


class Handler(NamedTuple):
    """The function that answers one kind of request, and the type of its arguments."""

    run: Run
    arguments: Any
    #: Whether it stops or starts the game, of which no word may come before its response.
    moves: bool
    #: Whether it overtakes the requests that wait their turn.
    urgent: bool

    def parse(self, sent: object) -> Any:
        if type(sent) is dict:  # Some editors send null for what they leave out.
            sent = drop_none(sent)
        try:
            return msgspec.convert({} if sent is None else sent, self.arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            problem = shorten(str(error).replace("$.", ""), 300)
            raise DebugError("bad_request", f"Bad arguments: {problem}.") from None


HANDLERS: dict[str, Handler] = {}


def handles(command: str, *, moves: bool = False, urgent: bool = False) -> Callable[[F], F]:
    """The function takes the session and `args`, whose type says what those are."""

    def declare(run: F) -> F:
        HANDLERS[command] = Handler(run, typing.get_type_hints(run)["args"], moves, urgent)
        return run

    return declare
