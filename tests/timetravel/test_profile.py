"""`profile` and `break --slow` under `run`, on planted hitches."""

import json
import shutil
import time

from support import GAMES, OFTEN, cli_here, cli_json_here, edit, line, refusal, write_game

HITCHES = GAMES / "hitches.py"
# In milliseconds. No machine does the planted work in less than the first. The second lies between
# the planted waits and an empty tick on a busy machine.
WORK, WAIT = 5, 500


def named(profile):
    return {each["function"]: each for each in profile["functions"]}


def test_each_kind_of_hitch_is_found_and_explained(launch_game, tmp_path):
    game = launch_game(HITCHES, env=OFTEN)
    assert game.profile()["slowest"] == [] and "No tick" in game.profile()["notes"][0]
    game.step(12)
    game.add_break("n == 15")
    game.resume(wait=True)  # So the wait of tick 14 is real.
    game.add_break(at=f"{HITCHES}:{line('think', HITCHES)}")
    game.resume(wait=True)
    time.sleep(0.7)  # at a line
    game.remove_break("all")
    game.step(until="n == 22")

    cold = game.profile(tick=11)
    slowest = {each["tick"]: each for each in cold["slowest"]}
    assert {tick for tick in slowest if slowest[tick]["ms"] > WAIT} - {5, 8, 17, 20} == {11, 22}
    assert {5, 17, 20} <= slowest.keys() and (cold["measured"], cold["clock"]) == (22, "real")
    assert (cold["tick"], cold["reproduced"]) == (11, False)
    assert "was not slow when it was run again" in cold["notes"][0]
    assert slowest[11]["caveat"] == "checkpoint" and slowest[5]["caveat"] is None

    blocked = game.profile(tick=22)
    assert (blocked["reproduced"], blocked["notes"]) == (True, [])
    assert (blocked["functions"][0]["function"], blocked["functions"][0]["file"]) == (
        "select.select",
        None,
    )

    path = game.profile(tick=5)
    rows, first = named(path), path["functions"][0]
    assert (first["function"], first["file"], first["calls"]) == ("find_path", str(HITCHES), 1)
    assert first["line"] == line("path", HITCHES) and path["ms"] == slowest[5]["ms"]
    assert rows["frame"]["total_ms"] >= rows["think"]["total_ms"] >= first["self_ms"] > WORK
    assert [path["functions"][at]["function"] for at in first["callers"]] == ["think"]
    assert "JSONEncoder.encode" in rows and rows["think"]["calls"] == 1
    assert not [x for x in rows.values() if "crafter_debug" in (x["file"] or "")]

    collected = game.profile(tick=8)
    gc_ms = named(collected)["(garbage collection)"]["self_ms"]
    assert 0.2 < gc_ms <= collected["ms"]

    # Lines of functions that were running as the tick began.
    assert game.profile(tick=17)["functions"][0]["function"] == "frame"
    saved = tmp_path / "saved.json"
    said = cli_here("profile", "--tick", "-2", "--speedscope", saved).stdout
    assert "tick 20 took" in said and "<module>" in said.partition("FUNCTION\n")[2].split("\n")[0]
    assert json.loads(saved.read_text())["shared"]["frames"][0]["name"] == "<module>"
    assert cli_json_here("profile", "--tick", 1, "--speedscope", saved)["result"]["tick"] == 1
    saved.write_text('{"my": "save"}')
    assert "not a saved profile" in cli_here("profile", "--speedscope", saved, status=2).stderr
    assert saved.read_text() == '{"my": "save"}'

    assert "game's start" in refusal("bad_request", game.profile, 0).message
    assert "ends at tick 22" in refusal("bad_request", game.profile, 23).message
    assert "not both" in refusal("bad_request", game.profile, 1, 1).message
    assert game.get("n") == 22


def test_a_rewind_keeps_the_times_as_they_were_played(launch_game, tmp_path):
    script = shutil.copy(HITCHES, tmp_path / "game.py")
    edit(script, "select.select([], [], [], 0.7)  # Its", "# Its")
    edit(script, "4_000_000", "4")
    edit(script, "100_000", "1")
    game = launch_game(script, env=OFTEN)
    assert cli_here("break", "--slow", WAIT).stdout == "break 1: after a tick slower than 500 ms\n"
    stop = game.step(13).stop
    assert stop["tick"] == 11 and stop["ms"] > WAIT and "tick 11 took" in stop["message"]
    game.step(2)
    played = game.profile(tick=1)["slowest"]

    game.seek(7)
    assert game.profile(tick=1)["slowest"] == played
    assert game.step(5).ticks == 5  # Tick 11 is not slow this time.
    assert game.profile(tick=1)["slowest"] == played
    assert [(x["kind"], x["hit_count"]) for x in game.breaks()] == [("slow", 1)]

    game.seek(9)
    game.set("junk", [])  # The ticks after this are no longer the run's.
    branched = game.profile(tick=1)
    assert branched["measured"] == 9 and 11 not in [x["tick"] for x in branched["slowest"]]
    game.remove_break("all")
    game.step(3)
    edit(script, "n == 11", "n == -1")
    game.seek(12)
    assert game.profile(tick=11)["ms"] < WAIT


def test_without_a_tape_it_lists_the_ticks_and_profiles_the_next(launch_game, tmp_path):
    (tmp_path / "profile.py").write_text("name = 'player one'")  # as in the standard library
    setup = "import profile\ndef find_path(): return sum(range(4_000_000))"
    tick = "if n in (2, 5): find_path()"
    game = launch_game(write_game(tmp_path / "game.py", tick, setup), record=False)
    game.step(3)
    listed = game.profile()
    assert {x["tick"]: x["ms"] for x in listed["slowest"]}[2] > WORK
    assert (listed["tick"], listed["functions"]) == (None, []) and "tape" in listed["notes"][0]
    assert "--ticks N" in refusal("unsupported", game.profile, 2).message

    coming = game.profile(ticks=4)
    assert coming["ticks"] == 4 and {x["tick"] for x in coming["slowest"]} == {4, 5, 6, 7}
    assert named(coming)["find_path"]["self_ms"] > WORK and game.get("n") == 7
    assert game.profile()["measured"] == 3  # The profiler has slowed the others.
    assert game.get("__import__('sys').getprofile()") is None


def test_a_loop_that_gates_itself_has_its_past_explained(launch_game, tmp_path):
    (script := tmp_path / "loop.py").write_text(
        "import crafter_debug as debug\n"
        "def find_path(): return sum(range(4_000_000))\n"
        "n = 0\n"
        "with debug.Session():\n"
        "    while not debug.quit_requested():\n"
        "        debug.pump(wait=1)\n"
        "        while debug.take_steps():\n"
        "            if (n := n + 1) == 3: find_path()\n"
    )
    game = launch_game(script)
    game.step(5)
    found = game.profile()
    assert (found["tick"], found["clock"]) == (3, "processor")
    assert found["functions"][0]["function"] == "find_path" and found["replay_ms"] > WORK
