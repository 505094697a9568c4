"""Real games that play themselves. Each test that is written is run by a real pytest.

A search here has one job and a seed, and is ended by what it finds, so its speed does not matter.
"""

import contextlib
import math
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from PIL import Image
from support import CLI, GAMES, cli_here, edit, eventually, line, refusal, strict_json, write_game

import crafter_debug as debug
from crafter_debug._explore import evidence, exploration, trials

pytestmark = pytest.mark.pygame_ce
HOW = {"seconds": 600, "jobs": 1, "seed": 1, "hang_after": 120}
FLAGS = [word for name, x in HOW.items() for word in (f"--{name.replace('_', '-')}", str(x))]
KEYS = "keys = pygame.key.get_pressed()\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The game's folder. No process that was started in it, and no scratch file, may be left."""
    for folder in (home := tmp_path / "my game", scratch := tmp_path / "scratch"):
        folder.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(exploration, "_SECONDS_TO_SHRINK", 600)
    monkeypatch.setattr(evidence, "_SECONDS_FOR_WHY", 600)
    yield home
    eventually(lambda: not processes_in(home))
    assert [*scratch.glob("crafter-debug-explore-*")] == []


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] * (process != psutil.Process() and process.cwd() == str(folder))
    return found


@pytest.fixture
def buggy(home):
    (home / "dig.txt").write_text("106")
    (home / "save.txt").write_text("mine\n")
    return Path(shutil.copy(GAMES / "buggy.py", home))


def game(tick, setup=""):
    return write_game(Path("game.py").absolute(), KEYS + tick, setup)


def moves(finding):
    return finding.plan.read_text().splitlines()[1:]


def run_tests(folder="findings"):
    """The last line of pytest's report, without its time, and all of it."""
    plugins = ["--disable-plugin-autoload", "-p", "crafter_debug._pytest_plugin"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *plugins]
    said = subprocess.run([*command, folder], capture_output=True, text=True, timeout=300).stdout
    return said.splitlines()[-1].partition(" in ")[0], said


def files_in(folder):
    return {x: x.is_file() and x.read_bytes() for x in folder.rglob("*")}


def test_each_fault_leaves_a_test_that_fails_until_it_is_fixed(buggy, home, tmp_path):
    before, out = files_in(home), tmp_path / "found"
    found = debug.explore(
        buggy, args=["dig", "click"], asserts="player.hp >= 0", most_findings=3, out=out, **HOW
    )
    assert files_in(home) == before
    dug, clicked, overheated = sorted(found, key=lambda finding: finding.line)
    assert [(x.kind, x.file, x.line, x.ticks, x.message) for x in (dug, clicked, overheated)] == [
        ("crash", str(buggy), line("dug", buggy), 7, "ZeroDivisionError: division by zero"),
        ("crash", str(buggy), line("clicked", buggy), 7, "AssertionError"),
        ("assert", str(buggy), line("overheated", buggy), 707, "player.hp >= 0 does not hold"),
    ]
    menu = ["tap down", "tap down", "tap return"]
    assert moves(dug) == [*menu, "tap j"]  # That key is named only in a file.
    assert moves(clicked) == [*menu, "click 144 105"]
    assert moves(overheated) == [*menu, "hold space 701"]
    assert 'assert game.get("player.hp >= 0")' in overheated.test.read_text()
    assert [function.name for function in found.unreached] == ["credits"]
    assert 0 < found.lines_reached < found.lines and found.notices == []
    with Image.open(dug.gif) as gif:
        assert gif.convert("RGB").getpixel((0, 0))[1] == 0
        gif.seek(gif.n_frames - 1)
        assert gif.convert("RGB").getpixel((0, 0)) == (0, 100, 0)  # from the menu to the level
    with debug.launch(buggy, args=["dig", "click"], replay=dug.tape, timeout=120) as replay:
        assert refusal("failed", replay.step, 7).data["type"] == "ZeroDivisionError"

    assert run_tests(out)[0] == "3 failed"
    edit(buggy, "player.x /= 0", "player.x /= 1")
    edit(buggy, 'assert "click" not in FAULTS', "pass")
    edit(buggy, "player.hp -= 4", "player.hp = 0")
    assert run_tests(out)[0] == "3 passed"
    assert (home / "save.txt").read_text() == "mine\n"


def test_one_job_with_a_seed_makes_the_same_trials(buggy, monkeypatch):
    play, runs = trials.Trials.play, []
    monkeypatch.setattr(trials.Trials, "play", lambda *x: runs[-1].append(x[1].plan) or play(*x))
    monkeypatch.setattr(exploration.Exploration, "_finish", lambda *args: None)
    # Which checkpoints are kept depends on the machine's memory, and so must not matter.
    for seed, most in (1, 128), (1, 2), (2, 128):
        monkeypatch.setattr(trials, "_MOST_CHECKPOINTS", most)
        runs.append([])
        debug.explore(buggy, args=["dig", "click"], most_findings=2, **HOW | {"seed": seed})
    assert runs[0] == runs[1] != runs[2] and len(runs[0]) > 5
    assert len([*Path("findings").glob("*.plan")]) == 6  # None has taken another's place.


def test_a_hang_is_found_at_its_loop():
    tick = "while keys[pygame.K_h]:  # endless\n    select.select([], [], [], 0.01)"
    script = game(tick, "import select")
    [hang] = debug.explore(script, most_findings=1, **HOW | {"hang_after": 4})
    assert (hang.kind, hang.line, moves(hang)) == ("hang", line("endless", script), ["tap h"])
    outcome, said = run_tests()
    assert outcome == "1 failed" and "The game hangs" in said
    edit(script, "while keys", "if keys")
    assert run_tests()[0] == "1 passed"


def test_a_goal_is_reached_and_the_games_own_exit_is_no_finding():
    tick = "if keys[pygame.K_q]: leave()\nif keys[pygame.K_a] and n > 70: bag.append('key')"
    script = game(tick, "bag = []\ndef leave(): sys.exit(3)\ndef unused(): pass")
    done = cli_here("explore", script, "--goal", "bag", "--json", *FLAGS)
    result = strict_json(done.stdout)["result"]
    [goal] = result["findings"]
    assert (goal["kind"], goal["ticks"], result["unconfirmed"]) == ("goal", 71, [])
    assert [function["name"] for function in result["unreached"]] == ["unused"]
    assert run_tests()[0] == "1 passed"
    edit(script, "n > 70", "n > 700")
    assert run_tests()[0] == "1 failed"


def test_the_exit_status_is_1_only_if_a_goal_is_missed():
    flags = [game("pass", "def unused(): pass"), *FLAGS, "--seconds", "0.2"]
    said = cli_here("explore", *flags).stdout
    assert "never reached 1 function:\n  game.py: unused\nfound nothing" in said
    assert "was not reached" in cli_here("explore", *flags, "--goal", "n < 0", status=1).stderr
    assert not Path("findings").exists()


def test_an_assertion_that_can_never_be_evaluated_is_an_error():
    script = game("assert n < 3")
    how = {"asserts": ["playr.hp > 0", "n >= 0"], "most_findings": 1}
    error = refusal("not_found", debug.explore, script, **how, **HOW)
    assert error.message.startswith("playr.hp > 0 could not be evaluated on any tick.")
    assert len([*Path("findings").glob("test_crash_*.py")]) == 1


def test_it_goes_on_from_a_tape_and_a_fix_may_let_the_game_exit(launch_game):
    tick = "held += keys[pygame.K_u]\nif held == 9 and keys[pygame.K_q]: sav(), sys.exit()"
    script = game(tick, "held = 0\ndef save(): pass")
    with launch_game(script, record="played.tape", timeout=120) as played:
        played.play("hold u 9\nwait 12")
    [crash] = debug.explore(script, from_tape="played.tape", keys="Q", most_findings=1, **HOW)
    assert (crash.ticks, moves(crash)) == (21, ["tap q"])
    Path("played.tape").unlink()
    outcome, said = run_tests()
    assert outcome == "1 failed" and "NameError" in said
    edit(script, "sav()", "save()")
    assert run_tests()[0] == "1 passed"


def test_without_checkpoints_it_works_and_says_that_it_is_slower():
    script = game("assert not keys[pygame.K_x]")
    done = cli_here("explore", script, "--no-checkpoints", "--most-findings", 1, *FLAGS, status=1)
    assert "each trial starts the game again, which is slower" in done.stderr
    assert "crash in tick 1 at game.py:" in done.stdout


def test_a_game_that_loads_in_a_thread_has_checkpoints_and_a_test_that_repeats():
    setup = """
        import threading
        (loader := threading.Thread(target=lambda: sum(x for x in range(3_000_000)))).start()
        since = 0
    """
    script = game("since += not loader.is_alive()\nassert since < 5", setup)
    found = debug.explore(script, most_findings=1, **HOW)
    assert ([crash.ticks for crash in found], found.notices) == ([5], [])
    assert found[0].gif is not None and run_tests()[0] == "1 failed"


@pytest.mark.parametrize("has_consent", [False, True])
def test_side_effects_need_consent(has_consent, tmp_path):
    tick = f"if keys[pygame.K_t]: subprocess.run(['touch', {str(tmp_path / 'touched')!r}])"
    script = game(tick, "import subprocess")
    found = debug.explore(script, goal="n == 150", allow_side_effects=has_consent, **HOW)
    assert [finding.kind for finding in found] == ["goal"]
    assert (tmp_path / "touched").exists() == has_consent
    assert any("--allow-side-effects" in notice for notice in found.notices) != has_consent


def test_a_crash_in_native_code_has_its_line_and_its_tick():
    setup = "import ctypes, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    script = game("if n > 12 and keys[pygame.K_x]: ctypes.string_at(0)  # null", setup)
    [crash] = debug.explore(script, most_findings=1, **HOW)
    assert (crash.message, crash.file) == ("Segmentation fault", str(script))
    assert (crash.line, crash.ticks) == (line("null", script), 13)
    assert moves(crash) == ["wait 12", "tap x"]
    assert run_tests()[0] == "1 failed"


def test_a_fault_that_does_not_come_again_is_no_finding_but_is_told():
    script = game("assert not hasattr(__builtins__, '__crafter_debug_reached__')")
    done = cli_here("explore", script, "--most-findings", 1, *FLAGS, status=1)
    assert "Not confirmed: AssertionError" in done.stderr and "found nothing" not in done.stdout
    assert [file.suffix for file in Path("findings").iterdir()] == [".plan"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_keeps_what_was_found_and_leaves_no_process(name, tmp_path):
    command = [*CLI, "explore", game("assert not keys[pygame.K_x]"), *FLAGS, "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as search:
        try:
            assert any(said.startswith("found crash") for said in search.stderr)
            search.send_signal(getattr(signal, name))
            summary, _ = search.communicate(timeout=300)
        finally:
            search.kill()
    assert re.search(r"(tap|hold) \S*x", next(Path("findings").glob("*.plan")).read_text())
    if name == "SIGKILL":
        eventually(lambda: not processes_in(Path.cwd()))
        shutil.rmtree(tmp_path / "scratch")
    else:
        assert search.returncode == 1 and "  test: findings/test_crash_game_" in summary
        assert len([*Path("findings").glob("test_*.py")]) == 1


def test_a_game_that_cannot_start_is_an_error():
    script = game("pass", "import no_such_module")
    error = refusal("failed", debug.explore, script, **HOW)
    assert "crashed before any input" in error.message and "no_such_module" in error.message


@pytest.mark.parametrize(
    "asked, words",
    [
        ({"seconds": 0}, "`seconds` must be"),
        ({"seconds": math.nan}, "`seconds` must be"),
        ({"hang_after": "3"}, "`hang_after` must be"),
        ({"jobs": 0}, "`jobs` must be"),
        ({"seed": -1}, "`seed` must be"),
        ({"most_findings": 31}, "from 1 to 30"),
        ({"goal": "level = 2"}, "compare with =="),
        ({"asserts": [""]}, "Cannot read"),
        ({"keys": " , "}, "one or more keys"),
        ({"keys": "left,rihgt"}, "right"),
        ({"args": "--easy mode"}, "a list of words"),
        ({"out": "game.py/found"}, "no folder that can be written"),
        ({"script": "gaem.py"}, "gaem.py"),
        ({"from_tape": "none.tape"}, "none.tape"),
        ({"from_tape": "game.py"}, "tape"),
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_before_anything_runs(asked, words, home):
    before = files_in(game("pass").parent)
    with pytest.raises(debug.DebugError, match=re.escape(words)):
        debug.explore(**{"script": "game.py"} | asked)
    assert files_in(home) == before
