"""Injected input: what goes down and comes up on which tick. Only the owning thread uses it."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_STANDING
from ..evaluation.expressions import Scope
from .keys import MODIFIERS, keys_to_type, text_of
from .pump import Pump

Point = tuple[int, int]


class Device(Protocol):
    """An engine's keyboard and mouse. Points count from the top left of a screenshot."""

    def key(self, name: str, down: bool, modifiers: set[str], text: str) -> None: ...

    def button(self, name: str, down: bool, modifiers: set[str]) -> None: ...

    def move(self, to: Point) -> None: ...

    def begin_tick(self) -> None:
        """What was given so far belongs to the coming tick. May be called again before it."""

    def end_tick(self) -> None: ...


class Control(NamedTuple):
    name: str
    is_button: bool = False


class Action(NamedTuple):
    """On the script's tick `at`, move the mouse, then hold `controls` for `ticks`."""

    at: int
    controls: tuple[Control, ...] = ()
    ticks: float = 1
    move: Point | None = None


@dataclass(eq=False)
class Script:
    actions: deque[Action]
    #: Its ticks so far. Below 0 while it waits for earlier scripts.
    age: int = 0
    #: Each with the age at which it comes up.
    holding: list[tuple[float, Control]] = field(default_factory=list)

    @classmethod
    def of(cls, actions: Iterable[Action]) -> Script:
        return cls(deque(actions))

    def is_over(self) -> bool:
        return not self.actions and not self.holding and self.age > 0

    def ticks_left(self) -> float:
        ends = [action.at + action.ticks for action in self.actions]
        return max(ends + [end for end, _ in self.holding], default=self.age) - self.age

    def controls(self) -> set[Control]:
        coming = {control for action in self.actions for control in action.controls}
        return coming | {control for _, control in self.holding}


def chord(keys: Iterable[str], ticks: float) -> Action:
    return Action(0, tuple(map(Control, keys)), ticks)


def typing(text: str) -> list[Action]:
    characters = text.replace("\r\n", "\n").replace("\r", "\n")
    return [chord(keys_to_type(each), 1)._replace(at=at) for at, each in enumerate(characters)]


def dragging(start: Point, end: Point, ticks: int, button: str) -> list[Action]:
    def point(share: float) -> Point:
        x, y = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
        return x, y

    moves = [Action(at, move=point(at / ticks)) for at in range(1, ticks + 1)]
    return [Action(0, (Control(button, True),), ticks + 1, start), *moves]


class Inputs:
    def __init__(self, pump: Pump, device: Callable[[], Device]) -> None:
        self._pump = pump
        self._device = device
        self._scripts: list[Script] = []
        self._down: Counter[Control] = Counter()
        self._playing: list[Script] | None = None  # those that the coming tick is part of

    def require_room(self, scripts: int) -> None:
        """Call before playing that many more."""
        if len(self._scripts) + scripts > MAX_STANDING:
            raise DebugError("busy", f"{MAX_STANDING} inputs are scheduled. Step to play them.")

    def play_next(self, script: Script) -> None:
        """On the coming tick, whatever else is scheduled."""
        self._scripts.append(script)
        if self._after_tick not in self._pump.watchers:
            self._pump.watchers.append(self._after_tick)
            self._pump.before_tick.append(self._before_tick)

    def play_in_turn(self, script: Script) -> None:
        """As soon as it cannot be mixed up with earlier input. Other keys are pressed beside it."""
        wanted, moves = script.controls(), any(action.move for action in script.actions)
        for other in self._scripts:
            if (left := other.ticks_left()) == math.inf:
                continue
            if wanted & other.controls():
                wait = left + 1  # A game that polls must see it come up in between.
            elif len(other.actions) > 1 or (moves and any(each.move for each in other.actions)):
                wait = left
            else:
                wait = other.actions[0].at - other.age if other.actions else 0
            script.age = min(script.age, -int(wait))
        self.play_next(script)

    def stop(self, script: Script) -> None:
        script.actions.clear()
        self._release(script, math.inf)
        if script in self._scripts:
            self._scripts.remove(script)

    def _before_tick(self) -> None:
        self._playing = self._scripts.copy()
        for script in self._playing:
            while script.actions and script.actions[0].at <= script.age:
                action = script.actions.popleft()
                if action.move is not None:
                    self._device().move(action.move)
                for control in action.controls:
                    script.holding.append((action.at + action.ticks, control))
                    self._change(control, down=True)
        self._device().begin_tick()

    def _after_tick(self, scope: Scope) -> None:
        if self._playing is None:
            return
        played, self._playing = self._playing, None
        self._device().end_tick()
        # One tick later than the last script, since its release belongs to this one.
        if not played and not self._scripts:
            self._pump.watchers.remove(self._after_tick)
            self._pump.before_tick.remove(self._before_tick)
        for script in played:
            script.age += 1
            self._release(script, script.age)
        self._scripts = [script for script in self._scripts if not script.is_over()]

    def _release(self, script: Script, age: float) -> None:
        for end, control in reversed(script.holding):
            if end <= age:
                self._change(control, down=False)
        script.holding = [entry for entry in script.holding if entry[0] > age]

    def _change(self, control: Control, *, down: bool) -> None:
        self._down[control] += 1 if down else -1
        if self._down[control] != down:  # Another script holds it too.
            return
        self._down = +self._down
        modifiers = {MODIFIERS[each.name] for each in self._down if each.name in MODIFIERS}
        if control.is_button:
            self._device().button(control.name, down, modifiers)
        else:
            self._device().key(control.name, down, modifiers, text_of(control.name, modifiers))
