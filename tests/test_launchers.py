"""Programs that run a script, as in `-m pgzero game.py`."""

import pytest
from PIL import Image
from support import edit, need_module, replay, write_game

PGZERO_GAME = """\
WIDTH = HEIGHT = 32
alien, name, dt, score = Actor("alien"), "Ann", "mine", 0
def main(): pass
def update():
    global score
    score += 1
    if keyboard.right:
        alien.x += 100
def draw():
    screen.clear()
"""


@pytest.fixture
def pgzero_game(tmp_path, monkeypatch):
    """Outside the current folder."""
    need_module("pgzero")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zero/images").mkdir(parents=True)
    Image.new("RGB", (2, 2)).save(tmp_path / "zero/images/alien.png")
    (script := tmp_path / "zero/invaders.py").write_text(PGZERO_GAME)
    return script


def test_the_script_that_pgzero_runs_is_the_game(launch_game, pgzero_game):
    game = launch_game(module="pgzero", args=["zero/invaders.py"], record="run.tape")
    assert game.status()["name"] == "invaders"
    game.step(3, hold="right")
    game.quit()
    replay("run.tape", "-m", "pgzero", pgzero_game)
    edit(pgzero_game, "+= 100", "+= 200")
    report = replay("run.tape", "-m", "pgzero", pgzero_game, status=1).stderr
    assert "alien._rect.x" in report and "Edited since: invaders.py" in report


def test_a_profiled_script_is_the_game(launch_game, tmp_path):
    script = write_game(tmp_path / "hop.py", "x += 2", "x = 0")
    game = launch_game(module="cProfile", args=["-o", str(tmp_path / "stats"), str(script)])
    game.step(3)
    edit(script, "x += 2", "x += 3")
    change = game.why("x")  # of the source as it was loaded
    assert (game.status()["name"], change.new, change.source) == ("hop", 6, "x += 2")
