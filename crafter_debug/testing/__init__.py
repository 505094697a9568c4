"""Test a game in-process, with no socket and no files."""

from .._core.inbox import Inbox
from ._harness import Harness

__all__ = ["Harness", "Inbox"]
