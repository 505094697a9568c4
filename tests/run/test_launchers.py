"""Programs that run a script, as in `-m pgzero game.py`."""

import pytest
from PIL import Image
from support import cli, edit, need_module, replay, write_game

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
    script = write_game(tmp_path / "hop.py", "x += 2", "x, options = 0, 7")
    game = launch_game(module="cProfile", args=["-o", str(tmp_path / "stats"), str(script)])
    assert game.step(3, get="options").values == {"options": 7}  # cProfile has that name too.
    edit(script, "x += 2", "x += 3")
    change = game.why("x")  # of the source as it was loaded
    assert (game.status()["name"], change.new, change.source) == ("hop", 6, "x += 2")


@pytest.mark.parametrize("how", ["-m pgzero", "import pgzrun"])
def test_a_pgzero_games_names_and_lines_are_its_own(launch_game, pgzero_game, how):
    if how == "import pgzrun":
        pgzero_game.write_text(f"import pgzrun; {PGZERO_GAME}pgzrun.go()\n")
        game = launch_game(pgzero_game)
    else:
        game = launch_game(module="pgzero", args=["zero/invaders.py"])
    game.step(3, hold="right")
    assert game.get("[name, dt, main.__code__.co_firstlineno, alien.x]") == ["Ann", "mine", 3, 301]
    assert "score" in cli("locals", "--globals").stdout
    change = game.why("alien.x")
    assert (change.file, change.line) == (str(pgzero_game), 8)
    game.set("score", 50)
    game.step(2)
    game.rewind(1)
    assert game.get("score") == 51
    cli("break", "invaders.py:6")
    game.step()
    assert game.status()["stop"]["at"]["line"] == 6
