"""One request about the past, and the spans into which the checkpoints divide that."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ..._format.rendering import short_repr
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire, to_wire
from ..._values.snapshots import same
from ..causes import UNKNOWN_CAUSE
from ..checkpoints.checkpoint import Checkpoint
from .live_state import LiveState, can_be_compared
from .objects import Anchor, Origin
from .replay_query import QuerySpec
from .replays import Replays


class Span(NamedTuple):
    """A part of the run."""

    #: None for the game's first line.
    start: Checkpoint | None
    #: None for the present.
    end: Checkpoint | None

    def first_tick(self) -> int:
        """The one at whose end it begins."""
        return self.start.info.tick if self.start else -1


class Hooks(NamedTuple):
    """What an inquiry needs of its request."""

    #: Raises unless the side effects may be repeated, from a checkpoint's start up to a tick.
    require_consent: Callable[[tuple[int, int] | None, int], None]
    #: Told which replay has run how many ticks.
    note_progress: Callable[[object, int], None]
    #: Raises if a thread may have written an unchecked value between two ticks.
    require_no_thread: Callable[[int, int], None]


class Inquiry:
    """Puts queries to replays of spans. It checks them against the game, and follows objects."""

    def __init__(
        self,
        replays: Replays,
        hooks: Hooks,
        spec: QuerySpec,
        live: LiveState,
        checkpoints: list[Checkpoint],
        own: set[int],
    ) -> None:
        self._replays = replays
        self._hooks = hooks
        self.require_no_thread = hooks.require_no_thread
        self._spec = spec
        self.live = live
        self.last_tick = spec.tape.summary.last_tick
        # An object that was found in the past can be followed forwards only from there.
        anchored = [x.segments for x in live.anchors.values() if x.segments is not None]
        last = min([spec.tape.summary.segments - (spec.tape.tail is not None), *anchored])
        self.checkpoints = [each for each in checkpoints if each.info.segments <= last]
        self.own = [each for each in self.checkpoints if each.info.id in own]
        self._anchors = {name: [anchor] for name, anchor in live.anchors.items()}
        self._origins: dict[Checkpoint | None, dict[str, Origin]] = {}

    @contextlib.contextmanager
    def group(self) -> Iterator[Inquiry]:
        """The same inquiry, whose replays end with the block."""
        with self._replays.group() as replays:
            part = copy.copy(self)
            part._replays = replays
            yield part

    def spans(self) -> list[Span]:
        """The whole run, the earliest first. Only the game's own checkpoints hold its very past."""
        return [*map(Span, [None, *self.own], [*self.own, None])]

    def ask(
        self, kind: str, query: dict[str, Any], span: Span, *, until: int | None = None, **more: Any
    ) -> dict[str, Any]:
        """`until` is the tick at which it is sure to stop. `more` are fields of the `QuerySpec`."""
        end = span.end.info.segments if span.end else None
        origins = {} if kind == "locate" else self.origins_at(span.start)
        spec = replace(
            self._spec, **{"kind": kind, "query": query, "end": end, "origins": origins} | more
        )
        last = self._require_consent(span, until)

        def note_tick(tick: int) -> None:
            self._hooks.note_progress(span.start, tick - max(span.first_tick(), 0))

        answer = self._replays.ask(spec, span.start, note_tick)
        note_tick(last)
        return answer

    def _require_consent(self, span: Span, until: int | None) -> int:
        """Returns the last tick that is to be run."""
        end = span.end.info.tick if span.end else self.last_tick
        last = end if until is None else min(until, end)
        self._hooks.require_consent(span.start.start() if span.start else None, last)
        return last

    def ask_and_compare(
        self, kind: str, query: dict[str, Any], span: Span, exprs: list[str], until: int | None
    ) -> dict[str, Any]:
        """Raises if `exprs` end the span with other values than they had in the game.

        The query itself needs no tick after `until`, so no side effect there is worth that test.
        """
        compared = [*filter(can_be_compared, exprs)] if span.end else [*self.live.values]
        try:
            self._require_consent(span, None)
            until = None
        except DebugError:
            compared = []
        answer = self.ask(kind, query, span, until=until, compared=compared)
        at_end, tick = answer.pop("at_end"), answer.pop("end_tick")
        if span.end is None:
            real = from_wire(to_wire(self.live.values))
        elif at_end and not answer["is_on_tape"]:
            real = self.ask("values", {}, Span(span.end, span.end), compared=compared)["at_end"]
        else:
            return answer
        for text, value in at_end.items():
            if not same(value, real[text]) and not (_is_error(value) and _is_error(real[text])):
                there, here = short_repr(value), short_repr(real[text])
                what = f"{text} is {there} in the replay, and {here} in the game"
                message = f"The replay differs by tick {tick}: {what}. {UNKNOWN_CAUSE}"
                raise DebugError("diverged", message, {"tick": tick, "what": what})
        return answer

    # Objects

    def origins_at(self, start: Checkpoint | None) -> dict[str, Origin]:
        """Of the objects that names stand for, in a replay from there."""
        if start not in self._origins:
            self._origins[start] = {name: self._locate(name, start) for name in self._anchors}
        return self._origins[start]

    def _locate(self, name: str, start: Checkpoint | None) -> Origin:
        begins = start.info.segments if start else 0
        later = [x for x in self._anchors[name] if x.segments is None or x.segments >= begins]
        anchor = min(later, key=lambda x: float("inf") if x.segments is None else x.segments)
        origin = None
        if anchor.route is not None or anchor.local is not None:
            tape = (anchor.line and self.live.with_open_tick) or self._spec.tape
            query, span = {"anchor": msgspec.to_builtins(anchor)}, Span(start, None)
            until = next(
                (x.info.tick for x in self.own if x.info.segments == anchor.segments), None
            )
            origin = self.ask("locate", query, span, until=until, end=anchor.segments, tape=tape)[
                "origin"
            ]
        if origin is not None:
            found = msgspec.convert(origin, Origin)
            if found.route is not None:
                self._anchors[name].append(Anchor(found.kind, found.route, found.segments))
            return found
        raise DebugError(
            "unsupported",
            f"The object that is {name} cannot be followed into the past, since it is too new, "
            "or no variable leads to it through lists, dicts and attributes. "
            "Ask about the object that holds it.",
        )


def _is_error(value: object) -> bool:
    return isinstance(value, dict) and value.get("$") == "error"


def replays_differ(text: str, tick: int) -> DebugError:
    what = f"{text} is not the same in two replays"
    message = f"The past cannot be had: by tick {tick}, {what}. {UNKNOWN_CAUSE}"
    return DebugError("diverged", message, {"tick": tick, "what": what})
