"""pyglet's loop for Apple silicon, which Cocoa drives from a timer, on an imitation of Cocoa."""

from pathlib import Path

import pytest
from support import cli, eventually, need_egl, python

pytestmark = pytest.mark.pyglet

GAME = """
import sys
import apple_silicon
import pyglet

window, frames, dts, keys = pyglet.window.Window(32, 32), 0, [], []
interval, last = eval(sys.argv[1]), int(sys.argv[2])

@window.event
def on_draw():
    global frames
    frames += 1
    if frames == last:
        pyglet.app.exit()

@window.event
def on_key_press(symbol, modifiers):
    keys.append(symbol)

if interval is None:
    pyglet.clock.schedule_interval(window.draw, 1 / 10)
pyglet.clock.schedule_interval(dts.append, interval or 1 / 10)
pyglet.app.run(interval)
print(type(pyglet.app.event_loop).__name__, frames)
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    need_egl()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("games")), prepend=":")
    (script := tmp_path / "game.py").write_text(GAME)
    return script


@pytest.mark.parametrize("options", [[], ["--seed", 1], ["--headless"]], ids=str)
def test_a_game_plays_to_its_end_as_under_python(script, options):
    plain = python(GAME, "1/60", "20", flags=()).stdout
    assert (
        cli("run", *options, script, "1/60", 20).stdout == plain == "CocoaAlternateEventLoop 20\n"
    )


@pytest.mark.parametrize("interval", [1 / 60, 1 / 4, None])
def test_a_step_lasts_the_games_interval(launch_game, script, interval):
    game = launch_game(script, args=[interval, 0], seed=1)
    game.step(12, tap=["a"])
    assert (game.get("frames"), game.get("keys")) == (13, [ord("a")])
    assert game.get("dts[1:11]") == pytest.approx([interval or 1 / 10] * 10, abs=1e-6)
    game.quit()


def test_time_passes_in_a_game_that_draws_as_fast_as_it_can(launch_game, script):
    game = launch_game(script, args=[0, 0], seed=1, paused=False)
    assert eventually(lambda: game.get("dts[2:]"))[0] == pytest.approx(1 / 10, abs=1e-6)
