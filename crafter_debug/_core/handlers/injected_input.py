"""Operations that play the game: input, and the speed of its clock."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..core import Core
from ..loop import inputs
from ..loop.clock import SECOND, GameClock
from ..loop.inputs import Action, Inputs, InputSequence, KeyOrButton, Point
from ..loop.keys import keys_of
from ..requests.request import Request
from ..requests.tasks import WaitFor, Waiting

Played = Waiting[dict[str, Any]]


def _inputs(core: Core) -> Inputs:
    if core.engine is None:
        raise DebugError(
            "unsupported",
            "This host takes no input. Start a pygame, pyglet or arcade game with "
            '`crafter-debug run`, or open its session with Session(engine="pygame").',
        )
    return core.engine.inputs


def _clock(core: Core) -> GameClock:
    if core.engine is None or core.engine.clock is None:
        raise DebugError(
            "unsupported",
            "This host keeps its own time. Start a pygame, pyglet or arcade game with "
            "`crafter-debug run` to control its clock.",
        )
    return core.engine.clock


def _keys(chords: list[str]) -> list[str]:
    return list(dict.fromkeys(key for chord in chords for key in keys_of(chord)))


def _inside(core: Core, x: float, y: float) -> Point:
    size = core.engine.size() if core.engine else None
    if size is not None and not (0 <= x < size[0] and 0 <= y < size[1]):
        raise DebugError(
            "bad_request",
            f"{x:g},{y:g} is outside the {size[0]}x{size[1]} window. "
            "Count pixels from the top left of an unscaled screenshot.",
        )
    return int(x), int(y)


class Input(NamedTuple):
    """Input that has been checked, and is yet to be scheduled."""

    text: str
    sequence: InputSequence


def prepare(core: Core, params: ops.Press | ops.Type | ops.Move | ops.Click | ops.Drag) -> Input:
    """Raises if it cannot be played, and changes nothing."""
    match params:
        case ops.Press():
            keys = _keys(params.keys)
            text, actions = f"press {'+'.join(keys)}", [inputs.chord(keys, params.ticks)]
        case ops.Type():
            text, actions = f"type {shorten(params.text)!r}", inputs.typing(params.text)
        case ops.Move():
            x, y = _inside(core, params.x, params.y)
            text, actions = f"move {x},{y}", [Action(0, move=(x, y))]
        case ops.Click():
            x, y = _inside(core, params.x, params.y)
            text = f"click {params.button} at {x},{y}"
            actions = [Action(0, (KeyOrButton(params.button, True),), params.ticks, (x, y))]
        case ops.Drag():
            start, end = _inside(core, params.x1, params.y1), _inside(core, params.x2, params.y2)
            text = "drag {},{} to {},{}".format(*start, *end)
            actions = inputs.dragging(start, end, params.ticks, params.button)
    _inputs(core).require_room(1)
    return Input(text, InputSequence.of(actions))


def _schedule(core: Core, request: Request, given: Input) -> None:
    core.branch(request, given.text)
    _inputs(core).play_in_turn(given.sequence)
    core.timeline.add("input", given.text)


def play(core: Core, request: Request, params: Any) -> Played:
    """A running host answers when it is over. A paused one keeps it for its next ticks."""
    given = prepare(core, params)
    schedule, sequence = _inputs(core), given.sequence
    ticks = int(sequence.ticks_left())
    _schedule(core, request, given)
    request.track(lambda: sequence.age)
    try:
        while not sequence.is_over() and not core.run_state.paused:
            yield WaitFor.ANY_CHANGE
    except GeneratorExit:
        schedule.stop(sequence)
        raise
    return {"ticks": ticks, "played": sequence.is_over()}


def speed(core: Core, request: Request, params: ops.Speed) -> dict[str, Any]:
    clock = _clock(core)
    if params.factor is not None:
        clock.speed = math.inf if params.factor == "max" else params.factor
        core.timeline.add("speed", f"speed {params.factor}")
    return {"speed": speed_of(clock)}


def speed_of(clock: GameClock) -> float | str:
    return "max" if clock.speed == math.inf else clock.speed


@contextlib.contextmanager
def playing_along(
    core: Core,
    request: Request,
    hold: list[str],
    tap: list[str],
    dt: float | None = None,
    others: Sequence[Input] = (),
) -> Iterator[None]:
    """Holds keys, and forces the ticks' length. Raises, if it must, before anything is done.

    `others` are scheduled too, and what is left of them plays on later ticks.
    """
    held, tapped = _keys(hold), _keys(tap)
    if sequences := len(others) + bool(held or tapped):
        _inputs(core).require_room(sequences)
    with contextlib.ExitStack() as undo:
        if dt is not None:
            clock = _clock(core)
            if not core.gate.gated_by_engine():
                raise DebugError(
                    "unsupported", "A game that gates its own ticks sets their length."
                )
            core.branch(request, "a step with --dt")
            clock.forced_dt = round(dt * SECOND / 1000)
            undo.callback(setattr, clock, "forced_dt", None)
        for each in others:
            _schedule(core, request, each)
        if held or tapped:
            sequence = InputSequence.of([inputs.chord(held, math.inf), inputs.chord(tapped, 1)])
            words = [
                f"{verb} {'+'.join(keys)}"
                for verb, keys in [("hold", held), ("tap", tapped)]
                if keys
            ]
            schedule = _inputs(core)
            core.branch(request, text := ", ".join(words))
            schedule.play_next(sequence)
            undo.callback(schedule.stop, sequence)
            core.timeline.add("input", text)
        yield
