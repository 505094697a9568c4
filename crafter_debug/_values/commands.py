"""A registered function as clients meet it: its signature, its schema, its arguments."""

from __future__ import annotations

import enum
import functools
import inspect
import re
import types
import typing
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import msgspec

from .._format.rendering import short_repr
from .._protocol.errors import DebugError, did_you_mean, near_names, shorten
from .conversion import Mismatch, ShellText, convert, hint_text, hints_of
from .snapshots import PREVIEW, snapshot

_ANYTHING = inspect.signature(lambda *args, **kwargs: None)
_HINTS_BY_DEFAULT: dict[type, Any] = {str: str, bool: bool, float: float, int: int | float}
_STARS = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}


class Command:
    """A function that clients can call, with what is known of its parameters."""

    def __init__(self, name: str, fn: Callable[..., Any]) -> None:
        self.name = name
        self.fn = fn
        try:
            self._signature = inspect.signature(fn)
        except ValueError:  # Some functions written in C have none.
            self._signature = _ANYTHING
        while isinstance(fn, functools.partial):
            fn = fn.func
        if not inspect.isroutine(fn) and not hasattr(fn, "__wrapped__"):
            fn = fn.__init__ if isinstance(fn, type) else type(fn).__call__  # type: ignore[misc]
        self.doc = inspect.getdoc(fn) or ""
        self.is_generator = inspect.isgeneratorfunction(fn) or inspect.isgeneratorfunction(
            inspect.unwrap(fn)
        )
        self._hints = hints_of(fn)
        self._parameters = self._signature.parameters

    def _hint(self, parameter: Parameter) -> Any:
        if parameter.name in self._hints:
            hint = self._hints[parameter.name]
            # `x: float = None` is common, and means that None is welcome.
            return typing.Optional[hint] if parameter.default is None else hint  # noqa: UP045
        return type(parameter.default) if isinstance(parameter.default, enum.Enum) else Any

    def first_hint(self) -> Any:
        return next(map(self._hint, self._parameters.values()), Any)

    def signature(self) -> str:
        parts, starred = [], False
        for parameter in self._parameters.values():
            if parameter.kind is Parameter.KEYWORD_ONLY and not starred:
                parts.append("*")
            starred |= parameter.kind >= Parameter.VAR_POSITIONAL
            text = _STARS.get(parameter.kind, "") + parameter.name  # type: ignore[call-overload]
            if parameter.annotation is not Parameter.empty:
                text += f": {hint_text(self._hints.get(parameter.name, parameter.annotation))}"
            if parameter.default is not Parameter.empty:
                text += f" = {short_repr(snapshot(parameter.default, PREVIEW))}"
            parts.append(text)
        returns = self._signature.return_annotation
        ending = "" if returns is Parameter.empty else f" -> {hint_text(returns)}"
        return f"{self.name}({', '.join(parts)}){ending}"

    def describe(self) -> dict[str, Any]:
        properties, required = {}, []
        definitions: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            if parameter.kind in _STARS:
                continue
            properties[name] = schema = _schema(self._hint(parameter), definitions)
            if said := re.search(rf"(?m)^\s*(?::param )?{name}(?: \(.*?\))?: +(.+)", self.doc):
                schema["description"] = said[1]
            if parameter.default is Parameter.empty:
                required.append(name)
            else:
                schema["default"] = snapshot(parameter.default, PREVIEW)
        schema = {"type": "object", "properties": properties, "required": required}
        if definitions:
            schema["$defs"] = definitions
        return {"name": self.name, "signature": self.signature(), "doc": self.doc, "schema": schema}

    def bind(
        self, args: list[Any], kwargs: dict[str, Any], words: list[str]
    ) -> inspect.BoundArguments:
        """The arguments, converted. Raises `bad_request`, with the signature."""
        args, kwargs = list(args), dict(kwargs)
        for word in words:
            key, equals, value = word.partition("=")
            if equals and (name := self._keyword(key, word)):
                if name in kwargs:
                    raise self._refusal(f"{name} is given twice.")
                kwargs[name] = ShellText(value)
            else:
                args.append(ShellText(word))
        if not self._takes_any_keyword():
            for key in kwargs.keys() - self._parameters.keys():
                raise self._no_parameter(key)
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            advice = (
                " Quote a value that holds spaces." if words and "too many" in str(error) else ""
            )
            raise self._refusal(f"{str(error).capitalize()[:200]}.{advice}") from None
        for name, value in bound.arguments.items():
            try:
                bound.arguments[name] = self._convert(value, self._parameters[name])
            except Mismatch as mismatch:
                if value in words and (keyword := re.match(r"([A-Za-z_][\w-]*)=", value)):
                    raise self._no_parameter(keyword[1]) from None
                raise self._refusal(f"{name}: {mismatch}.", choices=mismatch.choices) from None
        return bound

    def _convert(self, value: Any, parameter: Parameter) -> Any:
        hint = self._hint(parameter)
        if parameter.kind is Parameter.VAR_POSITIONAL:
            return tuple(convert(part, hint) for part in value)
        if parameter.kind is Parameter.VAR_KEYWORD:
            return {key: convert(part, hint) for key, part in value.items()}
        if hint is Any and type(value) is ShellText and parameter.annotation is Parameter.empty:
            hint = _HINTS_BY_DEFAULT.get(type(parameter.default), Any)
        return convert(value, hint)

    def _takes_any_keyword(self) -> bool:
        return any(each.kind is Parameter.VAR_KEYWORD for each in self._parameters.values())

    def _keyword(self, key: str, word: str) -> str | None:
        """The parameter that `key=...` names; None if the word is text that holds a `=`."""
        name = key.replace("-", "_")
        if not name.isidentifier():
            return None
        named = [
            each.name
            for each in self._parameters.values()
            if each.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        ]
        if name in named or self._takes_any_keyword():
            return name
        if near_names(name, named, closeness=0.8):
            raise self._no_parameter(key, f" If {shorten(word)!r} is a value, put NAME= before it.")
        return None

    def _no_parameter(self, key: str, advice: str = "") -> DebugError:
        near = near_names(key, self._parameters)
        problem = f"{self.name} has no parameter {shorten(key)!r}.{did_you_mean(near)}{advice}"
        return self._refusal(problem, near=near)

    def _refusal(self, problem: str, **data: Any) -> DebugError:
        signature = self.signature()
        message = f"{problem}\nSignature: {signature}"
        return DebugError("bad_request", message, {"signature": signature, **data})


def _schema(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        return {"enum": list(hint.__members__)}
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(member, definitions) for member in typing.get_args(hint)]}
    try:
        schema = msgspec.json.schema(hint)
    except (TypeError, NameError):
        return {"title": hint_text(hint)}
    definitions.update(schema.pop("$defs", {}))
    for cls in _enums_in(hint):
        definitions[cls.__name__] = _schema(cls, definitions)
    return schema


def _enums_in(hint: Any) -> list[type[enum.Enum]]:
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        return [hint]
    return [cls for part in typing.get_args(hint) for cls in _enums_in(part)]
