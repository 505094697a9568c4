"""`pick` names the lines and the objects that drew a pixel."""

import pytest
from support import GAMES, OFTEN, cli_here, line, need_egl, refusal, write_game

PAINTER = GAMES / "painter.py"


def at(x, y, camera=1010):
    """The window's pixel for a point of the world."""
    return 2 * (x - camera), 2 * y


def marks(found):
    return [(x["source"] or "").rpartition("# ")[2] for x in found["draws"]]


def check_the_scene(game):
    def top(x, y, *wanted):
        found = game.pick(x, y)
        assert marks(found) == [*wanted, "sky"] and found["not_before"] is None
        handle = found["draws"][0]["handle"]
        return handle and game.get(f"getattr({handle}, 'name', type({handle}).__name__)")

    assert top(*at(1021, 3), "coin") == "low"
    assert top(*at(1025, 7)) is None  # The hole in the ring.
    assert top(*at(1036, 31), "crates") == "crate 1035"
    assert top(*at(1058, 31), "crates") == "crate 1057"
    assert top(*at(1051, 11), "alias") == "ghost"
    assert top(*at(1058, 11)) is None  # Its colour key.
    assert top(*at(1085, 15), "ball") == "Ball"
    assert top(*at(1078, 8)) is None  # The corner of the circle's box.
    assert top(*at(1078, 48), "for another") == "arrow"  # Its left half has become its lower.
    assert top(*at(1071, 41)) is None
    assert top(161, 1, "hud") == "star"
    top(182, 102, "glass")
    top(1, 119, "canvas's memory")
    top(0, 0, "window's memory")


def test_a_paused_game_and_its_past(launch_game):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(12)
    check_the_scene(game)

    # This thing here, why is it there?
    coin = game.pick(*at(1021, 3))["draws"][0]
    assert (coin["line"], coin["function"]) == (line("coin", PAINTER), "draw")
    assert (coin["type"], coin["rect"], coin["tick"]) == ("Thing", [20, 4, 20, 20], 12)
    assert [x["call"] for x in coin["through"]] == ["transform.scale", "blit"]
    change = game.why(f"{coin['handle']}.rect.y")
    assert (change.tick, change.line) == (8, line("the fault", PAINTER))

    then = game.pick(*at(1028, 14, camera=1005), tick=5)
    assert (marks(then), then["tick"]) == (["coin", "coin", "sky"], 5)
    assert [x["hidden"] for x in then["draws"]] == [False, True, True]
    high, low = (x["handle"] for x in then["draws"][:2])
    assert game.get(f"{high}.name, {low}.name", tick=5) == ["high", "low"]

    game.exec("coins.reverse()")
    assert game.get(game.pick(*at(1021, 3))["draws"][0]["handle"] + ".name") == "low"
    assert "200x120" in refusal("bad_request", game.pick, 200, 5).message
    said = cli_here("pick", "(22, 6)").stdout
    assert f"painter.py:{coin['line']}" in said and "then transform.scale" in said
    assert "X and Y" in cli_here("pick", "22", status=2).output
    game.step(3)
    assert game.rewind(2)["diverged"] is None


def test_a_running_game_needs_no_tape(launch_game):
    game = launch_game(PAINTER, record=False)
    game.step(12)
    assert "`resume`" in refusal("unsupported", game.pick, 5, 5).message
    game.resume()
    check_the_scene(game)
    assert game.get("put.__class__.__name__, type(canvas.blit).__name__") == 2 * [
        "builtin_function_or_method"
    ]


def test_a_game_that_draws_only_what_changes(launch_game, tmp_path):
    setup = """
        screen.fill("white")  # paper
        stamp = pygame.Surface((4, 4), pygame.SRCALPHA)
        spots = [pygame.Rect(8, 8, 4, 4)]
    """
    turn = """
        if n == 3: pygame.draw.rect(screen, "red", spots[0])  # spot
        if n == 50:
            for colour, x in (((0, 0, 0, 99), 8), ((0, 0, 0, 0), 9)):
                stamp.fill(colour)  # ink
                screen.blit(stamp, (x, 8))
        if n == 700: 1 / 0
    """
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    game.step(60)
    found = game.pick(10, 10)
    assert marks(found) == ["ink", "spot"] and [x["tick"] for x in found["draws"]] == [50, 3]
    assert game.get(found["draws"][1]["handle"] + " is spots[0]")
    assert marks(game.pick(0, 0, tick=2)) == ["paper"]
    refusal("failed", game.step, 700)
    assert (found := game.pick(0, 0))["draws"] == [] and found["not_before"] == 100
    assert "before tick 100" in cli_here("pick", 0, 0).stdout


ARCADE = """
import arcade
class Game(arcade.Window):
    def __init__(self):
        super().__init__(200, 100)
        self.camera = arcade.Camera2D(position=(1000, 500), zoom=2)
        self.rocks = arcade.SpriteList()
        for x in (990, 1020):
            self.rocks.append(arcade.SpriteSolidColor(20, 10, x, 510))
        self.rocks[1].angle = 45
    def on_draw(self):
        self.clear()
        with self.camera.activate():
            self.rocks.draw()  # rocks
Game().run()
"""


@pytest.mark.pyglet
def test_arcades_sprites_by_their_hit_boxes(launch_game, tmp_path):
    need_egl()
    (script := tmp_path / "game.py").write_text(ARCADE)
    game = launch_game(script)
    game.resume()
    [rock] = game.pick(62, 22)["draws"]
    assert (rock["rect"], rock["source"][-5:]) == ([60, 20, 40, 20], "rocks")
    assert game.get(rock["handle"] + ".center_x") == 990
    assert [len(game.pick(x, y)["draws"]) for x, y in [(130, 20), (150, 20)]] == [1, 0]
    outlines = game.request("screenshot", {"overlay": ["window.rocks[0]"]})["outlines"]
    assert sorted(map(round, outlines[0]["points"][0])) == [40, 60]
