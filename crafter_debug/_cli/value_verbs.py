"""Verbs that read and change the app's state."""

from __future__ import annotations

import sys
from typing import Any

import click
from click.core import ParameterSource

from .._format.rendering import count, is_shortened, one_line, render, short_repr, summary_text
from .._format.series import is_error
from .._protocol.errors import DebugError
from .._protocol.limits import (
    DEFAULT_DEPTH,
    DEFAULT_PAGE,
    DEFAULT_SIZE,
    MAX_CODE,
    MAX_NESTING,
    MAX_PAGE,
)
from . import terminal
from .remote import Remote
from .verb import tick_options, verb

offset_option = click.option(
    "--offset", type=click.IntRange(0), metavar="N", help="Skip this many rows."
)
limit_option = click.option(
    "--limit",
    type=click.IntRange(1, MAX_PAGE),
    default=DEFAULT_PAGE,
    metavar="N",
    help="Show at most this many rows.",
)
frame_option = click.option(
    "--stack-frame",
    type=click.IntRange(0),
    metavar="N",
    help="Use the variables of stack frame #N, as `stack` numbers them.",
)


def say_values(host: Remote, values: dict[str, Any], but: str | None = None) -> None:
    """`but` is the expression whose error is about to be shown."""
    for expr, value in values.items():
        if expr != but or not is_error(value):
            host.say(f"{one_line(expr)} = {render(value, terminal.width())}")
    _note_shortening(host, [*values.values()])


def _say_value(host: Remote, value: Any) -> None:
    host.say(render(value, terminal.width()))
    _note_shortening(host, value)


def _note_shortening(host: Remote, value: Any) -> None:
    if host.alone and not host.as_json and is_shortened(value):
        terminal.note(
            "Shortened at each `...`: `get` that part, or use `get --depth N` or `get --raw`."
        )


@verb("call spawn bat x=120 y=-3", "call teleport 40,200")
@click.argument("name")
@click.argument("words", nargs=-1, metavar="[VALUE | key=VALUE]...")
def call(host: Remote, name: str, words: tuple[str, ...]) -> None:
    """Run the command NAME, a function that the game has registered.

    `commands` lists them. Each VALUE is converted to the type that the parameter's hint names.
    """
    result = host.ask("call", name=name, words=words)
    if result is not None:
        host.say(render(result, terminal.width()))


@verb("get", "get player.pos 'len(world.enemies)'", "get player.pos --tick -60")
@click.argument("exprs", nargs=-1, metavar="[EXPR]...")
@click.option(
    "--depth",
    type=click.IntRange(0, MAX_NESTING),
    default=DEFAULT_DEPTH,
    metavar="N",
    help="How many levels of a nested value to show. Giving it implies --expand.",
)
@click.option(
    "--size",
    type=click.IntRange(1),
    default=DEFAULT_SIZE,
    metavar="N",
    help="How many items of each container to show.",
)
@click.option("--expand", is_flag=True, help="Show the fields of inner objects too.")
@click.option("--raw", is_flag=True, help="Show all fields as they are stored, as --json does.")
@frame_option
@tick_options
def get(
    host: Remote,
    exprs: tuple[str, ...],
    past: dict[str, Any],
    expand: bool,
    raw: bool,
    **limits: int | None,
) -> None:
    """Show the value of a variable, or of any Python expression.

    An expression sees the game's local and global variables, which `locals` lists. Quote an
    expression that has spaces or brackets. With no EXPR, show the watches that the game has
    registered.

    An object is shown field by field, and each object inside it on one line.
    """
    if not (raw or host.as_json):
        source = click.get_current_context().get_parameter_source("depth")
        limits |= {"short": True, "expand": expand or source is not ParameterSource.DEFAULT}
    if len(exprs) == 1:
        value = host.ask_showing_progress("get", expr=exprs[0], **limits, **past)
        _say_value(host, value)
        return
    try:
        values = host.ask_showing_progress("get", exprs=exprs or None, **limits, **past)
    except DebugError as error:
        say_values(host, error.data.get("values", {}), error.data.get("expr"))
        raise
    say_values(host, values)
    if not values:
        terminal.note("The game has no watches. Give an expression, such as `get player.x`.")


@verb("set world.gravity 0", "set player.pos 40,200")
@click.argument("target")
@click.argument("value", nargs=-1, metavar="VALUE")
@frame_option
def set_(host: Remote, target: str, value: tuple[str, ...], stack_frame: int | None) -> None:
    """Assign VALUE to TARGET, which is a variable, attribute or item.

    VALUE is converted to the type that TARGET has now. To assign the result of an expression, use
    `exec`.
    """
    if not value and "=" in target:
        target, _, text = target.partition("=")
    elif len(value) == 1 or (len(value) == 2 and value[0] == "="):
        text = value[-1]
    else:
        raise click.UsageError("Give TARGET and one VALUE. Quote a value that holds spaces.")
    change = host.ask("set", target=target, text=text, stack_frame=stack_frame)
    host.say(f"{target} = {short_repr(change['new'])} (was {short_repr(change['old'])})")


@verb("exec 'for enemy in world.enemies: enemy.hp = 1'", "exec - < fix.py")
@click.argument("code")
@frame_option
def exec_(host: Remote, code: str, stack_frame: int | None) -> None:
    """Run Python statements in the game, and show what they print.

    If the last statement is an expression, its value is shown too. With - for CODE, the statements
    are read from standard input.
    """
    if code == "-":
        code = _source_from_stdin()
    try:
        done = host.ask("exec", code=code, stack_frame=stack_frame, short=not host.as_json)
    except DebugError as error:
        _say_output(host, error.data)
        raise
    _say_output(host, done)
    if done["value"] is not None:
        _say_value(host, done["value"])


def _source_from_stdin() -> str:
    from importlib.util import decode_source

    source = sys.stdin.buffer.read(4 * MAX_CODE + 1)
    if len(source) > 4 * MAX_CODE:
        raise DebugError("too_large", f"Code may be {MAX_CODE:,} characters long. Import it.")
    try:
        return decode_source(source)
    except (SyntaxError, UnicodeError):
        raise DebugError("bad_request", "The code is not UTF-8. Save it as UTF-8.") from None


def _say_output(host: Remote, done: dict[str, Any]) -> None:
    if done.get("output"):
        host.say(done["output"].removesuffix("\n"))


@verb("inspect world", "inspect world.enemies --offset 50")
@click.argument("expr")
@offset_option
@limit_option
@frame_option
@tick_options
def inspect(host: Remote, expr: str, past: dict[str, Any], **page: int | None) -> None:
    """List the attributes or items of a value, each with the expression that reaches it."""
    found = host.ask_showing_progress("inspect", expr=expr, short=not host.as_json, **page, **past)
    if not found["total"]:
        host.say(f"{expr}: {found['type']} = {short_repr(found['value'])}")
    else:
        host.say(f"{expr}: {found['type']} with {count(found['total'], 'part')}")
    say_page(host, found["children"], found)
    if found["properties"]:
        host.say(f"properties, not run: {', '.join(found['properties'])}")


@verb("find Enemy", "find Enemy --tick 300")
@click.argument("type", metavar="CLASS")
@offset_option
@limit_option
@tick_options
def find(host: Remote, past: dict[str, Any], **params: Any) -> None:
    """List the instances of a class in the game.

    Each gets a handle, such as _3, which names that object in expressions: `get _3.hp`.
    """
    found = host.ask_showing_progress("find", short=not host.as_json, **params, **past)
    host.say(f"{count(found['total'], 'instance')} of {params['type']}")
    say_page(host, found["instances"], found)


def say_page(host: Remote, parts: list[dict[str, Any]], page: dict[str, Any]) -> None:
    if parts:
        taken = max(len(part["expr"]) + len(part["type"]) for part in parts)
        room = max(terminal.width() - taken - 8, 30)
        rows = [
            ["", part["expr"], part["type"], summary_text(part["value"], room)] for part in parts
        ]
        host.say(terminal.table(rows))
    if page["next"] is not None:
        host.say(f"  ... {page['total'] - page['next']:,} more: add --offset {page['next']}")
