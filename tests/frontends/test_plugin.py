"""The pytest plugin, inside real pytest runs."""

import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import PROBE, picture, python, replay, write_game

TESTS = f"""
import os, pytest

@pytest.mark.parametrize("n", range(2))
def test_picture(launch_game, n):
    with launch_game({str(PROBE)!r}) as game:
        open(f"pid-{{n}}", "w").write(str(game.status()["pid"]))
        game.step(int(os.environ["TICKS"]))
        game.expect_screenshot(f"probe-{{n}}", tolerance=float(os.environ.get("TOLERANCE", 0)))
"""


@pytest.fixture
def run_pytest(tmp_path, monkeypatch):
    (tmp_path / "test_game.py").write_text(TESTS)
    # Each of these loads hypothesis or trio, which pytest rewrites. That can take seconds a run.
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:hypothesispytest -p no:trio -p no:anyio")

    def run(*flags, status, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        command = [sys.executable, "-m", "pytest", f"--basetemp={tmp_path}/base", *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout
        assert not any(psutil.pid_exists(int(file.read_text())) for file in tmp_path.glob("pid-*"))
        return done.stdout

    return run


def named(label, report):
    return Path(re.search(rf"{label}[^:\n]*: (/\S+)", report)[1])


def test_a_picture_is_stored_compared_and_explained(run_pytest, tmp_path):
    assert "--update-screenshots" in run_pytest(TICKS=20, status=1)
    assert not (tmp_path / "screenshots").exists()
    run_pytest("--update-screenshots", "-n", "2", status=0)
    run_pytest(TICKS=28, status=0)  # Within the threshold.

    report = run_pytest("-n", "2", TICKS=29, status=1)
    assert "1 pixels differ" in report
    assert picture(named("diff", report).read_bytes()).getpixel((50, 28)) == (220, 0, 60)
    assert picture(named("last screenshot", report).read_bytes()).getpixel((50, 28)) == (29, 0, 0)
    assert "started paused" in named("log", report).read_text()
    assert "replayed 29 ticks" in replay(named("tape", report), PROBE).stderr
    run_pytest(TOLERANCE=0.001, status=0)
    assert list(tmp_path.rglob("*.tape")) == []


CRASHES = """
import contextlib, crafter_debug

def test_step(launch_game):
    launch_game("game.py", args=["step"]).step(3)

def test_unnoticed(launch_game):
    with launch_game("game.py", args=["unnoticed"]) as game:
        with contextlib.suppress(crafter_debug.DebugError):
            game.step(3)
        assert game.get("n") == 3

def test_expression():
    with crafter_debug.launch("game.py") as game:
        try:
            game.get("fail('expression')")
        except crafter_debug.DebugError as error:
            raise AssertionError from error

def test_death(launch_game):
    launch_game("game.py").exec("os.write(2, b'last ' + b'words'); os.kill(os.getpid(), 9)")
"""


def test_a_failing_test_shows_the_games_traceback(run_pytest, tmp_path):
    write_game(tmp_path / "game.py", "if n == 2: fail(sys.argv[1])", "def fail(key): {}[key]")
    (tmp_path / "test_game.py").write_text(CRASHES)
    report = run_pytest("-n", "1", "--show-capture=no", status=1)
    *crashes, death = [x.partition("\n___")[0] for x in re.split(r"-+ in the game -+", report)[1:]]
    for shown, key in zip(crashes, ["step", "unnoticed", "expression"], strict=True):
        assert 'game.py", line 4, in fail' in shown and f"KeyError: '{key}'" in shown
    assert "last words" in death


def test_a_name_cannot_leave_the_folder(launch_game):
    game = launch_game(PROBE)
    for name in ("../out", "", "a/b", "a\0"):
        with pytest.raises(ValueError, match="file's name"):
            game.expect_screenshot(name)


def test_the_plugin_loads_nothing_until_it_is_used():
    source = "import sys, pytest; before = set(sys.modules); import crafter_debug._pytest_plugin\n"
    loaded = python(source + "print(*set(sys.modules) - before)").stdout.split()
    assert {name.partition(".")[0] for name in loaded} == {"crafter_debug"} and len(loaded) <= 6


def test_launching_a_game_loads_nothing_of_the_hosts_side():
    loaded = python("import sys, crafter_debug.testing; print(*sys.modules)").stdout.split()
    assert "crafter_debug._run.parent.launch" in loaded
    assert {"crafter_debug._core.core", "crafter_debug._engines.loaded"}.isdisjoint(loaded)
