"""A seek that cannot arrive says why, and leaves the game as it was."""

import os
import random
import resource
import runpy
from pathlib import Path

import psutil
import pytest
from support import Wire, but_checkpoints, cli, eventually, framed, refusal, replay, write_game

import crafter_debug as debug

FAULTS = Path(__file__).with_name("faults")
STEPS = runpy.run_path(str(FAULTS / "sitecustomize.py"))
WITH_FAULTS = {"PYTHONPATH": os.pathsep.join([str(FAULTS), os.environ.get("PYTHONPATH", "")])}
LUCKY = "luck.append(random.random())", "luck = []"


def processes_of(game):
    """Its own, and any that it has started."""
    process = psutil.Process(game.status()["pid"])
    return [process, *but_checkpoints(process.children(recursive=True))]


@pytest.mark.parametrize("generation", [0, 1])
def test_a_failure_at_any_step_leaves_the_old_game(launch_game, tmp_path, generation):
    script, tape = write_game(tmp_path / "game.py", *LUCKY), tmp_path / "run.tape"
    game = launch_game(
        script, cwd=tmp_path, env=WITH_FAULTS, record=tape, checkpoints=bool(generation)
    )
    game.step(5)
    if generation:
        game.seek(5)
    game.add_break("n == 99", owned=True)
    steps = [(step, ["OSError", "bug"]) for step in STEPS["OLD_STEPS"]]
    steps += [(step, ["OSError", "bug", "kill"]) for step in STEPS["NEW_STEPS"]]
    random.Random(1).shuffle(steps)
    chance, [host], process = random.Random(generation), debug.instances(), processes_of(game)[0]
    with Wire(host) as other:
        for step, kinds in steps[generation::2]:
            luck, tick = game.get("luck"), game.status()["tick"]
            fault = f"{step} {chance.choice(['before', 'after'])} {chance.choice(kinds)}"
            (tmp_path / "fault").write_text(fault)
            half_sent = framed(other.request("get", expr="n"))
            other.sock.sendall(half_sent[:10])
            error = refusal("failed", game.rewind, 2)
            (tmp_path / "fault").unlink()
            assert "injected" in f"{error.message} {error.data}" or "signal 9" in error.message, (
                fault
            )
            other.sock.sendall(half_sent[10:])
            assert other.read()["result"] == tick, fault
            status = game.status()
            assert (status["state"], status["generation"]) == ("paused", generation), fault
            assert debug.instances() == [host], fault
            # A checkpoint that has just been forked has yet to take its name.
            eventually(lambda: processes_of(game) == [process])
            assert game.step(get="luck[:-1]").values == {"luck[:-1]": luck}, fault
    assert len([*tmp_path.glob("tapes/*.scratch")]) == 1
    assert game.rewind(1)["generation"] == generation + 1
    assert (game.get("luck"), len(game.breaks())) == (luck, 1)
    game.close()
    assert f"replayed {tick + 1} ticks" in replay(tape, script).stderr


def test_once_the_new_game_has_the_session_no_failure_in_the_old_stops_it(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", *LUCKY), cwd=tmp_path, env=WITH_FAULTS)
    luck = game.step(9, get="luck").values["luck"]
    for tick, step in enumerate(reversed(STEPS["LAST_STEPS"])):  # Only the first has an exec.
        (tmp_path / "fault").write_text(f"{step} before OSError")
        game.seek(tick)
        assert game.get("luck") == luck[:tick], step


def test_a_full_disk_fails_the_seek(launch_game, tmp_path):
    turn = "luck = random.random()\nif n == 300: pathlib.Path('save').write_bytes(bytes(2**16))"
    game = launch_game(
        write_game(tmp_path / "game.py", turn, "import pathlib"), cwd=tmp_path, checkpoints=False
    )
    game.step(301)
    game.history("n", to_tick=1)  # The tape has reached the disk.
    pid = game.status()["pid"]
    for room, tick, said in ((2**10, 299, "draft.tape cannot be"), (2**15, 301, "sandbox could")):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        message = refusal("failed", game.seek, tick).message
        assert said in message and "still at tick 301" in message
    assert (game.get("n"), game.status()["pid"]) == (301, pid)


def test_a_game_that_ends_its_process_on_the_way_fails_the_seek(launch_game, tmp_path):
    turn = "if n == 3 and os.path.exists('stop'): os._exit(7)"
    game = launch_game(write_game(tmp_path / "game.py", turn), cwd=tmp_path, paused=False)
    game.wait("n > 9")
    (tmp_path / "stop").touch()
    error = refusal("failed", game.seek, 5)
    assert "got to tick 3 of 5. The game exited with status 7" in error.message
    assert game.status()["paused"] and game.get("n") > 9


def test_a_seek_that_races_an_edit_leaves_a_working_session(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", setup="x = 0"))
    game.step(60)
    game.seek(10)
    with Wire(debug.instances()[0]) as wire:
        wire.send("exec", id=1, code="sum(range(10**6)); x = 1")
        wire.send("seek", id=2, tick=50)
        replies = {reply["id"]: reply["ok"] for reply in (wire.read(), wire.read())}
    assert game.get(["n", "x"]) == ({"n": 50, "x": 0} if replies[2] else {"n": 10, "x": 1})
    assert game.restart()["tick"] == 0


def test_at_the_size_cap_what_was_recorded_stays_usable(request, tmp_path):
    turn = "luck = random.random()\nif n == 2000: open('save', 'w').write('late')"
    script = write_game(tmp_path / "game.py", turn, "first, luck = open('save').read(), 0")
    (tmp_path / "save").write_text("early")
    # Not by the fixture, which names its tapes.
    game = debug.launch(script, cwd=tmp_path, env=WITH_FAULTS | {"TAPE_LIMIT": "4000"})
    request.addfinalizer(game.close)
    luck = game.trace("luck", ticks=600).values["luck"]
    assert "has reached" in eventually(lambda: game.status()["tape"]["stopped"])
    game.step(1500)
    last = game.status()["tape"]["last_tick"]
    assert last <= 600
    stopped = f"The recording stopped at tick {last}: the tape has reached"
    assert f"stopped at tick {last}" in cli("status").stdout
    assert stopped in refusal("bad_request", game.rewind, 1).message
    assert stopped in refusal("unsupported", game.why, "luck").message
    assert stopped in game.request("history", {"exprs": ["n"]})["notice"]
    assert game.history("n", from_tick=last).values == {"n": [last]}
    game.seek(last)
    assert (game.get("first"), game.why("n").tick) == ("early", last)
    assert game.get("luck") == luck[last - 1]
