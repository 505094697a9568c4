"""`run` and `launch`: starting, crashing and ending."""

import os
import signal
import subprocess
import sys

import pytest
from PIL import Image
from support import (
    CLI,
    GAMES,
    PROBE,
    cli,
    cli_here,
    cli_json,
    eventually,
    has_ended,
    kill_hosts,
    picture,
    python,
    refusal,
    strict_json,
    write_game,
)

import crafter_debug as debug

SELF_PORTRAIT = """
import pickle, queue, sys
class Mine: pass
main = sys.modules["__main__"]
print(__name__, __file__, sys.argv, sys.path[0], __spec__ and __spec__.name, __package__)
print(vars(main) is globals(), type(pickle.loads(pickle.dumps(Mine()))), queue.OWN, input())
sys.exit(3)
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture
def detach():
    def detach(*args):
        started = cli("run", "--detach", "--headless", "--json", *args)
        return strict_json(started.stdout)["result"]["pid"]

    yield detach
    kill_hosts()


@pytest.mark.parametrize("target", [["my game/é.py"], ["my game"], ["-m", "top"], ["-m", "pack"]])
def test_a_program_runs_as_python_would_run_it(tmp_path, target):
    for name in ("my game/é.py", "my game/__main__.py", "top.py", "pack/__main__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(
            "\N{ZERO WIDTH NO-BREAK SPACE}" + SELF_PORTRAIT, newline="\r\n"
        )
    for folder in (tmp_path, tmp_path / "my game"):
        (folder / "queue.py").write_text("OWN = 'own queue'")
    words = [*target, "--paused", "-m", "a b", "--", "--help"]
    options = {"capture_output": True, "input": "typed\n", "text": True}
    plain = subprocess.run([sys.executable, *words], **options)
    ours = subprocess.run([*CLI, "run", *words], **options)
    assert (ours.returncode, ours.stdout, ours.stderr) == (3, plain.stdout, "")


@pytest.mark.parametrize(
    "source", ["def f(): 1 / 0\nf()", "x = (", "raise KeyboardInterrupt", "exit('why')"]
)
def test_it_ends_as_python_would_end(tmp_path, folder, source):
    (tmp_path / "game.py").write_text(source)
    plain = subprocess.run([sys.executable, "game.py"], capture_output=True, text=True)
    assert cli("run", "game.py", status=plain.returncode).stderr == plain.stderr
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_set_as_under_python(tmp_path, is_enabled):
    source = "import gc; print(gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 1_000)"
    (tmp_path / "game.py").write_text(source)
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text("" if is_enabled else "import gc; gc.disable()")
    path = filter(None, [str(site), os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    plain = python(source, env=env).stdout
    assert cli("run", "game.py", env=env).stdout == plain and plain.startswith(str(is_enabled))


def test_ctrl_c_reaches_a_paused_game():
    with subprocess.Popen(
        [*CLI, "run", "--headless", "--paused", PROBE], stderr=subprocess.PIPE
    ) as game:
        eventually(debug.instances)
        cli("get", "turn", "--timeout", 30)
        game.send_signal(signal.SIGINT)
        assert game.wait(30) == -signal.SIGINT
        assert b"KeyboardInterrupt" in game.stderr.read()


def test_what_cannot_be_run_is_refused():
    assert "no 'absent.py'" in cli("run", "absent.py", status=2).stderr
    cli("run", "--paused", status=2)
    assert "No module named absent" in cli("run", "-m", "absent", status=1).stderr
    refusal("bad_request", debug.launch)
    refusal("bad_request", debug.launch, PROBE, args="a b")
    refusal("not_found", debug.launch, "absent.py")
    refusal("not_found", debug.launch, module="this", cwd="absent")


def test_detach_returns_at_the_first_frame_and_quit_closes_the_window(detach):
    pid = detach("--paused", "--name", "mine", PROBE)
    status = cli_json("status", "-i", "mine")["result"]
    assert (status["state"], status["tick"], status["engine"]) == ("paused", 0, "pygame")
    assert cli("quit").stdout == "mine has quit\n"
    eventually(lambda: has_ended(pid))


def test_a_game_that_dies_before_its_first_frame_shows_its_last_output(tmp_path):
    (tmp_path / "game.py").write_text("print('loading \\x1b[2J'); import absent")
    said = cli("run", "--detach", "game.py", status=1).stderr
    assert "status 1" in said and "loading \\x1b[2J" in said and "No module named 'absent'" in said
    assert refusal("closed", debug.launch, "game.py").data["exit_status"] == 1
    assert not list(tmp_path.glob("*.log"))


def test_a_game_that_ignores_quit_says_so_and_stays_paused():
    with debug.launch(PROBE, args=["stubborn"]) as game:
        assert "quit --force" in refusal("unmet", game.quit).message
        assert (game.status()["paused"], game.status()["quit_requested"]) == (True, False)


def test_a_program_on_another_engine_runs_and_is_told_how_to_pump(tmp_path):
    source = "import time; began = time.time(); time.sleep(0.2)\n"
    source += "print(time.time() - began >= 0.2, flush=True); input()"
    (tmp_path / "other.py").write_text(source)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*CLI, "run", "--headless", "--paused", "other.py"], **pipes) as program:
        assert program.stdout.readline() == b"True\n"
        said = cli_here("status").stdout
        assert "No frame hook was found" in said and "pump()" in said
        assert "crafter-debug run" in cli_here("speed", 2, status=1).stderr
        program.communicate(b"\n")


def test_a_crash_is_held_for_a_look():
    with debug.launch(PROBE) as game:
        game.set("sabotage", "1 / (turn - 3)")
        crash = refusal("failed", game.step, 100)
        assert "ZeroDivisionError" in crash.data["traceback"] and crash.data["ticks"] == 3
        status = game.status()
        assert (status["state"], status["stop"]["reason"]) == ("crashed", "crash")
        assert game.get(["secret", "turn"]) == {"secret": "local to the crash", "turn": 3}
        assert game.inspect("dts")["total"] == 3
        frames = game.stack()["threads"][0]["frames"]
        assert [frame["source"] for frame in frames[1:]][::2] == ["exec(sabotage)", "main()"]
        # The game's own `finally` has closed the display by now.
        assert picture(game.screenshot().png).getpixel((50, 28)) == (2, 0, 0)
        for again in (game.step, game.resume, lambda: game.press("a")):
            assert refusal("failed", again).data["crashed"]
        game.quit()
        eventually(lambda: not debug.instances())


@pytest.mark.parametrize(
    ("sabotage", "status"),
    [
        ("sys.exit(5)", 5),
        ("__import__('os')._exit(6)", 6),
        ("__import__('signal').raise_signal(9)", -9),
    ],
)
def test_waiting_clients_learn_how_the_game_ended(sabotage, status):
    with debug.launch(PROBE) as game:
        game.set("sabotage", f"print('last words'); {sabotage}")
        for _ in range(2):
            ending = refusal("closed", game.step, 5).data
            assert ending["exit_status"] == status
            assert "last words" in ending["output"]


def test_the_command_line_shows_the_ending_too(detach):
    detach("--paused", "--no-hold-on-crash", PROBE)
    cli_here("set", "sabotage", "1 / 0")
    said = cli_here("step", status=1).stderr
    assert "closed: The game exited with status 1" in said and "ZeroDivisionError" in said


def test_closing_the_client_ends_the_game_and_its_children(tmp_path, folder):
    with debug.launch(PROBE.name, cwd=GAMES) as game:
        child = game.exec("import subprocess; subprocess.Popen(['sleep', '600']).pid")["value"]
        pids = game.status()["pid"], child
    eventually(lambda: all(map(has_ended, pids)))
    assert list(folder.iterdir()) == []


def test_a_launched_game_does_not_outlive_a_killed_owner():
    source = f"import os, crafter_debug; game = crafter_debug.launch({str(PROBE)!r})\n"
    source += "print(game.status()['pid'], flush=True); os._exit(0)"
    pid = int(python(source).stdout)
    eventually(lambda: has_ended(pid))


class TestAGamesOwnSession:
    def test_it_adopts_the_launchers_and_hands_it_back(self):
        with debug.launch(GAMES / "own_session.py") as game:
            [instance] = debug.instances()
            assert game.get("mine") == [instance.id, instance.port, instance.token]
            assert (instance.name, game.get("ticks")) == ("own", 0)
            step = game.step(30, hold="right", get=["ticks", "held", "presses"])
            assert (step.tick, step.values) == (30, {"ticks": 30, "held": 30, "presses": 1})
            game.set("leave", True)
            game.wait("afterwards == 1")
            assert game.step(5, get="afterwards").values == {"afterwards": 6}
            refusal("not_found", game.get, "mine")
            game.quit()

    def test_its_game_time_stands_still_while_its_loop_goes_round(self):
        with debug.launch(GAMES / "own_session.py") as game:
            before, frame = game.get("pygame.time.get_ticks()"), game.status()["frame"]
            eventually(lambda: game.status()["frame"] > frame + 20)
            assert game.get("pygame.time.get_ticks()") == before
            game.step(60)
            assert game.get("pygame.time.get_ticks()") - before in (1000, 1001)

    def test_the_example_game_runs_under_it(self):
        with debug.launch(GAMES.parent.parent / "examples/cave.py") as game:
            game.step()  # From its first picture to its own session.
            game.press("right", ticks=500)
            assert game.step(until="score > 0").ticks == 66
            game.quit()
            eventually(lambda: not debug.instances())


def test_a_step_leaves_a_contact_sheet_and_an_animation(detach, tmp_path):
    detach("--paused", PROBE)
    film = cli_json("step", 24, "--sheet", "sheet.png")["result"]["film"]
    assert [shot["tick"] for shot in film] == list(range(2, 25, 2))
    sheet = picture((tmp_path / "sheet.png").read_bytes())
    centres = [sheet.getpixel((58 + 109 * (n % 4), 58 + 87 * (n // 4)))[0] for n in range(12)]
    assert centres == list(range(2, 25, 2))
    assert "ticks 25 to 34" in cli_here("step", "--until", "turn == 34", "--gif", "a.gif").stdout
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (10, 20)


def test_a_film_of_unknown_length_thins_out_and_keeps_its_last_tick():
    with debug.launch(PROBE) as game:
        film = game.step(until="turn == 21", film=4).film
    assert [shot.tick for shot in film] == [8, 16, 21]
    assert [picture(shot.png).getpixel((50, 28))[0] for shot in film] == [8, 16, 21]


def test_a_constant_is_set_wherever_it_was_imported_and_nowhere_else(tmp_path):
    (tmp_path / "settings.py").write_text("SPEED = 5\nLIVES = 3")
    (tmp_path / "hero.py").write_text("from settings import *")
    (tmp_path / "boss.py").write_text("LIVES = 3")
    loop = "import crafter_debug as debug\nwhile True: debug.pump(wait=1)"
    (tmp_path / "game.py").write_text(f"import boss, hero\nfrom settings import *\n{loop}")
    with debug.launch("game.py") as game:
        game.exec("SPEED = 9; LIVES = 1")
        assert game.get("SPEED, hero.SPEED, LIVES, boss.LIVES") == [9, 9, 1, 3]


def test_a_loop_on_another_thread_than_its_splash_is_gated_and_its_crash_held(tmp_path):
    source = """
import pygame, threading
pygame.init(); pygame.display.set_mode((9, 9)); pygame.display.flip()
def loop():
    for turn in range(5, -1, -1):
        pygame.event.get(); 1 / turn; pygame.display.flip()
threading.Thread(target=loop).start()
"""
    (tmp_path / "game.py").write_text(source)
    with debug.launch("game.py") as game:
        assert game.step(3, get="turn").values == {"turn": 3}
        assert refusal("failed", game.step, 9).data["crashed"]
        assert game.get("turn") == 0


def test_a_crash_while_quitting_is_no_success():
    with debug.launch(PROBE) as game:
        game.exec("sys.exit = lambda status: 1 / 0")
        assert "ZeroDivisionError" in refusal("failed", game.quit).message


def test_a_slow_start_and_a_seek_are_not_taken_for_another_engine(launch_game, tmp_path):
    def notice():
        return debug.instances() and cli_json("status")["result"]

    script = write_game(
        tmp_path / "game.py", setup="while not os.path.exists('go'): time.sleep(0.01)"
    )
    command = [*CLI, "run", "--headless", "--paused", "--no-checkpoints", script]
    with subprocess.Popen(command, cwd=tmp_path) as game:
        try:
            eventually(lambda: (notice() or {}).get("engine"))
            assert "not shown its first frame yet" in notice()["notice"]
            (tmp_path / "go").touch()
            cli("step")
            (tmp_path / "go").unlink()
            with subprocess.Popen([*CLI, "restart"]) as restart:
                eventually(lambda: "has got to" in notice()["stop"]["message"])
                cli("pause")  # The new generation takes over where it is.
                status = notice()
                (tmp_path / "go").touch()
            assert (status["generation"], status["frame"], status["notice"]) == (1, 0, None)
            assert restart.returncode == 0
        finally:
            game.kill()
