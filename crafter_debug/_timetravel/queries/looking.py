"""The query that reads the game at the end of one tick, as a request would have then."""

from __future__ import annotations

import itertools
import math
from types import GeneratorType
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from ..._core.core import Core
from ..._core.evaluation.expressions import Scope
from ..._core.handlers.heap import live_instances
from ..._core.handlers.inspection import paging, row_maker
from ..._core.requests.inbox import Inbox
from ..._core.requests.request import Request
from ..._core.requests.tasks import FinishOnWorker
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_request
from ..._values.shapes import full_name
from ..interceptors import Interceptors
from ..object_paths import Route
from .objects import Anchor, Routes
from .reading import results_with_a_handle
from .replay_query import QuerySpec, ReplayQuery


class ReadAtTick(ReplayQuery):
    """Runs the handler of `get`, `screenshot` or another operation that reads, at a tick.

    In place of each handle, its result has an anchor, for which the live game makes one.
    """

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._result: dict[str, Any] | None = None
        core.overlay.set(self._asked["params"].get("overlay") or [], self._asked["tick"])

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, tape = self._core, self._interceptors.tape
        if edit is not None or core.gate.tick < self._asked["tick"]:
            return
        kind = ops.OPERATIONS[self._asked["op"]]
        params = msgspec.convert(from_request(self._asked["params"]), kind)
        if kind is ops.Screenshot and not tape.has_picture and not tape.has_ended:
            return
        if core.gate.tick > self._asked["tick"]:
            message = f"The game drew no picture of tick {self._asked['tick']}."
            raise DebugError("unmet", f"{message} The next is of tick {core.gate.tick}.")
        if self._asked["keeps_overlay"]:
            params = replace(params, overlay=None)
        core.names.bind_as_usual(None if kind is ops.Read else self._bindings)
        self._result = {"value": self._read(params)}
        if isinstance(params, ops.Get) and (
            texts := [params.expr] if params.expr else params.exprs
        ):
            self._check_against_tape(scope, [*map(core.compile, texts)])
        else:
            self._is_on_tape = kind is ops.Screenshot and not core.overlay.exprs
        self.answer()

    def _read(self, params: ops.Params) -> Any:
        if isinstance(params, ops.Find):
            return self._find(params)
        core, result = self._core, run_handler(self._core, params)
        for each in results_with_a_handle(params, result):
            value = core.names.handles.read(each["handle"])
            each["handle"] = self._anchor(value, Routes(core, self._interceptors).to(value))
        return result

    def _find(self, params: ops.Find) -> dict[str, Any]:
        """In the order of their routes, since that of their addresses differs from page to page."""
        found = {id(x): x for x in live_instances(self._core.names, params.type)}
        routes = Routes(self._core, self._interceptors).to_all(lambda x: id(x) in found)
        reached: list[tuple[Any, Route | None]] = [*itertools.islice(routes, len(found))]
        unreached = found.keys() - {id(value) for value, _ in reached}
        reached += [(value, None) for key, value in found.items() if key in unreached]
        page = reached[params.offset :][: params.limit]
        row = row_maker(params, [value for value, _ in page])
        instances = [{"handle": self._anchor(x, route), **row("", x)} for x, route in page]
        return {"instances": instances, **paging(params, len(found))}

    def _anchor(self, value: object, route: Route | None) -> Any:
        tape = self._interceptors.tape
        segments = None if tape.has_ended else tape.recorder.segments
        return msgspec.to_builtins(Anchor(full_name(type(value)), route, segments))

    def conclude(self) -> dict[str, Any]:
        if self._result is None:
            raise DebugError("unmet", f"The game ended before tick {self._asked['tick']}.")
        return self._result


def run_handler(core: Core, params: ops.Params) -> Any:
    """The result of a request that is answered at this very sync point."""
    request = Request(None, None, params, Inbox(), core.gate.epoch, 0.0, math.inf, None)
    result = core.handlers[type(params)](request, params)
    if type(result) is GeneratorType:
        result = _outcome(result)
    return result.finish() if type(result) is FinishOnWorker else result


def _outcome(steps: Any) -> Any:
    """The first wait may be for the picture of an edit, which was drawn before this sync point."""
    try:
        next(steps), next(steps)
    except StopIteration as end:
        return end.value
    message = "This game's picture takes more than one frame to get. `seek` there instead."
    raise DebugError("unsupported", message)
