"""Seeks, in which a new process takes the place of the game's."""

import subprocess
import threading
from pathlib import Path

import psutil
from support import CLI, PATIENCE, edit, eventually, refusal, replay, write_game

import crafter_debug as debug


def test_a_branch_keeps_both_tapes_and_what_was_saved_on_it(launch_game, pythons, tmp_path):
    setup = """
        os.makedirs("saves", exist_ok=True), os.chdir("saves")
        log, step, total = open("log.txt", "a"), 1, 0
        open("locked.txt", "w").close(), os.chmod("locked.txt", 0o444)
    """
    script = write_game(Path("game.py"), "total += step; log.write(f'{total} ')", setup)
    with launch_game(script, record=(tape := tmp_path / "run.tape")) as game:
        game.step(4)
        with debug.connect() as other:
            assert game.rewind(2)["tick"] == other.get("total") == 2
        game.set("step", 10)
        game.step(2)
        now = game.status()["tape"]
        assert (now["path"], now["old_tape"]) == (str(tape), str(tmp_path / "run.old-1.tape"))
        assert (game.seek(3)["generation"], game.get("total")) == (2, 12)
    eventually(lambda: not pythons())
    assert Path("saves/log.txt").read_text() == "1 2 3 4 "
    [kept] = (tmp_path / "run.tape.saves").rglob("log.txt")
    assert kept.read_text() == "1 2 12 22 "
    assert [*(tmp_path / "tapes").iterdir(), *(tmp_path / "instances").iterdir()] == []
    replay(now["old_tape"], script)


def test_a_seek_that_fails_leaves_the_old_game(launch_game, pythons, tmp_path):
    script = write_game(Path("game.py"), "pass  # turn")
    game = launch_game(script)
    game.step(4)
    before, processes = game.status(), pythons()
    edit(script, "pass  # turn", "import ctypes; ctypes.windll.kernel32.ExitProcess(9)")
    assert refusal("failed", game.rewind, 1).data["exit_status"] == 9
    assert (game.status()["pid"], game.get("n")) == (before["pid"], 4)
    assert pythons() == processes and len([*(tmp_path / "tapes").iterdir()]) <= 1
    assert game.step().tick == 5


def test_a_seek_is_refused_while_a_file_is_half_written(launch_game):
    tick = """
        if n == 2: file = open("SAVE.txt", "w"); file.write("begun, "); file.flush()
        if n == 4: file.write("done"); file.close()
    """
    (save := Path("save.txt").absolute()).write_text("old")
    game = launch_game(write_game(Path("game.py"), tick, "log = open('log.txt', 'a')"))
    game.step(3)
    assert refusal("busy", game.rewind, 1).data["files"] == [str(save)]
    game.step()
    assert game.restart()["tick"] == 0
    assert save.read_text() == "begun, done"


def test_a_seek_is_refused_while_native_code_saves(launch_game):
    """SDL opens a file without a descriptor. The game hangs as SDL is given the file's name."""
    setup = """
        import threading
        class Name:
            def __fspath__(self):
                if sys._getframe(1).f_code.co_name == "write_natively":
                    saving.set(), threading.Event().wait()
                return "shot.png"
        saving = threading.Event()
        threading.Thread(target=pygame.image.save, args=(screen, Name()), daemon=True).start()
        saving.wait()
    """
    game = launch_game(write_game(Path("game.py"), setup=setup))
    assert refusal("busy", game.restart).data["files"] == [str(Path("shot.png").absolute())]


def test_the_shell_gets_the_output_and_the_status_of_the_last_generation(pythons):
    script = write_game(Path("game.py"), "print(n, flush=True)\nif n == 4: sys.exit(7)")
    command = [*CLI, "run", "--headless", "--paused", script]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as shell:
        with debug.connect(eventually(debug.instances)[0]) as game:
            eventually(lambda: game.status()["frame"])
            game.step(2)
            game.rewind(1)
            assert shell.poll() is None
            game.resume()
        assert shell.communicate(timeout=PATIENCE)[0].split() == b"1 2 1 2 3 4".split()
    assert shell.returncode == 7
    eventually(lambda: not pythons())


def test_a_rewound_game_ends_with_the_process_that_the_shell_started(pythons):
    command = [*CLI, "run", "--headless", "--paused", write_game(Path("game.py"))]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as shell:
        with debug.connect(instance := eventually(debug.instances)[0]) as game:
            eventually(lambda: game.status()["frame"])
            # A client that reads the descriptor keeps the new generation from replacing it.
            with instance.descriptor_path.open("rb") as held:
                threading.Thread(target=close_once_in_the_way, args=[held]).start()
                game.restart()
            assert psutil.pid_exists(game.status()["pid"]) and not psutil.pid_exists(instance.pid)
        shell.kill()
    eventually(lambda: not pythons())
    assert debug.instances() == []


def close_once_in_the_way(descriptor):
    eventually(Path(descriptor.name).with_suffix(".tmp").exists)
    descriptor.close()
