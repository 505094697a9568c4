"""What only one engine has, such as its kinds of display, and games that we did not write."""

import pytest
from support import GAMES, PROBE, ROOT, need_egl, picture, refusal

import crafter_debug as debug

CORNERS = {
    (0, 0): (255, 0, 0),
    (100, 0): (0, 255, 0),
    (0, 56): (0, 0, 255),
    (100, 56): (255, 255, 0),
}
PYGLET_PROBE = GAMES / "pyglet_probe.py"


def corners_of(shot):
    image = picture(shot.png)
    assert (image.mode, image.size) == ("RGB", (101, 57))
    return {place: image.getpixel(place) for place in CORNERS}


@pytest.mark.parametrize(
    "display",
    [
        "scaled",
        "opengl",
        pytest.param("window", marks=pytest.mark.pygame_ce),
        "renderer",
    ],
)
@pytest.mark.parametrize("headless", [True, False], ids=["headless", "x11"])
def test_every_pygame_display_is_captured_at_its_tick(launch_game, request, display, headless):
    need_egl() if headless else request.getfixturevalue("screen")
    game = launch_game(PROBE, args=[display], headless=headless)
    shots = [game.screenshot(), game.step(3, screenshot=True).screenshot, game.screenshot()]
    game.resume()
    shots.append(game.screenshot())
    for shot in shots:
        assert corners_of(shot) == CORNERS
        assert picture(shot.png).getpixel((50, 28))[0] == shot.tick % 256


@pytest.mark.pygame_ce
def test_a_plain_display_in_a_real_window_needs_no_engine(start, screen):
    start(ROOT / "examples/cave.py", "--paused")
    with debug.connect() as game:
        assert picture(game.screenshot().png).getpixel((130, 25)) == (0xFB, 0x71, 0x85)


def test_an_opengl_host_with_its_own_session_is_captured_before_its_flip(start, screen):
    start(GAMES / "own_session.py", "opengl")
    with debug.connect() as game:
        assert picture(game.screenshot().png).size == (64, 48)


@pytest.mark.pyglet
def test_a_pyglet_game_with_work_for_every_turn_keeps_time_and_ends_on_escape(launch_game, screen):
    game = launch_game(PYGLET_PROBE, args=["eager"])
    before = game.step(5, get="len(dts)").values["len(dts)"]
    step = game.step(120, hold="right", get=["held", f"dts[{before}:]"], screenshot=True)
    assert step.values["held"] == 120
    assert step.values[f"dts[{before}:]"] == pytest.approx([1 / 60] * 120, abs=1e-6)
    assert corners_of(step.screenshot) == corners_of(game.screenshot()) == CORNERS
    game.type("Hi")
    game.click(10, 0, button="right")
    assert game.get("seen") == []
    assert game.step(3, get="seen").values["seen"] == ["H", "i", [10, 56, 4]]
    assert game.step(dt=250, get="dts[-1]").values["dts[-1]"] == pytest.approx(0.25)
    assert refusal("closed", game.step, 5, tap="escape").data["exit_status"] == 0


def test_aliens_moves_right_and_two_seeded_runs_match_for_600_ticks(launch_game):
    def play(seed):
        game = launch_game(module="pygame.examples.aliens", seed=seed)
        x = game.step(get="player.rect.x").values["player.rect.x"]
        assert game.step(10, hold=["right"], get="player.rect.x").values["player.rect.x"] == x + 100
        game.exec("player.kill = lambda: None")
        steps = [
            game.step(
                20,
                hold=["left" if n % 4 < 2 else "right"],
                tap=["space"],
                screenshot=True,
                get="SCORE",
            )
            for n in range(30)
        ]
        return [(step.screenshot.png, step.values["SCORE"]) for step in steps]

    first = play(1)
    assert first == play(1) != play(2)
    assert first[-1][1] > 0


def test_chimp_is_punched_with_the_mouse(launch_game):
    game = launch_game(module="pygame.examples.chimp")
    game.step(until="chimp.rect.centerx > 400")
    x = game.get("chimp.rect.centerx")
    game.move(x + 200, 200)
    game.step()
    game.click(x + 200, 200)
    assert game.step(2, get="chimp.dizzy").values["chimp.dizzy"]
    game.quit()


@pytest.mark.pyglet
def test_an_arcade_game_follows_the_keyboard(launch_game, screen):
    game = launch_game(module="arcade.examples.sprite_move_keyboard")
    x = "view.player_sprite.center_x"
    before = game.step(get=x, screenshot=True)
    after = game.step(20, hold="right", get=x, screenshot=True)
    assert after.values[x] - before.values[x] == 20 * game.get("MOVEMENT_SPEED")
    assert after.screenshot.png != before.screenshot.png
    assert game.step(5, get=x).values == after.values
    game.quit()


@pytest.mark.parametrize("has_display", [True, False])
@pytest.mark.pyglet
def test_an_arcade_game_follows_the_mouse_the_same_way_twice(
    launch_game, screen, monkeypatch, has_display
):
    if not has_display:
        need_egl()
        monkeypatch.delenv("DISPLAY")

    def play():
        game = launch_game(module="arcade.examples.sprite_collect_coins", seed=3)
        x, y = game.step(get="view.coin_list[0].position").values["view.coin_list[0].position"]
        game.move(x, game.get("window.height") - 1 - y)
        step = game.step(3, get="view.score", screenshot=True)
        assert step.values["view.score"] >= 1
        return step.screenshot.png

    assert play() == play()
