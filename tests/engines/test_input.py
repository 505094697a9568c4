"""Injected input, as a game that reads events and one that polls each see it."""

import pytest
from support import GAMES, PROBE, Wire, cli, cli_here, eventually, refusal

import crafter_debug as debug
from crafter_debug._plans.keys import keys_of


@pytest.fixture
def game(launch_game):
    return launch_game(PROBE)


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        ("Enter", "return"),
        ("return", "return"),
        ("LEFT", "left"),
        ("ArrowUp", "up"),
        ("K_SPACE", "space"),
        ("pygame.K_a", "a"),
        ("arcade.key.KEY_1", "1"),
        ("A", "a"),
        (" ", "space"),
        ("Page Down", "pagedown"),
        ("K_KP_ENTER", "kp_enter"),
        ("s + Ctrl", "lctrl s"),
        ("left,space", "left space"),
        ("ctrl++", "lctrl lshift equals"),
        (",", "comma"),
        (".", "period"),
        ("-", "minus"),
        ("?", "lshift slash"),
    ],
)
def test_key_names_as_people_write_them(written, keys):
    assert keys_of(written) == keys.split()


def test_an_unknown_key_gets_near_names_and_runs_no_tick(game):
    assert "space" in refusal("not_found", game.step, tap="spcae").data["near"]
    assert "Did you mean right" in cli_here("press", "rigth", status=1).stderr
    assert game.status()["tick"] == 0


@pytest.mark.pygame_ce
def test_a_tap_while_paused_is_seen_once_on_the_next_tick(game):
    game.step(2)
    assert "scheduled" in cli_here("press", "space").stdout
    assert game.get(["events", "polls"]) == {"events": [], "polls": []}
    game.step(5)
    assert game.get("events") == [[3, "down", "space"], [4, "up", "space"]]
    assert game.get("polls") == [[3, "space", "+space"], [4, "-space"]]


def test_a_step_holds_and_taps(game):
    cli_here("step", 3, "--hold", "right", "--tap", "ctrl+s")
    assert game.get("pygame.key.get_pressed()[pygame.K_RIGHT]") is False
    game.step(2)
    assert game.get("polls") == [[1, "right", "s", "ctrl"], [2, "right"], [3, "right"]]
    assert game.get("events[-1]") == [4, "up", "right"]
    assert game.get("typed") == ""


def test_presses_of_different_keys_overlap_and_of_one_key_follow_each_other(game):
    game.press("right", ticks=2)
    game.press("s")
    game.press("s")
    game.step(6)
    assert game.get("polls") == [[1, "right", "s"], [2, "right"], [3, "s"]]


def test_typing_comes_before_the_key_that_follows_it(game):
    cli("type", "Héllo, w!")
    game.press("enter")
    game.step(12)
    assert game.get("typed") == "Héllo, w!"
    assert game.get("events[-2:]") == [[10, "down", "return"], [11, "up", "return"]]
    refusal("bad_request", game.type, "\x1b")


def test_the_mouse_moves_clicks_and_drags(game):
    cli_here("click", "10,20")
    game.step(2)
    assert game.get("events") == [
        [1, "MouseMotion", [10, 20]],
        [1, "MouseButtonDown", [10, 20]],
        [2, "MouseButtonUp", [10, 20]],
    ]
    cli_here("drag", 0, 0, 40, 20, "--ticks", 2)
    cli_here("move", 7, 8)
    game.step(5)
    assert game.get("polls") == [[1, [10, 20]], [3, [0, 0]], [4, [20, 10]], [5, [40, 20]]]
    assert game.get("pygame.mouse.get_pos()") == [7, 8]
    assert "101x57" in refusal("bad_request", game.click, 101, 0).message
    cli_here("click", 5, status=2)


def test_a_running_game_has_played_the_input_on_return(game):
    game.resume()
    game.press("right", ticks=5)
    assert len(game.get("polls")) == 5


@pytest.mark.parametrize(
    "ask",
    [("press", {"keys": ["right"], "ticks": 10**9}), ("step", {"hold": ["right"], "count": 10**9})],
)
def test_no_key_stays_down_after_its_client_has_gone(game, ask):
    game.resume()
    with Wire(debug.instances()[0]) as wire:
        wire.send(ask[0], **ask[1])
        game.wait("polls")
    game.wait("not pygame.key.get_pressed()[pygame.K_RIGHT]")
    assert game.step(get="events[-1][1:]").values["events[-1][1:]"] == ["up", "right"]


def test_a_held_key_repeats_if_the_game_asks(game):
    game.exec("pygame.key.set_repeat(100, 40)")
    game.step(10, hold="s")
    assert game.get("typed") == "ssss"


@pytest.mark.parametrize("loop", ["waiting", "menu"])
def test_a_game_that_waits_for_a_key_without_drawing_is_reached(launch_game, loop):
    game = launch_game(PROBE, args=[loop])
    game.exec("pygame.time.set_timer(BEAT, 0)")
    assert game.step(30).ticks == 30
    game.step(3, tap="space")
    assert [kind for _, kind, _ in game.get("events")] == ["down", "up"]


def test_a_session_with_an_engine_takes_input_without_run(start):
    start(GAMES / "own_session.py", "paused")
    with debug.connect() as game:
        game.press("right", ticks=3)
        assert game.step(9, get=["held", "presses"]).values == {"held": 3, "presses": 1}
        game.quit()
    eventually(lambda: not debug.instances())


def test_every_tap_is_seen_by_a_game_that_shows_its_frame_in_parts(launch_game):
    game = launch_game(PROBE, args=["parts"])
    game.exec("pygame.mouse.set_cursor(pygame.SYSTEM_CURSOR_HAND); pygame.key.stop_text_input()")
    for _ in range(6):
        game.step(tap="s")
    assert game.get("polls, typed") == [[[turn, "s"] for turn in range(1, 7)], ""]
