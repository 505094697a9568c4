"""Requests that show and set variables."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from ...._format.rendering import escape_control_chars, one_line, parts_of, short_repr
from ...._protocol.errors import DebugError, unknown
from ...._protocol.limits import MAX_PAGE
from ..references import Copy, Frame, Report, Value, VariableScope
from ..session import EditorSession
from ..table import Arguments, handles

_MOST_UNPAGED = 5_000
_MOST_NAMED = 200  # A larger map is shown in pages too.
_RECENT = 50
_LOOP_FACTS = (
    "tick",
    "frame",
    "state",
    "fps",
    "speed",
    "generation",
    "engine",
    "tape",
    "checkpoints",
)


class Scopes(Arguments):
    frame_id: int


@handles("scopes")
async def scopes(session: EditorSession, args: Scopes) -> object:
    add = session.references.add
    listed: list[dict[str, Any]] = []
    if (
        isinstance(frame := session.references.get(args.frame_id), Frame)
        and frame.stack_frame is not None
    ):
        listed += [
            {
                "name": "Locals",
                "presentationHint": "locals",
                "variablesReference": add(VariableScope(frame, False)),
            },
            {"name": "Globals", "variablesReference": add(VariableScope(frame, True))},
        ]
    for name in ("Watches", "Frame loop", "Recent output"):
        listed.append({"name": name, "variablesReference": add(Report(name))})
    return {"scopes": [scope | {"expensive": False} for scope in listed]}


class Page(Arguments):
    variables_reference: int
    filter: str | None = None
    start: int = 0
    count: int = 0


@handles("variables")
async def variables(session: EditorSession, args: Page) -> object:
    owner, start = session.references.get(args.variables_reference), max(args.start, 0)
    most = min(args.count, _MOST_UNPAGED) if args.count > 0 else _MOST_UNPAGED
    is_indexed = isinstance(owner, Value) and owner.is_indexed
    if args.filter == ("named" if is_indexed else "indexed"):
        return {"variables": []}
    if isinstance(owner, VariableScope | Value):
        listed = [
            {"name": one_line(child["name"]), "evaluateName": child["expr"]}
            | describe(session, child, owner.frame)
            async for child in _children(session, owner, start, most + (args.count <= 0))
        ]
        if len(listed) > most:
            listed[most] = {
                "name": "...",
                "value": "more; evaluate a slice",
                "variablesReference": 0,
            }
        return {"variables": listed}
    if isinstance(owner, Frame):
        raise DebugError("bad_request", "That is a stack frame. Ask for its scopes.")
    parts = (
        await _report(session, owner.name) if isinstance(owner, Report) else parts_of(owner.value)
    )
    return {"variables": [_copied(session, name, part) for name, part in parts[start:][:most]]}


async def _children(
    session: EditorSession, owner: VariableScope | Value, start: int, most: int
) -> AsyncIterator[dict[str, Any]]:
    which: dict[str, Any] = (
        {"expr": owner.expr} if isinstance(owner, Value) else {"globals": owner.globals}
    )
    end = start + most
    at: int | None = start
    while at is not None and at < end:
        page = await session.ask(
            "inspect" if "expr" in which else "locals",
            stack_frame=owner.frame.stack_frame,
            offset=at,
            limit=min(end - at, MAX_PAGE),
            short=True,
            **which,
        )
        for child in page["children"]:
            yield child
        at = page["next"]


def describe(session: EditorSession, summary: dict[str, Any], frame: Frame) -> dict[str, Any]:
    shown = {"value": one_line(short_repr(summary["value"], 400)), "type": summary["type"]}
    if not (total := summary["total"]):
        return shown | {"variablesReference": 0}
    is_indexed = summary["indexed"] or total > _MOST_NAMED
    number = session.references.add(Value(summary["expr"], frame, is_indexed))
    size = "indexedVariables" if is_indexed else "namedVariables"
    return shown | {"variablesReference": number, size: min(total, 2**31 - 1)}


async def _report(session: EditorSession, name: str) -> list[tuple[str, Any]]:
    if name == "Watches":
        return list((await session.ask("get", short=True)).items())
    if name == "Frame loop":
        status = await session.ask("status")
        return [(key, status[key]) for key in _LOOP_FACTS if status.get(key) is not None]
    entries = (await session.ask("log", last=_RECENT))["entries"]
    return [(f"{x['seq']} {x['kind']}, tick {x['tick']}", x["message"]) for x in entries]


def _copied(session: EditorSession, name: str, value: Any) -> dict[str, Any]:
    number = session.references.add(Copy(value)) if parts_of(value) else 0
    return {
        "name": one_line(name),
        "value": escape_control_chars(short_repr(value, 400)),
        "variablesReference": number,
    }


async def child_of(session: EditorSession, owner: Value | VariableScope, name: str) -> str:
    """The expression for the child that the editor knows by `name`."""
    at = (
        int(name)
        if getattr(owner, "is_indexed", False) and name.isdecimal() and len(name) < 15
        else 0
    )
    names = []
    for start, most in ((at, 1), (0, _MOST_UNPAGED)):
        async for child in _children(session, owner, start, most):
            if one_line(child["name"]) == name:
                return str(child["expr"])
            names.append(child["name"])
    raise unknown("part", name, names, "Ask for the variables again.")


async def assign(session: EditorSession, target: str, value: str, frame: Frame) -> dict[str, Any]:
    """`value` is an expression, which is how values are shown."""
    await session.ask("exec", code=f"{target} = (\n{value}\n)", stack_frame=frame.stack_frame)
    now = await session.ask(
        "inspect", expr=target, limit=1, short=True, stack_frame=frame.stack_frame
    )
    return describe(session, now, frame)


class SetVariable(Arguments):
    variables_reference: int
    name: str
    value: str


@handles("setVariable")
async def set_variable(session: EditorSession, args: SetVariable) -> object:
    owner = session.references.get(args.variables_reference)
    if isinstance(owner, Value | VariableScope):
        return await assign(
            session, await child_of(session, owner, args.name), args.value, owner.frame
        )
    if owner != Report("Watches"):
        raise DebugError("unsupported", "This is only a report. Assign in the debug console.")
    change = await session.ask("set", target=args.name, text=args.value.strip("'"))
    return {"value": escape_control_chars(short_repr(change["new"], 400))}
