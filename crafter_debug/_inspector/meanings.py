"""Keeps the meaning of a row of the tree when it is handed to `why` or `history`.

The tree shows the variables of any stack frame at any tick. Those two operations give a name the
meaning that it has in the live game. Where that is another variable, such as another `self`, the
name is replaced: a global by its module's attribute, and a local variable by a handle.
"""

from __future__ import annotations

import re
from typing import Any, Literal

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_PAGE
from .host_link import Asking

_MOST_FRAMES = 50


async def lasting_expression(
    host: Asking,
    expr: str,
    name: str,
    stack: list[dict[str, Any]],
    home: Literal["locals", "globals", "unknown"],
    kind: str | None = None,
    **moment: Any,
) -> str:
    """`expr` begins at the variable `name`, whose class is `kind` if that is known.

    `stack` is the frame that was shown, and its callers. `moment` may have a past `tick`.
    """
    frame = stack[0] if home == "locals" else None
    if home == "unknown":
        frame, kind = await _owner(host, name, stack, moment)
    live = await host.ask("locals", limit=1)
    owner, live_kind = await _owner(host, name, live["stack"], {})
    if frame is None or frame["function"] == "<module>":
        frame = frame or stack[0]
        is_hidden = owner is not None and owner["function"] != "<module>"
        if not is_hidden and (owner or [*live["stack"], frame][0])["file"] == frame["file"]:
            return expr
        page = await host.ask("locals", stack_frame=frame["stack_frame"], limit=1, **moment)
        return _with_start(expr, name, f"{page['module']}.{name}")

    is_same = owner is not None and all(owner[x] == frame[x] for x in ("file", "function"))
    is_same = is_same and (name != "self" or kind == live_kind)
    # In the middle of a tick, a name means a variable of whichever call is under way.
    is_in_tick = bool(live["traceback"]) or any(not each["lasting"] for each in live["stack"])
    if is_same and not is_in_tick:
        return expr
    asked = {"expr": name, "stack_frame": frame["stack_frame"], "limit": 1, "handle": True}
    value = await host.read_one("inspect", asked, moment)
    if value["total"]:
        return _with_start(expr, name, value["handle"])
    if is_same and frame["lasting"]:
        return expr
    raise DebugError(
        "unsupported",
        f"`{name}` is a local variable of a call of {frame['function']} that does not last, so it "
        "cannot be followed from tick to tick. Choose an object's attribute, or a global.",
    )


async def _owner(
    host: Asking, name: str, stack: list[dict[str, Any]], moment: dict[str, Any]
) -> tuple[dict[str, Any] | None, str | None]:
    """The innermost frame that has the variable, and the class of its value."""
    stack = stack[:_MOST_FRAMES]
    pages = ({"stack_frame": each["stack_frame"], "limit": MAX_PAGE} for each in stack)
    requests = [{"op": "locals", "params": page} for page in pages]
    read = await host.ask("read", requests=requests, **moment)
    for frame, reply in zip(stack, read["replies"], strict=True):
        for child in reply["result"]["children"] if reply["result"] else ():
            if child["name"] == name:
                return frame, child["type"]
    return None, None


def _with_start(expr: str, name: str, start: str) -> str:
    """Before the name, a row's expression has only what opens around it, as in `[*name][0]`."""
    return re.sub(rf"^((?:\[\*|vars\(|list\()*){re.escape(name)}\b", lambda x: x[1] + start, expr)
