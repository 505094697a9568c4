"""After a seek, the process that the shell started still has the terminal, signals and status."""

import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from support import CLI, PATIENCE, eventually, write_game

import crafter_debug as debug

SETUP = """
    import signal
    heard = []
    for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda number, frame: heard.append(number))
"""
ON_A_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Shell:
    """A game under `run` on a terminal of its own, in its second generation after the first."""

    def __init__(self, script):
        self.keyboard, terminal = os.openpty()
        command = [
            sys.executable,
            "-c",
            ON_A_TERMINAL,
            *CLI,
            "run",
            "--headless",
            "--paused",
            script,
        ]
        self.popen = subprocess.Popen(command, stdin=terminal)
        os.close(terminal)
        eventually(debug.instances)
        self.game = debug.connect(self.popen.pid)

    def go_back_twice(self):
        self.game.step(5)
        self.game.rewind(1)
        self.game.rewind(1)
        self.processes = psutil.Process(self.popen.pid).children(recursive=True)
        return self.game

    def status(self):
        """Once nothing of the run is left."""
        status = self.popen.wait(PATIENCE)
        eventually(lambda: not any(map(is_running, self.processes)) and not debug.instances())
        return status


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def shell(tmp_path):
    shell = Shell(write_game(tmp_path / "game.py", "if n == 6: sys.exit(int(input()))", SETUP))
    yield shell
    shell.game.close()
    shell.popen.kill()
    shell.popen.wait()
    os.close(shell.keyboard)


def test_each_signal_comes_once_and_the_game_has_the_terminal_and_the_status(shell):
    game, pid = shell.go_back_twice(), shell.popen.pid
    [host] = debug.instances()
    assert host.pid == game.status()["pid"] != pid
    with debug.connect(pid) as by_old_pid:
        assert by_old_pid.status()["generation"] == 2
    game.exec("n = 0")  # Ctrl-C gives a paused game two ticks.
    heard = []
    for send, number in (
        (lambda: os.write(shell.keyboard, b"\x03"), signal.SIGINT),
        (lambda: os.killpg(pid, signal.SIGUSR1), signal.SIGUSR1),
        (lambda: os.kill(pid, signal.SIGUSR2), signal.SIGUSR2),  # It is passed on after those.
    ):
        send()
        heard.append(number)
        eventually(lambda: len(game.get("heard")) >= len(heard))
    assert game.get("heard") == heard
    os.write(shell.keyboard, b"42\n")
    game.resume()
    assert shell.status() == 42


@pytest.mark.parametrize(
    ("victim", "number"),
    [("supervisor", signal.SIGHUP), ("supervisor", signal.SIGKILL), ("game", signal.SIGSEGV)],
)
def test_a_signal_that_ends_either_ends_both(shell, victim, number):
    game = shell.go_back_twice()
    os.kill(game.status()["pid"] if victim == "game" else shell.popen.pid, number)
    assert shell.status() == -number


def test_a_game_that_cannot_end_by_itself_does_not_outlive_its_supervisor(shell):
    os.kill(shell.go_back_twice().status()["pid"], signal.SIGSTOP)
    shell.popen.kill()
    assert shell.status() == -signal.SIGKILL


def test_where_orphans_cannot_be_adopted_the_last_generation_tells_its_status():
    """As on macOS. Each generation here is a shell, which starts the next and exits."""
    supervise = """if True:
        import os, signal, socket, subprocess, sys
        from crafter_debug._platform import supervisor
        supervisor.adopt_orphans()
        if child := os.fork():  # This process stands for the system's first, which reaps them.
            while (ended := os.wait())[0] != child: pass
            sys.exit(os.waitstatus_to_exitcode(ended[1]))
        ours, theirs = socket.socketpair()
        second = "head -c2 >/dev/null; echo exit 9; exit 9"
        first = f"exec 3<&0; ({second}) <&3 & echo next $!"
        pid = subprocess.Popen(["sh", "-c", first], stdin=theirs, stdout=theirs).pid
        signal.pthread_sigmask(signal.SIG_BLOCK, supervisor.FORWARDED)
        supervisor.supervise(ours, pid)
    """
    assert subprocess.run([sys.executable, "-c", supervise], timeout=PATIENCE).returncode == 9


def test_the_old_game_lets_go_of_a_port_before_the_new_one_takes_it(launch_game, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        setup = f"import socket; server = socket.create_server({free.getsockname()})"
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), allow_side_effects=True)
    game.step(9)
    assert [game.rewind(2)["tick"] for _ in range(2)] == [7, 5]
