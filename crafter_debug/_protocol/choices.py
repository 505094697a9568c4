"""Words that a parameter may be. Apart from the table, which the command line need not load."""

from __future__ import annotations

from typing import Literal, get_args

Button = Literal["left", "middle", "right"]
BUTTONS: tuple[Button, ...] = get_args(Button)

#: From the mildest to the worst.
Severity = Literal["debug", "info", "warning", "error", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

#: Each is the parameter of `add_break` that makes a break of that kind.
BREAK_KINDS = ("when", "on_change", "at", "function", "exception")
