"""Passes a game's own calls to the pump and the gate through a tape.

Such a loop goes round while paused, and that is recorded too. When it follows a tape it gets the
recorded answers, and is held inside these calls, so that it makes no turn that the tape lacks.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from .._core.core import Core
from .._core.loop.tape_hooks import MISSING
from .._session.frame_driver import Driver
from .recorder import Deck

T = TypeVar("T", bool, int)


def install(core: Core, driver: Driver, deck: Deck) -> None:
    gate, pump, turnstile = core.gate, core.pump, core.turnstile

    def is_a_stop() -> bool:
        return not deck.has_ended and not deck.is_stopped and pump.is_for_caller()

    def taped_pump(wait: float) -> None:
        if not is_a_stop():
            pump.pump(wait)
            return
        deck.arrive()
        pump.pump(0 if deck.following else wait)
        if not gate.is_driven():
            driver.serve_until(lambda: not (deck.following and gate.shut()))
        deck.depart()

    def admit(source: str, live: Callable[[], T], kind: type[T]) -> T:
        if not is_a_stop():
            return live()
        deck.arrive(picture=False)
        answer = deck.take(source) if deck.following else MISSING
        if answer is MISSING:
            answer = live()
        elif answer:
            driver.serve_until(lambda: not deck.following or pump.advance())
            # If it has left the tape meanwhile, the loop must come round to see the new input.
            answer = kind(deck.following)
        deck.note(source, answer)
        deck.depart()
        return kind(answer)

    def taped(source: str, live: Callable[[], bool]) -> Callable[[], bool]:
        return lambda: deck.read(source, live)

    turnstile.pump = taped_pump
    turnstile.advance = lambda: admit("advance", pump.advance, bool)
    # One at a time, or a seek could not end in the middle of a batch.
    turnstile.take_steps = lambda: admit("take_steps", lambda: pump.take_steps(1), int)
    turnstile.paused = taped("paused", turnstile.paused)
    turnstile.stepping = taped("stepping", turnstile.stepping)
    turnstile.quit_requested = taped("quit_requested", turnstile.quit_requested)
