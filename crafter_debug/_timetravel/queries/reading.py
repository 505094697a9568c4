"""A request with `tick`: it is put to a copy of the nearest checkpoint."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

import msgspec

from ..._core.handlers.inspection import failed_reply
from ..._protocol import operations as ops
from ..._protocol.requests import params_as_sent
from ..._values.snapshots import error_value, same
from .inquiry import Inquiry, Span, replays_differ
from .live_state import names_in
from .objects import Anchor
from .side_by_side import cores, in_order


def expressions_of(params: ops.Reading) -> list[str]:
    if isinstance(params, ops.Get):
        return [params.expr] if params.expr is not None else params.exprs or []
    if isinstance(params, ops.Screenshot):
        return params.overlay or []
    if isinstance(params, ops.Read):  # Only its handles get their meaning from the live game.
        parts = (each.parsed() for each in params.requests)
        texts = [x for part in parts if isinstance(part, ops.Reading) for x in expressions_of(part)]
        return sorted({x for text in texts for x in names_in(text) if re.fullmatch(r"_\d+", x)})
    return [params.expr] if isinstance(params, ops.Inspect) else []


def read(
    inquiry: Inquiry,
    params: ops.Reading,
    tick: int,
    new_handle: Callable[[Anchor], str],
    keeps_overlay: bool,
) -> Any:
    """What the tape does not vouch for must be the same in two replays that share no tick.

    With `keeps_overlay`, a screenshot's overlay is the live game's, and may fail at that tick.
    """
    query = {"op": params.op, "params": params_as_sent(params) | {"tick": None}, "tick": tick}
    query["keeps_overlay"] = keeps_overlay
    is_outlined = isinstance(params, ops.Screenshot) and bool(params.overlay)
    spans = [span_to(inquiry, tick - is_outlined, replay) for replay in (0, 1)]
    is_exact = spans[0].start in inquiry.own and spans[0].first_tick() == tick
    if is_exact or (isinstance(params, ops.Screenshot) and not is_outlined):
        del spans[1]
    for span in spans:
        inquiry.origins_at(span.start)
    with inquiry.group() as group:
        visited = None if inquiry.live.anchors else tick
        ask = functools.partial(group.ask, "read", query, until=tick, visited=visited)
        jobs = [functools.partial(ask, span, replay=replay) for replay, span in enumerate(spans)]
        # The second may not be needed, so it starts at once only where it slows nothing.
        answers = in_order(jobs, 2 if cores() > 2 else 1)
        first = next(answers)
        if not first["is_on_tape"] and not is_exact:
            inquiry.require_no_thread(tick, tick)
        checked = operator.itemgetter("outlines") if is_outlined else lambda value: value
        second = first if first["is_on_tape"] else next(answers, first)
        if isinstance(params, ops.Read):
            pairs = first["value"]["replies"], second["value"]["replies"]
            replies = zip(params.requests, *pairs, strict=True)
            first["value"]["replies"] = [_agreed(x.op, a, b, tick) for x, a, b in replies]
        elif second is not first and not same(checked(first["value"]), checked(second["value"])):
            raise replays_differ(", ".join(expressions_of(params)) or f"`{params.op}`", tick)
    return _with_handles(params, first["value"], new_handle)


def _agreed(op: str, first: dict[str, Any], second: dict[str, Any], tick: int) -> dict[str, Any]:
    """A reply within a `read`, less what the two replays do not agree on."""
    error = replays_differ("this value", tick)

    if op != "get" and not first["error"] and not second["error"]:
        ours, theirs = (
            [x["result"], *x["result"].get("children", ()), *x["result"].get("matches", ())]
            for x in (first, second)
        )
        for row, other in zip(ours, theirs, strict=False):
            if "value" in row and not same(row["value"], other["value"]):
                row["value"] = other["value"] = error_value(error)
    return first if same(first, second) else failed_reply(error)


def span_to(inquiry: Inquiry, tick: int, replay: int) -> Span:
    is_fit = (x for x in inquiry.checkpoints if x.info.replay == replay or x in inquiry.own)
    starts = [each for each in is_fit if each.info.tick <= tick]
    return Span(max(starts, key=lambda x: (x.info.tick, x in inquiry.own), default=None), None)


def _with_handles(params: ops.Reading, value: Any, new_handle: Callable[[Anchor], str]) -> Any:
    if isinstance(params, ops.Find):
        for each in value["instances"]:
            each["handle"] = each["expr"] = new_handle(msgspec.convert(each["handle"], Anchor))
    for each in results_with_a_handle(params, value):
        each["handle"] = new_handle(msgspec.convert(each["handle"], Anchor))
    return value


def results_with_a_handle(params: ops.Params, result: Any) -> list[dict[str, Any]]:
    """Those of each `inspect` that has asked for one, alone or within a `read`."""
    if isinstance(params, ops.Read):
        parts = zip(params.requests, result["replies"], strict=True)
        return [y for x, reply in parts for y in results_with_a_handle(x.parsed(), reply["result"])]
    return [result] if isinstance(params, ops.Inspect) and params.handle and result else []
