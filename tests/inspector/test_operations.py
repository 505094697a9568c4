"""The operations that the inspector needs of a host, and that any client may use."""

import pytest
from support import GAMES, OFTEN, UNTAPED, eventually, picture, refusal, write_game

import crafter_debug as debug

PAINTER = GAMES / "painter.py"


def request(op, **params):
    return {"op": op, "params": params}


def test_read_answers_each_request_apart_and_marks_what_two_replays_dispute(launch_game, tmp_path):
    setup = "class Box: pass\nbox = Box()\nbox.x, box.deep = 0, [[[[[[0]]]]]]"
    tick = f"box.x = n\nif n == 2: box.deep[0][0][0][0][0] = [Box(), {UNTAPED}(8)]"
    game = launch_game(write_game(tmp_path / "game.py", tick, setup), checkpoints=False)
    game.step(5)
    inner = "box.deep[0][0][0][0][0]"
    requests = [request("get", expr="box.x"), request("get", expr="nothing")]
    requests += [request("inspect", expr=inner), request("inspect", expr="box", handle=True)]
    for tick, x in ((None, 5), (3, 3)):
        found = game.read(requests, tick=tick)
        value, missing, listing, box = found["replies"]
        assert (found["tick"], value) == (x, {"result": x, "error": None})
        assert (missing["result"], missing["error"]["code"]) == (None, "not_found")
        assert game.get(f"{box['result']['handle']}.x", tick=2) == 2
    agreed, disputed = listing["result"]["children"]
    assert agreed["value"]["type"] == "Box" and "two replays" in disputed["value"]["message"]
    for wrong in (request("get", expr="n", tick=1), request("get", exp="n"), request("exec")):
        refusal("bad_request", game.read, [wrong])


def test_the_data_of_a_frame_and_a_search(launch_game, tmp_path):
    setup = """
        from pygame.locals import *
        class Slime:
            def __init__(self, hp): self.hp = hp
        jump, put = K_SPACE, screen.blit
        world = {"slimes": [Slime(3), Slime(3)]}
        boss = world["slimes"][1]
    """
    game = launch_game(write_game(tmp_path / "game.py", "boss.hp += 1", setup))
    game.step(2)
    data = game.request("locals", {"data_only": True, "short": True})["children"]
    assert {x["name"] for x in data} - {"QUIT"} == {
        *("screen", "clock", "n", "K_SPACE", "jump", "world", "boss")
    }

    def matches(text, **more):
        found = game.search(text, **more)
        return [x["expr"] for x in found["matches"]], found["complete"]

    assert matches(" SLIME") == (["boss", "world['slimes']", "world['slimes'][0]"], True)
    assert matches("slime", limit=1) == (["boss"], False)
    found = {x["expr"]: x["value"] for x in game.search("hp", tick=1)["matches"]}
    found = {expr: value for expr, value in found.items() if not expr.isupper()}
    assert found == {"boss.hp": 4, "world['slimes'][0].hp": 3}
    refusal("bad_request", game.search, " ")


def test_every_variable_of_a_real_game_has_a_short_form(launch_game):
    game = launch_game(module="pygame.examples.aliens")
    game.step(2)
    listed = game.request("locals", {"short": True})["children"]
    assert {x["name"]: x["type"] for x in listed}["shoot_sound"] == "Sound"


def test_a_film_has_the_pictures_of_its_ticks(launch_game):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(30)
    film = game.film([9, 2, 25, 9])
    assert [x.tick for x in film] == [2, 9, 25]
    assert [x.png for x in film] == [game.screenshot(tick=x.tick).png for x in film]
    assert len({x.png for x in film}) == 3
    [small] = game.film([20], within=10, scale=0.5)
    assert small.png == game.screenshot(tick=small.tick, scale=0.5).png
    assert 10 <= small.tick <= 30

    quick = picture(game.request("screenshot", {"quick": True, "scale": 0.5})["png"])
    assert quick.tobytes() == picture(game.screenshot().png).reduce(2).tobytes()

    game.overlay("ghost")
    assert game.film([9])[0].png == game.screenshot(tick=9).png != film[1].png
    [listed] = game.request("film", {"ticks": [9], "painted": False})["film"]
    assert listed["png"] == film[1].png and listed["outlines"][0]["expr"] == "ghost"
    assert refusal("bad_request", game.film, [31]).data == {"last_tick": 30}


def test_a_checkpoint_from_amid_a_steps_film_gives_pictures_too(launch_game, tmp_path):
    setup = "screen = pygame.display.set_mode((1600, 1600))"  # Its encoder falls behind.
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), env=OFTEN)
    game.step(11, film=11)
    assert [x.tick for x in game.film([6, 11], scale=0.1)] == [6, 11]


KEYS = "seen.append(''.join(x for x in 'ab' if pygame.key.get_pressed()[ord(x)]))"


def test_keys_are_held_until_their_client_lets_go_or_leaves(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", KEYS, "seen = []"))
    game.hold("a")
    game.step(2)
    with debug.connect() as other:
        other.hold("B")
        game.step()
        game.hold()
        game.step()
    eventually(lambda: game.step(get="seen[-1]").values["seen[-1]"] == "")
    assert game.get("seen[:4]") == ["a", "a", "ab", "b"]

    game.hold("b")  # Between two ticks, and so the shortest of taps.
    game.hold()
    game.hold("mouse-right", move=(3, 4))
    game.step()
    assert game.get("pygame.mouse.get_pressed()[2], pygame.mouse.get_pos()") == [True, [3, 4]]
    game.step()
    seen = game.get("seen")
    assert seen[-2:] == ["b", ""]
    refusal("not_found", game.hold, "a", "nokey")

    game.restart()
    game.step(len(seen))
    assert (game.get("seen"), game.status()["tape"]["diverged"]) == (seen, None)


@pytest.mark.parametrize(("first", "count"), [(0, 10_000), (10_001, 3), (20_000, 0)])
def test_the_times_of_ticks_come_in_pages(host, first, count):
    for _ in range(10_003):
        debug.advance()
    debug.pump()
    found = host.ask("tick_times", from_tick=first)
    assert (found["from_tick"], len(found["ms"])) == (max(first, 1), count)
    assert all(ms >= 0 for ms in found["ms"])
