"""The query that finds an object's origin in a span. `objects.py` explains the words."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, BinaryIO

import msgspec

from ..._core.core import Core
from ..._core.evaluation.expressions import Scope
from ..._linedebug.trace_owner import trace_owner
from ..._platform.code_origin import outward
from ..._platform.references import reference_to
from ..._platform.stack_frames import stack_from
from ..._values.shapes import full_name
from ..interceptors import Interceptors
from ..object_paths import of_line
from .objects import Anchor, Origin, Routes, count_instances
from .replay_query import QuerySpec, ReplayQuery


class LocateObject(ReplayQuery):
    """Notes the origin of each instance of a class, and at the anchor sees which one is meant."""

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._anchor = anchor = msgspec.convert(spec.query["anchor"], Anchor)
        self._tape = interceptors.tape
        self._last_segment = spec.tape.summary.segments - 1
        self._routes = Routes(core, interceptors)
        self._known: dict[int, tuple[Callable[[], Any], Origin]] = {}  # by id
        self._has_begun = False
        self._meant: Any = None
        count_instances(anchor.kind, self._tape.is_games, self._on_new)

    def _on_new(self, value: object, serial: int) -> None:
        self._note(value, Origin(self._anchor.kind, serial=serial))

    def _note(self, value: object, origin: Origin) -> None:
        if self._origin_of(value) is None:
            self._known[id(value)] = reference_to(value), origin

    def _origin_of(self, value: object) -> Origin | None:
        reference, origin = self._known.get(id(value), (lambda: None, None))
        return origin if reference() is value else None

    def observe(self, scope: Scope, edit: str | None) -> None:
        anchor, segments = self._anchor, self._tape.recorder.segments
        if edit is not None or self._tape.has_ended:
            return
        if not self._has_begun:
            self._has_begun = True
            for value, route in self._routes.to_all(lambda x: full_name(type(x)) == anchor.kind):
                self._note(value, Origin(anchor.kind, segments, route))
        # The making of a list or a rect cannot be seen. It is known once it is where the anchor is.
        elif anchor.route and (value := self._routes.follow(anchor.route, anchor.kind)) is not None:
            self._note(value, Origin(anchor.kind, segments, anchor.route, is_late=True))

    def going_on(self) -> None:
        if self._anchor.line is not None and self._segments == self._last_segment:
            self._tape.mutations.suspend_probes()
            running = [x for x in outward(sys._getframe()) if self._is_own(x)]
            trace_owner.borrow(self._on_call, running, self._trace)

    def _is_own(self, frame: FrameType) -> bool:
        return self._interceptors.files.is_own(frame.f_code.co_filename)

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        return self._trace if self._is_own(frame) and not self._core.pump.is_inside() else None

    def _trace(self, frame: FrameType, event: str, arg: object) -> Any:
        """It looks for the moment at which the live game is stopped."""
        mutations, line = self._tape.mutations, self._anchor.line
        if event == "line" and mutations.waiting:
            mutations.at_line(frame)
        top = frame.f_back if event == "return" else frame
        is_there = top and line and top.f_lineno == line[1] and not mutations.waiting
        if top and is_there and of_line(top, top.f_lineno) == line:
            with self._core.pump.inside():
                self._meant = self._at_line(top)
            if self._meant is not None:
                self.answer()
        return self._trace

    def _at_line(self, frame: FrameType) -> Any:
        """Both ways to it must lead to one object, since two may look alike."""
        anchor, names, stack, found = self._anchor, self._core.names, stack_from(frame), []
        with names.stopped_at(stack, stack):
            if anchor.local is not None:
                with names.in_stack_frame(None):
                    found.append(self._routes.follow((anchor.local, []), anchor.kind))
            if anchor.route is not None:
                with self._routes.from_the_loop(stack):
                    found.append(self._routes.follow(anchor.route, anchor.kind))
        return found[0] if found and found[0] is found[-1] else None

    def conclude(self) -> dict[str, Any]:
        anchor, meant = self._anchor, self._meant
        route = (anchor.local, []) if anchor.local else anchor.route
        if anchor.line is None and route is not None:
            with self._core.pump.inside():
                meant = self._routes.follow(route, anchor.kind)
        return {"origin": None if meant is None else msgspec.to_builtins(self._origin_of(meant))}
