"""Operations that change the app. Each leaves a line on the timeline."""

from __future__ import annotations

import ast
import contextlib
import io
import operator
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import UNSET

from ..._format.rendering import short_repr
from ..._platform.code_origin import EXPRESSION_FILE
from ..._protocol import operations as ops
from ..._protocol.choices import EntryKind
from ..._protocol.errors import DebugError, shorten, unknown
from ..._values.coerce import coerce_like
from ..._values.commands import Command
from ..._values.conversion import Mismatch, ShellText, convert
from ..._values.short_form import short
from ..._values.snapshots import PREVIEW, snapshot, whole
from ..evaluation.expressions import (
    Expression,
    Scope,
    WritingScope,
    compile_expression,
    compile_tree,
    parse,
)
from ..evaluation.name_resolver import NameResolver
from ..gate import Gate
from ..registry import Watch
from ..requests import async_results
from ..requests.request import Request
from ..requests.tasks import Waiting
from ..timeline import Timeline
from ..user_code import Failure, run_app

_MAX_OUTPUT = 100_000


class MutationParts(NamedTuple):
    """What these operations need of the session."""

    names: NameResolver
    gate: Gate
    timeline: Timeline
    command: Callable[[str], Command]
    #: Called before and after the app's code runs.
    begin_mutation: Callable[[], None]
    note_mutation: Callable[[], None]


def _shown(value: object) -> str:
    return short_repr(snapshot(value, PREVIEW))


@contextlib.contextmanager
def _mutating(parts: MutationParts, kind: EntryKind, text: str) -> Iterator[list[str]]:
    """Logs `text` and whatever the body appends, or else its error; then checks for changes."""
    words = [text]
    parts.begin_mutation()
    try:
        yield words
    except DebugError as error:
        parts.timeline.add(kind, f"{text} failed: {error.message}", "error")
        parts.note_mutation()
        raise
    except GeneratorExit:
        parts.timeline.add(kind, f"{text} was stopped before its end", "warning")
        raise
    parts.timeline.add(kind, " ".join(words))
    parts.note_mutation()


def call(parts: MutationParts, request: Request, params: ops.Call) -> Waiting[Any]:
    if params.name not in parts.names.registry.commands:
        advice = "`commands` lists them; the app adds one with @crafter_debug.command."
        raise unknown("command", params.name, parts.names.registry.commands, advice)
    command = parts.command(params.name)
    bound = command.bind(params.args, params.kwargs, params.words)
    shown = [_shown(value) for value in bound.args[:20]]
    shown += [f"{key}={_shown(value)}" for key, value in list(bound.kwargs.items())[:20]]
    first_frame = parts.gate.frame
    request.so_far = lambda: {"frames": parts.gate.frame - first_frame}
    request.outlives_deadline = True
    with _mutating(parts, "call", f"{params.name}({', '.join(shown)})") as words:
        returned = run_app(command.fn, *bound.args, **bound.kwargs)
        result = yield from async_results.outcome(returned, drive_generator=command.is_generator)
        words.append(f"-> {_shown(result)}")
    return whole(result)


def set_value(parts: MutationParts, request: Request, params: ops.Set) -> dict[str, Any]:
    target = compile_expression(params.target, parts.names)
    read, write, is_item = _accessors(parts, target)
    try:
        current, existed = read(), True
    except DebugError as error:
        # A new key is a fair thing to set. A new name or attribute is most likely a typo.
        if not (is_item and error.data.get("type") == "KeyError"):
            raise
        current, existed = None, False
    old = snapshot(current)
    sent = params.value if params.text is UNSET else ShellText(params.text)
    try:
        value = _converted(parts, target, current, sent)
    except Mismatch as mismatch:
        raise DebugError(
            "bad_request",
            f"{target.text} is now {short_repr(old)}: {mismatch}. To change its type, use `exec`.",
            {"choices": mismatch.choices},
        ) from None
    with _mutating(parts, "set", f"{target.text} = {_shown(value)}") as words:
        write(value)
        if existed:
            words.append(f"(was {short_repr(old)})")
    try:
        value = read()  # A setter may have clamped it.
    except DebugError:
        pass
    return {"old": old, "new": snapshot(value)}


def _accessors(
    parts: MutationParts, target: Expression
) -> tuple[Callable[[], Any], Callable[[Any], object], bool]:
    """How to read and write `target`, whose owner is evaluated once; and whether it is an item."""
    scope, tree = Scope(parts.names), target.tree
    if isinstance(tree, ast.Name):
        name = tree.id
        return (
            lambda: Scope(parts.names).run(target.code),
            lambda v: parts.names.write(name, v),
            False,
        )
    if not isinstance(tree, ast.Attribute | ast.Subscript):
        raise DebugError(
            "bad_request",
            f"Cannot assign to {shorten(target.text)!r}. Name a variable, an attribute or an item.",
        )
    owner = scope.run(compile_tree(tree.value))
    if isinstance(tree, ast.Attribute):
        attribute, scope["_owner"] = tree.attr, owner
        code = compile_tree(ast.Attribute(ast.Name("_owner", ast.Load()), attribute, ast.Load()))
        return lambda: scope.run(code), lambda v: run_app(setattr, owner, attribute, v), False
    key = scope.run(compile_tree(tree.slice))
    return (
        lambda: run_app(operator.getitem, owner, key),
        lambda value: run_app(operator.setitem, owner, key, value),
        True,
    )


def _converted(parts: MutationParts, target: Expression, current: object, sent: object) -> Any:
    """`sent` as the setter's hint asks, or else like the value that it replaces."""
    watch = parts.names.registry.names.get(target.text.strip())
    if isinstance(watch, Watch) and watch.write:
        hint = Command(target.text, watch.write).first_hint()
        if hint is not Any:
            return convert(sent, hint)
    return coerce_like(current, sent)


def execute(parts: MutationParts, request: Request, params: ops.Exec) -> dict[str, Any]:
    source = params.code.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}").strip("\r\n")
    if source[:1].isspace():
        source = textwrap.dedent(source)
    module = parse(source, "exec")
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    scope, output = WritingScope(parts.names), io.StringIO()

    def captured_print(*values: object, file: Any = None, **options: Any) -> None:
        if file is not None or output.closed:
            print(*values, file=file, **options)
        elif output.tell() < _MAX_OUTPUT:
            print(*values, file=output, **options)

    # Not by swapping sys.stdout, which would also catch the app's other threads.
    dict.__setitem__(scope, "print", captured_print)
    with output, _mutating(parts, "exec", shorten(source, 500)):
        try:
            scope.run(compile(module, EXPRESSION_FILE, "exec", dont_inherit=True))
            copy = short if params.short else snapshot
            value = copy(scope.run(compile_tree(last.value))) if last else None
        except Failure as error:
            error.data["output"] = shorten(output.getvalue(), _MAX_OUTPUT)
            raise
        return {"value": value, "output": shorten(output.getvalue(), _MAX_OUTPUT)}
