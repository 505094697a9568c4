"""Finds variables, attributes and items by a part of their name, or of their class's."""

from __future__ import annotations

import functools
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_SEARCHED
from ..._values.shapes import Kind, class_name, shape_of
from ..evaluation.name_resolver import NameResolver
from ..requests.request import Request
from .inspection import row_maker


def search(names: NameResolver, request: Request, params: ops.Search) -> dict[str, Any]:
    from ..evaluation.object_walk import Place, walk

    if not (text := params.text.strip().casefold()):
        raise DebugError("bad_request", "Give a part of a name, or of a class's name.")
    holds_text = functools.cache(lambda name: text in name.casefold())
    found: dict[int, Place] = {}
    looked_at = 0
    for place in walk(names, MAX_SEARCHED):
        looked_at += 1
        name, value = place.step.name or place.step.after, place.value
        if holds_text(name) or holds_text(class_name(type(value))):
            kind = shape_of(value).kind
            # An object comes once, by its shortest path. Two fields with one number are still two.
            if kind is not Kind.NAMESPACE and (kind is not Kind.LEAF or holds_text(name)):
                found.setdefault(id(place if kind is Kind.LEAF else value), place)
            if len(found) > params.limit:
                break
    places = [*found.values()][: params.limit]
    row = row_maker(params, [place.value for place in places])
    return {
        "matches": [{"name": (x := p.expression()), **row(x, p.value)} for p in places],
        "complete": len(found) <= params.limit and looked_at < MAX_SEARCHED,
    }
