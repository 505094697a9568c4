"""The list of patches."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from support import PROBE, cli, write_game

from crafter_debug._platform import patches
from crafter_debug._platform.patches import Patch, Patches


def made_here():
    return [patch for patch in patches.in_place() if patch.maker.startswith(__name__)]


def test_a_patch_is_listed_with_its_target_and_maker_until_it_is_undone():
    module, group, undone = ModuleType("rules"), Patches(), []
    module.roll = lambda: 4
    module.Die = type("Die", (), {"__module__": "rules"})

    def cheat():
        group.wrap(module, "roll", lambda roll: roll() + 2)
        group.wrap(module, "absent", print)
        group.set(module.Die, "sides", 7)
        group.note("the table", lambda: undone.append(True))

    cheat()
    maker = f"{__name__}:{cheat.__qualname__.replace('.<locals>', '')}"
    targets = ["rules.roll", "rules.Die.sides", "the table"]
    assert made_here() == [Patch(target, maker, False) for target in targets]
    assert module.roll() == 6
    group.undo()
    assert (made_here(), module.roll(), undone) == ([], 4, [True])


def test_a_patch_that_waits_for_an_import_is_listed_until_then(tmp_path, monkeypatch):
    (tmp_path / "late_rules.py").write_text("speed = 1")
    monkeypatch.syspath_prepend(tmp_path)
    group = Patches(lasting=True)
    group.after_import("late_rules", lambda module: group.set(module, "speed", 2))
    assert [(x.target, x.is_lasting) for x in made_here()] == [("import late_rules", True)]
    assert __import__("late_rules").speed == 2
    assert [x.target for x in made_here()] == ["late_rules.speed"]
    group.undo()
    assert sys.modules.pop("late_rules").speed == 1 and not made_here()


def audits(**options):
    """Of a game under `run`: what has really changed, and the list."""
    options = {"module": None, "args": [], "headless": True} | options
    command = [sys.executable, Path(__file__).with_name("patch_audit.py")]
    done = subprocess.run(
        [*command, json.dumps(options)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    rows = (json.loads(line) for line in done.stdout.splitlines())
    return [(set(row["changed"]), [Patch(*x) for x in row["listed"]]) for row in rows]


def test_the_list_is_complete_under_run_and_only_lasting_patches_outlive_the_session(tmp_path):
    game = str(write_game(tmp_path / "game.py", "if n == 2: audit()", ticks=3))
    tape = os.fspath(tmp_path / "game.tape")
    playing, closed = audits(script=game, record=tape, hold_on_crash=True)
    replaying = audits(script=game, replay=tape)[0]
    for changed, listed in (playing, closed, replaying):
        assert changed - {patch.target for patch in listed} == set()
    assert {"time.sleep", "pygame.display.flip", "random.Random.seed"} <= playing[0]
    assert {"os.open", "os.stat", "_io.FileIO.__init__"} <= replaying[0] - playing[0]
    assert closed[1] == [patch for patch in playing[1] if patch.is_lasting]
    # The watch on files, and on threads that crash, goes on while the process ends. So do hashes.
    lasting = ("_timetravel.files.", "_run.child.", "_timetravel.inputs.hashes")
    makers = {patch.maker.partition(":")[0] for patch in closed[1]}
    assert all(x.startswith(lasting) for x in makers), makers


def test_the_documented_command_prints_the_list_of_a_running_game(launch_game):
    game = launch_game(PROBE)
    code = patches.__doc__.split('"')[1]
    rows = [row.split() for row in cli("exec", code).stdout.splitlines()]
    assert ["pygame.display.flip", "_engines.pygame.adapter:PygameAdapter.__init__"] in rows
    assert ["gc.callbacks", "_timetravel.files.audit:watch", "(lasting)"] in rows
    assert game.step(2).ticks == 2
