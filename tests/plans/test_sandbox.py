"""A run that may change no file."""

import json
import sqlite3
from contextlib import closing

from support import ROOT, cli, cli_here, eventually, replay, write_game

import crafter_debug as debug
from crafter_debug._options.options import CHOICES

SETUP = """
    import atexit, pathlib, socket, sqlite3, helper
    save = pathlib.Path("save.txt")
    db = sqlite3.connect("scores.db")
    atexit.register(save.write_text, "at exit")
    atexit.register(pathlib.Path("last.txt").write_text, "at exit")
    try:
        socket.socket().bind(("127.0.0.1", 0))
    except PermissionError:
        is_refused = True
"""
TICK = """
    save.write_text(str(saved := int(save.read_text()) + 1))
    with db:
        db.execute("insert into scores values (1)")
    rows = db.execute("select count(*) from scores").fetchone()[0]
    if n == 2:
        os.makedirs("new/deep")
        pygame.image.save(screen, "new/deep/shot.png")
        os.rename("old.txt", "new/old.txt")
        os.remove("new/old.txt")
"""


def files_in(folder):
    return {x.relative_to(folder): x.is_file() and x.read_bytes() for x in folder.rglob("*")}


def test_it_changes_no_file_and_its_tape_rewinds_and_replays(tmp_path, launch_game):
    (home := tmp_path / "game").mkdir()
    script, tape = write_game(home / "game.py", TICK, SETUP, ticks=9), tmp_path / "run.tape"
    for name, text in {"save.txt": "100", "old.txt": "old", "helper.py": ""}.items():
        (home / name).write_text(text)
    with closing(sqlite3.connect(home / "scores.db")) as db:
        db.executescript("create table scores (n); insert into scores values (0)")
    before = files_in(home)

    cli("run", "--headless", "--sandbox", "--record", tape, script, cwd=home)
    assert files_in(home) == before

    game = launch_game(script, sandbox=True, cwd=home)
    assert game.step(6, get="saved, rows, is_refused").values == {
        "saved, rows, is_refused": [106, 7, True]
    }
    assert game.get("saved, rows", tick=2) == [102, 3]
    game.rewind(3)
    assert game.get("saved, rows") == [103, 4]
    assert game.play("hold a 2", get="saved, rows").values == {"saved, rows": [105, 6]}
    game.quit()
    eventually(lambda: not debug.instances())
    assert files_in(home) == before

    # The user plays on for real, and the tape still has the files as they were.
    (home / "save.txt").write_text("500")
    with closing(sqlite3.connect(home / "scores.db")) as db:
        db.executescript("delete from scores")
    assert "found no difference" in replay(tape, script, cwd=home).stderr


def test_it_needs_a_tape(tmp_path):
    script = write_game(tmp_path / "game.py")
    assert "needs a tape" in cli_here("run", "--sandbox", "--no-record", script, status=2).output


def test_editors_are_offered_every_launch_option():
    [debugger] = json.loads((ROOT / "editors/vscode/package.json").read_text())["contributes"][
        "debuggers"
    ]
    offered = {x.lower() for x in debugger["configurationAttributes"]["launch"]["properties"]}
    assert {name.replace("_", "") for name in CHOICES} - offered == {"paused", "name"}
