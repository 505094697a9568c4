"""A run goes back on its own tape, whatever has become of the name, and reads what it needs."""

import shutil

import pytest
from support import cli, eventually, refusal, replay, write_game

TURN, SETUP = "x += 1; luck = random.random()", "x = random.randrange(10**9)"


@pytest.fixture
def script(tmp_path):
    return write_game(tmp_path / "game.py", TURN, SETUP, ticks=5_000)


@pytest.mark.parametrize("fate", ["moved", "removed"])
def test_a_tape_that_has_lost_its_name_still_serves(launch_game, script, tmp_path, fate):
    game = launch_game(script, record=(tape := tmp_path / "bug.tape"))
    x = game.step(10, get="x").values["x"]
    tape.rename(tmp_path / "sent.tape") if fate == "moved" else tape.unlink()
    game.step(10)
    assert game.history("x", from_tick=10, to_tick=10).values == {"x": [x]}
    game.seek(10)
    game.seek(12)
    game.step(tap="a")
    assert game.get("x") == x + 3
    game.close()
    assert "replayed 13 ticks" in replay(tape, script).stderr
    assert "replayed 20 ticks" in replay(tmp_path / "bug.old-1.tape", script).stderr


def test_another_run_that_takes_the_name_keeps_it(launch_game, script, tmp_path):
    game = launch_game(script, record=(tape := tmp_path / "bug.tape"))
    x = game.step(10, get="x").values["x"]
    other = launch_game(script, record=tape)
    other.step(30)
    other.close()
    theirs = tape.read_bytes()
    game.seek(5)
    assert game.get("x") == x - 5
    said = game.request("step", {"tap": ["a"]})["notice"]
    assert f"its tape is {tmp_path / 'bug.new-1.tape'}" in said
    assert game.status()["tape"]["path"] == str(tmp_path / "bug.new-1.tape")
    game.rewind(0)
    assert (game.get("x"), tape.read_bytes()) == (x - 4, theirs)


def test_a_tape_that_is_written_over_is_neither_used_nor_changed(launch_game, script, tmp_path):
    short = write_game(tmp_path / "short.py", TURN, SETUP, ticks=50)
    cli("run", "--headless", "--record", other := tmp_path / "other.tape", short)
    game = launch_game(script, record=(tape := tmp_path / "bug.tape"))
    game.step(10)
    game.history("n")  # Nothing is left to write, so the copy cannot race with that.
    shutil.copyfile(other, tape)
    assert "written over" in refusal("failed", game.seek, 5).message
    game.step(10)
    assert "written over" in refusal("failed", game.history, "x", to_tick=5).message
    assert game.get("n") == 20
    game.close()
    assert tape.read_bytes() == other.read_bytes()


def test_early_ticks_need_only_the_start_of_the_tape(launch_game, script, tmp_path):
    game = launch_game(script, record=(tape := tmp_path / "bug.tape"))
    game.step(100)
    game.history("n", to_tick=1)
    early = tape.stat().st_size
    game.step(2_000)
    game.history("n", to_tick=1)
    eventually(lambda: tape.stat().st_size > early + 1_000)
    with tape.open("r+b") as file:
        file.seek(early + 500)
        file.write(b"damage")
    assert game.history("n", to_tick=3).values == {"n": [1, 2, 3]}
    assert "is damaged after tick" in refusal("failed", game.seek, 2_000).message
    assert game.get("n") == 2_100
    assert game.restart()["tick"] == 0
