"""What the front ends show of a real game's objects, names and crash."""

import types

import pytest
from agent import serving_here
from editor import Editor
from support import cli_here, cli_json_here, need_egl, python, refusal, write_game

import crafter_debug as debug
from crafter_debug._core.evaluation import object_walk
from crafter_debug.testing import Harness

SETUP = """
import types
class Hero(pygame.sprite.Sprite):
    def __init__(self, x):
        super().__init__(everyone)
        self.hp, self.rect, self.level = 3, pygame.Rect(x, 2, 3, 4), game.state
def spawn(kinds):
    random.choice(kinds)
everyone = pygame.sprite.Group()
game = types.SimpleNamespace(state=types.SimpleNamespace(tiles=[[0] * 99] * 99))
game.state.mario, game.state.luigi = Hero(1), Hero(9)
"""
TICK = "game.state.mario.rect.x = n; spawn([1] * (n < 5))"
MARIO = "game.state.mario"


async def test_objects_names_and_a_crash_in_the_shell_and_through_mcp(tmp_path):
    with debug.launch(write_game(tmp_path / "game.py", TICK, SETUP)) as game:
        assert "= Hero(" in (stepped := cli_here("step", 3, "--get", MARIO).stdout)
        shown = cli_here("get", MARIO)
        assert shown.stdout.startswith("Hero(\n  rect=[3, 2, 3, 4],\n  hp=3,\n  level=<Simple")
        assert "--raw" in shown.stderr and len(shown.stdout) < 400 and len(stepped) < 400
        assert cli_here("exec", MARIO).stdout == shown.stdout
        assert "level=SimpleNamespace(" in cli_here("get", MARIO, "--depth", 2).stdout
        assert "_Sprite__g=" in cli_here("get", MARIO, "--raw").stdout
        stored = cli_json_here("get", MARIO)["result"]
        assert list(stored["fields"]) == list(game.get(MARIO)["fields"])
        assert "_Sprite__g" in stored["fields"]
        assert "Hero  rect=[2, 2, 3, 4], hp=3" in cli_here("find", "Hero", "--tick", 2).stdout

        for verb in ("get", "inspect", "exec", "trace", "why", "history"):
            assert f"Did you mean {MARIO}?" in cli_here(verb, "mario.hp", status=1).stderr

        async with serving_here() as agent:
            hero = (await agent("get", exprs=[MARIO]))[MARIO]
            assert (next(iter(hero["fields"])), hero["fields"]["level"]["$"]) == ("rect", "cut")
            opened = (await agent("get", exprs=[MARIO], expand=True, depth=2))[MARIO]
            assert opened["fields"]["level"]["$"] == "object"
            raw = await agent("get", inspect=MARIO, raw=True)
            assert raw["parts"][0].startswith(f"{MARIO}._Sprite__g")

            refusal("failed", game.step, 5)
            stack = (await agent("get", locals=True))["stack"]
            assert [line[:2] for line in stack] == ["#2", "#0", "#1"]

        frames = game.stack()["threads"][0]["frames"]
        assert (frames[0]["function"], frames[0]["stack_frame"]) == ("Random.choice", 2)
        assert game.locals() == {"kinds": []}
        assert game.get("seq, kinds, n", stack_frame=2) == [[], [], 5]
        assert "in Random.choice" in cli_here("locals", "--stack-frame", 2).stdout
        assert "from 0 to 2" in refusal("not_found", game.locals, 3).message


def test_an_editor_shows_short_variables_and_a_librarys_frames(tmp_path):
    editor = Editor()
    try:
        editor("initialize", adapterID="crafter-debug")
        editor("launch", program=str(write_game(tmp_path / "game.py", TICK, SETUP)), headless=True)
        editor("setExceptionBreakpoints", filters=["uncaught"])
        editor("configurationDone")
        assert editor.stopped("exception")["name"] == "Random.choice"
        hints = [frame["source"].get("presentationHint") for frame in editor.frames]
        assert hints == ["deemphasize", None, None]
        assert editor.variables(editor.scope("Locals"))["seq"]["value"] == "[]"
        hero = editor("evaluate", expression=MARIO, frameId=editor.frames[1]["id"])
        assert hero["result"].startswith("<Hero rect=[5, 2, 3, 4], hp=3")
        assert [*editor.variables(hero)][:2] == ["rect", "hp"]
        changed = {"variablesReference": hero["variablesReference"], "name": "rect"}
        assert editor("setVariable", value="pygame.Rect(0, 0, 1, 1)", **changed)
        assert editor.value(f"{MARIO}.rect", 1) == "[0, 0, 1, 1]"
    finally:
        editor.close()


def test_a_condition_that_lacks_a_name_searches_once(monkeypatch):
    walks, walk = [], object_walk.walk
    monkeypatch.setattr(object_walk, "walk", lambda *args: walks.append(1) or walk(*args))
    world = types.SimpleNamespace(states=[types.SimpleNamespace(koopa=object())] * 2)
    world.modules = types.SimpleNamespace(koopa=types)
    with Harness(tick=lambda: None) as game:
        assert "mean world.states[0].koopa?" in game.add_break(when="koopa")["error"]
        error = refusal("not_found", game.step, 50, until="koopa")
        assert error.data["near"] == ["world.states[0].koopa"]
        assert (error.data["ticks"], len(walks)) == (50, 2)


def test_the_search_for_a_name_is_bounded():
    with Harness(tick=lambda: None) as game:
        for before, is_found in ((10, True), (30_000, False)):
            game.session.expose(a=[*range(before), types.SimpleNamespace(troopa=1)])
            near = refusal("not_found", game.get, "troopa").data["near"]
            assert (f"a[{before}].troopa" in near) == is_found


@pytest.mark.pyglet
def test_an_arcade_sprite_leads_with_its_position_and_the_games_fields():
    need_egl()
    source = """if True:
        import os; os.environ["ARCADE_HEADLESS"] = "True"
        import arcade
        from crafter_debug._values.short_form import short, summary_of
        coin, coins = arcade.Sprite(center_x=5, center_y=6), arcade.SpriteList(lazy=True)
        coin.worth = 10
        coins.append(coin)
        print(summary_of(coin), short(coins)["fields"]["sprites"][0]["text"], sep="\\n")
    """
    lines = python(source, flags=()).stdout.splitlines()
    assert len(lines) == 2 and all(x.startswith("position=[5, 6], worth=10, ") for x in lines)
