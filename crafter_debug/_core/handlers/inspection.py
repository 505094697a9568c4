"""Operations that read the app's values."""

from __future__ import annotations

import ast
import contextlib
import functools
import keyword
import math
from itertools import islice
from typing import Any

from ..._format.rendering import short_repr
from ..._protocol import operations as ops
from ..._values.shapes import Kind, class_attributes, name_of_type, shape_of
from ..._values.snapshots import PREVIEW, Limits, snapshot
from ..evaluation.expressions import Expression, Scope, compile_expression
from ..evaluation.name_resolver import REGISTERED, NameResolver
from ..registry import Watch
from ..requests.request import Request


def get(names: NameResolver, request: Request, params: ops.Get) -> Any:
    scope, within = Scope(names), Limits.of(params.depth, params.size)
    if params.expr is not None:
        return snapshot(scope.run(compile_expression(params.expr, names).code), within)
    texts = names.registry.names_of(Watch) if params.exprs is None else params.exprs
    # At a line stop, a local variable would hide the watch of its name.
    with names.unfocused() if params.exprs is None else contextlib.nullcontext():
        values, error = scope.look([compile_expression(text, names) for text in texts], within)
    # Nobody asked for a broken watch by name, so it only marks its own place.
    if error is not None and params.exprs is not None:
        error.data["values"] = values
        raise error
    return values


def inspect(names: NameResolver, request: Request, params: ops.Inspect) -> dict[str, Any]:
    expression = compile_expression(params.expr, names)
    value = Scope(names).run(expression.code)
    shape, path = shape_of(value), _as_operand(expression)
    start, stop = params.offset, params.offset + params.limit
    total = shape.length(value)
    parts = (
        value[start:stop]  # Walking a huge range to the page would take for ever.
        if type(value) is range
        else list(islice(shape.parts(value), min(start, total), stop))
    )
    children = [_child(shape.kind, path, index, part) for index, part in enumerate(parts, start)]
    return {
        **summary(expression.text, value),
        "children": children,
        **paging(params, total),
        "properties": _properties(type(value)),
        "handle": names.handles.name(value) if params.handle else None,
    }


def paging(params: ops.Inspect | ops.Find | ops.Locals, total: int) -> dict[str, Any]:
    stop = params.offset + params.limit
    return {"total": total, "offset": params.offset, "next": stop if stop < total else None}


def summary(expr: str, value: object) -> dict[str, Any]:
    """What a listing shows of one value. `total` is the number of its children."""
    return {
        "expr": expr,
        "type": name_of_type(value),
        "value": snapshot(value, PREVIEW),
        "total": (shape := shape_of(value)).length(value),
        "indexed": shape.kind in (Kind.SEQUENCE, Kind.BAG),
    }


def _as_operand(expression: Expression) -> str:
    tree = expression.tree
    if isinstance(tree, ast.Name) and not _is_name(tree.id):
        return f"{REGISTERED}[{tree.id!r}]"
    primary = isinstance(tree, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List)
    return ast.unparse(tree) if primary else f"({ast.unparse(tree)})"


def _child(kind: Kind, path: str, index: int, part: Any) -> dict[str, Any]:
    if kind is Kind.SEQUENCE:
        return {"name": str(index), **summary(f"{path}[{index}]", part)}
    if kind is Kind.BAG:
        return {"name": str(index), **summary(f"[*{path}][{index}]", part)}
    key, value = part
    name = short_repr(snapshot(key, PREVIEW))
    if kind is not Kind.MAP and _is_name(key):
        return {"name": key, **summary(f"{path}.{key}", value)}
    table = path if kind is Kind.MAP else f"vars({path})"
    expr = f"{table}[{key!r}]" if _has_literal(key) else f"[*{table}.values()][{index}]"
    return {"name": name, **summary(expr, value)}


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
