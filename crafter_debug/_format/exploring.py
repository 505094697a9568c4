"""The result of `explore` as plain data and as text."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .rendering import count, one_line

_FACTS = ("seed", "seconds", "ticks", "lines_reached", "lines", "keys", "notices")
_MOST_FUNCTIONS = 12  # that are named for one file


def as_data(found: Any) -> dict[str, Any]:
    """`found` is what `explore` returns."""
    findings = [
        {key: str(x) if isinstance(x, Path) else x for key, x in dataclasses.asdict(each).items()}
        for each in found
    ]
    unreached = [function._asdict() for function in found.unreached]
    facts = {name: getattr(found, name) for name in _FACTS}
    unconfirmed = [*map(str, found.unconfirmed)]
    return {"findings": findings, **facts, "unreached": unreached, "unconfirmed": unconfirmed}


def summary(result: dict[str, Any], shown: Callable[[str], str]) -> Iterator[str]:
    """The lines for the result of `as_data`. `shown` gives a path as the reader would type it."""
    rate = result["ticks"] / (result["seconds"] or 1)
    yield (
        f"played {count(result['ticks'], 'tick')} in {result['seconds']:.0f} s ({rate:,.0f} a "
        f"second), with seed {result['seed']} and {', '.join(result['keys']) or 'the usual keys'}"
    )
    yield f"reached {result['lines_reached']:,} of {count(result['lines'], 'line')}"
    if result["unreached"]:
        yield f"never reached {count(len(result['unreached']), 'function')}:"
    for file, functions in itertools.groupby(result["unreached"], lambda x: x["file"]):
        names = [function["name"] for function in functions]
        more = [f"and {len(names) - _MOST_FUNCTIONS} more"] * (len(names) > _MOST_FUNCTIONS)
        yield f"  {shown(file)}: {', '.join(names[:_MOST_FUNCTIONS] + more)}"
    for each in result["findings"]:
        place = f" at {shown(each['file'])}:{each['line']}" if each["file"] else ""
        yield ""
        yield f"{each['kind']} in tick {each['ticks']}{place}: {one_line(each['message'])}"
        yield from (f"  {x}: {shown(each[x])}" for x in ("test", "tape", "gif") if each[x])
    for plan in result["unconfirmed"]:
        yield f"not confirmed in a new process: {shown(plan)}"
    if not result["findings"] and not result["unconfirmed"]:
        yield "found nothing"
