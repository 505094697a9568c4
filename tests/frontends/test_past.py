"""The past through the command line and MCP, the list of tapes, and the time left."""

import os
from pathlib import Path

import pytest
from agent import serving_here
from support import cli_here, cli_json_here, edit, eventually, picture, write_game

import crafter_debug as debug
from crafter_debug._format.progress import ProgressMeter, duration
from crafter_debug._format.series import Series, as_steps
from crafter_debug._mcp.progress import CallProgress
from crafter_debug._timetravel.tape import listing, records
from crafter_debug._timetravel.tape.store import store_folder
from crafter_debug._timetravel.tape.writer import TapeWriter

SETUP = """
class Ball:
    x = 0
    def move(self):
        self.x += 1
ball, GRAVITY = Ball(), 1
"""
TICK = "ball.move(); level = n // 4; screen.fill((n, 0, 0))"


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_game(tmp_path / "game.py", TICK, SETUP)


@pytest.fixture
def game(script):
    """Not from `launch_game`, whose tapes are not among the stored ones."""
    with debug.launch(script, timeout=60) as game:
        yield game


def test_the_verbs_read_mark_and_mend_the_past(script, game):
    game.step(10)
    assert cli_here("get", "ball.x", "--tick", -3).stdout == "7\n"
    assert cli_here("get", "n", "level", "--tick=5").stdout == "n = 5\nlevel = 1\n"
    assert "ball.x  int  4" in cli_here("inspect", "ball", "--tick", 4).stdout
    assert "Ball(x=3)" in cli_here("find", "Ball", "--tick", 3).stdout
    assert "Ball(x=2)" in cli_here("locals", "--tick", 2).stdout
    assert "tick 6" in cli_here("screenshot", "--tick", 6).stdout
    assert picture(script.with_name("game-6.png").read_bytes()).getpixel((0, 0)) == (6, 0, 0)
    assert "from 0 to 1 at tick 4" in cli_here("why", "level", "--before", 8).stdout
    changes = cli_here("history", "level", "--changes", "--plot", "level.png").stdout
    assert changes == "tick  level\n1     0\n4     1\n8     2\nsaved level.png\n"

    assert cli_here("mark", "odd\x1b[2J", "one\n").stdout == "marked tick 10: odd\\x1b[2J one\\n\n"
    status = " ".join(cli_here("status").stdout.split())
    assert "mark tick 10: odd\\x1b[2J one\\n " in status and " checkpoints " in status
    assert eventually(lambda: debug.tapes()[0]["marks"])[0]["tick"] == 10
    assert [tape["ending"] for tape in cli_json_here("tapes")] == ["recording"]
    assert "mark at tick 10: odd\\x1b[2J one" in cli_here("tapes").stdout

    assert "nothing to reload" in cli_here("reload").stdout
    edit(script, "x += 1", "x += 100")
    edit(script, "Ball(), 1", "Ball(), 2")
    done = cli_here("rewind", 2, "--hot")
    assert done.stderr.count("A new branch") == 1 and "without 1 edit" in done.stderr
    arrived, reloaded, refused = done.stdout.splitlines()
    assert (arrived, reloaded) == ("paused at tick 8", "reloaded Ball.move")
    assert refused.startswith("refused ") and game.step(get="ball.x").values == {"ball.x": 108}


async def test_an_agent_reads_marks_and_mends_the_past(script):
    async with serving_here() as agent:
        await agent("launch", script=str(script), checkpoint_memory=200, hotkeys=False)
        await agent("step", count=10)
        seen = await agent("get", exprs=["n"], tick=-3, screenshot=True)
        assert seen["values"] == {"n": 7} and agent.pictures[0].getpixel((0, 0)) == (7, 0, 0)
        assert (await agent("screenshot", tick=2))["tick"] == 2 and agent.game["tick"] == 10
        assert (await agent("why", expr="level", before=8))["tick"] == 4
        history = await agent("history", exprs=["level", "n > 5"], changes=True)
        assert history["changes"] == {
            "level": {"tick 1": 0, "tick 4": 1, "tick 8": 2},
            "n > 5": {"tick 1": False, "tick 6": True},
        }
        assert await agent("mark", text="here") == {"tick": 10, "text": "here"}
        assert await agent("reload") == {"reloaded": [], "refused": []}
        edit(script, "x += 1", "x += 100")
        assert (await agent("seek", rewind=2, hot=True, force=True))["reloaded"] == ["Ball.move"]
        assert {tape["program"] for tape in await agent("tapes")} == {"game.py"}


@pytest.mark.parametrize("megabytes", ["0", "-1", "1.5", "1" * 30])
def test_a_bad_amount_of_memory_starts_no_game(script, megabytes):
    done = cli_here("run", "--detach", "--checkpoint-memory", megabytes, script, status=2)
    assert "checkpoint" in done.stderr and debug.instances() == []


def write_tape(name, *extras, ending=None, detail=""):
    """Of 100 ticks, each in a chunk of its own, with the `extras` half way. It is the newest."""
    path, writer = store_folder() / name, TapeWriter(records.VERSION, pytest.fail)
    writer.begin(path, None)
    writer.add(records.Start("1", 1, "3", "game.py", ["--easy"]))
    for tick in range(101):
        end = (ending, detail) if tick == 100 else ()
        for record in [records.Segment(tick, 0, {}, [], None, *end), *extras * (tick == 50)]:
            writer.add(record)
        writer.flush()
    writer.close()
    return dated(path)


def dated(path):
    os.utime(path, (86_400 * (10 + len(list(path.parent.iterdir()))),) * 2)
    return path


def test_the_list_of_tapes_survives_whatever_is_in_the_folder(monkeypatch):
    assert debug.tapes() == [] and "no tape" in cli_here("tapes").stderr
    large = records.Original("cwd", ["save"], "file", bytes(3 * records.MAX_CHUNK))
    old = write_tape("old.tape", large, records.Mark(50, "odd"), ending="exit", detail="3")
    new = write_tape("new.tape", records.Branch(50, old.name), ending="crash", detail="KeyError")
    data, folder = new.read_bytes(), new.parent
    for name, content in {
        "growing.tape": data[:-3],
        "damaged.tape": data[:-3] + b"???",
        "future.tape": data.replace(b"version" + bytes([records.VERSION]), b"version\x7f"),
        "foreign.tape": b"not one of ours",
        "empty.tape": b"",
    }.items():
        (folder / name).write_bytes(content)
        dated(folder / name)
    (folder / "folder.tape").mkdir()

    found = debug.tapes()
    assert [(Path(x["path"]).name, x["ticks"], x["ending"]) for x in found] == [
        ("future.tape", 0, "unreadable"),
        ("damaged.tape", 99, "unreadable"),
        ("growing.tape", 99, "unfinished"),
        ("new.tape", 100, "crash"),
        ("old.tape", 100, "exit"),
    ]
    assert "Upgrade" in found[0]["detail"] and found[3]["args"] == ["--easy"]
    assert found[3]["branched_from"] == {"tape": str(old), "tick": 50}
    assert found[4]["marks"] == [{"tick": 50, "text": "odd"}]
    row = cli_here("tapes").stdout.splitlines()[4]
    assert "crash KeyError" in row and row.endswith("branched from old.tape at tick 50")

    (folder / "growing.tape").write_bytes(data)
    skimmed, skim = [], listing._skim
    monkeypatch.setattr(listing, "_skim", lambda *args: skimmed.append(args[0]) or skim(*args))
    assert debug.tapes()[0]["ending"] == "crash" and {old, new}.isdisjoint(skimmed)
    (folder / listing._CACHE).write_text('{"a": 1')
    assert debug.tapes()[-2:] == found[-2:] and new.read_bytes() == data


def test_the_time_left_follows_the_recent_pace():
    def last_text(may_end_early, *samples):
        meter = ProgressMeter(may_end_early, iter([time for time, _ in samples]).__next__)
        return [meter.take({"ticks": ticks, "of": 1000}).text for _, ticks in samples][-1]

    assert last_text(False, (0, 100)) == "100/1000 ticks"
    assert last_text(True, (0, 100), (1, 200)) == "200/1000 ticks, at most 8 s left"
    loading, second_run, slowing = [(0, 0), (9, 0)], [(0, 900)], [(0, 1), (1, 400), (5, 450)]
    for start in (loading, second_run, slowing):
        assert last_text(False, *start, (10, 500), (15, 550)).endswith("about 45 s left")
    assert last_text(False, (0, 5), (9, 5)) == "5/1000 ticks"
    assert [*map(duration, (0.1, 59.5, 7190))] == ["1 s", "1 min 0 s", "2 h 0 min"]


async def test_a_calls_progress_only_rises():
    sent = []

    async def notify(progress, total, message):
        sent.append((progress, total))

    take = CallProgress(notify).follow("history", {})
    for ticks in (0, 0, 6, 9, 2, 7):
        await take({"ticks": ticks, "of": 10})
    assert sent == [(0, 10), (6, 10), (9, 10), (11, 19), (16, 19)]


def test_a_plot_of_changes_holds_each_value_until_the_next():
    steps = as_steps([1, 2, 9], [Series("x", [0.5, 1.5, 2.5])])
    assert steps == ([1, 2, 8, 9], [Series("x", [0.5, 1.5, 1.5, 2.5])])
