"""A newcomer's mistakes: each gets the cause and the next step."""

import os
import shlex
import signal
import subprocess
import sys

import pytest
from support import (
    CLI,
    PROBE,
    WALKER,
    cli,
    cli_here,
    eventually,
    refusal,
    replay,
    write_game,
)

import crafter_debug as debug
from crafter_debug._protocol.operations import OPERATIONS


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["run", "mian.py"], "Did you mean main.py?"),
        (["run", "main"], "Did you mean main.py?"),
        (["run", "python", "main.py"], "Leave out 'python'"),
        (["run", sys.executable, "main.py"], "install crafter-debug there"),
        (["continue"], "Use resume."),
        (["replay", "bug.tape"], "run --replay FILE SCRIPT"),
        (["quit", "main"], "-i NAME"),
        (["break", "Player.move"], "--function Player.move"),
    ],
)
def test_a_wrong_command_shows_the_right_one(tmp_path, words, advice):
    (tmp_path / "main.py").touch()
    assert advice in cli(*words, status=2).stderr


def test_options_after_the_script_are_the_games_and_said_to_be(tmp_path):
    (tmp_path / "main.py").write_text("import sys; print(sys.argv[1:])")
    done = cli("run", "main.py", "--detach")
    assert done.stdout == "['--detach']\n" and "before the script" in done.stderr


def test_a_game_that_cannot_start_is_told_what_may_be_missing(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/level.txt").touch()
    write_game(tmp_path / "game/c.py", setup="open('nowhere.txt')")
    write_game(tmp_path / "game/a.py", setup="import its_own_package")
    write_game(tmp_path / "game/b.py", setup="open('level.txt')")
    assert f"ran under {sys.executable}" in cli("run", "--detach", "game/a.py", status=1).stderr
    said = cli("run", "game/b.py", status=1).stderr
    assert f"Run it from {tmp_path / 'game'}" in said and "--replay" not in said
    assert "Run it from" not in cli("run", "game/c.py", status=1).stderr


@pytest.mark.parametrize("need", ["pygame.mixer.init()", "pygame.mixer.stop()"])
def test_a_game_that_crashed_for_want_of_sound_says_so_and_replays(launch_game, tmp_path, need):
    script = write_game(tmp_path / "game.py", f"x = n\nif n == 5: {need}")
    game = launch_game(script, headless=False, env={"SDL_AUDIODRIVER": "absent"}, name="mute")
    assert "add --headless" in refusal("failed", game.step, 9).message
    assert (game.why("x").tick, game.status()["name"]) == (5, "mute")
    assert "Traceback" not in cli_here("step", status=1).stderr
    assert "During handling" not in refusal("failed", game.get, "1 / 0").data["traceback"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_paused_game_whose_handler_asks_it_to_end_does_so(tmp_path, number):
    setup = f"import signal; stop = []; signal.signal({number:d}, lambda *a: stop.append(1))"
    script = write_game(tmp_path / "game.py", "if stop: sys.exit(7)", setup)
    with subprocess.Popen([*CLI, "run", "--paused", script], stderr=subprocess.PIPE) as process:
        try:
            with debug.connect(eventually(debug.instances)[0]) as game:
                eventually(lambda: game.status()["frame"] > 3)
            process.send_signal(number)
            assert process.wait(30) == 7
        finally:
            process.kill()
        assert b"from another shell" in process.stderr.read()


def test_a_signal_ends_a_game_that_heeds_it_after_a_seek_and_leaves_another_paused(
    launch_game, tmp_path
):
    setup = """
        import signal
        signal.signal(signal.SIGINT, lambda *a: None)
        signal.signal(signal.SIGTERM, lambda *a: sys.exit(4))
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup))
    game.step(30)
    game.seek(5)
    now = game.status()
    eventually(lambda: game.status()["frame"] > now["frame"] + 3)
    os.kill(now["pid"], signal.SIGINT)
    game.wait("n == 7")
    assert game.step(get="n").values == {"n": 8}
    os.kill(now["pid"], signal.SIGTERM)
    assert refusal("closed", game.wait, "False").data["exit_status"] == 4


def test_the_command_that_a_crash_prints_replays_it(tmp_path):
    script = write_game(tmp_path / "game.py", "1 / x", "x = 1")
    command = [*CLI, "run", "--headless", script]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        with debug.connect(eventually(debug.instances)[0]) as game:
            game.set("x", 0)
        again = process.stderr.read().partition("To see it again: crafter-debug")[2]
    assert "no difference" in cli(*shlex.split(again), status=1).stderr


def test_a_run_that_has_ended_can_be_asked_about_through_its_tape(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "if n == 4: score = 10", "score = 0", ticks=9)
    cli("run", "--headless", "--record", "run.tape", script)
    assert "crafter-debug run" in cli("why", "score", status=3).stderr
    assert "no difference" in replay("run.tape", script).stderr
    game = launch_game(script, replay="run.tape", paused=False)
    eventually(lambda: game.status()["state"] == "exited")
    assert refusal("failed", game.step).data == {"crashed": False}
    assert game.why("score").tick == 4
    game.seek(3)
    assert game.get("score") == 0


def test_a_missing_name_is_looked_for_one_attribute_deep(launch_game):
    game = launch_game(WALKER)
    assert refusal("not_found", game.get, "luck_of_nobody").data["near"] == []
    game.exec("import types; hero = types.SimpleNamespace(mana=3)")
    assert refusal("not_found", game.get, "mana").data["near"] == ["hero.mana"]
    done = cli_here("step", "--get", "mana", "--get", "1", status=1)
    assert (done.stdout + done.stderr).count("hero.mana") == 1 and "1 = 1" in done.stdout


def test_a_handle_from_before_a_seek_says_why_it_is_gone(launch_game):
    game = launch_game(PROBE)
    handle = game.find("Surface")["instances"][0]["handle"]
    game.restart()
    assert "Run `find` again" in refusal("not_found", game.get, handle).message


def test_a_game_of_an_older_release_is_said_to_be_one(live, monkeypatch):
    monkeypatch.delitem(OPERATIONS, "pick")
    assert "an older crafter-debug" in cli_here("pick", 1, 1, status=1).stderr
    assert "older" not in cli_here("get", "nothing", status=1).stderr


def test_python_takes_what_the_shell_takes(launch_game):
    game = launch_game(module="pygame.examples.aliens", seed=1)
    x = game.step(get="player.rect.x").values["player.rect.x"]
    assert game.get("SCORE", "1 + 1") == {"SCORE": 0, "1 + 1": 2}
    trace = game.trace("player.rect.x", "len(shots)", ticks=3, hold="right", tap="space")
    assert trace.values == {"player.rect.x": [x + 10, x + 20, x + 30], "len(shots)": [1, 1, 1]}
    assert game.step(get="player.rect.x").values["player.rect.x"] == x + 30
    assert ".save(path)" in refusal("bad_request", game.step, screenshot="a.png").message
    [main] = [each for each in game.modules() if each["name"] == "__main__"]
    assert "class Alien" in game.source(main["file"])
    assert game.locals(globals=True)["MAX_SHOTS"] == 2
    revision = game.changes()["revision"]
    game.add_break("False")
    assert len(game.changes(revision)["breaks"]) == 1
