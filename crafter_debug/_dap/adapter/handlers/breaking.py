"""Requests that set breakpoints."""

from __future__ import annotations

import ast
import os
import re
from pathlib import Path
from typing import Any

from ...._protocol import syntax
from ...._protocol.errors import DebugError, unknown
from ...._protocol.limits import MAX_PAGE
from ..references import Frame, Report, Value, VariableScope
from ..session import EditorSession
from ..table import Arguments, handles
from .variables import child_of


class BreakOptions(Arguments, kw_only=True):
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None

    def params(self, **place: str) -> dict[str, Any]:
        given = {"condition": self.condition, "hits": self.hit_condition, "log": self.log_message}
        return place | {name: text for name, text in given.items() if text and text.strip()}


class SourceFile(Arguments):
    path: str | None = None
    source_reference: int | None = None


class AtLine(BreakOptions, kw_only=True):
    line: int


class SetBreakpoints(Arguments):
    source: SourceFile
    breakpoints: list[AtLine] = []
    lines: list[int] = []


@handles("setBreakpoints")
async def set_breakpoints(session: EditorSession, args: SetBreakpoints) -> object:
    if not args.source.path:
        raise DebugError("unsupported", "A breakpoint needs a file. Use a function breakpoint.")
    path = Path(session.editor.path_of(args.source.path)).absolute()
    session.editor.note_spelling(path)
    requested: list[tuple[dict[str, Any], int | None]] = []
    for each in args.breakpoints or [AtLine(line=line) for line in args.lines]:
        line = each.line - session.editor.line_offset
        requested.append((each.params(at=f"{path}:{line}"), line))
    group = f"file {os.path.normcase(path)}"
    return {"breakpoints": await session.breakpoints.replace(group, requested)}


class InFunction(BreakOptions, kw_only=True):
    name: str


class SetFunctionBreakpoints(Arguments):
    breakpoints: list[InFunction] = []


@handles("setFunctionBreakpoints")
async def set_function_breakpoints(session: EditorSession, args: SetFunctionBreakpoints) -> object:
    return await _replace(
        session, "function", [x.params(function=x.name) for x in args.breakpoints]
    )


async def _replace(
    session: EditorSession, group: str, requested: list[dict[str, Any]]
) -> dict[str, Any]:
    return {"breakpoints": await session.breakpoints.replace(group, [(x, None) for x in requested])}


class Filter(Arguments):
    filter_id: str
    condition: str | None = None


class SetExceptionBreakpoints(Arguments):
    filters: list[str] = []
    filter_options: list[Filter] = []


@handles("setExceptionBreakpoints")
async def set_exception_breakpoints(
    session: EditorSession, args: SetExceptionBreakpoints
) -> object:
    names = []
    for each in [*(Filter(filter_id=name) for name in args.filters), *args.filter_options]:
        if each.filter_id not in (known := ("raised", "uncaught")):
            raise unknown("filter", each.filter_id, known, "Use raised or uncaught.")
        classes = (each.condition or "").strip() or "any"
        names.append(classes if each.filter_id == "raised" else "uncaught")
    return await _replace(session, "exception", [{"exception": name} for name in names])


class DataBreakpointInfo(Arguments):
    name: str
    variables_reference: int = 0
    frame_id: int | None = None


@handles("dataBreakpointInfo")
async def data_breakpoint_info(session: EditorSession, args: DataBreakpointInfo) -> object:
    """The value is compared between ticks, so its expression must mean the same there."""
    expr: str | None = args.name
    if args.variables_reference:
        owner = session.references.get(args.variables_reference)
        if isinstance(owner, VariableScope) and owner.globals:
            page = await session.ask("locals", stack_frame=owner.frame.stack_frame, limit=1)
            expr = f"{page['module']}.{args.name}"
        elif isinstance(owner, VariableScope):
            expr = None if owner.frame.lasting is False else args.name
        elif isinstance(owner, Value):
            expr = await _lasting_path(session, owner, args.name)
        elif owner != Report("Watches"):
            return {"dataId": None, "description": "This is no value of the game's."}
    elif await _names_a_passing_local(session, args.name, session.references.frame(args.frame_id)):
        expr = None
    if expr is None:
        advice = "Watch an object's attribute, or set a breakpoint with a condition."
        return {"dataId": None, "description": f"It does not last until the tick's end. {advice}"}
    description = f"{args.name}, compared after each tick"
    can_persist = not re.match(r"_\d", expr)
    return {
        "dataId": expr,
        "description": description,
        "accessTypes": ["write"],
        "canPersist": can_persist,
    }


async def _names_a_passing_local(session: EditorSession, expr: str, frame: Frame) -> bool:
    if frame.lasting is not False:
        return False
    try:
        tree = syntax.parse(expr.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    page = await session.ask("locals", stack_frame=frame.stack_frame, limit=MAX_PAGE)
    return any(child["name"] in names for child in page["children"])


async def _lasting_path(session: EditorSession, owner: Value, name: str) -> str:
    if not owner.frame.lasting:
        where: dict[str, Any] = {"expr": owner.expr, "stack_frame": owner.frame.stack_frame}
        owner = owner._replace(expr=(await session.ask("inspect", handle=True, **where))["handle"])
    return await child_of(session, owner, name)


class OnData(BreakOptions, kw_only=True):
    data_id: str
    access_type: str | None = None

    def problem(self) -> str | None:
        if self.access_type not in (None, "write"):
            return "Only changes can be watched. Use the access type `write`."
        if self.params():
            advice = "Type `:break --when CONDITION` in the debug console."
            return f"A data breakpoint takes no condition. {advice}"
        return None


class SetDataBreakpoints(Arguments):
    breakpoints: list[OnData] = []


@handles("setDataBreakpoints")
async def set_data_breakpoints(session: EditorSession, args: SetDataBreakpoints) -> object:
    problems = [each.problem() for each in args.breakpoints]
    requested = [{"on_change": each.data_id} for each in args.breakpoints if not each.problem()]
    made = iter((await _replace(session, "data", requested))["breakpoints"])
    failed = {"verified": False, "reason": "failed"}
    return {"breakpoints": [failed | {"message": x} if x else next(made) for x in problems]}
