"""Names, and reading and writing through them."""

import dataclasses
import enum
from collections import defaultdict, deque
from pathlib import Path
from types import SimpleNamespace

import numpy
import pygame
import pytest
from support import refusal, result

import crafter_debug as debug
from crafter_debug._format.rendering import render
from crafter_debug.testing import Harness

level = shadowed = "global"


@pytest.fixture
def game():
    def frame():
        debug.pump()

    with Harness(frame=frame) as harness:
        yield harness


def test_names_resolve_to_watches_then_inner_locals_then_outer_then_globals(host):
    def outer(first="outer", second="outer", shadowed="outer"):
        inner()

    def inner(first="inner", second="inner"):
        debug.pump()

    debug.watch("first", lambda: "watch")
    inbox = host.send(
        "get", expr="[each for each in (0, 1) for each in (first, second, shadowed, level)][:4]"
    )
    outer()
    assert result(inbox) == ["watch", "inner", "outer", "global"]


def test_the_frames_of_the_library_and_the_test_runner_are_skipped(game):
    for name in ("self", "core", "pyfuncitem"):
        refusal("not_found", game.get, name)


def test_set_and_exec_write_to_locals_closures_and_globals(host, monkeypatch):
    monkeypatch.setitem(globals(), "level", "global")
    speed, shared = 1, 1

    def closure():
        return shared

    host.ask("set", target="speed", value=2)
    host.ask("exec", code="shared += speed; level = 'changed'")
    assert (speed, closure(), level) == (2, 3, "changed")


def test_names_made_by_exec_last_and_stay_out_of_the_app(game):
    done = game.exec("  import math\n  def twice(n): return 2 * n\n  print('hi', 1)\n  twice(2)")
    assert done == {"value": 4, "output": "hi 1\n"}
    game.exec("global made; made = math.floor(2.5)")
    assert game.get("twice(made)") == 4
    assert "twice" not in globals()
    game.exec("del made")
    refusal("not_found", game.get, "made")


def test_exec_that_raises_keeps_its_output(game):
    assert refusal("failed", game.exec, "print('so far'); 1 / 0").data["output"] == "so far\n"


def test_errors_offer_near_names(game):
    debug.expose(player=SimpleNamespace(health=1))
    debug.command(lambda: 0, name="spawn")
    assert refusal("not_found", game.get, "plyer.health").data["near"][0] == "player"
    assert "Did you mean health?" in refusal("failed", game.get, "player.helth").message
    assert "Did you mean health?" in refusal("failed", game.set, "player.helth", 2).message
    assert refusal("not_found", game.call, "Spawn").data["near"] == ["spawn"]
    assert "==" in refusal("bad_request", game.get, "player.health = 1").message
    refusal("not_found", game.set, "brand_new", 1)


@pytest.mark.parametrize("expr", ["", "(" * 5_000, "-" * 50_000 + "1", "a\0b", "yield", "\udc80"])
def test_what_is_no_expression_is_a_bad_request(game, expr):
    refusal("bad_request", game.get, expr)


def test_a_watch_that_raises_is_not_taken_for_a_missing_name(game):
    debug.watch("broken", lambda: {}["key"])
    debug.watch("frame time", lambda: 16)
    assert refusal("failed", game.get, "broken + 1").data["type"] == "KeyError"
    watches = game.get()
    assert (watches["broken"]["$"], watches["frame time"]) == ("error", 16)


def test_watches_are_set_through_their_setter(game):
    state = {"hp": 1}

    def set_hp(hp: int):
        state["hp"] = min(hp, 10)

    debug.watch("hp", lambda: state["hp"], set=set_hp)
    debug.watch("fixed", lambda: 0)
    debug.expose(root=state)
    assert game.set("hp", "99") == {"old": 1, "new": 10}
    assert "set=" in refusal("unsupported", game.set, "fixed", 1).message
    refusal("unsupported", game.exec, "root = None")
    refusal("bad_request", game.set, "hp + 1", 1)


class Mode(enum.Enum):
    EASY = 1
    HARD = 2


@dataclasses.dataclass
class Stats:
    hp: int
    mode: Mode


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (1, "-3", -3),
        (0, ".5", 0.5),
        (1.5, "2", 2.0),
        (1.5, "None", None),
        (False, "yes", True),
        ("a", "007", "007"),
        ("a", "none", "none"),
        (None, "[1, 2]", [1, 2]),
        ([1], "3,4", [3, 4]),
        ((0, 0), "1, 2", (1, 2)),
        (Mode.EASY, "hard", Mode.HARD),
        ([Mode.EASY], "hard,easy", [Mode.HARD, Mode.EASY]),
        ([pygame.Vector2()], "[[3,4]]", [pygame.Vector2(3, 4)]),
        ({(0, 0)}, "[(1, 2)]", {(1, 2)}),
        (deque([1], 5), "3,4", deque([3, 4], 5)),
        (defaultdict(int, a=1), '{"b": 1}', defaultdict(int, b=1)),
        (Path("a"), "b/c", Path("b/c")),
        (numpy.array([1.5], "float32"), "0,0", numpy.array([0, 0], "float32")),
        (numpy.bool_(True), "off", numpy.bool_(False)),
        (pygame.Vector2(), "(1, -2)", pygame.Vector2(1, -2)),
        (pygame.Rect(), "1,2,3,4", pygame.Rect(1, 2, 3, 4)),
        (Stats(1, Mode.EASY), '{"hp": 2, "mode": "hard"}', Stats(2, Mode.HARD)),
    ],
)
def test_a_typed_value_takes_the_type_of_the_old_one(game, old, text, new):
    debug.expose(box=(box := {"it": old}))
    game.request("set", {"target": "box['it']", "text": text})
    assert (repr(box["it"]), type(box["it"])) == (repr(new), type(new))


@pytest.mark.parametrize(
    "value", [Mode.HARD, (1, 2), {3}, pygame.Vector2(1, 2), Stats(1, Mode.EASY)]
)
def test_what_get_gives_set_takes_back(game, value):
    debug.expose(box=(box := SimpleNamespace(it=value)))
    game.set("box.it", game.get("box.it"))
    assert (box.it, type(box.it)) == (value, type(value))


def test_a_wrong_typed_value_changes_nothing(game):
    debug.expose(box=(box := {"hp": 3}))
    assert (
        "exec"
        in refusal("bad_request", game.request, "set", {"target": "box['hp']", "text": "x"}).message
    )
    game.set("box['new']", None)
    assert box == {"hp": 3, "new": None}


def test_every_child_of_inspect_is_reached_by_its_expression(game):
    thing = SimpleNamespace(items=[1, (2, 3)], bag={4, 5}, stats=Stats(6, Mode.EASY))
    thing.table = {"a'b": 7, (1, "x"): 8, Mode.HARD: 9, float("inf"): 10}
    vars(thing)["odd name"] = 11
    debug.watch("the thing", lambda: thing)
    leaves, unvisited = [], ["the thing", "[12] + [13]"]
    while unvisited:
        for child in game.inspect(unvisited.pop())["children"]:
            if child["total"]:
                unvisited.append(child["expr"])
            else:
                leaves.append(game.get(child["expr"]))
                assert leaves[-1] == child["value"]
    assert set(leaves) == {*range(1, 14), "EASY"}


def test_inspect_pages(game):
    page = game.inspect("range(10**12)", offset=10**11, limit=2)
    assert [child["value"] for child in page["children"]] == [10**11, 10**11 + 1]
    assert (page["total"], page["next"]) == (10**12, 10**11 + 2)
    assert game.inspect("[1, 2]", offset=1)["next"] is None
    assert game.inspect("[1, 2]", offset=9)["children"] == []


class Goblin:
    def __init__(self, hp):
        self.hp, self.me = hp, self


class Hobgoblin(Goblin):
    pass


class Pebble:
    __slots__ = ("size",)


@pytest.mark.slow
def test_find_gives_handles_that_keep_nothing_alive(game):
    alive = [Goblin(1), Hobgoblin(2)]
    Goblin(3)
    handles = {game.get(f"{x['handle']}.hp"): x["handle"] for x in game.find("Goblin")["instances"]}
    assert set(handles) == {1, 2}
    game.set(f"{handles[2]}.hp", 5)
    assert alive.pop().hp == 5
    assert [x["handle"] for x in game.find("test_expressions.Goblin")["instances"]] == [handles[1]]
    assert "is gone" in refusal("not_found", game.get, handles[2]).message
    assert "Goblin" in refusal("not_found", game.find, "Gobiln").data["near"]


@pytest.mark.slow
def test_find_sees_objects_that_take_no_weak_reference_or_escape_the_collector(game):
    kept = [Pebble(), Pebble(), {"at": pygame.FRect(7, 7, 7, 77)}]
    assert game.find("Pebble")["total"] == 2
    del kept[0]
    assert game.find("Pebble")["total"] == 1
    assert [7, 7, 7, 77] in [x["value"] for x in game.find("pygame.FRect", limit=1000)["instances"]]


@pytest.mark.parametrize(
    ("old", "text"),
    [((1.0, 2.0), "3 4"), ((1.0, 2.0), "a,b"), (numpy.array([1]), "1.5"), (SimpleNamespace(), "3")],
)
def test_a_typed_value_that_does_not_fit_is_refused(game, old, text):
    debug.expose(box=(box := [old]))
    refusal("bad_request", game.request, "set", {"target": "box[0]", "text": text})
    assert box[0] is old


def test_a_class_body_in_exec_sees_the_names(game):
    assert game.exec("import math\nclass A:\n  r = math.floor(2.5), level\nA.r")["value"] == [
        2,
        "global",
    ]


def test_globals_and_its_kin_are_the_games(host, monkeypatch):
    def loop(mine=5):
        asked = host.send("get", expr="[globals()['level'], locals()['mine'], dir(), vars(world)]")
        made = host.send("exec", code="globals()['made'] = 1")
        debug.pump()
        return result(asked), result(made)

    monkeypatch.setitem(globals(), "made", 0)
    [level, mine, names, fields], _ = loop()
    assert (level, mine, "mine" in names, fields) == ("global", 5, True, {"ticks": 0})
    assert globals()["made"] == 1


def test_a_watch_with_an_odd_name_can_be_inspected(game):
    debug.watch("frame times", lambda: [4, 5])
    assert game.get(game.inspect("frame times")["children"][1]["expr"]) == 5


def test_an_object_that_is_cut_does_not_pass_its_fields_off_as_items(game):
    debug.expose(group=pygame.sprite.Group(*(pygame.sprite.Sprite() for _ in range(552))))
    assert render(game.get("[group, type('Mob', (), {})()]", depth=1)) == (
        "[<Group of 552 sprites>, <Mob>]"
    )
    debug.expose(mob=SimpleNamespace(hp=1, x=2))
    assert render(game.get("[mob]", depth=1)) == "[<SimpleNamespace with 2 fields>]"
