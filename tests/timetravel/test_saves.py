"""Going back cuts no write, and loses neither a save nor a tape."""

import json
import os
import shutil
import signal
import subprocess
import zipfile

import pytest
from support import CLI, cli, cli_json, eventually, line, refusal, replay, write_game

import crafter_debug as debug
from crafter_debug._protocol import limits
from crafter_debug._timetravel.tape import store

OLD = '{"level": 7}'


@pytest.fixture
def save(tmp_path):
    (save := tmp_path / "save.json").write_text(OLD)
    return save


def test_a_seek_from_a_line_stop_inside_a_write_is_refused(launch_game, tmp_path, save):
    setup = """
        log, slot = open("log", "a"), open("slot", "w+")
        def by_open():
            with open("save.json", "w") as file:
                file.write("{}")  # opened
        def by_rename():
            os.rename("save.json", "save.bak")
            os.rename("save.bak", "save.json")  # renamed
        def in_place():
            slot.write("old"), slot.flush(), slot.seek(0), slot.truncate()
            slot.write("new"), slot.flush()  # truncated
        def only_logs():
            log.write("hello"), log.flush()
            pass  # logged
    """
    turn = "{2: only_logs, 3: by_open, 4: by_rename, 5: in_place}.get(n, int)()"
    script = write_game(tmp_path / "game.py", turn, setup)
    game = launch_game(script, cwd=tmp_path)
    game.step(2)
    for mark, file in (("opened", save), ("renamed", save), ("truncated", tmp_path / "slot")):
        game.add_break(at=f"{script}:{line(mark, script)}")
        stop = game.step(9).stop
        error = refusal("busy", game.rewind, 1)
        assert str(file) in error.message and error.data == {"files": [str(file)]}
        assert (game.status()["stop"], game.get("n")) == (stop, stop["tick"])
    game.remove_break("all")
    game.step()
    game.restart()
    assert (save.read_text(), (tmp_path / "slot").read_text()) == ("{}", "new")
    game.add_break(at=f"{script}:{line('logged', script)}")
    game.step(9)
    assert game.rewind(1)["tick"] == 1


def test_a_seek_waits_for_a_thread_that_saves(launch_game, tmp_path, save):
    setup = """
        import crafter_debug, threading
        def write():
            with open("save.tmp", "w") as file:
                while not os.path.exists("go"): time.sleep(0.005)
                file.write("[8]")
            os.replace("save.tmp", "save.json")
    """
    turn = "if n == 3: threading.Thread(target=write).start()"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path, paused=False)
    eventually((tmp_path / "save.tmp").exists)
    assert "save.tmp" in refusal("busy", game.restart, timeout=1).message
    game.wait(f"n > {game.get('n')}")  # A refusal leaves it running.
    with subprocess.Popen([*CLI, "restart"], stdout=subprocess.DEVNULL) as restart:
        eventually(lambda: game.status()["paused"])
        (tmp_path / "go").touch()
    assert (restart.returncode, json.loads(save.read_text())) == (0, [8])


def test_a_seek_is_refused_while_a_generator_writes_over_several_ticks(launch_game, tmp_path, save):
    setup = """
        def write():
            with open("save.json", "w") as file:
                yield file.write("[")
                file.write("]")
        writer = write()
    """
    game = launch_game(write_game(tmp_path / "game.py", "next(writer, 0)", setup), cwd=tmp_path)
    game.step()
    assert str(save) in refusal("busy", game.restart, timeout=1).message
    game.step()
    game.restart()
    assert save.read_text() == "[]"


def test_a_seek_is_refused_while_a_file_that_a_tick_opened_is_open(launch_game, tmp_path, save):
    turn = """
        if n == 1: logging.basicConfig(filename="log", filemode="w")
        if n == 2: file = open("save.json", "w"); file.write("[")
        if n == 4: file.write("]"); file.close()
    """
    game = launch_game(write_game(tmp_path / "game.py", turn, "import logging"), cwd=tmp_path)
    game.step(3)
    assert refusal("busy", game.restart).data == {"files": [str(save)]}
    game.step()
    game.restart()
    assert save.read_text() == "[]"


@pytest.mark.parametrize(
    ("setup", "file"), [("", "open('save.json', 'w')"), ("kept = open('save.json', 'r+')", "kept")]
)
def test_a_seek_waits_for_a_thread_that_was_handed_the_file(
    launch_game, tmp_path, save, setup, file
):
    setup += """
import threading
def write(file):
    file.truncate()
    while not os.path.exists("go"): time.sleep(0.005)
    file.write("[8]"), file.close()
    """
    turn = f"if n == 3: threading.Thread(target=write, args=[{file}]).start()"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path)
    game.step(4)
    eventually(lambda: not save.read_text())
    assert str(save) in refusal("busy", game.restart, timeout=2).message
    (tmp_path / "go").touch()
    game.restart()
    assert save.read_text() == "[8]"


def test_force_goes_back_from_a_hang_with_a_file_open(launch_game, tmp_path):
    turn = "if n == 3:\n    notes = open('notes', 'w'); notes.write('so far')\n    while True: pass"
    game = launch_game(write_game(tmp_path / "game.py", turn), cwd=tmp_path)
    refusal("overrun", game.step, 9, timeout=0.5)
    assert "--force" in refusal("busy", game.restart, timeout=1.5).message
    assert game.restart(force=True)["tick"] == 0
    assert (tmp_path / "notes").read_text() == "so far"


def test_log_records_that_are_held_in_memory_are_written(launch_game, tmp_path):
    setup = """
        import logging.handlers
        file = logging.FileHandler("log")
        logging.root.addHandler(logging.handlers.MemoryHandler(99, target=file))
    """
    script, tape = (
        write_game(tmp_path / "game.py", "logging.warning(n)", setup),
        tmp_path / "t.tape",
    )
    with launch_game(script, cwd=tmp_path, record=tape) as game:
        game.step(2)
        game.restart()
        game.step(3, tap="a")
        game.quit()
    assert (tmp_path / "log").read_text() == "1\n2\n"
    assert kept_in(tmp_path / "t.tape.saves")["log"].read_text().startswith("1\n2\n3\n")


def test_readline_does_not_write_to_the_real_disk_in_a_replay(launch_game, tmp_path, save):
    turn = "if n == 2: readline.write_history_file('save.json')"
    game = launch_game(write_game(tmp_path / "game.py", turn, "import readline"), cwd=tmp_path)
    game.restart()
    assert "PermissionError" in refusal("failed", game.step, 3).message
    assert save.read_text() == OLD


SAVES = """
    import pathlib, zipfile
    class Options:
        def __del__(self): pathlib.Path("options").write_text(f"left at {n}")
    options, archive = Options(), zipfile.ZipFile("slots.zip", "w")
"""
SAVE = "if pygame.key.get_pressed()[pygame.K_s]: pathlib.Path('save.json').write_text(str(n))"


def kept_in(folder):
    return {path.name: path for path in folder.rglob("*") if path.is_file()}


def test_what_is_saved_after_a_rewind_is_kept_beside_the_tape(tmp_path, save):
    script, tape = write_game(tmp_path / "game.py", SAVE, SAVES), tmp_path / "run.tape"
    command = [*CLI, "run", "--headless", "--paused", "--record", tape, script]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        eventually(debug.instances)
        with debug.connect() as game:
            game.step(9)
            game.seek(2)
            game.step(2, tap="s")
            game.seek(1)
            game.step(4)
            game.step(tap="s")
            game.exec("archive.writestr('late', '')")
            game.quit()
        said = process.communicate()[1]
    first, second = (tmp_path / "run.tape.saves" / number for number in "12")
    assert kept_in(first)["save.json"] == first / save.relative_to(save.anchor)
    assert [kept_in(x)["save.json"].read_text() for x in (first, second)] == ["3", "6"]
    assert kept_in(second)["options"].read_text() == "left at 7"
    with zipfile.ZipFile(kept_in(second)["slots.zip"]) as archive:
        assert archive.namelist() == ["late"]
    assert [x.rpartition(" ")[2] for x in said.splitlines()[-2:]] == [str(second), str(first)]
    assert (process.returncode, save.read_text()) == (0, OLD)
    assert not (tmp_path / "options").exists() and list((tmp_path / "tapes").iterdir()) == []


def test_the_saves_of_a_killed_run_are_kept_by_the_next(launch_game, tmp_path, save):
    script, tape = write_game(tmp_path / "game.py", SAVE, "import pathlib"), tmp_path / "run.tape"
    with launch_game(script, cwd=tmp_path, record=tape) as game:
        game.restart()
        game.step(tap="s")
        os.kill(game.status()["pid"], signal.SIGKILL)
    store.make_room(tmp_path / "tapes")
    assert kept_in(tmp_path / "run.tape.saves")["save.json"].read_text() == "1"
    assert (save.read_text(), list((tmp_path / "tapes").iterdir())) == (OLD, [])


def test_a_branch_says_where_the_old_tape_is_and_a_named_one_stays_beside_it(launch_game, tmp_path):
    setup = "import crafter_debug\ncrafter_debug.command(lambda: 5, name='five')"
    script, tape = write_game(tmp_path / "game.py", setup=setup), tmp_path / "my.tape"
    (taken := tmp_path / "my.old-1.tape").write_text("precious")
    game = launch_game(script, record=tape)
    assert game.step(30, tap="a").notice is None
    branches = [
        lambda: game.step(tap="a").notice,
        lambda: game.exec("pass")["notice"],
        lambda: cli("press", "a").stderr,
        lambda: cli_json("call", "five")["notice"],
    ]
    for number, branch in enumerate(branches, 2):
        game.seek(5 - number)
        assert f"old tape is kept in {tmp_path}/my.old-{number}.tape" in branch()
    on_terminal = [x["message"] for x in game.log()["entries"] if x["kind"] == "stderr"]
    assert sum("A new branch begins" in line for line in on_terminal) == len(branches)
    assert "replayed 30 ticks" in replay(tmp_path / "my.old-2.tape", script).stderr
    assert taken.read_text() == "precious"


def test_pruning_spares_a_tape_that_is_being_replayed(tmp_path):
    script, folder = write_game(tmp_path / "game.py", ticks=2), tmp_path / "tapes"
    cli("run", "--headless", script)
    [tape] = folder.iterdir()
    os.utime(tape, (1, 1))
    for number in range(limits.MAX_STORED_TAPES):
        shutil.copy(tape, folder / store.tape_name("other", f"{number:08x}"))
    replay(tape, script)
    assert tape.exists() and len(list(folder.iterdir())) == limits.MAX_STORED_TAPES


@pytest.mark.parametrize(
    ("change", "is_spared"),
    [({}, True), ({"started": -1.0}, False), ({"started": -1.0, "pid_space": "elsewhere"}, True)],
)
def test_a_run_is_judged_alive_as_its_descriptor_would_be(tmp_path, change, is_spared):
    claim = store.scratch_folder(tmp_path, "0000000a") / "claim.json"
    claim.write_text(json.dumps(json.loads(claim.read_text()) | change))
    store.make_room(tmp_path)
    assert claim.exists() == is_spared


def test_a_module_named_wave_and_a_failing_log_handler_cost_no_save(launch_game, tmp_path):
    setup = """
        import logging, pathlib, wave
        class Handler(logging.Handler):
            def flush(self): raise RuntimeError
        logging.root.addHandler(Handler())
        pathlib.Path("save.json").write_text("new")
    """
    (tmp_path / "wave.py").write_text("ENEMIES = 3")
    script, tape = write_game(tmp_path / "game.py", SAVE, setup), tmp_path / "run.tape"
    with launch_game(script, cwd=tmp_path, record=tape) as game:
        game.step(2)
        game.restart()
        game.step(tap="s")
        game.quit()
    assert kept_in(tmp_path / "run.tape.saves")["save.json"].read_text() == "1"
