"""The result of `pick` as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .._protocol.limits import MAX_DRAWS
from .rendering import one_line, short_repr


def draw_lines(draw: dict[str, Any], tick: int, place: Callable[[Any], str]) -> Iterator[str]:
    """What was drawn, and then by which lines. `place` gives the text for a line."""
    what = short_repr(draw["value"]) if draw["value"] is not None else one_line(draw["type"] or "")
    where = "{} at {}, {}, size {}x{}".format(draw["call"], *draw["rect"])
    remarks = [f"tick {draw['tick']}"] * (draw["tick"] != tick) + ["hidden here"] * draw["hidden"]
    yield "  ".join(filter(None, [draw["handle"], what, where, *(f"({x})" for x in remarks)]))
    if draw["file"] is None:
        yield (
            "by a write to the surface's memory"
            if draw["call"] == "pixels"
            else "by no line of the game's"
        )
    else:
        yield f"{place(draw)}: {one_line(draw['source'])}"
    for call in draw["through"]:
        yield f"then {call['call']}" + (f" at {place(call)}" if call["file"] else "")


def pick_notes(found: dict[str, Any]) -> Iterator[str]:
    if not found["draws"]:
        yield "Nothing was seen to be drawn there."
    if len(found["draws"]) == MAX_DRAWS:
        yield f"Only the topmost {MAX_DRAWS} draws are listed."
    elif (first := found["not_before"]) is not None:
        yield f"A draw from before tick {first} may show too. Pick at tick {first - 1} to see."
    if found["caveat"]:
        yield found["caveat"]
