"""Which function runs each operation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._protocol.operations import Params
from .requests.request import Request

#: Takes the request and its parameters, and returns the result. To span frames it returns a
#: generator instead, which yields a `WaitFor` each time that it has to wait.
Handler = Callable[[Request, Any], Any]


class HandlerTable:
    """A session's handlers. The layers add theirs before the session serves its first request."""

    def __init__(self) -> None:
        self._handlers: dict[type[Params], Handler] = {}

    def add(self, handler: Handler, *kinds: type[Params]) -> None:
        """Raises if one of `kinds` has a handler already."""
        for kind in kinds:
            if kind in self._handlers:
                raise ValueError(f"`{kind.op}` has a handler already.")
            self._handlers[kind] = handler

    def wrap(self, wrapper: Callable[[Handler], Handler], *kinds: type[Params]) -> None:
        for kind in kinds:
            self._handlers[kind] = wrapper(self._handlers[kind])

    def saved(self) -> Callable[[], None]:
        """Returns what puts the table back as it is now."""
        handlers = self._handlers.copy()
        return lambda: setattr(self, "_handlers", handlers.copy())

    def __contains__(self, kind: type[Params]) -> bool:
        return kind in self._handlers

    def __getitem__(self, kind: type[Params]) -> Handler:
        return self._handlers[kind]
