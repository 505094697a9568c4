"""Words that a parameter or a result may be. The command line loads these, and not the table."""

from __future__ import annotations

from typing import Literal, get_args

Button = Literal["left", "middle", "right"]
BUTTONS: tuple[Button, ...] = get_args(Button)

#: From the mildest to the worst.
Severity = Literal["debug", "info", "warning", "error", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

#: Each is the parameter of `add_break` that makes a break of that kind.
BreakKind = Literal["when", "on_change", "at", "function", "exception", "slow"]
BREAK_KINDS: tuple[BreakKind, ...] = get_args(BreakKind)

#: What two parameters do, for the table and for the command line's help.
ALLOW_EDITS = "Run the code on the tape, such as that of `exec`. Only for a tape that you trust."
ALLOW_SIDE_EFFECTS = "Run the game again although it uses sockets or subprocesses."
FORCE_SEEK = "Go back even if the game is in the middle of writing a file, which is then left cut."
HOT_SEEK = "Go there with the code as it was, and then reload what you have edited."

State = Literal["starting", "running", "paused", "stalled", "crashed", "exited"]

StopReason = Literal[
    "start", "pause", "step", "break", "breakpoint", "exception", "line", "entry",
    "crash", "exit", "seeking", "seek", "tape", "diverged",
]  # fmt: skip

#: Of an entry on the timeline: the app's own words, what clients did, and what became of the host.
EntryKind = Literal[
    "log", "stdout", "stderr", "output", "logpoint",
    "call", "set", "exec", "reload", "input", "speed", "pause", "resume", "seek", "mark", "quit",
    "break", "crash", "tape", "overrun", "dropped", "debugger",
]  # fmt: skip
