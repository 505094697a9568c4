"""The form of values that people and agents read."""

import dataclasses
import types

import pygame
import pytest

from crafter_debug._format.rendering import is_shortened, render, summary_text
from crafter_debug._values.short_form import differing_fields, expanded, preview, short, summary_of
from crafter_debug._values.snapshots import Limits, snapshot
from crafter_debug.testing import Harness


class Goomba(pygame.sprite.Sprite):
    def __init__(self, x, *groups, **fields):
        super().__init__(*groups)
        self.image = pygame.Surface((4, 4))
        self.hp = 1
        self.rect = pygame.Rect(x, 2, 3, 4)
        vars(self).update(fields)


@pytest.fixture
def game():
    with Harness(tick=lambda: None) as harness:
        yield harness


def test_a_sprite_leads_with_its_position_and_hides_the_engines_bookkeeping():
    sprite = Goomba(1, pygame.sprite.Group())
    text = render(short(sprite))
    assert text.startswith("Goomba(rect=[1, 2, 3, 4], ") and text.endswith(", ... 1 internal)")
    assert "hp=1" in text and "image=<Surface 4x4>" in text and "_Sprite" not in text
    assert summary_of(sprite) == "rect=[1, 2, 3, 4], hp=1, image=<Surface 4x4>, ..."
    assert is_shortened(short(sprite)) and not is_shortened(short([1, {"a": "..."}]))
    assert "_Sprite__g" in snapshot(sprite)["fields"]


def test_an_object_does_not_bring_its_world():
    world = types.SimpleNamespace(name="1-1", group=pygame.sprite.Group())
    world.tiles = [[0] * 200 for _ in range(200)]
    others = [Goomba(x, world.group, world=world) for x in range(300)]
    frames = [[pygame.Surface((1, 1))] * 9] * 2
    player = Goomba(7, world=world, others=others, tiles=world.tiles, frames=frames)
    text = render(short(player))
    assert len(text) < 2_500 and len(render(snapshot(player))) > 20_000
    assert "world=<SimpleNamespace name='1-1', group=<Group of 300 sprites>, " in text
    assert "<Goomba rect=[11, 2, 3, 4], hp=1" in text and "... 288 more]" in text
    assert "frames=[<list of 9>, <list of 9>]" in text
    assert len(short(others)) == 300
    opened = expanded(player, Limits.of(2, 1_000))["fields"]["world"]["fields"]
    assert opened["name"] == "1-1" and render(opened["tiles"]) == "<list of 200>"


@pytest.mark.parametrize(
    "point", [pygame.Rect(1, 2, 3, 4), pygame.Vector2(1, 2), pygame.Color(1, 2, 3), (1.5, 2)]
)
def test_a_rect_or_vector_is_never_cut(point):
    assert short(point, Limits.of(0, 1)) == [*point]
    assert expanded({"at": point}, Limits.of(1, 1)) == {"at": [*point]}
    assert preview([[point]]) == [[[*point]]]
    assert snapshot({"at": point}, Limits.of(1, 1))["at"]["$"] == "cut"


@pytest.mark.parametrize("kind", ["Group", "GroupSingle", "LayeredUpdates"])
def test_a_group_lists_its_sprites_in_its_own_order(game, kind):
    group = getattr(pygame.sprite, kind)()
    assert short(group)["fields"] == {"sprites": []}
    group.add(Goomba(1, _layer=2), Goomba(5, _layer=1))
    listed = [each["text"][:7] for each in short(group)["fields"]["sprites"]]
    assert listed == [f"rect=[{sprite.rect.x}" for sprite in group]
    game.session.expose(group=group)
    first = game.request("inspect", {"expr": "group", "short": True})["children"][0]
    assert game.get(f"{first['expr']}[0].rect") == [*group.sprites()[0].rect]


def test_rows_lead_with_what_tells_them_apart(game):
    class Crowded(Goomba):
        pass

    same = {f"setting_{n}": n for n in range(30)}
    crowd = [Crowded(0, **same, is_first=not n, wave=n % 2, number=n) for n in range(6)]
    assert differing_fields(crowd) == ["number", "is_first", "wave"]
    game.session.expose(crowd=crowd)
    for op, params, key in (
        ("find", {"type": "Crowded"}, "instances"),
        ("inspect", {"expr": "crowd"}, "children"),
    ):
        rows = game.request(op, params | {"short": True})[key]
        assert sorted(summary_text(row["value"], 40) for row in rows) == [
            f"rect=[0, 2, 3, 4], number={n}, ..." for n in range(6)
        ]


def test_inspect_pages_through_every_field_with_an_expression_that_reaches_it(game):
    sprite = Goomba(1, **{"no name": 5})
    vars(sprite)[object()] = 6
    game.session.expose(sprite=sprite)
    asked = {"expr": "sprite", "short": True, "limit": 2}
    pages = [game.request("inspect", asked | {"offset": at}) for at in (0, 2, 4)]
    children = [child for page in pages for child in page["children"]]
    assert pages[-1]["next"] is None and len(children) == len(vars(sprite))
    assert (children[0]["expr"], children[-1]["expr"]) == ("sprite.rect", "sprite._Sprite__g")
    assert all(game.get(child["expr"]) == child["value"] for child in children)
    assert "rect" not in pages[0]["properties"]
    assert game.inspect("sprite")["children"][0]["name"] == "_Sprite__g"


@pytest.mark.pygame_ce
def test_a_stored_field_does_not_pass_for_a_property_that_the_game_overrides():
    class Shaken(Goomba):
        rect = property(lambda self: pytest.fail("It ran."), pygame.sprite.Sprite.rect.fset)

    assert "rect" not in short(Shaken(1))["fields"]
    assert "rect" not in summary_of(Shaken(1))


def test_small_objects_stay_whole_and_cycles_end():
    @dataclasses.dataclass
    class Stats:
        hp: int
        owner: object = None

    holder = types.SimpleNamespace(stats=Stats(3), x=1)
    holder.linked = Stats(4, holder)
    assert render(short(holder)) == (
        "SimpleNamespace(x=1, stats={'hp': 3, 'owner': None}, "
        "linked=<Stats hp=4, owner=<SimpleNamespace x=1, ...>>)"
    )
    assert "<cycle to SimpleNamespace>" in render(expanded(holder, Limits.of(6, 100)))
