"""A copy of a checkpoint is the game as it was, and takes nothing from the live game."""

import itertools
import os
import random
import signal

import psutil
import pytest
from support import OFTEN, UNTAPED, edit, eventually, has_ended, refusal, replay, write_game

from crafter_debug._timetravel.checkpoints.thinning import least_missed


def checkpoints_of(game):
    everyone = psutil.Process(game.status()["pid"]).children(recursive=True)
    return [x for x in everyone if x.name() == "crafter-copy"]


def warnings_of(game):
    return [x["message"] for x in game.log()["entries"] if x["severity"] in ("warning", "error")]


@pytest.mark.parametrize(
    ("module", "state"),
    [
        ("aliens", "[SCORE, [each.rect for each in aliens], random.getstate()]"),
        ("chimp", "[chimp.rect, chimp.move, fist.rect]"),
        ("moveit", "[p.pos, [each.pos for each in objects]]"),
    ],
)
def test_a_woken_copy_equals_a_replay_from_the_first_line(launch_game, tmp_path, module, state):
    how, tape = {"module": f"pygame.examples.{module}", "seed": 3}, tmp_path / "run.tape"
    game, chance = launch_game(**how, record=tape, env=OFTEN), random.Random(module)
    for _ in range(8):
        game.step(
            chance.randint(5, 12), hold=chance.choice(["left", "right", "right"]), tap="space"
        )
    ticks = sorted(chance.sample(range(1, game.status()["tick"]), 4))
    woken = [(game.get(state, tick=x), game.screenshot(tick=x).png) for x in ticks]
    assert game.seek(ticks[1])["checkpoint"] > ticks[1] - 10
    assert (game.get(state), game.screenshot().png) == woken[1]
    assert warnings_of(game) == []
    with launch_game(**how, replay=tape, checkpoints=False) as plain:
        for tick, expected in zip(ticks, woken, strict=True):
            plain.step(tick - plain.status()["tick"])
            assert (plain.get(state), plain.screenshot().png) == expected


def test_a_copy_sees_the_files_as_they_were_and_changes_none(launch_game, tmp_path):
    setup = """
        import tempfile
        from os import remove
        log, lines, spare = open("log", "w"), open("lines", "rb", 0), tempfile.TemporaryFile()
    """
    turn = """
        print(n, file=log, flush=n % 2); spare.write(b"x"); letter = lines.read(1)
        with open("save", "w") as file: file.write(str(n))
        if n == 17: remove("old")
    """
    (tmp_path / "lines").write_text("abcdefghijklmnopqrstuvwxyz")
    (tmp_path / "old").write_text("old")
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path, env=OFTEN)
    game.step(21)
    real = {x: (tmp_path / x).read_text() for x in ("log", "save")}
    seen = "[open('save').read(), open('log').read().split()[-1], letter.decode(), spare.tell()]"
    for tick in (10, 13, 19):
        assert game.get(seen, tick=tick) == [
            str(tick),
            str(tick - 1 + tick % 2),
            chr(96 + tick),
            tick,
        ]
        assert game.get("os.path.exists('old')", tick=tick) == (tick < 17)
    assert game.seek(12)["checkpoint"] == 10
    game.step(6, tap="a")
    assert game.seek(16)["checkpoint"] == 15  # One that was taken in a sandbox.
    assert game.get(f"{seen}, open('old').read()") == [["16", "15", "p", 16], "old"]
    assert real == {x: (tmp_path / x).read_text() for x in real}
    assert not [x for x in warnings_of(game) if "checkpoint" in x or "first line" in x]


def test_the_live_game_does_not_notice(launch_game, tmp_path):
    setup = """
        import mmap, subprocess, warnings
        warnings.simplefilter("error")
        forks, memory = [], mmap.mmap(-1, 8)
        os.register_at_fork(before=lambda: forks.append(n), after_in_child=lambda: forks.append(n))
    """
    turn = "memory[0] = n\nif n == 20: child = subprocess.Popen('true'); waited = os.wait()[0]"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), env=OFTEN)
    game.step(12)
    assert game.get("memory[0], forks", tick=7) == [7, []]
    assert game.get("memory[0], forks") == [12, []]
    assert game.step(9, get="waited == child.pid").values == {"waited == child.pid": True}
    assert game.status()["checkpoints"]["reason"] == "the game waits for any child process"


def test_posted_events_timers_and_views_of_the_screen_go_on(launch_game, tmp_path):
    setup = """
        half, got = screen.subsurface(16, 0, 16, 32), []
        pygame.time.set_timer(pygame.USEREVENT + 1, 20)
        pygame.event.set_blocked(pygame.USEREVENT + 2)
    """
    turn = """
        got += [(n, each.type, getattr(each, "n", 0)) for each in pygame.event.get()]
        for kind in (0, 2): pygame.event.post(pygame.event.Event(pygame.USEREVENT + kind, n=n))
        half.fill((n, 0, 0))
    """
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), env=OFTEN)
    then = game.step(13, get="got[-20:]", screenshot=True)
    game.step(5)
    assert game.seek(13)["checkpoint"] == 10
    assert (game.get("got[-20:]"), game.screenshot().png) == (
        then.values["got[-20:]"],
        then.screenshot.png,
    )


def test_an_asyncio_game_goes_on_in_a_copy(launch_game, tmp_path):
    (script := tmp_path / "game.py").write_text(
        """if True:
        import asyncio, pygame
        pygame.display.set_mode((8, 8))
        async def main():
            for n in range(1000):
                turn = n
                pygame.display.flip()
                await asyncio.sleep(0.01)
                if n == 30: answer = await asyncio.to_thread(lambda: 42)
        asyncio.run(main())
        """
    )
    game = launch_game(script, env=OFTEN)
    game.step(20)
    assert (game.get("turn", tick=-7), game.rewind(3)["checkpoint"]) == (13, 15)
    assert game.step(20, get="answer").values == {"answer": 42}


def test_where_none_can_be_taken_status_says_why_and_an_earlier_one_serves(launch_game, tmp_path):
    turn = """
        if n == 7: (worker := threading.Thread(target=stop.wait, name="loader")).start()
        if n == 22: stop.set(); worker.join()
        if n == 31: database = sqlite3.connect("db"); database.execute("begin")
    """
    setup = "import sqlite3, threading; stop = threading.Event()"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path, env=OFTEN)
    game.step(20)
    assert "'loader' is alive" in game.status()["checkpoints"]["reason"]
    assert game.rewind(2)["checkpoint"] == 5
    game.step(10)
    assert game.status()["checkpoints"]["reason"] is None
    game.seek(28)
    game.step(12)
    assert "db open" in game.status()["checkpoints"]["reason"]
    plain = launch_game(write_game(tmp_path / "plain.py"), checkpoints=False)
    assert plain.status()["checkpoints"] == {
        "count": 0,
        "bytes": 0,
        "reason": "the run has --no-checkpoints",
    }
    assert (plain.step(5).tick, plain.get("n", tick=2)) == (5, 2)


def test_buffers_duplicates_and_maps_of_files_are_as_they_were(launch_game, tmp_path):
    setup = """
        import mmap
        sys.stdout, first = open("out", "w"), open("both", "wb", 0)
        second, mapped = open(os.dup(first.fileno()), "wb", 0), open("mapped", "rb")
    """
    turn = """
        print(n); first.write(b"a"); second.write(b"b")
        if n == 13: view = mmap.mmap(mapped.fileno(), 0, access=mmap.ACCESS_READ)
        if n == 19: os.write(os.open("mapped", os.O_WRONLY), b"new")
    """
    (tmp_path / "mapped").write_text("old")
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path, env=OFTEN)
    game.step(22)
    seen = "sys.stdout.flush(), open('out').read().split(), open('both').read()"
    assert game.get(seen, tick=12) == [None, [*map(str, range(1, 13))], "ab" * 12]
    assert game.get("view[:]", tick=16) == b"old"


def test_after_a_checkpoint_is_killed_an_earlier_one_answers(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py"), env=OFTEN)
    game.step(1)
    [first] = eventually(lambda: checkpoints_of(game))
    game.step(21)
    eventually(lambda: len(checkpoints_of(game)) == 5)
    for each in set(checkpoints_of(game)) - {first}:
        each.kill()
    assert (game.get("n", tick=21), game.why("n").tick, game.rewind(1)["tick"]) == (21, 22, 21)


def test_an_edit_of_code_or_data_runs_from_the_first_line_unless_it_is_hot(launch_game, tmp_path):
    setup = "exec(open('level.py').read())\ndef gain():\n    return 1\nx = 0"
    (level := tmp_path / "level.py").write_text("unused = 'one'")
    script = write_game(tmp_path / "game.py", "x += gain() * pygame.key.get_pressed()[97]", setup)
    game = launch_game(script, cwd=tmp_path, env=OFTEN, record=(tape := tmp_path / "run.tape"))
    game.step(20, hold="a")
    level.write_text("unused = 'three'")
    assert (game.rewind(1)["checkpoint"], game.get("unused")) == (None, "three")
    edit(script, "return 1", "return 100")
    arrival = game.seek(12, hot=True)
    assert (arrival["checkpoint"], arrival["reloaded"]) == (10, ["gain"])
    assert game.step(3, get="x").values == {"x": 312}  # The tape still holds the key down.
    assert game.history("x", from_tick=11, changes=True).values == {"x": [11, 12, 112, 212, 312]}
    game.close()
    assert "replayed 15 ticks" in replay(tape, "--allow-edits", script, cwd=tmp_path).stderr


def test_a_branch_from_late_in_a_run_is_a_whole_tape_with_its_marks(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "x += random.random()", "x = 0")
    with launch_game(script, record=(tape := tmp_path / "run.tape"), env=OFTEN) as game:
        for text in ("kept", "left"):
            game.step(140)
            game.mark(text)
        game.seek(273)
        game.mark("while following")
        game.set("x", 0)
        game.step(10)
        assert game.get("x", tick=280) < 7 < game.get("x", tick=270)
    again = launch_game(script, replay=tape, allow_edits=True)
    assert [x["text"] for x in again.status()["tape"]["marks"]] == ["kept", "while following"]
    assert again.step(283).tick == 283 and again.status()["tape"]["diverged"] is None
    old = launch_game(script, replay=tmp_path / "run.old-1.tape")
    assert [x["tick"] for x in old.status()["tape"]["marks"]] == [140, 273, 280]


def test_they_stay_within_their_memory(launch_game, tmp_path):
    script = write_game(
        tmp_path / "game.py", "junk[:] = bytes([n]) * 2**22", "junk = bytearray(2**22)"
    )
    game = launch_game(script, checkpoint_memory=60, env=OFTEN)
    game.step(150)

    def used():
        try:
            return sum(x.memory_full_info().pss for x in checkpoints_of(game))
        except psutil.Error:
            return 2**40

    eventually(lambda: used() <= 60 * 2**20)
    assert 2 <= game.status()["checkpoints"]["count"] < 15
    assert game.get("junk[0]", tick=77) == 77


def test_rewinds_leak_nothing_and_no_copy_outlives_a_killed_game(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py"), env=OFTEN)
    first, rewinds = psutil.Process(game.status()["pid"]), int(os.environ.get("REWINDS", 12))

    def in_use():
        """Apart from what each checkpoint takes."""
        status = game.status()
        count, process = status["checkpoints"]["count"], psutil.Process(status["pid"])
        processes = len(first.children(recursive=True)) - count
        return processes, process.num_fds() - count, len([*tmp_path.glob("tapes/*.scratch/**/*")])

    def go_round():
        game.step(8)
        assert game.rewind(2)["checkpoint"] is not None  # Each is a copy of the last generation.

    go_round(), go_round()
    before = eventually(lambda: (found := in_use())[0] == 2 and found)
    for _ in range(rewinds):
        go_round()
    eventually(lambda: all(now <= then for now, then in zip(in_use(), before, strict=True)))
    everyone = first.children(recursive=True)
    os.kill(game.status()["pid"], signal.SIGKILL)
    eventually(lambda: all(has_ended(x.pid) for x in everyone))


def test_why_walks_back_through_spans(launch_game, tmp_path):
    setup = """
        deep = [0] * 999
        def menu():
            for _ in range(12): pygame.event.pump(); pygame.display.flip()
        def play():
            coins = 0
            for turn in range(1, 9):
                coins += turn == 2
                deep[500] += turn in (3, 5)
                pygame.event.pump(); pygame.display.flip()
                if turn == 6: menu()
        play()
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), env=OFTEN)
    game.step(18)
    assert (game.why("coins").tick, game.why("coins", became="> 0").tick) == (1, 1)
    last = game.why("deep[500]")
    earlier = game.why("deep[500]", before=last.tick)
    assert [(x.tick, x.new, x.line) for x in (earlier, last)] == [
        (2, 1, last.line),
        (4, 2, last.line),
    ]
    assert game.why("deep[500]", before=earlier.tick).initial
    spells = game.history("deep[500] == 1", changes=True)
    assert (spells.ticks, spells.values["deep[500] == 1"]) == ([1, 2, 4], [False, True, False])
    assert "past ends" in refusal("bad_request", game.get, "deep", tick=99).message


def test_a_value_that_two_replays_disagree_on_is_refused(launch_game, tmp_path):
    turn = f"deep[500] = {UNTAPED}(8).hex()"
    game = launch_game(write_game(tmp_path / "game.py", turn, "deep = [0] * 999"), env=OFTEN)
    at_a_checkpoint = game.step(10, get="deep[500]").values["deep[500]"]
    game.step(9)
    assert game.get("deep[500]", tick=10) == at_a_checkpoint
    for _ in range(2):
        assert "two replays" in refusal("diverged", game.get, "deep[500]", tick=13).message


def test_a_checkpoint_that_a_question_has_left_can_become_the_game(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "deep[500] += n", "deep = [0] * 999")
    game = launch_game(script, env=OFTEN | {"VISITS": "1"})
    game.step(19)
    assert [game.get("deep[500]", tick=tick) for tick in (14, 13, 14)] == [105, 91, 105]
    assert game.seek(14)["checkpoint"] == 13
    game.step(12, tap="a")
    assert (game.why("deep[500]").new, game.get("deep[500]", tick=-2)) == (351, 300)
    assert [x for x in warnings_of(game) if "Left the tape" not in x] == []


def test_thinning_keeps_the_near_past_dense_and_every_gap_small():
    works = []
    for step in range(1, 2_700):  # An hour of a game that works a third of the time.
        works.append(now := 0.4 * step)
        while (found := least_missed(works, now)) and found[1] <= 1:
            del works[found[0]]
    gaps = [(after, after - before) for before, after in itertools.pairwise(works)]
    assert len(works) < 128 and max(gap for _, gap in gaps) <= now / 40
    assert max(gap for at, gap in gaps if at > now - 3.4) < 0.41


def test_a_woken_game_counts_only_frames_that_it_has_timed(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py"), env=OFTEN)
    game.step(40)
    game.rewind(3)
    game.step(10)
    figures = game.metrics()
    assert figures["frame_ms"]["p50"] > 0 and figures["frames"] < 20
