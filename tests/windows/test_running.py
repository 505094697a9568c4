"""Starting, driving and ending games."""

import _thread
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import manual
import pytest
from support import CLI, PATIENCE, ROOT, cli, cli_json, eventually, python, refusal, write_game

import crafter_debug as debug
from crafter_debug._client.link import waiter_for
from crafter_debug._format import shell


def leftovers(tmp_path):
    folders = (tmp_path / name for name in ("instances", "temp", "tapes"))
    return [path for folder in folders for path in folder.iterdir() if path.suffix != ".tape"]


@pytest.fixture
def detached():
    yield
    for instance in debug.instances():
        cli("quit", "--force", "-i", instance.id)


def test_the_readmes_session(detached, pythons, tmp_path):
    session = next(text for kind, text in manual.blocks(ROOT / "README.md") if kind == "console")
    for command, shown in manual.exchanges(session, "$"):
        said = cli(*shell.split(command)[1:]).stdout.strip()
        assert re.fullmatch(manual.pattern(shown), said), f"$ {command}\n{said}"
    eventually(lambda: not pythons())
    assert [path.suffix for path in leftovers(tmp_path)] == [".log"]


def test_closing_a_launched_game_leaves_no_process_and_no_file(pythons, tmp_path):
    setup = """
        import subprocess
        orphan = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', sys.argv[1]])"
        subprocess.run([sys.executable, "-c", orphan, "import time; time.sleep(200)"])
    """
    script = write_game(Path("game.py"), "while n == 2: pass", setup)
    with debug.launch(script) as game:
        game.step()
        assert game.get("pygame.display.get_driver()") == "dummy"
        game.resume()
        eventually(lambda: game.status()["tick"] == 2)
    eventually(lambda: not pythons())
    assert leftovers(tmp_path) == []


A_SHELL = """
import os, signal, subprocess, sys
import crafter_debug as debug
from support import CLI, cli, eventually

cli("run", "--detach", "--headless", "--name", "detached", "game.py")
with subprocess.Popen([*CLI, "run", "--headless", "--paused", "game.py"]) as in_front:
    eventually(lambda: len(debug.instances()) == 2)
    with debug.connect("game") as game:
        eventually(lambda: game.status()["frame"])
        game.restart()
    signal.signal(signal.SIGINT, lambda *caught: None)
    os.kill(0, signal.CTRL_C_EVENT)  # To all that are on this console, which is the test's own.
print(hex(in_front.returncode))
"""


def test_ctrl_c_ends_a_rewound_game_in_front_and_not_a_detached_one(detached, monkeypatch):
    write_game(Path("game.py"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    done = python(A_SHELL, stdin=subprocess.DEVNULL, creationflags=subprocess.CREATE_NO_WINDOW)
    assert "KeyboardInterrupt" in done.stderr and done.stdout.strip() == "0x82"
    assert [instance.name for instance in debug.instances()] == ["detached"]
    assert cli_json("get", "n")["ok"]


def test_ctrl_c_interrupts_a_client_that_waits():
    ours, theirs = socket.socketpair()
    began = time.monotonic()
    with ours, theirs, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, _thread.interrupt_main).start()
        waiter_for(ours)(2 * PATIENCE)
    assert time.monotonic() - began < PATIENCE


def test_text_and_arguments_survive(detached):
    words = ["levels\\one.txt", "*.py", "%PATH%", 'a "b" c\\', "♥"]
    write_game(Path("game.py"), setup="print(*sys.argv[1:], sep='|')")
    started = cli("run", "--json", "--detach", "--headless", "--paused", "game.py", *words)
    log = Path(json.loads(started.stdout)["result"]["log"]).read_text(encoding="utf-8")
    assert log.strip() == "|".join(words)
    assert cli("get", "sys.argv[5]").stdout.strip().strip("'\"") == "♥"


def test_the_command_that_a_crash_prints_replays_it():
    tick = "assert n < 3, sys.argv"
    script = write_game(Path("game.py").absolute(), tick)
    crashed = cli("run", "--headless", script, "a b\\", 'c"d', "e&f", status=1).stderr
    [command] = re.findall(r"To see it again: crafter-debug (.*)", crashed)
    again = subprocess.run(f"{shell.join(CLI)} {command}", capture_output=True, encoding="utf-8")
    [error] = re.findall("AssertionError: .*", crashed)
    assert error in again.stderr and "differs" not in again.stderr


def test_a_launch_that_fails_gives_the_output_and_the_status(tmp_path):
    Path("game.py").write_text("import os; print('\\u2665'); os._exit(-1073741819)")
    error = refusal("closed", debug.launch, "game.py")
    assert "0xC0000005" in error.message and error.data["output"] == "♥"
    assert leftovers(tmp_path) == []


def test_the_pytest_plugin_keeps_the_evidence_of_a_failure():
    write_game(Path("game.py"), "print('\\u2665'); assert n < 3")
    Path("test_game.py").write_text("def test(launch_game): launch_game('game.py').step(5)")
    command = [sys.executable, "-m", "pytest", "--basetemp", "base", "-p", "no:trio"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 1 and "in the game" in done.stdout, done.stdout
    kept = {path.suffix: path for path in Path("base").rglob("game-1.*")}
    assert kept.keys() == {".png", ".log", ".tape"} and "♥" in kept[".log"].read_text("utf-8")


def test_a_breakpoint_is_found_by_any_spelling_and_shown_by_the_real_one(launch_game):
    (rules := Path("Rules", "Falling.py").absolute()).parent.mkdir()
    rules.write_text("def fall(n):\n    return n + 1\n")
    script = write_game(Path("game.py"), "fall(n)", "from Rules.Falling import fall")
    game = launch_game(str(script.absolute()).swapcase())
    for spelling in ("rules/falling.py", "RULES\\FALLING.PY", rules.as_posix().lower()):
        added = game.add_break(at=f"{spelling}:2")
        assert (added["file"], added["expr"]) == (str(rules), "Falling.py:2")
        at = game.step(2).stop["at"]
        assert (os.path.normcase(at["file"]), at["line"]) == (os.path.normcase(rules), 2)
        game.remove_break("all")


def test_an_asyncio_game_keeps_time_and_only_its_own_sockets_are_side_effects(launch_game):
    Path("game.py").write_text(
        """if True:
        import asyncio, socket, sys, pygame
        pygame.display.set_mode((8, 8))
        beats = 0
        async def beat():
            global beats
            while True:
                await asyncio.sleep(0.01)
                beats += 1
        async def main():
            global task
            task = asyncio.create_task(beat())
            for n in range(1000):
                pygame.display.flip()
                await asyncio.sleep(0.025)
                if n == 50:
                    await asyncio.open_connection("127.0.0.1", int(sys.argv[1]))
        asyncio.run(main())
        """
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        game = launch_game("game.py", args=[server.getsockname()[1]])
        game.step(41)
        assert game.history(["beats"], from_tick=41).values == {"beats": [102]}
        game.step(11)
        assert "connected a socket" in refusal("unsupported", game.history, ["beats"]).message
