"""The error for a name that is nowhere, and the search for paths that end in that name.

A condition may lack a name on every tick, so the error is made without the search. A handler adds
its result once, to the error that a client is about to see.
"""

from __future__ import annotations

import re

from ..._protocol.errors import DebugError, did_you_mean, near_names, shorten
from ..._values.shapes import Kind, shape_of
from ..user_code import Failure
from .name_resolver import NameResolver

_ADVICE = "`locals` lists the loop's variables, and `find CLASS` reaches any object."
_MESSAGE = re.compile(rf"(There is no name '(\w+)'\.).*?( {re.escape(_ADVICE)})")
_MOST_PLACES = 20_000
_MOST_PATHS = 3


def unknown_name(name: str, names: NameResolver) -> Failure:
    name = shorten(name)
    near = names.attributes_called(name) or near_names(name, names.known() - {name})
    message = f"There is no name {name!r}.{did_you_mean(near)} {_ADVICE}"
    return Failure("not_found", message, {"name": name, "near": near})


def with_paths(error: DebugError, names: NameResolver) -> DebugError:
    """`error`, which for an unknown name suggests paths such as `self.state.mario` for `mario`.

    The name is read from the message, which is all that is kept of an error among a tick's values.
    """
    found = _MESSAGE.search(error.message) if error.code == "not_found" else None
    if found is None or not (paths := _paths_to(found[2], names)):
        return error
    message = error.message.replace(found[0], found[1] + did_you_mean(paths) + found[3])
    return Failure(error.code, message, error.data | {"near": paths})


def _paths_to(name: str, names: NameResolver) -> list[str]:
    """The shortest, and only one to each object."""
    from .object_walk import walk

    paths: dict[int, str] = {}
    to_code: dict[int, str] = {}  # The module `mario` is rarely what `mario` was meant for.
    for place in walk(names, _MOST_PLACES):
        if place.step.name == name and place.parent is not None:
            kind = shape_of(place.value).kind
            # Two fields that hold the same number are still two fields.
            key = id(place.parent.value if kind is Kind.LEAF else place.value)
            (to_code if kind is Kind.NAMESPACE else paths).setdefault(key, place.expression())
            if len(paths) == _MOST_PATHS:
                break
    return [*(paths or to_code).values()][:_MOST_PATHS]
