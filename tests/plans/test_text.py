"""Input plans as text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import refusal

from crafter_debug._plans.keys import KEYS
from crafter_debug._plans.moves import BUTTONS, Move
from crafter_debug._plans.text import MAX_LINES, parse, write
from crafter_debug._protocol.limits import MAX_PLAN

PLAN = "hold right+space 30\nwait 1000\ntap return\nclick 160 90 right\n"
MOVES = [
    Move(("right", "space"), 30),
    Move((), 1000),
    Move(("return",)),
    Move(),
    Move(("mouse-right",), 1, (160, 90)),
    Move(),
]


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        PLAN.upper(),
        PLAN.replace("\n", "\r"),
        "\ufeff" + PLAN.replace("\n", "\r\n"),
        PLAN.replace(" ", "\t").replace("\n", " \n\n  "),
        PLAN.replace(" ", "\xa0 "),
        "# Jump\n" + PLAN.replace("\n", "  # then 5 more\n"),
        PLAN.replace("\n", "#1\n"),
        "Hold Right + Space for 30 ticks\nwait: 1,000 frames\npress Enter\nclick at (160,90) right",
        "press →, spacebar 30\nwait 999\nwait\ntap K_RETURN\ntap mouse right at 160,90",
    ],
)
def test_a_plan_as_people_type_it(text):
    assert parse(text) == MOVES


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("press a at 10 20", Move(("a",), 1, (10, 20))),
        ("press a 5 at -10 20", Move(("a",), 5, (-10, 20))),
        ("press 1", Move(("1",))),
        ("press ctrl + 1", Move(("lctrl", "1"))),
        ("hold shift + x 30", Move(("lshift", "x"), 30)),
        ("hold page up 2", Move(("pageup",), 2)),
        ("hold ctrl++ 2", Move(("lctrl", "lshift", "equals"), 2)),
        ("tap ,", Move(("comma",))),
        ("tap é", Move(("é",))),
        ("type e\u0301", Move(("é",))),
        ("type A # a capital", Move(("lshift", "a"))),
        ('type "#1" # a comment', Move(("lshift", "3"))),
        ("drag from 1,2 to 30,40 middle", Move(("mouse-middle",), 1, (1, 2))),
    ],
)
def test_a_line(line, first):
    assert parse(line)[0] == first


def test_a_key_comes_up_between_two_taps():
    a, up = ("a",), ()
    assert [move.keys for move in parse("hold a 2\ntap a\ntype aa")] == [a, up] * 4


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("hlod right 3", "Did you mean hold?"),
        ("hold rihgt 3", "Did you mean right"),
        ("hold right", "hold KEYS TICKS"),
        ("hold right 1.5", "whole number"),
        ("hold right 2 seconds", "whole number"),
        ("hold right -3", "whole number"),
        ("hold right 1,5", "no whole number"),
        ("hold right 0", "1 tick or more"),
        ("hold right space 30", "right+space"),
        ("hold right x 30", "right+x"),
        ("hold left shift 30", "left+shift for keys together, or lshift"),
        ("tap u p", "u+p"),
        ("tap a 3", "repeat the line"),
        ("press a x3", "There is no key"),
        ("wait 2s", "A tick is one frame"),
        ("click 10", "click X Y"),
        ("type Player #1", "quote the text"),
        ('type "open', "quotes"),
        ("type", "type TEXT"),
        ("wait 1000000", "1,000,000 ticks"),
    ],
)
def test_a_wrong_or_ambiguous_line_gets_its_number(line, advice):
    error = refusal("bad_request", parse, f"# first\r\n\r\nwait 1\r\n{line}\r\nwait 1")
    assert error.message.startswith("Line 4 ") and advice in error.message
    assert error.data["line"] == 4


def test_a_plan_needs_a_move_and_has_a_limit():
    assert "no moves" in refusal("bad_request", parse, "# nothing\n").message
    assert "lines" in refusal("bad_request", parse, "wait\n" * (MAX_LINES + 1)).message


@pytest.mark.parametrize("start", ["hold a", "click 1", 'type "'])
@pytest.mark.parametrize("filler", [" ", '" ', "a+"])
def test_the_longest_line_is_refused(start, filler):
    """A pattern that went back over it would take hours."""
    line = start + filler * (MAX_PLAN // 2 // len(filler)) + "!"
    assert len(refusal("bad_request", parse, line).message) < 400


def each_tick(plan):
    """The keys that are down, those that go down in their order, and where the mouse is."""
    ticks, down, pointer = [], (), None
    for move in plan:
        for _ in range(move.ticks):
            pointer = move.at or pointer
            ticks.append(({*move.keys}, [x for x in move.keys if x not in down], pointer))
            down = move.keys
    return ticks


names = st.sampled_from(["a", "x", "1", "é", *BUTTONS]) | st.sampled_from(KEYS)
points = st.none() | st.tuples(*[st.sampled_from([-1, 0, 640])] * 2)
moves = st.builds(
    Move, st.lists(names, max_size=3, unique=True).map(tuple), st.integers(1, 3), points
)


@settings(max_examples=200)
@given(st.lists(moves, min_size=1, max_size=8))
def test_a_written_plan_is_read_as_the_same_input(plan):
    assert each_tick(parse(write(plan))) == each_tick(plan)
