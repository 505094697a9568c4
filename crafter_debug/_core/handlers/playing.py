"""Operations that play the game: input, and the speed of its clock."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from .. import inputs
from ..clock import SECOND, GameClock
from ..core import Core
from ..inputs import Action, Control, Inputs, Point, Script
from ..keys import keys_of
from ..request import Request
from ..tasks import Until, Waiting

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


def _play(core: Core, request: Request, text: str, actions: list[Action]) -> Played:
    """A running host answers when it is over. A paused one keeps it for its next ticks."""
    schedule, script = _inputs(core), Script.of(actions)
    ticks = int(script.ticks_left())
    schedule.require_room()
    core.branch(request, text)
    schedule.play_in_turn(script)
    core.timeline.add("input", text)
    request.track(lambda: script.age)
    try:
        while not script.is_over() and not core.gate.paused:
            yield Until.NEWS
    except GeneratorExit:
        schedule.stop(script)
        raise
    return {"ticks": ticks, "played": script.is_over()}


def press(core: Core, request: Request, params: ops.Press) -> Played:
    keys = _keys(params.keys)
    action = inputs.chord(keys, params.ticks)
    return (yield from _play(core, request, f"press {'+'.join(keys)}", [action]))


def type_text(core: Core, request: Request, params: ops.Type) -> Played:
    text = f"type {shorten(params.text)!r}"
    return (yield from _play(core, request, text, inputs.typing(params.text)))


def move(core: Core, request: Request, params: ops.Move) -> Played:
    x, y = _inside(core, params.x, params.y)
    return (yield from _play(core, request, f"move {x},{y}", [Action(0, move=(x, y))]))


def click(core: Core, request: Request, params: ops.Click) -> Played:
    x, y = _inside(core, params.x, params.y)
    action = Action(0, (Control(params.button, True),), params.ticks, (x, y))
    return (yield from _play(core, request, f"click {params.button} at {x},{y}", [action]))


def drag(core: Core, request: Request, params: ops.Drag) -> Played:
    start, end = _inside(core, params.x1, params.y1), _inside(core, params.x2, params.y2)
    actions = inputs.dragging(start, end, params.ticks, params.button)
    return (yield from _play(core, request, "drag {},{} to {},{}".format(*start, *end), actions))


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
    core: Core, request: Request, hold: list[str], tap: list[str], dt: float | None = None
) -> Iterator[None]:
    """Holds keys, and forces the ticks' length. Raises, if it must, before anything is done."""
    held, tapped = _keys(hold), _keys(tap)
    if held or tapped:
        _inputs(core).require_room()
    with contextlib.ExitStack() as undo:
        if dt is not None:
            clock = _clock(core)
            if not core.gate.is_driven():
                raise DebugError(
                    "unsupported", "A game that gates its own ticks sets their length."
                )
            core.branch(request, "a step with --dt")
            clock.forced_dt = round(dt * SECOND / 1000)
            undo.callback(setattr, clock, "forced_dt", None)
        if held or tapped:
            script = Script.of([inputs.chord(held, math.inf), inputs.chord(tapped, 1)])
            words = [
                f"{verb} {'+'.join(keys)}"
                for verb, keys in [("hold", held), ("tap", tapped)]
                if keys
            ]
            schedule = _inputs(core)
            core.branch(request, text := ", ".join(words))
            schedule.play_next(script)
            undo.callback(schedule.stop, script)
            core.timeline.add("input", text)
        yield
