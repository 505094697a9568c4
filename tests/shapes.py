"""Holds a value to a type, strictly: a TypedDict has all its required keys, and no others."""

import dataclasses
import types
import typing


def mismatches(value, hint, path="result", seen=None):
    """How `value` is not a `hint`. Each (TypedDict, key) that it has is added to `seen`."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    seen = set() if seen is None else seen
    if hint is typing.Any:
        return []
    if origin in (typing.Union, types.UnionType):
        return min((mismatches(value, part, path, seen) for part in parts), key=_distance(path))
    if not _is_a(value, hint):
        return [f"{path} is {value!r:.80}, not {getattr(hint, '__name__', hint)}"]
    found, children = [], []
    if typing.is_typeddict(hint):
        hints = typing.get_type_hints(hint)
        found += [f"{path}.{key} is not declared" for key in sorted(value.keys() - hints.keys())]
        found += [f"{path}.{key} is missing" for key in sorted(hint.__required_keys__ - {*value})]
        children = [(value[key], hints[key], f"{path}.{key}") for key in hints if key in value]
        seen.update((hint, key) for key in value)
    elif dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        children = [(getattr(value, key), hints[key], f"{path}.{key}") for key in hints]
    elif origin is list:
        children = [(each, parts[0], f"{path}[{at}]") for at, each in enumerate(value)]
    elif origin is dict:
        children = [(key, parts[0], f"a key of {path}") for key in value]
        children += [(each, parts[1], f"{path}[{key!r}]") for key, each in value.items()]
    return found + [problem for child in children for problem in mismatches(*child, seen)]


def _is_a(value, hint):
    if typing.get_origin(hint) is typing.Literal:
        return value in typing.get_args(hint)
    if hint is float:  # As for a type checker, an int will do.
        return type(value) in (int, float)
    if hint is None:
        return value is None
    return type(value) is (dict if typing.is_typeddict(hint) else typing.get_origin(hint) or hint)


def _distance(path):
    """Of a union's members, the nearest is one that fits, and then one that differs only inside."""
    return lambda problems: (len(problems) > 0, any(x.startswith(f"{path} is") for x in problems))
