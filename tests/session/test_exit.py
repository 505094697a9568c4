"""At exit, a game's finalizers run and its open files are finished, as under python."""

import dbm.dumb
import gzip
import os
import shelve
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import CLI, cli, eventually, python, refusal, replay, write_game

import crafter_debug as debug

OPEN_FILES = """
    import dbm.dumb, gzip, pathlib, shelve, typing, zipfile
    class Player:
        __slots__ = ("hp",)  # A handle then has to hold it.
        def __del__(self): pathlib.Path("farewell").write_text("bye")
        def update(self):
            self.hp = n  # update
    player = Player()
    db = shelve.Shelf(dbm.dumb.open("db"), writeback=True); db["scores"] = []
    log, archive = gzip.open("log.gz", "wt"), zipfile.ZipFile("saves.zip", "w")
"""
TURN = "player.update(); db['scores'].append(n); log.write('x'); archive.writestr(str(n), '')"


def saved(folder):
    with (
        shelve.Shelf(dbm.dumb.open(folder / "db")) as db,
        zipfile.ZipFile(folder / "saves.zip") as x,
    ):
        log = gzip.decompress((folder / "log.gz").read_bytes())
        return db["scores"], log, x.namelist(), (folder / "farewell").read_text()


WHOLE = [1, 2, 3], b"xxx", ["1", "2", "3"], "bye"


@pytest.mark.parametrize("more", ["", "    cached = typing.Optional[Player]"])
def test_files_left_open_are_finished_after_all_manner_of_looks(tmp_path, more):
    script = write_game(tmp_path / "game.py", TURN, OPEN_FILES + more, ticks=3)
    command = [*CLI, "run", "--headless", "--paused", script]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        eventually(debug.instances)
        with debug.connect() as game:
            game.add_break(function="Player.update", hits="==1")
            game.add_break("db is None")
            assert game.step(2).stop["reason"] == "breakpoint"
            game.get(["self", "db", "globals()"]), game.find("Player"), game.locals()
            game.exec("kept = [log, archive]")
            game.resume()
        assert "Exception" not in process.communicate()[1]
    assert (process.returncode, saved(tmp_path)) == (0, WHOLE)


@pytest.mark.parametrize(
    "more",
    [
        "def note(text, to=scores): pass",
        "note = (lambda to: lambda text: to.write(text))(scores)",
        "timer = threading.Timer(99, print); timer.daemon = True; timer.start()",
    ],
)
def test_a_finalizer_finds_every_global_and_a_file_is_finished_whoever_holds_it(tmp_path, more):
    setup = f"""
        import threading, typing
        class Profile:
            def __del__(self): scores.write(str(stats))
        profile: typing.Optional[Profile] = Profile()
        scores, stats = open("scores", "w"), []
        {more}
    """
    script = write_game(tmp_path / "game.py", "stats.append(n)", setup, ticks=2)
    assert "Exception" not in cli("run", "--headless", script, cwd=tmp_path).stderr
    assert (tmp_path / "scores").read_text() == "[1, 2]"


def test_a_host_with_its_own_session_is_finalized_too(tmp_path):
    host = """
import zipfile, crafter_debug as debug
from crafter_debug.testing import Inbox
class Player:
    def update(self): pass
player, archive = Player(), zipfile.ZipFile("saves.zip", "w")
archive.writestr("slot", "")
debug.watch("hero", lambda: player)
session = debug.Session()
session.handle({"token": session.token, "op": "get", "params": {"expr": "hero, archive"}}, Inbox())
debug.pump()
"""
    python(host, cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "saves.zip") as archive:
        assert archive.namelist() == ["slot"]


def test_what_a_finalizer_changes_at_exit_is_on_the_tape_and_not_changed_again(tmp_path):
    setup = """
        import pathlib
        class Runs:
            count = int(pathlib.Path("runs").read_text())
            def __del__(self): pathlib.Path("runs").write_text(str(self.count + 1))
        runs = Runs()
        print(runs.count)
    """
    (count := tmp_path / "runs").write_text("7")
    script, tape = write_game(tmp_path / "game.py", setup=setup, ticks=1), tmp_path / "run.tape"
    cli("run", "--headless", "--record", tape, script, cwd=tmp_path)
    assert count.read_text() == "8"
    count.write_text("20")
    done = replay(tape, script, cwd=tmp_path)
    assert (done.stdout, count.read_text(), "Exception" in done.stderr) == ("7\n", "20", False)


def test_closing_a_launched_game_finishes_its_open_files(launch_game, tmp_path):
    with launch_game(write_game(tmp_path / "game.py", TURN, OPEN_FILES), cwd=tmp_path) as game:
        game.step(3)
    (tmp_path / "farewell").write_text("bye")  # A forced exit runs none of the game's code.
    assert saved(tmp_path) == WHOLE


def test_a_game_that_ends_by_os_exit_has_quit(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "if n == 9: print('last words'); os._exit(4)")
    script.write_text(script.read_text() + "os._exit(1)\n")
    launch_game(script, record=False).quit()
    launch_game(script, name="other")
    with debug.connect("other") as stranger:
        facts = refusal("closed", stranger.step, 20).data
    assert (facts["exit_status"], facts["output"]) == (4, "last words")
    eventually(lambda: not debug.instances())


def test_a_game_that_execs_is_said_to_have_replaced_itself(launch_game, tmp_path):
    turn = "if n == 3: os.execvp(os.path.basename(sys.executable), ['py', '-c', 'print(42)'])"
    script = write_game(tmp_path / "game.py", turn)
    path = {"PATH": f"{tmp_path}:{Path(sys.executable).parent}"}
    assert (
        "replaced itself with py -c"
        in refusal("closed", launch_game(script, env=path).step, 9).message
    )
    assert debug.instances() == []
    tape = tmp_path / "run.tape"
    done = cli("run", "--headless", "--record", tape, script, env=os.environ | path)
    assert (done.stdout, "replaced itself" in done.stderr) == ("42\n", True)
    assert "replaced itself" in replay(tape, script, status=1).stderr
