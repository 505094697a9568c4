"""The shrinker, on small models of games."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crafter_debug._explore.presses import plan_of, presses_of
from crafter_debug._explore.shrinking import Shrinker, size
from crafter_debug._plans.moves import Move, first_ticks, length, tidied
from crafter_debug._plans.text import parse, write

KEYS = ["down", "return", "space", "j", "mouse-left"]
POINTS = [(1, 1), (2, 2), (9, 9)]


def ticks_of(plan):
    """For each tick: the keys that are down, those that have just gone down, and the pointer."""
    before, pointer = (), None
    for move in plan:
        pointer = move.at or pointer
        for _ in range(move.ticks):
            yield set(move.keys), [key for key in move.keys if key not in before], pointer
            before = move.keys


def behind_a_menu(is_fault):
    """Two downs and return lead into a level, which counts how long space has been held."""

    def play(plan, old_ticks=0):
        row, charge, is_in_level = 0, 0, False
        for tick, (down, pressed, pointer) in enumerate(ticks_of(plan), 1):
            if is_in_level:
                charge = charge + 1 if "space" in down else 0
                if is_fault(pressed, pointer, charge):
                    return tick
            else:
                row = min(row + ("down" in pressed), 2)
                is_in_level = row == 2 and "return" in pressed
        return None

    return play


def noise(random):
    keys = (tuple(random.sample(KEYS, random.randrange(4))) for _ in range(150))
    return [Move(x, random.randint(1, 5), random.choice([None, *POINTS])) for x in keys]


@pytest.mark.parametrize(
    "is_fault, last",
    [
        (lambda pressed, pointer, charge: "j" in pressed, "hold j 1"),
        (lambda pressed, pointer, charge: pressed == ["j", "space"], "hold j+space 1"),
        (lambda pressed, pointer, charge: charge == 90, "hold space 90"),
        (
            lambda pressed, pointer, charge: "mouse-left" in pressed and pointer == (9, 9),
            "hold mouse-left 1 at 9 9",
        ),
    ],
    ids=["a key", "two keys", "a hold", "a click"],
)
@pytest.mark.parametrize("seed", range(4))
def test_noise_becomes_plain_taps_and_what_the_fault_needs(is_fault, last, seed):
    play, trials = behind_a_menu(is_fault), []
    plan = tidied([*noise(Random(seed)), Move(), Move(("j", "space")), Move(("space", "down"), 99)])
    shrinker = Shrinker(first_ticks(plan, play(plan)), lambda x, old: trials.append(x) or play(x))
    shrinker.run()
    assert write(shrinker.plan) == f"tap down\ntap down\ntap return\n{last}\n"
    assert len(trials) < 200


def test_a_wait_keeps_the_length_that_it_needs():
    def play(plan, old_ticks):
        late = (at for at, (_, new, _) in enumerate(ticks_of(plan), 1) if at > 37 and "j" in new)
        return next(late, None)

    shrinker = Shrinker(parse("hold space 30\nwait 200\nhold down 70\nhold j+down 1"), play)
    shrinker.run()
    assert write(shrinker.plan) == "wait 37\nhold j 1\n"


def test_each_of_these_is_smaller_than_the_next():
    plans = ["wait 900", "tap a", "hold a 9", "tap a\ntap b", "hold a 1\nhold b 1", "type abc"]
    sizes = [size(parse(text)) for text in plans]
    assert sizes == sorted(set(sizes))


moves = st.builds(
    Move,
    st.lists(st.sampled_from(KEYS), unique=True).map(tuple),
    st.integers(1, 4),
    st.sampled_from([None, *POINTS]),
)


@given(st.lists(moves, max_size=8).map(tidied))
def test_the_presses_of_a_plan_are_the_same_input(plan):
    assert [*ticks_of(plan_of(presses_of(plan), length(plan)))] == [*ticks_of(plan)]
