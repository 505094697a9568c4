"""The breaks and the speed, which stay from one generation to the next."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Mapping

import msgspec

from ..._core.core import Core
from ..._core.gate import EVERYONE
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_request
from ..._protocol.requests import params_as_sent
from ..recording_policy import RecordingPolicy
from .messages import KeptBreak


class KeptSettings:
    """Those that wait until the game is at its tick, and those in force. Any thread may ask."""

    def __init__(self, core: Core, policy: RecordingPolicy) -> None:
        self._core = core
        self._policy = policy
        self._lock = threading.RLock()  # guards the fields below
        self._waiting: dict[int, tuple[KeptBreak, Hashable]] = {}
        self._speed: float | None = None

    def speed(self) -> float:
        return self._speed or self._policy.chosen_speed()

    def breaks(self) -> list[tuple[KeptBreak, Hashable]]:
        """Each with its holder."""
        in_force = {
            each.id: (KeptBreak(each.id, params_as_sent(each.params), each.hits), each.holder)
            for each in self._core.breaks.table.copy().values()
        }
        return [*(self._waiting.copy() | in_force).values()]

    def inherit(self, breaks: list[KeptBreak], speed: float) -> None:
        self._waiting = {each.id: (each, EVERYONE) for each in breaks}
        self._speed = speed

    def give_breaks_to(self, holders: Mapping[int, Hashable]) -> None:
        """Their owners' connections come later than they do. Those that are not named are gone."""
        with self._lock:
            for id, (each, _) in self._waiting.copy().items():
                self._waiting[id] = each, holders.get(id)
            self._core.breaks.give_to(holders)

    def apply_breakpoints(self) -> None:
        """For the game's thread, as is the next."""
        self._set_breaks(with_conditions=False)

    def apply_all(self) -> None:
        if (clock := self._core.engine and self._core.engine.clock) and self._speed is not None:
            clock.set_speed(self._speed)
            self._speed = None
        self._set_breaks(with_conditions=True)

    def _set_breaks(self, *, with_conditions: bool) -> None:
        with self._lock:
            for each, holder in self._waiting.copy().values():
                params = msgspec.convert(from_request(each.params), ops.AddBreak)
                if with_conditions or not params.is_condition():
                    if holder is not None and not getattr(holder, "has_left", False):
                        self._set_break(each, params, holder)
                    del self._waiting[each.id]

    def _set_break(self, kept: KeptBreak, params: ops.AddBreak, holder: Hashable) -> None:
        core = self._core
        try:
            core.add_break(params, holder, kept.id)
            if params.is_condition():  # A breakpoint counts its hits from here.
                core.breaks.count_from(kept.id, kept.hits)
        except DebugError as error:
            core.timeline.add("break", f"break {kept.id} is gone: {error.message}", "warning")
