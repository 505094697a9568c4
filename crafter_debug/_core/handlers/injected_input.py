"""Operations that play the game: input, and the speed of its clock."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..._engines.registry import ENGINES_IN_WORDS
from ..._format.rendering import count
from ..._plans.keys import keys_of
from ..._plans.moves import BUTTONS, length
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..core import EnginePort
from ..gate import Gate
from ..loop import inputs
from ..loop.clock import SECOND, GameClock
from ..loop.inputs import Action, Inputs, InputSequence, KeyOrButton, Point
from ..requests.request import Request
from ..requests.tasks import WaitFor, Waiting
from ..timeline import Timeline

Played = Waiting[dict[str, Any]]


class InputParts(NamedTuple):
    """What playing the game needs of the session."""

    #: It gives None until the game has imported an engine.
    engine: Callable[[], EnginePort | None]
    gate: Gate
    timeline: Timeline
    #: Leaves the tape that is replayed, for the cause that it is given.
    branch: Callable[[Request, str], None]


def _inputs(controls: InputParts) -> Inputs:
    if (engine := controls.engine()) is None:
        raise DebugError(
            "unsupported",
            f"This host takes no input. Start a {ENGINES_IN_WORDS} game with "
            '`crafter-debug run`, or open its session with Session(engine="pygame").',
        )
    return engine.inputs


def _clock(controls: InputParts) -> GameClock:
    if (engine := controls.engine()) is None or engine.clock is None:
        raise DebugError(
            "unsupported",
            f"This host keeps its own time. Start a {ENGINES_IN_WORDS} game with "
            "`crafter-debug run` to control its clock.",
        )
    return engine.clock


def _keys(chords: list[str]) -> list[str]:
    return list(dict.fromkeys(key for chord in chords for key in keys_of(chord)))


def _inside(controls: InputParts, x: float, y: float) -> Point:
    size = engine.size() if (engine := controls.engine()) else None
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


def prepare(
    controls: InputParts, params: ops.Press | ops.Type | ops.Move | ops.Click | ops.Drag
) -> Input:
    """Raises if it cannot be played, and changes nothing."""
    match params:
        case ops.Press():
            keys = _keys(params.keys)
            text, actions = f"press {'+'.join(keys)}", [inputs.chord(keys, params.ticks)]
        case ops.Type():
            text, actions = f"type {shorten(params.text)!r}", inputs.typing(params.text)
        case ops.Move():
            x, y = _inside(controls, params.x, params.y)
            text, actions = f"move {x},{y}", [Action(0, move=(x, y))]
        case ops.Click():
            x, y = _inside(controls, params.x, params.y)
            text = f"click {params.button} at {x},{y}"
            actions = [Action(0, (KeyOrButton(params.button, True),), params.ticks, (x, y))]
        case ops.Drag():
            start, end = (
                _inside(controls, params.x1, params.y1),
                _inside(controls, params.x2, params.y2),
            )
            text = "drag {},{} to {},{}".format(*start, *end)
            actions = inputs.dragging(start, end, params.ticks, params.button)
    _inputs(controls).require_room(1)
    return Input(text, InputSequence.of(actions))


class PlannedInput(NamedTuple):
    """A plan that has been read, and is yet to be played."""

    sequence: InputSequence
    ticks: int


def read_plan(controls: InputParts, request: Request, text: str) -> PlannedInput:
    """Raises if it cannot be played. A point outside the window can: a drag may lead there."""
    from ..._plans.text import parse

    plan, size = parse(text), engine.size() if (engine := controls.engine()) else None
    _inputs(controls).require_room(1)
    for x, y in (move.at for move in plan if move.at):
        if size is not None and not (0 <= x < size[0] and 0 <= y < size[1]):
            request.add_notice(f"The plan's {x},{y} is outside the {size[0]}x{size[1]} window.")
            break
    return PlannedInput(InputSequence.of(inputs.planned(plan)), length(plan))


@contextlib.contextmanager
def playing_plan(controls: InputParts, request: Request, plan: PlannedInput) -> Iterator[None]:
    """What is left of it afterwards is dropped, and its keys come up."""
    schedule = _inputs(controls)
    controls.branch(request, text := f"a plan of {count(plan.ticks, 'tick')}")
    schedule.play_next(plan.sequence)
    controls.timeline.add("input", text)
    try:
        yield
    finally:
        schedule.stop(plan.sequence)


def _schedule(controls: InputParts, request: Request, given: Input) -> None:
    controls.branch(request, given.text)
    _inputs(controls).play_in_turn(given.sequence)
    controls.timeline.add("input", given.text)


def play(controls: InputParts, request: Request, params: Any) -> Played:
    """A running host answers when it is over. A paused one keeps it for its next ticks."""
    given = prepare(controls, params)
    schedule, sequence = _inputs(controls), given.sequence
    ticks = int(sequence.ticks_left())
    _schedule(controls, request, given)
    request.track(lambda: sequence.age)
    try:
        while not sequence.is_over() and not controls.gate.run_state.paused:
            yield WaitFor.ANY_CHANGE
    except GeneratorExit:
        schedule.stop(sequence)
        raise
    return {"ticks": ticks, "played": sequence.is_over()}


def hold(controls: InputParts, request: Request, params: ops.Hold) -> dict[str, Any]:
    schedule = _inputs(controls)
    names = [*_keys([x for x in params.keys if x not in BUTTONS])]
    names += [button for button in BUTTONS if button in params.keys]
    wanted = {name: inputs.control_named(name) for name in names}
    pressed = [name for name in names if not schedule.is_held_by(request.client, wanted[name])]
    point = params.move and _inside(controls, *params.move)
    if pressed or point:
        schedule.require_room(len(pressed) + 1)
        controls.branch(request, text := f"hold {'+'.join(pressed)}" if pressed else "a mouse move")
        if point:
            schedule.play_next(InputSequence.of([Action(0, move=point)]))
        if pressed:  # The moves of a mouse would crowd all else out of the timeline.
            controls.timeline.add("input", text)
    schedule.hold(request.client, [*wanted.values()])
    return {"keys": names}


def speed(controls: InputParts, request: Request, params: ops.Speed) -> dict[str, Any]:
    clock = _clock(controls)
    if params.factor is not None:
        clock.set_speed(math.inf if params.factor == "max" else params.factor)
        controls.timeline.add("speed", f"speed {params.factor}")
    return {"speed": speed_of(clock)}


def speed_of(clock: GameClock) -> float | str:
    return "max" if clock.speed == math.inf else clock.speed


@contextlib.contextmanager
def playing_along(
    controls: InputParts,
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
        _inputs(controls).require_room(sequences)
    with contextlib.ExitStack() as undo:
        if dt is not None:
            clock = _clock(controls)
            if not controls.gate.gated_by_engine():
                raise DebugError(
                    "unsupported", "A game that gates its own ticks sets their length."
                )
            controls.branch(request, "a step with --dt")
            clock.forced_dt = round(dt * SECOND / 1000)
            undo.callback(setattr, clock, "forced_dt", None)
        for each in others:
            _schedule(controls, request, each)
        if held or tapped:
            sequence = InputSequence.of([inputs.chord(held, math.inf), inputs.chord(tapped, 1)])
            words = [
                f"{verb} {'+'.join(keys)}"
                for verb, keys in [("hold", held), ("tap", tapped)]
                if keys
            ]
            schedule = _inputs(controls)
            controls.branch(request, text := ", ".join(words))
            schedule.play_next(sequence)
            undo.callback(schedule.stop, sequence)
            controls.timeline.add("input", text)
        yield
