"""Tapes as tests and plans. Each test that is written is run by a real pytest."""

import os
import shutil
import subprocess
import sys

import pytest
from agent import serving_here
from support import (
    GAMES,
    ROOT,
    WALKER,
    cli,
    cli_here,
    cli_json_here,
    edit,
    need_module,
    refusal,
    write_game,
)

import crafter_debug as debug
from crafter_debug._explore.export import export
from crafter_debug._plans.builder import PlanBuilder
from crafter_debug._plans.text import write

PLAN = "wait 3\nclick 10 20\nhold right 5\n"
BUG = "1 / (held - 5)"
TICK = f"""
    held += pygame.key.get_pressed()[pygame.K_RIGHT]
    luck = random.random()
    {BUG}
"""
SELF_GATED = """
import pygame, crafter_debug as debug
pygame.init()
pygame.display.set_mode((32, 32))
n = 0
with debug.Session():
    while not debug.quit_requested():
        debug.pump(wait=0.01)
        if pygame.event.get(pygame.KEYDOWN):
            [][0] if n > 50 or not EDITED else None
        if debug.advance():
            n += 1
        pygame.display.flip()
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    return home


def record(script, *plans, **options):
    """A function among `plans` is called with the game."""
    tape = script.with_name("bug.tape")
    with debug.launch(script, record=tape, **options) as game:
        for plan in plans:
            try:
                plan(game) if callable(plan) else game.play(plan)
            except debug.DebugError as error:
                assert error.data["crashed"], error
    return tape


def run_pytest(test, status):
    """From another folder than the test's."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test.absolute()]
    command += ["-p", "crafter_debug._pytest_plugin", "--basetemp", test.absolute().parent / "../t"]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd="..", timeout=200)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {x.name: x.read_bytes() for x in folder.iterdir() if x.is_file()}


@pytest.mark.parametrize(
    "engine",
    ["pygame", *(pytest.param(x, marks=getattr(pytest.mark, x)) for x in ("pyglet", "raylib"))],
)
def test_the_test_fails_until_the_crash_is_fixed(engine, home, screen):
    need_module(engine)
    shutil.copy(ROOT / f"tests/engines/games/{engine}_game.py", script := home / "game.py")
    edit(script, "    frames += 1\n", f"    frames += 1\n    clicks and {BUG}\n")
    tape = record(script, PLAN + "wait 9")
    result = cli_json_here("export", tape, "--test", "test_bug.py", "--plan", "bug.plan")["result"]
    assert (result["reproduces"], result["fails"], result["tape"]) == (True, True, None)
    assert (result["ticks"], result["left_out"]) == (10, [])
    assert (home / "bug.plan").read_text().endswith(f"\n{PLAN}")

    tape.unlink()
    assert "ZeroDivisionError" in run_pytest(home / "test_bug.py", 1)
    edit(script, BUG, "keys.append(0)")
    run_pytest(home / "test_bug.py", 0)


def test_what_a_plan_cannot_hold_is_named_and_the_test_follows_the_tape(home):
    script = write_game(home / "game.py", TICK, "held = 0")
    tape = record(script, "wait 2", lambda game: game.set("held", 3), "hold right 9")
    before = files_in(home)
    assert "--allow-edits" in cli_here("export", tape, "--test", "test_bug.py", status=1).output
    assert files_in(home) == before

    (home / "test_bug.tape").write_text("mine")
    result = export(tape, test="test_bug.py", allow_edits=True)
    assert result["left_out"] == [{"what": "an edit by `set`", "tick": 2}]
    assert (result["reproduces"], result["fails"]) == (True, True)
    assert (result["tape"], (home / "test_bug.tape").read_text()) == ("test_bug-2.tape", "mine")

    # From now on the game differs from the tape on every tick.
    edit(script, "luck = ", "luck = random.random() + ")
    assert "ZeroDivisionError" in run_pytest(home / "test_bug.py", 1)
    edit(script, BUG, "pass")
    before = files_in(home)
    run_pytest(home / "test_bug.py", 0)
    assert files_in(home) == before


@pytest.mark.parametrize("follows_tape", [False, True])
def test_a_crash_between_the_ticks_of_a_loop_that_gates_itself(follows_tape, home):
    (script := home / "game.py").write_text(f"EDITED = {follows_tape}{SELF_GATED}")
    edits = [lambda game: game.set("n", 50)] * follows_tape
    tape = record(script, "wait 3", *edits, "wait 1\ntap a")
    result = export(tape, test="test_bug.py", allow_edits=True)
    assert (result["reproduces"], result["fails"]) == (True, True)
    assert (result["tape"] is not None) == follows_tape
    if follows_tape:
        edit(script, "n += 1", "n += 2")
        assert "IndexError" in run_pytest(home / "test_bug.py", 1)
        edit(script, "[][0]", "n = 0")
        run_pytest(home / "test_bug.py", 0)


def test_a_game_that_starts_only_with_its_tape(home):
    setup = "import subprocess; held = int(subprocess.check_output(['echo', '0']))"
    result = export(record(write_game(home / "game.py", TICK, setup), PLAN), test="test_bug.py")
    assert (result["tape"], result["reproduces"], result["fails"]) == ("test_bug.tape", True, True)


def test_it_changes_no_save_and_warns_that_the_test_reads_it(home):
    setup = "held = 0; open('save.txt', 'a').write('played\\n')"
    tape = record(write_game(home / "game.py", TICK, setup), PLAN)
    assert "The game writes save.txt." in " ".join(export(tape, test="test_bug.py")["notes"])
    assert (home / "save.txt").read_text() == "played\n"


def test_it_says_when_the_test_does_not_do_what_the_tape_did(home):
    tape = record(script := write_game(home / "game.py", TICK, "held = 0"), PLAN)
    edit(script, BUG, "pass")
    said = cli("export", tape, "--test", "test_bug.py", status=1).stdout
    assert "does NOT do what the tape did" in said and "It passes now" in said


def test_a_version_1_tape(home):
    tape = ROOT / "tests/tapes/version-1.tape"
    result = export(tape, test="test_old.py", plan="old.plan", script=WALKER, allow_edits=True)
    assert (result["ticks"], result["reproduces"], result["fails"]) == (50, True, False)
    assert [x["tick"] for x in result["left_out"]] == [21, 22, 1]
    assert (
        (home / "old.plan").read_text().endswith("hold right 18\nwait 4\nhold left 10\nwait 17\n")
    )
    run_pytest(home / "test_old.py", 0)


def test_a_plan_is_written_untried_if_the_game_is_not_found(home):
    shutil.copy(GAMES / "version_1.tape", "old.tape")
    assert "--script" in refusal("not_found", export, "old.tape", test="test_old.py").message
    result = export("old.tape", plan="old.plan")
    assert result["reproduces"] is None and "not tried" in result["notes"][-1]
    assert "\ntap a\n" in (home / "old.plan").read_text()
    assert {*files_in(home)} == {"old.tape", "old.plan"}


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ("old.tape --test mine.py --plan new.plan", "mine.py exists"),
        ("old.tape --test new.py --plan mine.txt", "mine.txt exists"),
        ("old.tape --plan link", "link exists"),
        ("old.tape --plan old.tape", ".plan"),
        ("old.tape --test new", ".py"),
        ("old.tape --plan -", "name of a new file"),
        ("old.tape --plan no/new.plan", "no folder"),
        (f"old.tape --plan {'long' * 99}", "Cannot write"),
        ("old.tape --test new.py --script gone.py", "gone.py"),
        ("gone.tape --plan new.plan", "no tape"),
        ("mine.txt --plan new.plan", "mine.txt"),
    ],
    ids=lambda text: text[:40],
)
def test_a_refusal_changes_no_file(args, advice, home):
    shutil.copy(GAMES / "version_1.tape", "old.tape")
    for name in ("mine.py", "mine.txt"):
        (home / name).write_text("mine")
    (home / "link").symlink_to("nowhere")
    before = files_in(home)
    assert advice in cli_here("export", *args.split(), status=1).output
    assert files_in(home) == before


def test_input_that_is_quicker_than_a_tick_is_named():
    plan = PlanBuilder()
    for tick, key, is_down in [(2, "a", True), (2, "a", False), (3, "a", True), (5, None, True)]:
        plan.go_to(tick)
        plan.key(key, is_down)
    assert write(plan.finish()) == "wait 1\nhold a 4\n"
    assert plan.left_out == {
        "the release of a key within the tick of its press": 2,
        "a second press of a key with no tick in between": 3,
        "a key that has no name": 5,
    }


async def test_an_agent_plays_a_plan_and_exports_the_crash(home):
    write_game(home / "game.py", TICK, "held = 0")
    async with serving_here() as agent:
        await agent("launch", script="game.py", record="bug.tape")
        assert (await agent("step", "failed", plan=PLAN))["data"]["crashed"]
        result = await agent("export", tape="bug.tape", test="test_bug.py")
        assert (result["reproduces"], result["fails"]) == (True, True)
        again = await agent("export", "bad_request", tape="bug.tape", test="test_bug.py")
    assert "exists" in again["message"]
    assert "hold right 5" in (home / "test_bug.py").read_text()
