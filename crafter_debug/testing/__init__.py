"""Test a game in-process, with no socket and no files."""

from ._harness import Harness
from ._inbox import Inbox

__all__ = ["Harness", "Inbox"]
