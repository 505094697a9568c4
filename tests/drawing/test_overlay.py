"""`overlay` outlines things where they were drawn, and leaves the game alone."""

import os

from PIL import ImageGrab
from support import GAMES, OFTEN, ROOT, cli_here, eventually, picture, refusal, write_game

PAINTER = GAMES / "painter.py"
FIRST_COLOUR = (255, 79, 216)


def boxes(game, *exprs, **more):
    """By label: the first corner and the opposite one. A guess has a ? added."""
    shot = game.request("screenshot", ({"overlay": exprs} if exprs else {}) | more)
    return {
        x["label"] + "?" * x["guess"]: [*x["points"][0], *x["points"][len(x["points"]) // 2]]
        for x in shot["outlines"]
    }


def test_rects_go_where_their_sprites_were_drawn(launch_game, tmp_path):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(12)
    plain = game.screenshot().png
    assert boxes(game, "coins[1]", "ghost.hitbox", "ghost.rect.center", "ball", "walls") == {
        "coins[1]": [26, 26, 46, 46],
        "coins[1].hitbox": [30, 30, 42, 42],
        "ghost.hitbox": [84, 24, 96, 36],
        "ghost.rect.center": [90, 30, 90, 30],
        "ball": [134, 14, 166, 46],
        "walls[0]?": [0, 100, 60, 110],  # It is never drawn, and the HUD has another camera.
    }
    assert boxes(game, "[x.hitbox for x in hud if x.name == 'star']").popitem()[1][:2] == [162, 2]
    assert boxes(game, "coins[0].rect", tick=5) == {"coins[0].rect": [30, 20, 50, 40]}
    assert "type int" in refusal("bad_request", game.overlay, "turn").message
    assert "mean coins" in refusal("not_found", game.overlay, "coin_s").message

    assert game.overlay("ghost.hitbox") == {"exprs": ["ghost.hitbox"]}
    assert picture(game.screenshot().png).getpixel((84, 30)) == FIRST_COLOUR
    assert game.screenshot(overlay=[]).png == plain
    assert picture(game.step(screenshot=True).screenshot.png).getpixel((95, 30)) == FIRST_COLOUR
    near = game.screenshot(region=(80, 20, 40, 40), scale=4)
    assert [picture(near.png).getpixel((x, 40)) == FIRST_COLOUR for x in (16, 17)] == [True, False]
    assert game.rewind(8)["diverged"] is None
    assert boxes(game) == {"ghost.hitbox": [94, 24, 106, 36]}
    assert cli_here("overlay").stdout == "outlining ghost.hitbox\n"

    game.exec("late = ghost")
    game.overlay("late")
    assert "no name 'late'" in game.request("screenshot", {"tick": 2})["warnings"][0]
    assert cli_here("overlay", "--clear").stdout == "outlining nothing\n"
    assert "outlines" not in game.request("screenshot")


def test_the_offset_of_a_drawing_is_not_taken_for_a_camera(launch_game):
    game = launch_game(ROOT / "examples/meadow.py", record=False)
    game.overlay("snail")  # From now on, the draws are followed.
    game.step()
    assert boxes(game, "mushrooms[2].pos") == {"mushrooms[2].pos": [240, 200, 240, 200]}
    game.exec("for each in mushrooms: each.regrows_in = 9")
    game.exec("Snail.draw = lambda self, screen: screen.fill('red', (self.pos - (30, 90), (9, 9)))")
    game.step()
    assert boxes(game, "snail.pos", "mushrooms[2].pos") == {
        "snail.pos?": [10, 110, 10, 110],
        "mushrooms[2].pos?": [210, 110, 210, 110],
    }


def test_a_fault_in_following_a_draw_is_told_and_spares_the_game(launch_game):
    game = launch_game(PAINTER, record=False)
    game.overlay("ghost")
    game.step(2)
    calls = "__import__('sys').modules['crafter_debug._engines.pygame.drawing.calls']"
    game.exec(f"{calls}.reference_to = lambda owner: 1 / 0")
    assert game.step(2).reason == "count"
    [warning] = game.request("screenshot")["warnings"]
    assert "itself failed while following a draw (ZeroDivisionError" in warning
    assert "ZeroDivisionError" in refusal("unsupported", game.pick, 22, 6).message


def test_a_stored_screenshot_has_no_overlay(launch_game, tmp_path, monkeypatch):
    game = launch_game(PAINTER, record=False)
    monkeypatch.setattr(game._launcher, "stored", tmp_path)
    game.step(12)
    game.screenshot().save(tmp_path / "scene.png")
    game.overlay("coins")
    game.step()
    assert game.screenshot().png != (tmp_path / "scene.png").read_bytes()
    game.expect_screenshot("scene")


def test_the_window_shows_it_and_the_game_never_does(launch_game, screen, tmp_path, monkeypatch):
    """The game never clears its screen, and updates only one corner of it."""
    monkeypatch.setenv("SDL_VIDEO_WINDOW_POS", "1300,800")
    setup = "box, seen = pygame.Rect(4, 20, 20, 10), set(); screen.fill('navy')"
    turn = "seen.add(tuple(screen.get_at((4, 25)))); pygame.display.update((0, 0, 1, 1))"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), headless=False)

    def shown():
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).getpixel((1304, 825))

    game.step(3)
    game.overlay("box")
    eventually(lambda: shown() == FIRST_COLOUR)
    game.step(20)
    assert game.get("[*seen]") == [[0, 0, 128, 255]]
    game.overlay()
    eventually(lambda: shown() == (0, 0, 128))
    assert game.rewind(5)["diverged"] is None
