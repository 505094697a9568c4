"""The query that takes the values of expressions over a span of ticks."""

from __future__ import annotations

from typing import Any

from ..._core.evaluation.expressions import Scope
from ..._core.evaluation.sampler import Sampler
from ..._protocol.errors import DebugError
from .replay_query import ReplayQuery


class SampleHistory(ReplayQuery):
    """Takes the values of some expressions on each tick from `start` to `end`."""

    _sampler: Sampler | None = None
    _sampled = -1

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, asked = self._core, self._asked
        tick = core.gate.tick
        if edit is not None or tick == self._sampled or not asked["start"] <= tick <= asked["end"]:
            return
        expressions = [*map(core.compile, dict.fromkeys(asked["exprs"]))]
        if self._sampler is None:
            wanted, only_changes = asked["end"] - tick + 1, asked["changes"]
            self._sampler = Sampler(core.gate, expressions, wanted, self._bindings, only_changes)
        self._sampler(scope)
        self._sampled = tick
        self._check_against_tape(scope, expressions)
        if tick == asked["end"]:
            self._answer_if_sure()

    def so_far(self) -> dict[str, Any]:
        return self._sampler.result("diverged") if self._sampler else {}

    def conclude(self) -> dict[str, Any]:
        if self._sampler is None:
            raise DebugError("unmet", f"The game ended before tick {self._asked['start']}.")
        return self._sampler.result("count") | {"cost": self._sampler.cost}


class TakeValues(ReplayQuery):
    """Gives only the values at its end. At a checkpoint, those are the game's own."""

    def observe(self, scope: Scope, edit: str | None) -> None:
        pass

    def conclude(self) -> dict[str, Any]:
        return {}
