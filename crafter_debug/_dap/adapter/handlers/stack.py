"""Requests about threads, frames and source files."""

from __future__ import annotations

from typing import Any

from msgspec import field

from ...._format.rendering import escape_control_chars
from ...._protocol.errors import DebugError
from ..references import Frame
from ..session import GAME_THREAD, EditorSession
from ..table import Arguments, handles
from .breaking import SourceFile
from .moving import OnThread


@handles("threads")
async def threads(session: EditorSession, args: Arguments) -> object:
    known = sorted(session.threads.values())
    if not known and session.game is not None:
        known = [(GAME_THREAD, "MainThread")]
    return {
        "threads": [{"id": number, "name": escape_control_chars(name)} for number, name in known]
    }


class StackTrace(OnThread):
    start_frame: int = 0
    levels: int = 0


@handles("stackTrace")
async def stack_trace(session: EditorSession, args: StackTrace) -> object:
    of_libraries = []
    if args.thread_id == GAME_THREAD:
        stop = session.require_stop()
        stack = stop.stack
        if "traceback" in stop.facts:
            stack = (await session.ask("locals", limit=1))["traceback"] or stack
            of_libraries = [each for each in stack if each not in stop.stack]
    else:
        stack = await _glimpse(session, args.thread_id)
    page = stack[max(args.start_frame, 0) :][: args.levels if args.levels > 0 else None]
    frames = [
        {
            "id": session.references.add(Frame(each["stack_frame"], each.get("lasting", False))),
            "name": each["function"],
            "source": session.editor.source_of(each["file"])
            # An editor then opens the game's innermost line, and not the library's.
            | ({"presentationHint": "deemphasize"} if each in of_libraries else {}),
            "line": each["line"] + session.editor.line_offset,
            "column": session.editor.column,
        }
        for each in page
    ]
    return {"stackFrames": frames, "totalFrames": len(stack)}


async def _glimpse(session: EditorSession, thread: int) -> list[dict[str, Any]]:
    """Of a thread that runs on."""
    for each in (await session.ask("stack"))["threads"]:
        if session.threads.get(each["id"], (None,))[0] == thread:
            return [frame for frame in each["frames"] if not frame["debugger"]]
    raise DebugError("not_found", f"There is no thread {thread}. Ask for the threads again.")


@handles("exceptionInfo")
async def exception_info(session: EditorSession, args: Arguments) -> object:
    if "traceback" not in (facts := session.require_stop().facts):
        raise DebugError("bad_request", "The game has not stopped on an exception.")
    text = escape_control_chars(facts.get("error", facts["message"]))
    return {
        "exceptionId": facts["type"],
        "description": text,
        "breakMode": "unhandled" if facts.get("uncaught", True) else "always",
        "details": {"message": text, "stackTrace": escape_control_chars(facts["traceback"])},
    }


class SourceArguments(Arguments):
    source: SourceFile = field(default_factory=SourceFile)
    source_reference: int = 0


@handles("source")
async def source(session: EditorSession, args: SourceArguments) -> object:
    file = session.editor.file_of(args.source.source_reference or args.source_reference)
    content = await session.ask(
        "source", file=file or session.editor.path_of(args.source.path or "")
    )
    return {"content": content, "mimeType": "text/x-python"}


class ModulesArguments(Arguments):
    start_module: int = 0
    module_count: int = 0


@handles("modules")
async def modules(session: EditorSession, args: ModulesArguments) -> object:
    loaded = await session.ask("modules")
    page = loaded[max(args.start_module, 0) :][
        : args.module_count if args.module_count > 0 else None
    ]
    listed = [
        {"id": x["name"], "name": x["name"], "path": x["file"], "isUserCode": x["app"]}
        for x in page
    ]
    return {"modules": listed, "totalModules": len(loaded)}


@handles("loadedSources")
async def loaded_sources(session: EditorSession, args: Arguments) -> object:
    files = dict.fromkeys(each["file"] for each in await session.ask("modules"))
    return {"sources": [session.editor.source_of(file) for file in files]}
