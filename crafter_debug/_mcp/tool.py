"""How a tool is declared: its arguments come from the table of operations where they can."""

from __future__ import annotations

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import UNSET, Meta

from .._client.tick_count import tick_count
from .._dap.client.debuggers import Debuggers
from .._protocol.errors import DebugError
from .._protocol.escapes import from_request
from .._protocol.operations import Params
from .._protocol.requests import checked
from .games import Games
from .results import Outcome, ResultPager

Field = tuple[Any, ...]  # a name, a type, and perhaps a default
Run = Callable[..., Awaitable[Outcome]]

TIMEOUT: Field = ("timeout", Annotated[float, Meta(gt=0)] | None, None)


class ServerState(NamedTuple):
    """What the server keeps from one tool call to the next."""

    games: Games
    pager: ResultPager
    debuggers: Debuggers


class Tool(NamedTuple):
    """A tool as the server lists it, with the function that runs it."""

    name: str
    description: str
    arguments: Any
    read_only: bool
    on_game: bool
    #: Takes the server's state, a connection to the game if it is `on_game`, and the arguments.
    run: Run

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = msgspec.json.schema(self.arguments)["$defs"][self.name]
        properties = {name: _plain(each) for name, each in schema["properties"].items()}
        if self.on_game:
            properties["instance"] = {"type": "string"}  # A pid is taken as a number too.
        required = {"required": schema["required"]} if schema["required"] else {}
        return {"type": "object", "properties": properties} | required

    def parse(self, given: dict[str, Any]) -> Any:
        """Takes what models send: numbers as text, a list as JSON text, one item for a list."""
        given = from_request(given)
        for name, schema in self.schema()["properties"].items():
            if schema.get("type") in ("array", "object") and isinstance(
                text := given.get(name), str
            ):
                given[name] = _unquoted(text, schema["type"])
            if {"type": "boolean"} in schema.get("anyOf", []) and isinstance(given.get(name), str):
                given[name] = {"true": True, "false": False}.get(given[name].lower(), given[name])
            if given.get(name, 0) is None and name != "value":
                del given[name]
        args = checked(given, self.arguments, f"`{self.name}`", strict=False)
        if "count" in given:  # Where a tool has it, it is another name for `ticks`.
            ticks = tick_count(args.ticks if "ticks" in given else None, args.count)
            return msgspec.structs.replace(args, ticks=ticks)
        return args


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Without what only costs tokens: that it may be null, empty defaults, and limits.

    The tool itself refuses what is past a limit, and says why.
    """
    options = [each for each in schema.get("anyOf", []) if each != {"type": "null"}]
    schema = (
        options[0]
        if len(options) == 1
        else {"anyOf": [*map(_plain, options)]}
        if options
        else schema
    )
    if "prefixItems" in schema:  # Not every client knows tuples.
        schema = schema | {"items": schema["prefixItems"][0]}
    noise = ["maxLength", "minimum", "exclusiveMinimum", "maximum"]
    noise += ["prefixItems", "minItems", "maxItems"]
    kept = {k: v for k, v in schema.items() if k not in noise and (k != "default" or v)}
    return kept | ({"items": _plain(kept["items"])} if "items" in kept else {})


def _unquoted(text: str, kind: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict if kind == "object" else list):
        return from_request(value)
    return [text] if kind == "array" else text


def fields_of(operation: type[Params], *names: str) -> list[Field]:
    """Those of an operation's parameters, with its types and defaults."""
    known = {field.name: field for field in msgspec.structs.fields(operation)}
    fields: list[Field] = []
    for field in map(known.__getitem__, names):
        default = field.default_factory() if callable(field.default_factory) else field.default
        fields.append((field.name, field.type, *([] if field.required else [default])))
    return fields


def optional(name: str, kind: Any) -> Field:
    return name, kind | None, None


def tool(*fields: Field, read_only: bool = False, on_game: bool = True) -> Callable[[Run], Tool]:
    def declare(run: Run) -> Tool:
        name = run.__name__.rstrip("_")
        every = [*fields, optional("instance", str | int)] if on_game else fields
        arguments = msgspec.defstruct(name, every, kw_only=True, forbid_unknown_fields=True)
        description = " ".join((inspect.getdoc(run) or "").split())
        return Tool(name, description, arguments, read_only, on_game, run)

    return declare


def picked(arguments: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def exactly_one(arguments: Any, *names: str) -> str:
    given = [name for name in names if getattr(arguments, name) not in (None, UNSET, [])]
    if len(given) != 1:
        wanted = f"exactly one of {', '.join(names)}" if names[1:] else f"`{names[0]}`"
        raise DebugError("bad_request", f"Give {wanted}.")
    return given[0]
