"""What the adapter needs to run a line such as `:step 10`, typed in the editor's debug console.

The verbs belong to the command line, a layer above, which hands them to `serve`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from ..._discovery.descriptor import Instance
from .progress import ShowProgress


class ConsoleVerb(Protocol):
    """A verb with its arguments, ready to run."""

    def may_move(self) -> bool:
        """Whether it may leave the game at a new stop."""

    def name(self) -> str:
        """Its first word."""

    async def run(
        self, instance: Instance, cwd: str | None, show: ShowProgress
    ) -> tuple[bool, str]:
        """Whether it has succeeded, and what it has said."""


#: Takes the line without its colon. Raises `DebugError` if it cannot be run in a console.
ParseVerb = Callable[[str], ConsoleVerb]
