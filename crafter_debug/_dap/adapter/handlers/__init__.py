"""One function for each request. Importing a module enters its handlers in the table."""

from __future__ import annotations

from ...._protocol.errors import DebugError, unknown
from ..table import HANDLERS
from . import breaking, evaluating, lifecycle, moving, stack, variables

__all__ = ["breaking", "evaluating", "lifecycle", "moving", "refusal_of", "stack", "variables"]

_NATIVE = "Use a native debugger, such as lldb-dap."
_INSTEAD = {
    "restartFrame": "Step back to the start of the tick.",
    "goto": "Set a variable, or step back.",
    "gotoTargets": "Set a variable, or step back.",
    "stepInTargets": "Step in, and out again of the calls that come first.",
    "breakpointLocations": "Set a breakpoint, which moves to the next line with code.",
    "completions": "Evaluate `dir(VALUE)`.",
    "terminateThreads": "Use `terminate`.",
    **dict.fromkeys(["readMemory", "writeMemory", "disassemble"], _NATIVE),
    "setInstructionBreakpoints": _NATIVE,
}


def refusal_of(command: str) -> DebugError:
    if command in _INSTEAD:
        return DebugError("unsupported", f"`{command}` is not supported. {_INSTEAD[command]}")
    return unknown("request", command, HANDLERS, "See the capabilities.", "unsupported")
