import array
import collections
import ctypes
import dataclasses
import datetime
import enum
import itertools
import json
import math
import types
from pathlib import Path

import msgpack
import numpy
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import refusal, strict_json

from crafter_debug._format.rendering import render
from crafter_debug._protocol.escapes import from_wire, to_json, to_wire
from crafter_debug._values.snapshots import snapshot, whole
from crafter_debug.testing import Harness

texts = st.text(st.characters() | st.characters(categories=["Cs"]), max_size=4) | st.just("$")
integers = st.integers() | st.integers(-(2**300), 2**300)
leaves = st.none() | st.booleans() | integers | st.floats() | texts | st.binary(max_size=4)
keys = texts | integers | st.binary(max_size=2) | st.none() | st.tuples(integers, texts)
plain = st.recursive(
    leaves, lambda part: st.lists(part) | st.dictionaries(keys, part), max_leaves=20
)


@pytest.fixture
def game():
    with Harness(tick=lambda: None) as harness:
        yield harness


@given(plain)
def test_plain_data_crosses_msgpack_as_itself(value):
    received = from_wire(msgpack.unpackb(msgpack.packb(to_wire(whole(value)))))
    assert repr(received) == repr(value)


@given(plain)
def test_plain_data_crosses_strict_json_as_itself(value):
    text = json.dumps(to_json(value), allow_nan=False, ensure_ascii=False).encode()
    as_javascript_reads_it = json.loads(text, parse_int=lambda digits: int(float(digits)))
    assert repr(from_wire(as_javascript_reads_it)) == repr(value)


def test_awkward_values_go_to_a_command_and_back(game):
    game.session.command(lambda value: value, name="echo")
    value = {1: 10**5000, "$": {"$": "int", "value": "1"}, "b": b"\xff", "\udce9": -math.inf}
    assert game.call("echo", value) == value
    assert math.isnan(game.call("echo", math.nan))


def test_json_uses_the_escape_for_what_javascript_would_lose():
    assert strict_json(json.dumps(to_json([math.nan, 2**60 + 1, 2**53 - 1, b"a", {1: 2}]))) == [
        {"$": "float", "value": "NaN"},
        {"$": "int", "value": "1152921504606846977"},
        2**53 - 1,
        {"$": "bytes", "base64": "YQ=="},
        {"$": "map", "items": [[1, 2]]},
    ]


class Colour(enum.IntEnum):
    RED = 1


@dataclasses.dataclass(slots=True)
class Point:
    x: int
    colour: Colour = Colour.RED


class Player:
    __slots__ = ("__dict__", "hp", "unset")

    def __init__(self):
        self.hp, self.name = 3, "ann"


def an_object(type, fields=None, **text):
    return {"$": "object", "type": type, **text, "fields": fields or {}}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ((1, 2), [1, 2]),
        ({3, 1, 2}, [1, 2, 3]),
        (range(1, 6, 2), [1, 3, 5]),
        (collections.deque([1]), [1]),
        (collections.Counter("aa"), {"a": 2}),
        (types.MappingProxyType({"a": 1}), {"a": 1}),
        ({"a": 1}.items(), [["a", 1]]),
        (array.array("i", [1, 2]), [1, 2]),
        (types.MappingProxyType(collections.OrderedDict(a=1)), {"a": 1}),
        ((ctypes.c_float * 2)(1, 2), [1.0, 2.0]),
        (ctypes.c_int(5), 5),
        (dataclasses.make_dataclass("Empty", [])(), {}),
        (numpy.longdouble(2), 2.0),
        (bytearray(b"a"), b"a"),
        (numpy.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        (numpy.array(2.5), 2.5),
        (numpy.float32(0.5), 0.5),
        (numpy.bool_(True), True),
        (pygame.Vector2(1, 2), [1.0, 2.0]),
        (pygame.Rect(1, 2, 3, 4), [1, 2, 3, 4]),
        (pygame.Color(1, 2, 3), [1, 2, 3, 255]),
        (pygame.Surface((3, 2)), an_object("Surface", text="3x2")),
        (Colour.RED, "RED"),
        ({Colour.RED: 1, "RED": 2}, {"$": "map", "items": [["RED", 1], ["RED", 2]]}),
        (Point(1), {"x": 1, "colour": "RED"}),
        (Player(), an_object("Player", {"hp": 3, "name": "ann"})),
        (Player, an_object("type", text="test_values.Player")),
        (math, an_object("module", text="math")),
        (datetime.date(2020, 1, 2), an_object("date", text="2020-01-02")),
        (Path("a"), an_object(type(Path()).__name__, text="a")),
        (ValueError("no"), an_object("ValueError", {"args": ["no"]})),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_each_kind_of_value_becomes(value, expected):
    assert repr(snapshot(value)) == repr(expected)


def test_a_list_that_holds_itself_is_marked_and_a_shared_one_is_not():
    shared, loop = [1], []
    loop += [loop, shared, shared]
    assert snapshot(loop) == [{"$": "cycle", "type": "list"}, [1], [1]]


def test_deep_nesting_is_cut_at_the_depth_asked_for(game):
    deep = []
    for _ in range(10_000):
        deep = [deep]
    game.session.expose(deep=deep)
    game.session.command(lambda: deep, name="deep")
    assert game.get("deep", depth=2) == [[{"$": "cut", "type": "list", "omitted": 1}]]
    assert render(game.get("deep")) == "[" * 6 + "<list of 1>" + "]" * 6
    refusal("too_large", game.call, "deep")


def test_a_large_value_is_cut_for_get_and_whole_for_a_command(game):
    big = dict.fromkeys(range(1_000_000), 0)
    game.session.expose(big=big)
    game.session.command(lambda: list(range(50_000)), name="numbers")
    cut = game.get("big")
    assert (cut["$"], cut["omitted"], len(cut["head"])) == ("cut", 999_000, 1_000)
    assert len(game.get("big", size=3_000)["head"]) == 3_000
    assert game.get("'x' * 100_001")["omitted"] == 1
    assert game.get("range(10**30)")["omitted"] == 10**30 - 1_000
    assert game.call("numbers") == list(range(50_000))


def test_shared_parts_cannot_blow_up_the_size():
    level = [0] * 100
    for _ in range(5):
        level = [level] * 100
    assert len(json.dumps(snapshot(level))) < 200_000


@pytest.mark.parametrize("value", ["range(10**9)", "b'x' * (65 << 20)"])
def test_a_result_past_the_limit_is_refused(game, value):
    game.session.command(lambda: eval(value), name="huge")
    assert "The command ran" in refusal("too_large", game.call, "huge").message


def test_looking_consumes_no_iterator(game):
    endless = (n for n in itertools.count())
    game.session.expose(endless=endless)
    game.session.command(lambda: endless, name="give")
    assert game.get("endless")["type"] == game.call("give")["type"] == "generator"
    assert game.inspect("endless")["type"] == "generator"
    assert next(endless) == 0


def test_looking_runs_none_of_the_apps_code(game):
    ran = []

    def trap(*args):
        ran.append(args)
        raise AttributeError

    hooks = ["repr", "str", "iter", "len", "getitem", "getattr", "getattribute", "bool", "index"]
    traps = {f"__{name}__": trap for name in hooks} | {"items": trap, "keys": trap}
    traps |= {name: property(trap) for name in ("__class__", "hp", "done", "result")}
    meta = type("Meta", (type,), {"__hash__": trap, "__eq__": trap, "__name__": property(trap)})
    bases = (object, list, dict, set, str, int, float, pygame.Rect)
    values = [meta("Sly", (base,), traps)() for base in bases]
    values.append(type("Sly", (), {"__dict__": property(trap)})())
    game.session.expose(values=values)
    game.session.command(lambda: values[0], name="give")
    ran.clear()

    assert game.get("values")[1:8] == [[], {}, [], "", 0, 0.0, [0, 0, 0, 0]]
    assert "hp" in game.inspect("values[0]")["properties"]
    assert game.call("give")["type"] == "Sly"
    assert game.find("Sly")["total"] == len(values)
    assert game.trace("values[0]", ticks=1).ticks == [1]
    assert not ran


def test_a_result_that_is_linked_every_way_stays_small():
    groups = [pygame.sprite.Group() for _ in range(3)]
    sprites = [pygame.sprite.Sprite(*groups) for _ in range(30)]
    copied = whole(sprites)
    assert [each["$"] for each in copied] == ["object"] * 30
    assert len(repr(copied)) < 500_000
