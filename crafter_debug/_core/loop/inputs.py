"""Injected input: what goes down and comes up on which tick. Only the owning thread uses it."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ..._plans.keys import MODIFIERS, keys_to_type, text_of
from ..._plans.moves import BUTTONS, Plan
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_ACTIVE_PER_OP
from ..evaluation.expressions import Scope
from .tick_events import TickEvents

Point = tuple[int, int]


class Device(Protocol):
    """An engine's keyboard and mouse. Points count from the top left of a screenshot."""

    def key(self, name: str, down: bool, modifiers: set[str], text: str) -> None: ...

    def code_of(self, name: str) -> int:
        """The number by which the game knows a key."""

    def button(self, name: str, down: bool, modifiers: set[str]) -> None: ...

    def move(self, to: Point) -> None: ...

    def begin_tick(self) -> None:
        """What was given so far belongs to the coming tick. May be called again before it."""

    def end_tick(self) -> None: ...


class KeyOrButton(NamedTuple):
    """A key or a mouse button, by name."""

    name: str
    is_button: bool = False


class Action(NamedTuple):
    """On its sequence's tick `at`, move the mouse, then hold `controls` for `ticks`."""

    at: int
    controls: tuple[KeyOrButton, ...] = ()
    ticks: float = 1
    move: Point | None = None


@dataclass(eq=False)
class InputSequence:
    """The actions of one request, and how far they have been played."""

    actions: deque[Action]
    #: Its ticks so far. Below 0 while it waits for earlier sequences.
    age: int = 0
    #: Each with the age at which it comes up.
    holding: list[tuple[float, KeyOrButton]] = field(default_factory=list)

    @classmethod
    def of(cls, actions: Iterable[Action]) -> InputSequence:
        return cls(deque(actions))

    def go_on_as(self, actions: list[Action], ticks_played: int) -> None:
        """Between two ticks: take other actions, which agree with its own on the ticks so far."""
        begun = [action for action in actions if action.at < ticks_played]
        self.actions = deque(actions[len(begun) :])
        ends = {control: x.at + x.ticks for x in begun for control in x.controls}
        self.holding = [(ends[control], control) for _, control in self.holding]

    def shorten_to_one_tick(self) -> None:
        """Before its first tick is over."""
        self.actions = deque(action._replace(ticks=1) for action in self.actions)
        self.holding = [(1, control) for _, control in self.holding]

    def is_over(self) -> bool:
        return not self.actions and not self.holding and self.age > 0

    def ticks_left(self) -> float:
        ends = [action.at + action.ticks for action in self.actions]
        return max(ends + [end for end, _ in self.holding], default=self.age) - self.age

    def ticks_to_change(self) -> float:
        """How many ticks may run, with the coming one, before something goes down or comes up."""
        changes = [end for end, _ in self.holding]
        for action in self.actions:
            changes.append(action.at if action.at > self.age else action.at + action.ticks)
            if action.at > self.age:
                break
        return min(changes, default=math.inf) - self.age

    def controls(self) -> set[KeyOrButton]:
        coming = {control for action in self.actions for control in action.controls}
        return coming | {control for _, control in self.holding}


def control_named(key: str) -> KeyOrButton:
    """`key` is a name as in a plan, where a mouse button counts as a key."""
    return KeyOrButton(BUTTONS.get(key, key), key in BUTTONS)


def chord(keys: Iterable[str], ticks: float) -> Action:
    return Action(0, tuple(map(KeyOrButton, keys)), ticks)


def typing(text: str) -> list[Action]:
    characters = text.replace("\r\n", "\n").replace("\r", "\n")
    return [chord(keys_to_type(each), 1)._replace(at=at) for at, each in enumerate(characters)]


def dragging(start: Point, end: Point, ticks: int, button: str) -> list[Action]:
    def point(share: float) -> Point:
        x, y = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
        return x, y

    moves = [Action(at, move=point(at / ticks)) for at in range(1, ticks + 1)]
    return [Action(0, (KeyOrButton(button, True),), ticks + 1, start), *moves]


def planned(plan: Plan) -> list[Action]:
    """A key that several moves in a row have is one action, so it stays down through them."""
    actions: list[Action] = []
    down: dict[str, int] = {}  # the places of their actions
    at = 0
    for move in plan:
        down = {key: place for key, place in down.items() if key in move.keys}
        actions += [Action(at, move=move.at)] * (move.at is not None)
        for key in move.keys:
            if key not in down:
                down[key] = len(actions)
                actions.append(Action(at, (control_named(key),), 0))
            action = actions[down[key]]
            actions[down[key]] = action._replace(ticks=action.ticks + move.ticks)
        at += move.ticks
    return actions


class Inputs:
    """The scheduled input sequences, which it plays on an engine's `Device` tick by tick."""

    def __init__(self, events: TickEvents, device: Callable[[], Device]) -> None:
        self._events = events
        self._device = device
        self._sequences: list[InputSequence] = []
        self._down: Counter[KeyOrButton] = Counter()
        self._playing: list[InputSequence] | None = None  # those that the coming tick is part of
        #: By client, what it holds down until it says otherwise.
        self._held: dict[Hashable, dict[KeyOrButton, InputSequence]] = {}
        self._gone: deque[Hashable] = deque()  # clients whose keys are yet to come up

    def require_room(self, sequences: int) -> None:
        """Call before playing that many more. It also raises if the engine has no device."""
        self._device()
        if len(self._sequences) + sequences > MAX_ACTIVE_PER_OP:
            raise DebugError(
                "busy", f"{MAX_ACTIVE_PER_OP} inputs are scheduled. Step to play them."
            )

    def play_next(self, sequence: InputSequence) -> None:
        """On the coming tick, whatever else is scheduled."""
        self._sequences.append(sequence)
        self._events.end.add(self._after_tick)
        self._events.begin.add(self._before_tick)

    def play_in_turn(self, sequence: InputSequence) -> None:
        """As soon as it cannot be mixed up with earlier input. Other keys are pressed beside it."""
        wanted, moves = sequence.controls(), any(action.move for action in sequence.actions)
        for other in self._sequences:
            if (left := other.ticks_left()) == math.inf:
                continue
            if wanted & other.controls():
                wait = left + 1  # A game that polls must see it come up in between.
            elif len(other.actions) > 1 or (moves and any(each.move for each in other.actions)):
                wait = left
            else:
                wait = other.actions[0].at - other.age if other.actions else 0
            sequence.age = min(sequence.age, -int(wait))
        self.play_next(sequence)

    def ticks_to_change(self) -> float:
        return min((each.ticks_to_change() for each in self._sequences), default=math.inf)

    def is_held_by(self, client: Hashable, control: KeyOrButton) -> bool:
        return control in self._held.get(client, ())

    def hold(self, client: Hashable, controls: list[KeyOrButton]) -> None:
        """They take the place of those that the client has held so far."""
        held = self._held.pop(client, {})
        for sequence in [held.pop(x) for x in reversed(held.copy()) if x not in controls]:
            self.stop(sequence) if sequence.age > 0 else sequence.shorten_to_one_tick()
        for control in controls:
            if control not in held:
                held[control] = InputSequence.of([Action(0, (control,), math.inf)])
                self.play_in_turn(held[control])
        if held:
            self._held[client] = held

    def forget(self, client: Hashable) -> None:
        """What it holds comes up before the next tick. Any thread may call it."""
        if client in self._held:
            self._gone.append(client)

    def stop(self, sequence: InputSequence) -> None:
        sequence.actions.clear()
        self._release(sequence, math.inf)
        if sequence in self._sequences:
            self._sequences.remove(sequence)

    def stop_all(self) -> None:
        """And leave nothing for the coming tick."""
        for sequence in self._sequences.copy():
            self.stop(sequence)
        self._playing, self._held = None, {}
        self._device().begin_tick()
        self._device().end_tick()
        self._events.end.discard(self._after_tick)
        self._events.begin.discard(self._before_tick)

    def _before_tick(self) -> None:
        while self._gone:
            self.hold(self._gone.popleft(), [])
        self._playing = self._sequences.copy()
        for sequence in self._playing:
            while sequence.actions and sequence.actions[0].at <= sequence.age:
                action = sequence.actions.popleft()
                if action.move is not None:
                    self._device().move(action.move)
                for control in action.controls:
                    sequence.holding.append((action.at + action.ticks, control))
                    self._change(control, down=True)
        self._device().begin_tick()

    def _after_tick(self, scope: Scope) -> None:
        if self._playing is None:
            return
        played, self._playing = self._playing, None
        self._device().end_tick()
        # One tick later than the last sequence, since its release belongs to this one.
        if not played and not self._sequences:
            self._events.end.discard(self._after_tick)
            self._events.begin.discard(self._before_tick)
        for sequence in played:
            sequence.age += 1
            self._release(sequence, sequence.age)
        self._sequences = [sequence for sequence in self._sequences if not sequence.is_over()]

    def _release(self, sequence: InputSequence, age: float) -> None:
        for end, control in reversed(sequence.holding):
            if end <= age:
                self._change(control, down=False)
        sequence.holding = [entry for entry in sequence.holding if entry[0] > age]

    def _change(self, control: KeyOrButton, *, down: bool) -> None:
        self._down[control] += 1 if down else -1
        if self._down[control] != down:  # Another sequence holds it too.
            return
        self._down = +self._down
        modifiers = {MODIFIERS[each.name] for each in self._down if each.name in MODIFIERS}
        if control.is_button:
            self._device().button(control.name, down, modifiers)
        else:
            self._device().key(control.name, down, modifiers, text_of(control.name, modifiers))
