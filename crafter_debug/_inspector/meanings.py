"""Keeps the meaning of a row of the tree when it is handed to `why` or `history`.

The tree shows the variables of any stack frame at any tick. Those two operations give a name the
meaning that it has in the live game. Where that is another variable, such as another `self`, the
name is replaced: a global by its module's attribute, and a local variable by a handle.
"""

from __future__ import annotations

import re
from typing import Any

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_PAGE
from .host_link import Asking

_MOST_FRAMES = 50


async def lasting_expression(
    host: Asking, expr: str, name: str, stack_frame: int, is_global: bool, **moment: Any
) -> str:
    """`expr` begins at the variable `name` of that frame. `moment` may have a past `tick`."""
    shown = await host.ask("locals", stack_frame=stack_frame, limit=1, **moment)
    in_sight = shown["traceback"] or shown["stack"]
    numbers = [each["stack_frame"] for each in in_sight]
    if stack_frame not in numbers:  # A launcher has the loop.
        return expr
    in_sight = in_sight[numbers.index(stack_frame) :]
    frame, _ = (None, None) if is_global else await _owner(host, name, in_sight, moment)
    stack = (await host.ask("locals", limit=1))["stack"]
    owner, kind = await _owner(host, name, stack, {})
    if frame is None or frame["function"] == "<module>":
        frame = frame or in_sight[0]
        is_hidden = owner is not None and owner["function"] != "<module>"
        if not is_hidden and (owner or [*stack, frame][0])["file"] == frame["file"]:
            return expr
        home = await host.ask("locals", stack_frame=frame["stack_frame"], limit=1, **moment)
        return _with_start(expr, name, f"{home['module']}.{name}")
    is_past = moment.get("tick") is not None
    is_same = owner is not None and all(owner[x] == frame[x] for x in ("file", "function"))
    if owner is not None and not is_past and owner["stack_frame"] == frame["stack_frame"]:
        return expr
    asked = {"expr": name, "stack_frame": stack_frame, "limit": 1, "handle": True}
    value = await host.read_one("inspect", asked, moment)
    if is_same and is_past and (name != "self" or value["type"] == kind):
        return expr
    if not value["total"]:
        raise DebugError(
            "unsupported",
            f"`{name}` is a local variable of {frame['function']}, which is not what that name "
            "means in the live game. Go on from a tick at which that function is the innermost.",
        )
    return _with_start(expr, name, value["handle"])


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
