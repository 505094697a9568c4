"""Test a game in-process with `Harness`, or in a process with the `launch_game` fixture."""

from .._core.requests.inbox import Inbox
from ._games import Game
from ._harness import Harness

__all__ = ["Game", "Harness", "Inbox"]
