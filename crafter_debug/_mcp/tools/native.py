"""The tools that drive another debugger."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

from msgspec import Meta

from ..._dap.client.breakpoints import AdapterBreakpoint
from ..._dap.client.debugger import PATIENCE, Debugger, Move, place_of
from ..._dap.client.inspection import View, at_line
from ..._dap.client.presets import PRESETS, Target, adapter_for
from ..._discovery.search import locate
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._protocol.limits import DEFAULT_PAGE, DEFAULT_TIMEOUT
from ..._protocol.messages import drop_none
from ..results import Outcome
from ..tool import TIMEOUT, Field, ServerState, Tool, exactly_one, optional, tool

_Count = Annotated[int, Meta(ge=1, le=2_048)]
_WHERE: tuple[Field, ...] = (optional("thread", int), ("stack_frame", ops.Index, 0))
_OUTPUT_PAGE = 6_000

Act = Callable[[Debugger, Any], Awaitable[Any]]


async def _with_snapshot(server: ServerState, number: int | None, act: Act, args: Any) -> Outcome:
    with server.debuggers.use(number) as (number, debugger):
        result, error = None, None
        try:
            result = await act(debugger, args)
        except DebugError as failure:
            error = failure
        except (KeyError, TypeError, ValueError, AttributeError) as fault:
            error = DebugError(
                "failed", f"The adapter's answer is not as the protocol has it: {fault!r}"
            )
        PATIENCE.set(DEFAULT_TIMEOUT)
        return Outcome(result, (), error, debugger={"id": number} | await debugger.snapshot())


def _on_debugger(*fields: Field) -> Callable[[Act], Tool]:
    def declare(act: Act) -> Tool:
        @tool(*fields, optional("debugger", int), TIMEOUT, on_game=False)
        @functools.wraps(act)
        async def run(server: ServerState, args: Any) -> Outcome:
            PATIENCE.set(args.timeout or DEFAULT_TIMEOUT)
            return await _with_snapshot(server, args.debugger, act, args)

        return run

    return declare


@tool(
    optional("program", str),
    ("args", list[str], []),
    optional("cwd", str),
    optional("env", dict[str, str]),
    ("stop_on_entry", bool, False),
    optional("attach", int | str),
    ("breakpoints", list[str], []),
    ("adapter", Literal[tuple(PRESETS)], "lldb-dap"),
    optional("command", list[str]),
    optional("configuration", dict[str, Any]),
    TIMEOUT,
    on_game=False,
)
async def native_start(server: ServerState, args: Any) -> Outcome:
    """Debug C or C++, or a crash in an extension: launch a `program` (or a .py script), or `attach`
    to a pid or a game's name. `breakpoints` are "file.c:42" or function names. It waits `timeout`
    seconds (3) for a first stop. `command` runs any other DAP adapter, and `configuration` adds
    to its launch or attach request. Every native result says in `debugger` where it stands."""
    if args.configuration is None:
        exactly_one(args, "program", "attach")
    is_pid = args.attach is None or str(args.attach).isdecimal()
    pid = (args.attach and int(args.attach)) if is_pid else locate(args.attach).pid
    adapter = adapter_for(args.adapter, args.command)
    target = Target(args.program, tuple(args.args), args.cwd, args.env, args.stop_on_entry, pid)
    configuration = adapter.configuration(target) | (args.configuration or {})
    request = configuration.get("request") or ("launch" if pid is None else "attach")
    first = [
        at_line(x, args.cwd, {}) if x.rpartition(":")[2].isdecimal() else _in_function(x, {})
        for x in args.breakpoints
    ]

    async def start(debugger: Debugger, args: Any) -> Any:
        await debugger.start(server.debuggers.nursery, request, configuration, first)
        await debugger.await_stop(args.timeout or 3)
        return _listed(debugger) or None

    return await _with_snapshot(server, server.debuggers.add(Debugger(adapter)), start, args)


def _in_function(name: str, options: dict[str, Any]) -> AdapterBreakpoint:
    return AdapterBreakpoint("function", name, {"name": name} | options)


def _listed(debugger: Debugger) -> list[dict[str, Any]]:
    return [each.describe() for each in debugger.breakpoints.all]


@_on_debugger(
    *(optional(name, str) for name in ("at", "function", "instruction", "data", "condition")),
    optional("hits", int | str),
    optional("remove", int | Literal["all"]),
    *_WHERE,
)
async def native_break(debugger: Debugger, args: Any) -> Any:
    """Add one breakpoint: `at` "file.c:42", in a `function`, at an `instruction` address, or on
    writes to the variable `data`, such as "ball.x". Or `remove` one. Returns those that are set."""
    view, hits = _view(debugger, args), None if args.hits is None else str(args.hits)
    options = drop_none({"condition": args.condition, "hitCondition": hits})
    kinds, new = ("at", "function", "instruction", "data"), None
    if any(getattr(args, kind) for kind in kinds) or options:
        match exactly_one(args, *kinds):
            case "at":
                new = at_line(args.at, debugger.cwd, options)
            case "function":
                new = _in_function(args.function, options)
            case "instruction":
                arguments = {"instructionReference": await view.address(args.instruction)}
                new = AdapterBreakpoint("instruction", args.instruction, arguments | options)
            case _:
                new = await view.on_write(args.data, options)
        debugger.breakpoints.check(new, without=args.remove)
    if args.remove is not None:
        await debugger.breakpoints.remove(args.remove)
    if new is not None:
        await debugger.breakpoints.add(new)
    return _listed(debugger)


def _view(debugger: Debugger, args: Any) -> View:
    return View(debugger, args.thread, args.stack_frame)


@_on_debugger(("action", Move | Literal["terminate"]), optional("thread", int))
async def native_control(debugger: Debugger, args: Any) -> None:
    """Resume, pause or step, and wait `timeout` seconds (10) for the next stop; `resume` on a
    running program only waits, and a stop that you have not seen is shown before any move.
    `terminate` ends a launched program, and leaves an attached one."""
    await (
        debugger.close() if args.action == "terminate" else debugger.move(args.action, args.thread)
    )


def _variable(each: dict[str, Any]) -> str:
    kind = f": {each['type']}" if each.get("type") else ""
    more = f" (reference {each['variablesReference']})" if each.get("variablesReference") else ""
    return (
        f"{each['name']}{kind} = {shorten(str(each.get('value', each.get('result'))), 300)}{more}"
    )


async def _stack(view: View, args: Any) -> list[str]:
    frames = await view.debugger.frames(view.thread, args.offset, args.limit or DEFAULT_PAGE)
    return [f"#{number} {place_of(frame)}" for number, frame in enumerate(frames, args.offset)]


async def _variables(view: View, args: Any) -> list[str]:
    return [
        *map(
            _variable, await view.variables(args.reference, args.offset, args.limit or DEFAULT_PAGE)
        )
    ]


async def _scopes(view: View, args: Any) -> list[str]:
    return [f"{x['name']} (reference {x['variablesReference']})" for x in await view.scopes()]


async def _threads(view: View, args: Any) -> list[str]:
    return [f"{x['id']} {x['name']}" for x in (await view.debugger.ask("threads"))["threads"]]


async def _disassembly(view: View, args: Any) -> list[str]:
    found = await view.disassemble(args.address, args.offset, args.limit or 20)
    return [f"{x['address']}  {' '.join(x['instruction'].split())}" for x in found]


async def _memory(view: View, args: Any) -> Any:
    return await view.read(getattr(args, exactly_one(args, "address")), args.limit or 64)


async def _files(view: View, args: Any) -> list[str]:
    request = "modules" if args.show == "modules" else "loadedSources"
    view.debugger.require(f"{request[0].upper()}{request[1:]}Request")
    found = (await view.debugger.ask(request))[args.show][args.offset :][
        : args.limit or DEFAULT_PAGE
    ]
    return [each.get("path") or each.get("name") for each in found]


async def _output(view: View, args: Any) -> str:
    output = view.debugger.output
    end = max(len(output) - args.offset, 0)
    return output[max(end - _OUTPUT_PAGE, 0) : end].decode(errors="replace")


_SHOWS = {
    "variables": _variables,
    "stack": _stack,
    "threads": _threads,
    "scopes": _scopes,
    "disassembly": _disassembly,
    "memory": _memory,
    "modules": _files,
    "sources": _files,
    "output": _output,
}


@_on_debugger(
    ("show", Literal[tuple(_SHOWS)], "variables"),
    optional("reference", int),
    optional("address", str),
    optional("limit", _Count),
    ("offset", ops.Index, 0),
    *_WHERE,
)
async def native_get(debugger: Debugger, args: Any) -> Any:
    """Look at the stopped thread's top frame, or at another. `variables` are its locals, or the
    parts of a `reference`. `memory` and `disassembly` take an `address`: a number, or an expression
    such as "&ball". `limit` and `offset` page; for `output`, `offset` is bytes from its end."""
    return await _SHOWS[args.show](_view(debugger, args), args)


@_on_debugger(
    optional("expr", str),
    optional("console", str),
    optional("write", str),
    optional("address", str),
    optional("request", str),
    ("arguments", dict[str, Any], {}),
    *_WHERE,
)
async def native_evaluate(debugger: Debugger, args: Any) -> Any:
    """Evaluate `expr` in the program's language; run a `console` command of the debugger's, or
    a Python statement; `write` hex bytes at an `address`; or send any DAP `request`."""
    view = _view(debugger, args)
    match exactly_one(args, "expr", "console", "write", "request"):
        case "expr":
            return _variable({"name": args.expr} | await view.evaluate(args.expr))
        case "console":
            return (await view.evaluate(args.console, "repl"))["result"]
        case "request":
            return await debugger.ask(args.request, **args.arguments)
    try:
        data = bytes.fromhex(args.write.replace("0x", "").replace(",", " "))
    except ValueError:
        raise DebugError("bad_request", 'Give the bytes in hex, such as "2a 00 00 00".') from None
    return {"written": await view.write(getattr(args, exactly_one(args, "address")), data)}
