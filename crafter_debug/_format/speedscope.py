"""The result of `profile`, as a file for https://www.speedscope.app.

That format holds whole stacks, and cProfile knows only who called whom. So a function's stack goes
up for as long as there was just one caller. Where there were several, it ends in a frame that says
so, since any split among them would be a guess.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .profiles import subject

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
SEVERAL_CALLERS = "(called from several places)"


def as_speedscope(result: Mapping[str, Any]) -> bytes:
    functions, name = result["functions"], subject(result)
    frames = [
        {"name": x["function"]} | ({"file": x["file"], "line": x["line"]} if x["file"] else {})
        for x in functions
    ]
    samples = sorted((_stack(functions, at), x["self_ms"]) for at, x in enumerate(functions))
    profile = {
        "type": "sampled",
        "name": name,
        "unit": "milliseconds",
        "startValue": 0,
        "endValue": sum(weight for _, weight in samples),
        "samples": [stack for stack, _ in samples],
        "weights": [weight for _, weight in samples],
    }
    shared = {"frames": [*frames, {"name": SEVERAL_CALLERS}]}
    file = {"$schema": SCHEMA, "exporter": "crafter-debug", "name": name, "shared": shared}
    return json.dumps(file | {"profiles": [profile]}).encode()


def _stack(functions: Sequence[Mapping[str, Any]], at: int) -> list[int]:
    """Outermost first. A function that calls itself is in it once."""
    stack = [at]
    while callers := {*functions[stack[-1]]["callers"]} - {stack[-1]}:
        if len(callers) > 1 or callers <= {*stack}:
            return [len(functions), *stack[::-1]]
        stack += callers
    return stack[::-1]
