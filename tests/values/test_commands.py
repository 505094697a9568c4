"""Arguments, as they are typed and as they are passed."""

import dataclasses
import datetime
import enum
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy.typing
import pygame
import pytest

import crafter_debug as debug


class Kind(enum.Enum):
    BAT = 1
    GIANT_SLIME = 2


class Side(enum.Flag):
    LEFT = 1
    RIGHT = 2


class Cell(NamedTuple):
    row: int
    name: str


@dataclasses.dataclass
class Wave:
    kind: Kind
    size: int = 1


@pytest.fixture
def takes(host):
    """Registers `take(value: hint)`, and returns the list of what it is given."""

    def register(hint):
        def take(value):
            got.append(value)

        got, take.__annotations__ = [], {"value": hint}
        debug.command(take)
        return got

    return register


@pytest.mark.parametrize(
    ("hint", "word", "expected"),
    [
        (int, "-3", -3),
        (int, "\N{MINUS SIGN}3", -3),
        (int, " +007 ", 7),
        (int, "1e3", 1000),
        (int, "0xff", 255),
        (float, ".5", 0.5),
        (float, "-inf", float("-inf")),
        (float, "2", 2.0),
        (bool, "True", True),
        (bool, "true", True),
        (bool, "OFF", False),
        (str, "007", "007"),
        (str, "", ""),
        (str, "a=b", "a=b"),
        (str, "value=x=é ", "x=é "),
        (str, "[1, 'a']", "[1, 'a']"),
        (str | None, "007", "007"),
        (str | None, "None", None),
        (int | str, "5", 5),
        (int | float, "5.5", 5.5),
        (Kind, "bat", Kind.BAT),
        (Kind, "Giant-Slime", Kind.GIANT_SLIME),
        (Kind, "Kind.BAT", Kind.BAT),
        (Kind | None, "2", Kind.GIANT_SLIME),
        (Side, "left|right", Side.LEFT | Side.RIGHT),
        (Literal["bat", "slime"], "BAT", "bat"),
        (Literal["1", 2], "2", 2),
        (tuple[int, int], "1,2", (1, 2)),
        (tuple[int, float], "[1, 2]", (1, 2.0)),
        (tuple[float, float], "(-1, .5)", (-1.0, 0.5)),
        (list[str], "007,it's, 'a,b'", ["007", "it's", "a,b"]),
        (list[int], "[]", []),
        (list[int], "5", [5]),
        (list[tuple[int, int]], "(1,2),(3,4)", [(1, 2), (3, 4)]),
        (Sequence[Kind], '["bat"]', [Kind.BAT]),
        (set[int], "{1, 2,}", {1, 2}),
        (dict[int, bool], '{"1": true}', {1: True}),
        (Cell, "1,007", Cell(1, "007")),
        (Wave, "{'kind': 'bat'}", Wave(Kind.BAT)),
        (pygame.Vector2, "1,2", pygame.Vector2(1, 2)),
        (Path, "a b/c", Path("a b/c")),
        (datetime.date, "2020-01-02", datetime.date(2020, 1, 2)),
        (Annotated[int, msgspec.Meta(ge=1)], "1", 1),
        (float | int, "9007199254740993", 9007199254740993),
        (str | list[str], "hello", "hello"),
        (str | list[str], "a,b", ["a", "b"]),
        (str, "vowel=1", "vowel=1"),
        (pygame.Color, "red", pygame.Color(255, 0, 0)),
        (numpy.typing.NDArray[numpy.float64], "1,2", numpy.array([1.0, 2.0])),
        (Any, "1,2", (1, 2)),
        (Any, "-2.5e1", -25.0),
        (Any, "false", False),
        (Any, "bat", "bat"),
        (Any, "007", "007"),
        (Any, "...", "..."),
        ("NotImported", "3", 3),
    ],
)
def test_a_word_is_read_by_its_hint(host, takes, hint, word, expected):
    got = takes(hint)
    host.ask("call", name="take", words=[word])
    assert (repr(got[0]), type(got[0])) == (repr(expected), type(expected))


@pytest.mark.parametrize(
    ("hint", "word", "said"),
    [
        (int, "1.5", "an integer"),
        (int, "nan", "an integer"),
        (int, "1e30", "an integer"),
        (float, "z=3", "no parameter 'z'"),
        (float, "1,5", "without a comma"),
        (bool, "maybe", "true or false"),
        (Kind, "dragon", "one of BAT, GIANT_SLIME"),
        (Literal["bat", "slime"], "cat", "one of bat, slime"),
        (tuple[int, int], "1,2,3", "2 values"),
        (list[int], "[1, 2", "matching brackets"),
        (Wave, "{'size': 2}", "Wave(kind, size)"),
        (Annotated[int, msgspec.Meta(ge=1)], "0", ">= 1"),
        (pygame.Surface, "3", "Surface"),
        (str, "valeu=3", "Did you mean value?"),
    ],
)
def test_a_wrong_word_gets_the_signature_and_what_was_expected(host, takes, hint, word, said):
    got = takes(hint)
    refusal = host.refused("bad_request", "call", name="take", words=[word])
    assert said in refusal.message
    assert "Signature: take(value: " in refusal.message
    assert not got


@pytest.mark.parametrize(
    ("hint", "sent", "expected"),
    [
        (Any, "7", "7"),
        (int | str, "7", "7"),
        (int, "7", 7),
        (float, 7, 7.0),
        (Kind, "BAT", Kind.BAT),
    ],
)
def test_a_value_from_a_program_is_converted_only_where_it_must_be(
    host, takes, hint, sent, expected
):
    got = takes(hint)
    host.ask("call", name="take", args=[sent])
    assert repr(got) == repr([expected])


@pytest.mark.parametrize(("hint", "sent"), [(int, True), (str, 7), (int, None), (list[int], 5)])
def test_a_wrong_value_from_a_program_is_refused(host, takes, hint, sent):
    takes(hint)
    host.refused("bad_request", "call", name="take", args=[sent])


def test_words_fill_every_kind_of_parameter(host):
    @debug.command
    def mix(a: int, /, *rest: float, max_hp: int = 0, label="x", **more: bool):
        return [a, rest, max_hp, label, more]

    words = ["1", "max-hp=3", "2", "label=5", "loud=yes"]
    assert host.ask("call", name="mix", words=words) == [1, [2.0], 3, "5", {"loud": True}]
    assert "'a'" in host.refused("bad_request", "call", name="mix").message
    twice = host.refused("bad_request", "call", name="mix", words=["1", "label=a", "label=b"])
    assert "twice" in twice.message


def test_describe_gives_signatures_docs_and_schemas(host):
    def spawn(world, kind: Kind, x: float = 0.5, *, tag: Literal["a.b"] | None = None) -> int:
        """Add an enemy.

        Args:
            x: how far from the left
        """

    debug.command(functools.partial(spawn, host.world), name="spawn")
    debug.watch("score", int, set=print)
    offer = host.ask("describe")
    [command] = offer["commands"]
    assert command["signature"].startswith("spawn(kind: Kind, x: float = 0.5, *, tag: ")
    assert "Literal['a.b']" in command["signature"]
    assert command["doc"].startswith("Add an enemy.")
    assert command["schema"]["required"] == ["kind"]
    properties = command["schema"]["properties"]
    assert properties["kind"] == {"enum": ["BAT", "GIANT_SLIME"]}
    assert properties["x"] == {
        "type": "number",
        "default": 0.5,
        "description": "how far from the left",
    }
    assert (offer["watches"], offer["roots"]) == ([{"name": "score", "writable": True}], ["world"])
    assert "step" in [operation["name"] for operation in offer["operations"]]


def test_defaults_and_closures_stand_in_for_hints(host):
    class Local(enum.Enum):
        ONE = 1

    @debug.command
    def tune(kind: "Local", speed=1.0, on=True):
        return [kind is Local.ONE, speed, on]

    assert host.ask("call", name="tune", words=["one", "2", "off"]) == [True, 2.0, False]
    host.refused("bad_request", "call", name="tune", words=["one", "fast"])
    host.refused("bad_request", "call", name="tune", words=["," * 60_000] * 2)


def test_a_constructor_that_exits_does_not_end_the_host(host, takes):
    @dataclasses.dataclass
    class Strict:
        n: int

        def __post_init__(self):
            raise SystemExit("bad n")

    takes(Strict)
    assert "bad n" in host.refused("failed", "call", name="take", words=["1"]).message


def passing_through(fn):
    return functools.wraps(fn)(lambda *args, **kwargs: fn(*args, **kwargs))


@pytest.mark.parametrize(
    "decorator", [lambda fn: fn, classmethod, passing_through, functools.cache]
)
@pytest.mark.parametrize(
    "register", [debug.command, debug.set_capture, functools.partial(debug.watch, "w")]
)
def test_a_method_with_no_object_is_refused_with_advice(register, decorator):
    with pytest.raises(TypeError, match=r"World\.spawn is a method.* self\.spawn in __init__"):

        class World:
            @register
            @decorator
            def spawn(self): ...


def test_bound_and_static_methods_are_commands(host):
    class World:
        @staticmethod
        @debug.command
        def double(n: int):
            return 2 * n

        @passing_through
        def grow(self, by: int):
            return self.double(by) + 1

    debug.command(World().grow)
    debug.command(functools.partial(World.grow, World()), name="partial")
    assert [host.ask("call", name=x, args=[2]) for x in ("double", "grow", "partial")] == [4, 5, 5]
