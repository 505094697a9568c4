"""pyglet and arcade games on a tape: all their input, going back, and what a replay checks."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cli, eventually, need, need_egl, picture, replay

pytestmark = pytest.mark.pyglet

LISTENER = Path(__file__).with_name("games") / "pyglet_listener.py"
RIGHT = 0xFF53


@pytest.fixture
def gamepad(tmp_path):
    """The FIFO of `games/pyglet_gamepad.py`."""
    os.mkfifo(path := tmp_path / "gamepad")
    with path.open("r+b", buffering=0) as fifo:
        yield fifo


def xdotool(*args):
    subprocess.run(["xdotool", *map(str, args)], check=True, timeout=60)


def hear(game, *what):
    """Waits for an event that begins so."""
    game.wait(f"any(each[:{len(what)}] == {what} for each in heard)")


def test_real_input_replays_with_no_display_and_the_game_plays_on_after_a_rewind(
    launch_game, screen, tmp_path, monkeypatch, gamepad
):
    need(shutil.which("xdotool"), "xdotool is not installed")
    need_egl()
    tape, env = tmp_path / "run.tape", {"GAMEPAD": gamepad.name}
    game = launch_game(LISTENER, headless=False, paused=False, record=tape, env=env)
    assert "OpenGL" in game.status()["checkpoints"]["reason"]
    window = game.get("window._window")
    xdotool("windowfocus", "--sync", window, "key", "s", "t", "w")
    for what in [("ended",), ("message", 1), ("message", 2), ("loaded", 7), ("scheduled",)]:
        hear(game, *what)
    hear(game, "widened", 74)
    xdotool("windowsize", window, 90, 70, "mousemove", "--window", window, 5, 9, "click", 4)
    hear(game, "on_resize", 90, 70)
    hear(game, "on_mouse_scroll")
    gamepad.write(b"connect\n1 50\n0 1\n")
    hear(game, "connected", "Gamepad")
    hear(game, "pressed", "a")
    xdotool("keydown", "Right")
    try:
        game.wait("held")
        game.pause()
        state = ["digest", "held", "window.size", "pads[0].leftx", "pads[0].a"]
        then = game.step(2, tap="x", get=state)
        later = game.step(3, get=state)
        game.step(3)
    finally:
        xdotool("keyup", "Right")
    assert [then.values[name] for name in state[2:]] == [[90, 70], 0.5, True]

    game.seek(then.tick)
    assert game.get(state) == then.values
    assert picture(game.screenshot().png).size == (90, 70)
    # What is no press neither reaches a replay nor ends it.
    window = game.get("window._window")
    xdotool("windowsize", "--sync", window, 120, 80, "mousemove", "--window", window, 20, 20)
    gamepad.write(b"1 -100\n")
    assert game.step(3, get=state).values == later.values
    assert game.status()["tape"]["following"]

    # A press does. The tape's keys come up, and the game learns how the real devices are.
    known, frame = game.get("len(heard)"), game.status()["frame"]
    xdotool("windowfocus", "--sync", window, "key", "q")
    eventually(lambda: game.status()["frame"] > frame + 3)
    game.step(until=f"('on_text', 'q') in heard[{known}:]")
    news = game.get(f"[each[:2] for each in heard[{known}:]]")
    for what in (["on_key_release", RIGHT], ["released", "a"], ["on_resize", 120]):
        assert news.index(what) < news.index(["on_text", "q"])
    assert game.get("keys[key.RIGHT], pads[0].leftx") == [False, -1]

    # In a step, a sound ends by game time.
    pressed = game.step(2, tap="s", hold="right").tick
    game.step(until="heard[-1][0] == 'ended'")
    assert 0.25 <= game.get("heard[-1][1]") <= 0.25 + 1.01 / 60
    change = game.why("held")
    assert (change.tick, change.new - change.old) == (pressed, 1)
    assert "held += keys" in LISTENER.read_text().splitlines()[change.line - 1]
    game.quit()

    monkeypatch.delenv("DISPLAY")
    assert "found no difference" in replay(tape, LISTENER).stderr


OWN_LOOP = """
import pyglet, pygame  # as a game does that has its sound from pygame

window, typed, frames = pyglet.window.Window(32, 32), "", 0

@window.event
def on_text(text):
    global typed
    typed += text + window.get_clipboard_text()
    window.set_clipboard_text(typed)

window.set_clipboard_text("-")
while not window.has_exit:
    window.dispatch_events()
    frames += 1
    window.flip()
"""


def test_a_game_with_its_own_loop_replays_and_leaves_the_clipboard_alone(
    launch_game, screen, tmp_path, monkeypatch
):
    need_egl()
    (script := tmp_path / "game.py").write_text(OWN_LOOP)
    game = launch_game(script, record=tmp_path / "run.tape")
    game.type("ab")
    assert game.step(3, get=["typed", "frames"]).values == {"typed": "a-ba-", "frames": 4}
    assert "OpenGL" in game.status()["checkpoints"]["reason"]
    game.quit()
    monkeypatch.delenv("DISPLAY")  # There, pyglet raises at any use of the clipboard.
    assert "found no difference" in replay(tmp_path / "run.tape", script).stderr


SELF_GATED = """
import pyglet, crafter_debug as debug

window, keys, held = pyglet.window.Window(32, 32), pyglet.window.key.KeyStateHandler(), 0
window.push_handlers(keys)

def update(dt):
    global held
    debug.pump()
    if debug.advance():
        held += keys[pyglet.window.key.RIGHT]

pyglet.clock.schedule_interval(update, 1 / 60)
with debug.Session(engine="pyglet"):
    pyglet.app.run()
"""


def test_a_recorded_loop_that_gates_itself_gets_input_on_its_tick(launch_game, screen, tmp_path):
    (script := tmp_path / "game.py").write_text(SELF_GATED)
    game = launch_game(script)
    assert game.step(5, hold="right", get="held").values == {"held": 5}
    assert game.status()["tape"]["stopped"] is None


ARCADE = """
import os, arcade

class Level(arcade.View):
    def __init__(self):
        super().__init__()
        self.ticks, self.coins = 0, arcade.SpriteList(use_spatial_hash=True)
        self.coins.extend(arcade.SpriteSolidColor(4, 4, n / 9, 9) for n in range(40))

    def on_update(self, dt):
        self.ticks += 1
        arcade.check_for_collision_with_list(self.coins[0], self.coins)[5].center_y += 0.1
        if self.ticks == 20:
            self.coins[-1].center_x += float(os.environ.get("NOT_ON_THE_TAPE", 0))
        if self.ticks == 30:
            arcade.exit()

window = arcade.Window(32, 32, antialiasing=False)
window.show_view(Level())
arcade.run()
"""


def test_arcades_collisions_repeat_and_each_sprite_of_the_view_is_checked(screen, tmp_path):
    (script := tmp_path / "game.py").write_text(ARCADE)
    cli("run", "--headless", "--record", tape := tmp_path / "run.tape", script)
    failed = replay(tape, script, status=1, env=os.environ | {"NOT_ON_THE_TAPE": "1"})
    assert "at tick 19: window._current_view.coins._sprite_pos_angle_data" in failed.stderr
