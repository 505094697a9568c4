"""Going back: `seek`, `rewind` and `restart`."""

import os
import shutil
import subprocess

import psutil
import pytest
from support import (
    WALKER,
    Wire,
    but_checkpoints,
    cli,
    edit,
    eventually,
    framed,
    need,
    refusal,
    replay,
    write_game,
)

import crafter_debug as debug

STATE = ["walker.x", "walker.jumps", "luck", "age", "seen"]


def test_aliens_rewinds_to_the_same_pixels_and_state(launch_game):
    seen = ["SCORE", "player.rect", "[alien.rect for alien in aliens]"]
    game = launch_game(module="pygame.examples.aliens", seed=3)
    game.step(30, hold="right")
    first = game.step(20, tap="space", get=seen, screenshot=True)
    game.step(20, tap="space")
    last = game.step(20, hold="left", tap="space", get=seen, screenshot=True)
    before = game.status()
    assert game.rewind(40).items() >= {"tick": 50, "generation": 1, "diverged": None}.items()
    assert (game.get(seen), game.screenshot().png) == (first.values, first.screenshot.png)
    after = game.status()
    assert (after["id"], after["state"], after["generation"]) == (before["id"], "paused", 1)
    again = game.step(40, get=seen, screenshot=True)
    assert (again.values, again.screenshot.png) == (last.values, last.screenshot.png)


def test_seeks_go_both_ways_until_new_input_branches(launch_game, tmp_path):
    game = launch_game(WALKER, record=(tape := tmp_path / "run.tape"))
    game.step(10, hold="right")
    end = game.step(20, hold="left", get=STATE).values
    game.restart()
    assert (game.status()["tick"], game.get("walker.x")) == (0, 20)
    refusal("not_found", game.set, "typo", 1)
    game.seek(30)
    assert game.get(STATE) == end
    assert refusal("bad_request", game.seek, 31).data == {"last_tick": 30}
    assert "restart" in refusal("bad_request", game.rewind, 31).message

    game.seek(5)
    x = game.get("walker.x")
    branch = game.step(4, tap="a", get=[*STATE, "held"]).values
    assert (branch["walker.x"], branch["seen"], branch["held"]) == (x, ["right", "a"], [])
    refusal("bad_request", game.seek, 30)
    [left] = [x["message"] for x in game.log()["entries"] if x["message"].startswith("Left")]
    game.rewind(0)
    assert game.get(list(branch)) == branch
    game.close()
    assert "replayed 9 ticks" in replay(tape, WALKER).stderr
    assert "replayed 30 ticks" in replay(left.partition("kept in ")[2][:-1], WALKER).stderr


def test_quitting_after_a_rewind_keeps_the_whole_tape(launch_game, tmp_path):
    game = launch_game(WALKER, record=(tape := tmp_path / "run.tape"))
    game.step(30)
    game.rewind(20)
    game.quit()
    eventually(lambda: not debug.instances())
    assert "replayed 30 ticks" in replay(tape, WALKER).stderr


def test_an_edit_is_undone_by_going_back_and_made_again_by_going_on(launch_game):
    game = launch_game(WALKER)
    game.step(5)
    game.set("walker.x", 99)
    game.rewind(0)
    assert game.get("walker.x") == 20
    assert game.step(2, get="walker.x").values == {"walker.x": 99}
    game.seek(6)
    assert game.get("walker.x") == 99


def test_fix_seek_look_also_from_a_crash_and_through_a_typo(launch_game, tmp_path):
    (rules := tmp_path / "rules.py").write_text("def cost(n): return 12 // (9 - n)\n")
    script = write_game(tmp_path / "game.py", "total += rules.cost(n)", "import rules\ntotal = 0")
    game = launch_game(script)
    assert "rewind" in refusal("failed", game.step, 20).message
    game.rewind(1)
    assert game.get(["n", "total"]) == {"n": 8, "total": 31}
    assert refusal("failed", game.seek, 9).data["type"] == "ZeroDivisionError"
    edit(rules, "12 //", "12 /?")
    assert refusal("failed", game.seek, 9).data["type"] == "SyntaxError"
    assert game.get("n") == 9
    edit(rules, "12 /?", "sys.exit(4) +")
    edit(rules, "def ", "import sys\ndef ")
    assert "exited with status 4 at tick 1" in refusal("failed", game.seek, 9).message
    rules.write_text("def cost(n): return 12 ** (n - n)\n")
    reached = game.seek(9)
    assert (reached["edited"], reached["diverged"]["tick"]) == (["rules"], 3)
    assert game.step(3, get="total").values == {"total": 12}
    assert game.history("total", from_tick=11).values == {"total": [11, 12]}


def test_a_module_edited_within_the_second_is_loaded(launch_game, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "cache"))
    (rules := tmp_path / "rules.py").write_text("SPEED = 1\n")
    written = rules.stat()
    game = launch_game(write_game(tmp_path / "game.py", setup="import rules"))
    edit(rules, "1", "2")
    os.utime(rules, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert game.restart()["edited"] == ["rules"]
    assert game.get("rules.SPEED") == 2


def test_a_game_that_hangs_can_be_rewound(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", "while n == 6: pass"), paused=False)
    eventually(lambda: game.status()["tick"] == 6)
    eventually(lambda: game.status()["state"] == "stalled")
    assert (game.why("n").tick, game.why("n").unfinished) == (5, 6)
    game.rewind(1)
    assert game.get("n") == 5


def test_breaks_stay_but_do_not_fire_on_the_way(launch_game):
    game = launch_game(WALKER)
    game.step(20, hold="right")
    game.remove_break(game.add_break("False"))
    game.add_break("walker.x > 30")
    game.add_break(on_change="len(seen)", owned=True)
    game.speed(2)
    breaks = game.breaks()
    assert game.seek(12)["tick"] == 12
    assert (game.breaks(), game.speed()) == (breaks, 2)
    assert game.step(2).reason == "count"
    game.seek(2)
    assert game.step(20).stop["id"] == 2
    assert game.add_break("False")["id"] == 4


def test_pending_requests_are_cancelled_and_connections_carry_on(launch_game):
    game = launch_game(WALKER)
    game.step(5)
    handle = game.find("Walker")["instances"][0]["handle"]
    last_seq = game.log()["last_seq"]
    with Wire(debug.instances()[0]) as wire, debug.connect() as other:
        wire.send("wait", id=1, until="False", envelope={"timeout": 100})
        assert wire.ask("get", id=2, expr="1")["generation"] == 0
        half_sent = framed(wire.request("get", id=3, expr="walker.x"))
        wire.sock.sendall(half_sent[:10])
        game.rewind(2)
        cancelled = wire.read()
        assert (cancelled["id"], cancelled["error"]["code"]) == (1, "cancelled")
        wire.sock.sendall(half_sent[10:])
        reply = wire.read()
        assert [reply[key] for key in ("id", "result", "tick", "generation")] == [3, 20, 3, 1]
        assert other.status()["tick"] == 3
    refusal("not_found", game.get, handle)
    assert game.find("Walker")["instances"][0]["handle"] != handle
    timeline = game.log(since=last_seq)
    assert (timeline["entries"][0]["seq"], timeline["dropped"]) == (last_seq + 1, 0)


@pytest.fixture
def slow_game(launch_game, tmp_path):
    """Its replays wait at tick 4 for as long as a file is there."""
    turn = "while n == 4 and os.path.exists('hold'): __import__('select').select([], [], [], 0.01)"
    game = launch_game(write_game(tmp_path / "game.py", turn), cwd=tmp_path)
    game.step(50)
    (tmp_path / "hold").touch()
    return game


def test_a_seek_shows_progress_holds_other_requests_and_can_be_cancelled(slow_game, tmp_path):
    with Wire(debug.instances()[0]) as wire:
        wire.send("seek", id=1, tick=50, progress=True)
        eventually(lambda: slow_game.status()["stop"]["message"].endswith("has got to tick 4"))
        refusal("timeout", slow_game.request, "exec", {"code": "n = 0"}, timeout=0.2)
        wire.sock.sendall(
            framed({"id": 2, "token": wire.token, "op": "cancel", "params": {"id": 1}})
        )
        while "ok" not in (message := wire.read()):
            assert message["item"]["of"] == 50
        assert (message["error"]["code"], message["error"]["data"]["tick"]) == ("cancelled", 4)
    (tmp_path / "hold").unlink()
    assert slow_game.get("n") == 4
    assert slow_game.step(46, get="n").values == {"n": 50}


def test_requests_that_come_on_the_way_are_answered_at_the_tick(slow_game, tmp_path):
    with Wire(debug.instances()[0]) as wire:
        wire.send("seek", id=1, tick=20)
        wire.send("get", id=2, expr="n")
        wire.send("history", id=3, exprs=["n"], from_tick=20)
        assert wire.ask("status", id=4)["result"]["generation"] == 0
        (tmp_path / "hold").unlink()
        results = {reply["id"]: reply["result"] for reply in (wire.read() for _ in range(3))}
    assert (results[1]["tick"], results[2], results[3]["values"]) == (20, 20, {"n": [20]})


def test_a_seek_that_is_out_of_time_leaves_the_game_and_another_may_replace_one(slow_game):
    error = refusal("overrun", slow_game.seek, 20, timeout=0.3)
    assert "still at tick 50" in error.message and slow_game.get("n") == 50
    with Wire(debug.instances()[0]) as wire:
        wire.send("seek", id=1, tick=20, envelope={"timeout": 100})
        eventually(lambda: slow_game.status()["stop"]["message"].endswith("has got to tick 4"))
        assert slow_game.seek(3)["generation"] == 2
        assert wire.read()["error"]["code"] == "cancelled"


def test_a_forced_quit_on_the_way_ends_both_games(slow_game, tmp_path):
    with Wire(host := debug.instances()[0]) as wire:
        wire.send("seek", id=1, tick=20, envelope={"timeout": 100})
        eventually(lambda: slow_game.status()["stop"]["message"].endswith("has got to tick 4"))
        [new] = but_checkpoints(psutil.Process(host.pid).children())
        slow_game.quit(force=True)
        eventually(lambda: not debug.instances())
    assert not new.is_running() and [*tmp_path.glob("tapes/*.scratch")] == []


def test_the_timeline_stays_and_marks_what_is_no_longer_the_past(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "print('tick', n, x)", "x = 0")
    game = launch_game(script)

    def timeline():
        entries = game.log()["entries"]
        assert [x["seq"] for x in entries] == [*range(1, len(entries) + 1)]
        kept = (x for x in entries if x["kind"] in ("stdout", "set"))
        return [(x["tick"], x["message"] + " gone" * x["abandoned"]) for x in kept]

    game.step(2)
    game.set("x", 5)
    game.step(1)
    *past, (_, edited), _ = whole = timeline()
    assert past == [(1, "tick 1 0"), (2, "tick 2 0")]
    game.seek(2)
    assert timeline() == [*past, (2, f"{edited} gone"), (3, "tick 3 5 gone")]
    assert "(abandoned) tick 3 5" in cli("log").stdout
    game.seek(3)
    assert timeline() == whole
    edit(script, "x = 0", "x = 0; print('new')")
    game.seek(1)
    assert [x for x in timeline() if not x[1].endswith("gone")] == [past[0], (0, "new")]


def test_a_replay_on_the_side_ends_with_its_request(slow_game, tmp_path):
    refusal("overrun", slow_game.history, "n", timeout=1.5)
    process = psutil.Process(slow_game.status()["pid"])
    eventually(lambda: len(process.children(True)) == slow_game.status()["checkpoints"]["count"])
    eventually(lambda: [x.name for x in tmp_path.glob("tapes/*.scratch/*")] == ["claim.json"])
    assert slow_game.get("n") == 50


def test_a_person_takes_over_by_pressing_a_key(launch_game, screen):
    need(shutil.which("xdotool"), "xdotool is not installed")
    game = launch_game(WALKER, headless=False)
    game.step(600, hold="right")
    game.seek(10)
    window = str(game.get("pygame.display.get_wm_info()['window']"))
    subprocess.run(["xdotool", "windowfocus", "--sync", window, "key", "z"], check=True)
    game.resume()
    game.wait("seen == ['right', 'z'] and not held")
    state = game.step(get=STATE).values
    assert not game.status()["tape"]["following"]
    game.rewind(0)
    assert game.get(STATE) == state


def test_the_verbs_in_a_shell(tmp_path):
    game = shutil.copy(WALKER, tmp_path / "walker.py")
    cli("run", "--detach", "--headless", "--paused", game)
    try:
        cli("step", 12, "--hold", "right")
        assert cli("rewind", 2).stdout == "paused at tick 10\n"
        assert "following it, to tick 12" in cli("status").stdout
        cli("history", "walker.x", "--from", 9, "--to", 12, "--csv", tmp_path / "x.csv")
        assert len((tmp_path / "x.csv").read_text().splitlines()) == 5
        said = cli("why", "walker.x", "--became", "> 30").stdout
        assert (
            "walker.x > 30 first held at tick 7" in said and "walker.py:22 in Walker.walk" in said
        )
        edit(game, "SPEED = 0.1", "SPEED = 0.2")
        done = cli("seek", 3)
        assert done.stdout == "paused at tick 3, with the edited walker.py\n"
        assert "differs from the tape at tick 1: walker.x is 23.2, not 21.6" in done.stderr
        assert "the edited" in cli("restart").stdout
    finally:
        cli("quit", "--force")


def test_many_generations_leak_no_descriptor_process_or_folder(launch_game, tmp_path):
    game = launch_game(WALKER, checkpoints=False)
    game.step(3)
    first = psutil.Process(game.status()["pid"])

    def in_use():
        processes = [first, *first.children(recursive=True)]
        return sorted(x.num_fds() for x in processes), len([*tmp_path.glob("tapes/*")])

    counts = [game.rewind(0) and in_use() for _ in range(3)]
    assert counts[0] == counts[2]
