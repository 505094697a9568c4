"""Evaluates the expressions of `--assert` and `--goal` after each tick."""

from __future__ import annotations

import copy
from types import CodeType

from ...._core.core import Core
from ...._core.evaluation.expressions import Scope
from ...._core.user_code import run_app
from ...._protocol.errors import DebugError
from ...trial_messages import Condition, Fault
from .probes import Probes


class Conditions:
    """A trial's conditions. One that cannot be evaluated, as in a menu, does not end it."""

    def __init__(self, core: Core, probes: Probes) -> None:
        self._core = core
        self._probes = probes
        self._codes: dict[str, CodeType] = {}
        self._wanted: list[Condition] = []
        #: As in a `Report`.
        self.unreadable: dict[str, str | None] = {}

    def begin(self, conditions: list[Condition]) -> None:
        self._wanted, self.unreadable = conditions, {}
        for expr in (x.expr for x in conditions if x.expr not in self._codes):
            tree = copy.deepcopy(self._core.compile(expr).tree)
            self._codes[expr] = self._probes.compile_condition(tree, f"<{expr}>")

    def fault(self, scope: Scope) -> Fault | None:
        for condition in self._wanted:
            scope.update(self._probes.names)
            try:
                holds = run_app(bool, scope.run(self._codes[condition.expr]))
            except DebugError as error:
                self._note_unreadable(condition.expr, error)
                continue
            self.unreadable[condition.expr] = None
            if holds == (condition.kind == "goal"):
                message = f"{condition.expr} {'holds' if holds else 'does not hold'}"
                return Fault(condition.kind, message, (condition.kind, condition.expr))
        return None

    def _note_unreadable(self, expr: str, error: DebugError) -> None:
        """The latest reason counts, since the first is most often that the game is in its menu."""
        if self.unreadable.get(expr, "") is not None:
            self.unreadable[expr] = error.message
