"""Gives a function object a new definition, or makes a new one, without running game code."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from .outline import Definition, Function, shape

#: A change to the game that has been checked, and is yet to be made.
Change = Callable[[], object]

_KINDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")
# Python, or `dataclass`, does something about these while it makes the class.
_SPECIAL_METHODS = {"__new__", "__eq__", "__init_subclass__", "__class_getitem__", "__post_init__"}


class Refusal(Exception):
    """Says why an edit cannot be brought into the game exactly."""


def swap(function: FunctionType, old: Definition, new: Definition) -> Change:
    """Raises Refusal."""
    was, code = function.__code__, new.code
    if code is None:
        raise Refusal("Its definition is no longer reached.")
    if shape(old.decorators) != shape(new.decorators):
        raise Refusal("Its decorators have changed, and a reload does not run them.")
    if code.co_freevars != was.co_freevars:
        names = sorted({*code.co_freevars} ^ {*was.co_freevars})
        listed = ", ".join("super()" if name == "__class__" else name for name in names)
        raise Refusal(
            f"The variables that it takes from the code around it have changed: {listed}."
        )
    if (code.co_flags ^ was.co_flags) & _KINDS:
        raise Refusal("It has changed between a plain function, a generator and a coroutine.")
    attributes: dict[str, Any] = {"__code__": code}
    if _signature(old.node) != _signature(new.node):
        attributes |= _defaults(new.node, _kept_defaults(function, old.node, new.node))
        attributes["__annotations__"] = _annotations(new.node) | {
            name: function.__annotations__[name]
            for name, text in _annotations(old.node).items() & _annotations(new.node).items()
            if name in function.__annotations__
        }
    if _docstring(old.node) != _docstring(new.node):
        attributes["__doc__"] = _docstring(new.node)
    return functools.partial(_assign, function, attributes)


def define(new: Definition, namespace: dict[str, Any]) -> Change:
    """Adds a function to a module, or a method to one of its classes. Raises Refusal."""
    if not new.is_plain or new.code is None:
        raise Refusal("It is new, and stands inside a statement that a reload does not run.")
    owner = _class_at(new.classes, namespace)
    name = new.name
    if owner is not None and name.startswith("__") and not name.endswith("__"):
        name = f"_{new.classes[-1].lstrip('_')}{name}"
    if name in (namespace if owner is None else vars(owner)):
        raise Refusal("It is new, and the game has something else of that name.")
    if name in _SPECIAL_METHODS:
        raise Refusal("It is new, and takes effect only when its class is made.")
    cells = tuple(CellType(owner) for _ in new.code.co_freevars)
    if set(new.code.co_freevars) - {"__class__"}:
        raise Refusal("It is new, and uses type parameters.")
    made: Any = FunctionType(new.code, namespace, closure=cells)
    _assign(made, _defaults(new.node, {}) | {"__annotations__": _annotations(new.node)})
    for decorator in map(ast.unparse, reversed(new.decorators)):
        if decorator not in _PLAIN_DECORATORS or decorator in namespace:
            raise Refusal(f"It is new, and a reload does not run its decorator @{decorator}.")
        made = getattr(builtins, decorator)(made)
    if owner is None:
        return functools.partial(namespace.__setitem__, name, made)
    return functools.partial(type.__setattr__, owner, name, made)


def _assign(function: FunctionType, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(function, name, value)


def _class_at(path: tuple[str, ...], namespace: dict[str, Any]) -> type | None:
    found: Any = None
    for name in path:
        found = (namespace if found is None else vars(found)).get(name)
        if not issubclass(type(found), type) or found.__name__ != name:
            raise Refusal(f"It is new, and the game has no class {name} to put it in.")
    return found  # type: ignore[no-any-return]


def _signature(node: Function) -> object:
    return shape([node.args, getattr(node, "returns", None)])


def _docstring(node: Function) -> str | None:
    return None if isinstance(node, ast.Lambda) else ast.get_docstring(node, clean=False)


def _annotations(node: Function) -> dict[str, str]:
    """As text, since evaluating them could run anything."""
    args = node.args
    every = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    hints = {x.arg: x.annotation for x in every if x} | {"return": getattr(node, "returns", None)}
    return {name: ast.unparse(hint) for name, hint in hints.items() if hint is not None}


def _default_expressions(node: Function) -> tuple[dict[str, ast.expr], dict[str, ast.expr]]:
    """Of the positional parameters, and of those that are keywords only."""
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    last = positional[len(positional) - len(args.defaults) :]
    return (
        {x.arg: value for x, value in zip(last, args.defaults, strict=True)},
        {x.arg: value for x, value in zip(args.kwonlyargs, args.kw_defaults, strict=True) if value},
    )


def _kept_defaults(function: FunctionType, old: Function, new: Function) -> dict[str, Any]:
    """The live values of the defaults that are written as they were."""
    positional, keywords = _default_expressions(old)
    values, named = function.__defaults__ or (), function.__kwdefaults__ or {}
    if len(values) != len(positional) or named.keys() != keywords.keys():
        raise Refusal("Its signature has changed, and the game has given it other defaults.")
    now = {name: shape(x) for part in _default_expressions(new) for name, x in part.items()}
    live = dict(zip(positional, values, strict=True)) | named
    return {
        name: live[name] for name, x in (positional | keywords).items() if shape(x) == now.get(name)
    }


def _defaults(node: Function, kept: dict[str, Any]) -> dict[str, Any]:
    def value_of(name: str, expression: ast.expr) -> Any:
        try:
            return kept[name] if name in kept else ast.literal_eval(expression)
        except (ValueError, TypeError):
            raise Refusal(f"The new default of `{name}` is not a literal.") from None

    positional, keywords = _default_expressions(node)
    return {
        "__defaults__": tuple(value_of(name, x) for name, x in positional.items()) or None,
        "__kwdefaults__": {name: value_of(name, x) for name, x in keywords.items()} or None,
    }
