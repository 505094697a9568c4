"""The public surface, a fact a line. Run as a script, it adds what is new to surface.txt."""

import collections
import dataclasses
import inspect
import json
import os
import re
import tempfile
import typing
from pathlib import Path
from unittest.mock import Mock

import click
import msgspec
import trio
from support import ROOT, Local, cli_json

import crafter_debug as debug
from crafter_debug import _pytest_plugin, testing
from crafter_debug._cli.main import ALIASES, main
from crafter_debug._client.async_methods import AsyncMethods
from crafter_debug._dap.adapter.handlers.lifecycle import Attach, Launch
from crafter_debug._explore.coverage import Function
from crafter_debug._format.exploring import as_data
from crafter_debug._mcp.games import Games
from crafter_debug._mcp.tools import TOOLS
from crafter_debug._plans import text as plan_text
from crafter_debug._protocol.choices import EntryKind, State
from crafter_debug._protocol.errors import Code
from crafter_debug._protocol.export_result import ExportResult, LeftOut
from crafter_debug._protocol.operations import OPERATIONS
from crafter_debug._protocol.requests import Envelope

PINNED = ROOT / "tests/surface.txt"
REQUIRED = inspect.Parameter.empty
VERBS = {name: main.get_command(None, name) for name in main.list_commands(None)}
#: With these, one of our processes speaks to another.
PRIVATE = {"verb ui --beside = None", "variable CRAFTER_DEBUG_SUPERVISOR"}


def pinned():
    return {line for line in PINNED.read_text().splitlines() if not line.startswith("#")}


def with_default(name, default):
    return name if default is REQUIRED else f"{name} = {default!r}"


def defaults_of(struct):
    found = {}
    for field in msgspec.structs.fields(struct):
        default = field.default_factory() if callable(field.default_factory) else field.default
        found[field.encode_name] = REQUIRED if field.required else default
    return found


def default_of(parameter):
    """Of a verb's."""
    return REQUIRED if parameter.required else parameter.to_info_dict()["default"]


def signature(name, function):
    yield name + " (async)" * inspect.iscoroutinefunction(function)
    parameters = [x for x in inspect.signature(function).parameters.values() if x.name != "self"]
    for at, each in enumerate(parameters):
        place = {each.KEYWORD_ONLY: "", each.VAR_KEYWORD: "**", each.VAR_POSITIONAL: "*"}
        yield f"{name} {place.get(each.kind, f'#{at} ')}{with_default(each.name, each.default)}"


def keys_of(name, cls):
    """Its public fields or keys, and the words that each may be."""
    for key, hint in typing.get_type_hints(cls).items():
        if key[0] != "_":
            yield f"{name}.{key}"
            yield from (f"{name}.{key}: {word}" for word in words_in(hint))


def members(name, cls):
    yield name
    private_bases = [AsyncMethods] * issubclass(cls, AsyncMethods)
    for key, member in collections.ChainMap(*map(vars, [cls, *private_bases])).items():
        if inspect.isfunction(member) and (key[0] != "_" or key.endswith(("enter__", "exit__"))):
            yield from signature(f"{name}.{key}", member) if key[0] != "_" else [f"{name}.{key}"]
        elif isinstance(member, property):
            yield f"{name}.{key}"
    if dataclasses.is_dataclass(cls):
        yield from keys_of(name, cls)
    elif cls is debug.Findings:
        yield from [*keys_of(name, cls), *signature(name, cls)]
    elif cls not in (debug.Client, debug.Exchange, testing.Game):  # Users are handed those.
        yield from signature(name, cls)


def python():
    for prefix, module in (("", debug), ("testing.", testing)):
        for name in module.__all__:
            value = getattr(module, name)
            yield from (members if inspect.isclass(value) else signature)(prefix + name, value)
    for name in debug.results.__all__:
        yield f"results.{name}"
        yield from keys_of(f"results.{name}", getattr(debug.results, name))
    with testing.Harness(tick=int) as harness:
        made = {"testing.Harness": harness, "Session": harness.session}
        made |= {"testing.Inbox": testing.Inbox(), "DebugError": debug.DebugError("busy", "")}
        for name, value in made.items():
            yield from (f"{name}.{key}" for key in vars(value) if key[0] != "_")


def pytest_plugin():
    _pytest_plugin.pytest_addoption(parser := Mock())
    yield from (call.args[0] for call in parser.getgroup().addoption.call_args_list)
    yield _pytest_plugin.launch_game.__name__


def verbs():
    yield from (f"{alias} = {name}" for alias, name in ALIASES.items())
    for name, verb in VERBS.items():
        yield name
        arguments = [x for x in verb.params if isinstance(x, click.Argument)]
        for each in verb.params:
            spellings = (
                [f"#{arguments.index(each)}{'...' * (each.nargs < 0)}"]
                if each in arguments
                else each.opts + each.secondary_opts
            )
            for spelling in spellings:
                yield f"{name} {with_default(spelling, default_of(each))}"
            yield from (f"{name} {spellings[0]}: {x}" for x in getattr(each.type, "choices", ()))


def words_in(hint):
    if typing.get_origin(hint) is typing.Literal:
        return typing.get_args(hint)
    return [word for part in typing.get_args(hint) for word in words_in(part)]


def structs(table):
    for name, struct in table.items():
        yield name
        for key, default in defaults_of(struct).items():
            yield f"{name} {with_default(key, default)}"
        for field in msgspec.structs.fields(struct):
            yield from (f"{name} {field.encode_name}: {word}" for word in words_in(field.type))


def result_types():
    for name, operation in OPERATIONS.items():
        for sign, hint in (("->", operation.result), ("streams", operation.items)):
            kinds = [x for x in (hint, *typing.get_args(hint)) if typing.is_typeddict(x)]
            yield from (f"{name} {sign} {kind.__name__}" for kind in kinds)


def local_results():
    """What `export` and `explore` print with --json. No operation is behind them."""
    yield from [*keys_of("export", ExportResult), *keys_of("export.left_out[]", LeftOut)]
    found = debug.Findings([debug.Finding(**dict.fromkeys(debug.Finding.__annotations__))])
    vars(found).update(dict.fromkeys(debug.Findings.__annotations__, ()))
    found.unreached = [Function("", "", 1)]
    yield from keys_in("explore", as_data(found))


# One of each, in an order in which all succeed.
_TOUR = {
    "step": {"count": 3},
    "add_break": {"function": "World.tick", "hits": 5},
    **dict.fromkeys(["status", "describe", "metrics", "stack", "log", "changes", "modules"], None),
    **dict.fromkeys(["breaks", "locals", "screenshot", "speed", "pause"], None),
    "inspect": {"expr": "[1]"},
    "find": {"type": "Enemy"},
    "wait": {"until": "1"},
    "trace": {"exprs": ["world.age"], "ticks": 1},
    "history": {"exprs": ["world.age"]},
    "why": {"expr": "world.age"},
    "seek": {"tick": 2},
    "set": {"target": "world.age", "value": 1},
    "exec": {"code": "1"},
    "press": {"keys": ["a"]},
    "cancel": {"id": 0},
    "resume": {"wait": True},
    "next": None,
    "remove_break": {"id": "all"},
    "quit": {"force": True},
}


def keys_in(name, value, depth=3):
    if isinstance(value, list) and value:
        yield from keys_in(f"{name}[]", value[0], depth)
    elif type(value) is dict and depth:
        for key, part in value.items():
            yield f"{name}.{key}"
            if key not in ("value", "values", "schema", "fields"):  # Those keys are the app's.
                yield from keys_in(f"{name}.{key}", part, depth - 1)


def results():
    with debug.launch(ROOT / "examples/cave.py") as game:
        yield from keys_in(
            "descriptor", json.loads(debug.instances()[0].descriptor_path.read_text())
        )
        yield from keys_in("ls", cli_json("ls"))
        yield from keys_in("mcp.game", trio.run(snapshot))
        for op, params in _TOUR.items():
            yield from keys_in(op, game.request(op, params, timeout=60))
    with debug.Session(listen=False) as session:
        yield from keys_in("reply", Local(session).send("pause").wait(), 1)
        yield from keys_in("failure", Local(session).send("speed").wait(), 2)


async def snapshot():
    async with Games().connect(None) as game:
        return await game.snapshot()


def header():
    text = (ROOT / "native/crafter_debug.h").read_text()
    text = re.sub(r"(?s)/\*.*?\*/|#ifdef __cplusplus.*?#endif|#[^\n]*", "", text)
    for kind, name, body in re.findall(r"(?s)typedef (struct|enum) (\w+) \{(.*?)\}", text):
        parts = body.split(";" if kind == "struct" else ",")
        yield from (f"{name} #{at} {x.strip()}" for at, x in enumerate(parts) if x.strip())
    for declaration in re.sub(r"(?s)typedef (struct|enum).*?\} \w+;", "", text).split(";")[:-1]:
        yield " ".join(declaration.split())


def variables():
    source = "".join(map(Path.read_text, (ROOT / "crafter_debug").rglob("*.py")))
    return re.findall(r'"(CRAFTER_DEBUG_\w+)"', source)


def current():
    parts = {
        "python": python(),
        "pytest": pytest_plugin(),
        "verb": verbs(),
        "variable": variables(),
        "wire": structs({"request": Envelope}),
        "error": typing.get_args(Code),
        "state": typing.get_args(State),
        "entry": typing.get_args(EntryKind),
        "op": [*structs(OPERATIONS), *result_types()],
        "plan": plan_text._FORMS,
        "result": [*results(), *local_results()],
        "mcp": structs({name: tool.arguments for name, tool in TOOLS.items()}),
        "dap": structs({"launch": Launch, "attach": Attach}),
        "c": header(),
    }
    return {f"{kind} {line}" for kind, lines in parts.items() for line in lines} - PRIVATE


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CRAFTER_DEBUG_DIR"] = os.environ["CRAFTER_DEBUG_TAPES"] = folder
        lines = sorted(pinned() | current())
    head = (
        "# What programs may rely on. Lines are added by surface.py, and never changed or removed."
    )
    PINNED.write_text("\n".join([head, *lines]) + "\n")
