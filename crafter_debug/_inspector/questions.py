"""What a page may ask. Most questions are an operation, with the game's values turned into text.

`page/questions.d.ts` has the types of the answers, for the page's side.
"""

from __future__ import annotations

import ast
import shlex
from collections.abc import Awaitable, Callable
from typing import Any

import trio

from .._client.listing import listing
from .._discovery.search import NoHost, instances, locate
from .._format.draws import pick_notes
from .._format.profiles import caveat_text
from .._format.rendering import entry_text, escape_control_chars
from .._protocol import syntax
from .._protocol.errors import DebugError, shorten
from . import meanings, showing, sources
from .host_link import Asking

#: Their results hold none of the game's values that the page shows.
_AS_THEY_ARE = {
    *("status", "changes", "tick_times", "screenshot", "film", "overlay", "hold", "mark"),
    *("pause", "resume", "step", "speed", "seek", "next", "into", "out"),
    *("add_break", "remove_break"),
}


async def answer(host: Asking, question: str, params: dict[str, Any]) -> Any:
    if question in _AS_THEY_ARE:
        return await host.ask(question, **params)
    if question not in _QUESTIONS:
        raise DebugError("bad_request", f"There is no question {shorten(question)!r}.")
    return await _QUESTIONS[question](host, **params)


async def _hosts(host: Asking) -> list[dict[str, Any]]:
    running, wanted = await trio.to_thread.run_sync(instances), host.link.wanted
    rows = await trio.to_thread.run_sync(listing, running)
    try:
        ids = [(await trio.to_thread.run_sync(locate, wanted)).id]
    except NoHost:
        ids = []
    return [row | {"is_wanted": row["id"] in ids} for row in rows]


async def _describe(host: Asking) -> dict[str, Any]:
    found = await host.ask("describe")
    for command in found["commands"]:
        for schema in command["schema"]["properties"].values():
            if "default" in schema:
                schema["default"] = showing.line(schema["default"])
    return dict(found) | {"operations": [each["name"] for each in found["operations"]]}


async def _log(host: Asking, since: int) -> dict[str, Any]:
    found = await host.ask("log", since=since)
    for entry in found["entries"]:
        entry["message"], entry["fields"] = escape_control_chars(entry_text(entry)), {}
    return dict(found)


async def _keys(host: Asking, version: int, known: int) -> list[tuple[int, str, bool]]:
    tape = (await host.ask("status"))["tape"]
    return host.link.taped_keys.since(tape["path"], version, known) if tape else []


async def _read(host: Asking, requests: list[dict[str, Any]], **moment: Any) -> dict[str, Any]:
    """Each reply has the `rows` of a listing, and for `inspect` the value's `own` row too."""
    for each in requests:
        each["params"]["short"] = True
    found = await host.ask("read", requests=requests, **moment)

    def shown(result: dict[str, Any]) -> dict[str, Any]:
        is_search = "matches" in result
        rows = [*map(showing.row, result["matches"])] if is_search else showing.children(result)
        return {
            "own": showing.row(result) if "value" in result else None,
            "rows": rows,
            "total": result.get("total", len(rows)),
            "is_complete": result.get("complete", True),
            "stack": result.get("traceback") or result.get("stack", []),
            "error": None,
        }

    failed: dict[str, Any] = {"own": None, "rows": [], "total": 0, "is_complete": True, "stack": []}
    replies = [
        failed | {"error": x["error"]["message"]} if x["error"] else shown(x["result"])
        for x in found["replies"]
    ]
    return {"tick": found["tick"], "replies": replies}


async def _set(host: Asking, **params: Any) -> dict[str, Any]:
    return {"notice": (await host.ask("set", **params)).get("notice")}


async def _evaluate(
    host: Asking, code: str, changes: bool, stack_frame: int | None = None, **moment: Any
) -> dict[str, Any]:
    """An expression is only read, unless it `changes` the game. A statement is always an edit."""
    how = {"short": True, "stack_frame": stack_frame}
    if not changes and _is_expression(code):
        return {"text": showing.lines(await host.read_one("get", {"expr": code, **how}, moment))}
    if moment.get("tick") is not None:
        message = "The past can only be read. Go on from here, or back to now, to change the game."
        raise DebugError("bad_request", message)
    done = await host.ask("exec", code=code, **how)
    value = "" if done["value"] is None else showing.lines(done["value"])
    return {"text": escape_control_chars(done["output"]) + value, "notice": done.get("notice")}


def _is_expression(code: str) -> bool:
    """Code with a mistake counts as one, so that the host reports that and changes nothing."""
    try:
        body = syntax.parse(code.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True
    return len(body) == 1 and isinstance(body[0], ast.Expr)


async def _call(host: Asking, name: str, words: list[str], more: str) -> dict[str, Any]:
    try:
        words = words + shlex.split(more)
    except ValueError as error:
        raise DebugError("bad_request", f"{error}. Close each quote that you open.") from None
    return {"text": showing.lines(await host.ask("call", name=name, words=words))}


async def _pick(host: Asking, **params: Any) -> dict[str, Any]:
    found = await host.ask("pick", **params)
    for draw in found["draws"]:
        draw["value"] = None if draw["value"] is None else showing.line(draw["value"])
    return {"tick": found["tick"], "draws": found["draws"], "notes": [*pick_notes(found)]}


async def _why(host: Asking, **params: Any) -> dict[str, Any]:
    found = await host.ask("why", **params)
    for change in (found, *found["writes"]):
        change["old"], change["new"] = showing.line(change["old"]), showing.line(change["new"])
    return dict(found)


async def _history(host: Asking, expr: str, **span: Any) -> list[dict[str, Any]]:
    """The span's first value, and each change."""
    found = await host.ask("history", exprs=[expr], changes=True, **span)
    if found["dropped"]:
        message = f"{shorten(expr)} is too large to plot on every tick. Pin a part of it."
        raise DebugError("too_large", message)
    return [*map(showing.sample, found["ticks"], found["values"][expr])]


async def _profile(host: Asking, **params: Any) -> dict[str, Any]:
    found = await host.ask("profile", **params)
    slowest = [each | {"remark": caveat_text(each)} for each in found["slowest"]]
    return dict(found) | {"slowest": slowest}


_QUESTIONS: dict[str, Callable[..., Awaitable[Any]]] = {
    "hosts": _hosts,
    "describe": _describe,
    "log": _log,
    "keys": _keys,
    "read": _read,
    "set": _set,
    "evaluate": _evaluate,
    "call": _call,
    "pick": _pick,
    "why": _why,
    "history": _history,
    "profile": _profile,
    "files": sources.files,
    "source": sources.source,
    "lasting_expression": meanings.lasting_expression,
}
