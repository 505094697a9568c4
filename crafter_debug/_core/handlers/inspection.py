"""Operations that read the app's values."""

from __future__ import annotations

import ast
import contextlib
import functools
import keyword
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..._format.rendering import short_repr
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._values.fields import Field, Role, fields_of
from ..._values.shapes import Kind, class_attributes, name_of_type, shape_of
from ..._values.short_form import differing_fields, expanded, preview, short
from ..._values.snapshots import PREVIEW, Limits, snapshot
from ..evaluation.expressions import Expression, Scope, compile_expression
from ..evaluation.name_resolver import REGISTERED, NameResolver
from ..gate import Gate
from ..handler_table import Handler
from ..registry import Watch
from ..requests.request import Request


class _Child(NamedTuple):
    """A part of a value, with the expression that reaches it."""

    name: str
    expr: str
    value: object


def get(names: NameResolver, request: Request, params: ops.Get) -> Any:
    form = (expanded if params.expand else short) if params.short else snapshot
    scope, copy = Scope(names), functools.partial(form, within=Limits.of(params.depth, params.size))
    if params.expr is not None:
        return copy(scope.run(compile_expression(params.expr, names).code))
    texts = names.registry.names_of(Watch) if params.exprs is None else params.exprs
    # At a line stop, a local variable would hide the watch of its name.
    with names.unfocused() if params.exprs is None else contextlib.nullcontext():
        values, error = scope.look([compile_expression(text, names) for text in texts], copy)
    # Nobody asked for a broken watch by name, so it only marks its own child.
    if error is not None and params.exprs is not None:
        error.data["values"] = values
        raise error
    return values


def inspect(names: NameResolver, request: Request, params: ops.Inspect) -> dict[str, Any]:
    expression = compile_expression(params.expr, names)
    value = Scope(names).run(expression.code)
    shape, path = shape_of(value), _as_operand(expression)
    start, stop = params.offset, params.offset + params.limit
    properties, total = _properties(type(value)), shape.length(value)
    if params.short and shape.kind in (Kind.OBJECT, Kind.RECORD):
        fields = fields_of(value, shape)
        children = [_field_child(path, field) for field in fields[start:stop]]
        shown = {field.name for field in fields if type(field.name) is str}
        properties, total = [name for name in properties if name not in shown], len(fields)
    else:
        parts = (
            value[start:stop]  # Walking a huge range to the page would take for ever.
            if type(value) is range
            else list(islice(shape.parts(value), min(start, total), stop))
        )
        children = [
            _child(shape.kind, path, index, part, params.short)
            for index, part in enumerate(parts, start)
        ]
    # Items are often of one class, and are told apart like the rows of `find`.
    are_items = shape.kind in (Kind.SEQUENCE, Kind.BAG, Kind.MAP)
    row = row_maker(params, [child.value for child in children if are_items])
    return {
        **row_maker(params)(expression.text, value),
        "children": [{"name": child.name, **row(child.expr, child.value)} for child in children],
        **paging(params, total),
        "properties": properties,
        "handle": names.handles.name(value) if params.handle else None,
    }


def read(
    handlers: Mapping[type[ops.Params], Handler], gate: Gate, request: Request, params: ops.Read
) -> dict[str, Any]:
    def reply(one: ops.Params) -> dict[str, Any]:
        try:
            return {"result": handlers[type(one)](request, one), "error": None}
        except DebugError as error:
            return failed_reply(error)

    return {"tick": gate.tick, "replies": [reply(each.parsed()) for each in params.requests]}


def failed_reply(error: DebugError) -> dict[str, Any]:
    return {"result": None, "error": {"code": error.code, "message": error.message}}


def paging(params: ops.Inspect | ops.Find | ops.Locals, total: int) -> dict[str, Any]:
    stop = params.offset + params.limit
    return {"total": total, "offset": params.offset, "next": stop if stop < total else None}


def row_maker(
    params: ops.Inspect | ops.Find | ops.Locals | ops.Search, alike: Sequence[object] = ()
) -> Callable[[str, object], dict[str, Any]]:
    """Makes what a listing shows of an expression and its value. `total` counts its children.

    In the short form, an object leads with the fields in which those in `alike` differ.
    """
    first = differing_fields(alike) if params.short else ()

    def row(expr: str, value: object) -> dict[str, Any]:
        shape = shape_of(value)
        has_fields = params.short and shape.kind in (Kind.OBJECT, Kind.RECORD)
        return {
            "expr": expr,
            "type": name_of_type(value),
            "value": preview(value, first) if params.short else snapshot(value, PREVIEW),
            "total": len(fields_of(value, shape)) if has_fields else shape.length(value),
            "indexed": shape.kind in (Kind.SEQUENCE, Kind.BAG),
        }

    return row


def _as_operand(expression: Expression) -> str:
    tree = expression.tree
    if isinstance(tree, ast.Name) and not _is_name(tree.id):
        return f"{REGISTERED}[{tree.id!r}]"
    primary = isinstance(tree, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List)
    return ast.unparse(tree) if primary else f"({ast.unparse(tree)})"


def _child(kind: Kind, path: str, index: int, part: Any, is_short: bool) -> _Child:
    if kind is Kind.SEQUENCE:
        return _Child(str(index), f"{path}[{index}]", part)
    if kind is Kind.BAG:
        return _Child(str(index), f"[*{path}][{index}]", part)
    key, value = part
    if kind is not Kind.MAP and _is_name(key):
        return _Child(key, f"{path}.{key}", value)
    table = path if kind is Kind.MAP else f"vars({path})"
    expr = f"{table}[{key!r}]" if _has_literal(key) else f"[*{table}.values()][{index}]"
    return _Child(short_repr(preview(key) if is_short else snapshot(key, PREVIEW)), expr, value)


def _field_child(path: str, field: Field) -> _Child:
    if field.role is Role.SPRITES:
        return _Child(field.name, f"list({path})", field.value)
    return _child(Kind.OBJECT, path, field.stored_at, (field.name, field.value), True)


def _is_name(key: object) -> bool:
    return type(key) is str and key.isidentifier() and not keyword.iskeyword(key)


def _has_literal(key: Any, depth: int = 0) -> bool:
    cls = type(key)
    if cls is tuple:
        return depth < 4 and len(key) <= 16 and all(_has_literal(part, depth + 1) for part in key)
    if cls is str or cls is bytes:
        return len(key) <= 500
    if cls is int:
        return bool(key.bit_length() <= 256)
    return cls is bool or key is None or (cls is float and math.isfinite(key))


def _properties(cls: type) -> list[str]:
    """Named, so that users know that they can `get` them; never run."""
    lazy = (property, functools.cached_property)
    return [name for name, part in class_attributes(cls).items() if issubclass(type(part), lazy)]
