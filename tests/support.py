"""Real hosts and real clients for the tests."""

import contextlib
import ctypes.util
import importlib.util
import io
import itertools
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import msgpack
import psutil
import pytest
from click.testing import CliRunner
from PIL import Image

import crafter_debug as debug
from crafter_debug._cli.main import main
from crafter_debug._protocol.escapes import from_wire
from crafter_debug.testing import Inbox

ROOT = Path(__file__).parent.parent
HOSTS = ROOT / "tests" / "hosts"
GAMES = ROOT / "tests" / "games"
PROBE = GAMES / "probe.py"
PATIENCE = 30
#: The environment for a game that takes a checkpoint on every fifth tick.
OFTEN = {"PYTHONPATH": f"{ROOT / 'tests' / 'often'}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}


def eventually(condition):
    deadline, nap = time.monotonic() + PATIENCE, 0.001
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(nap := min(1.5 * nap, 0.02))
    return value


def refusal(code, fn, *args, **kwargs):
    with pytest.raises(debug.DebugError) as caught:
        fn(*args, **kwargs)
    assert caught.value.code == code, caught.value
    return caught.value


def late_refusal(code, fn, *args, timeout):
    """Of a request that begins and then runs out of time.

    A busy machine may use up a short `timeout` first. Nothing has run then, so it is sent again.
    """

    def attempt():
        with pytest.raises(debug.DebugError) as caught:
            fn(*args, timeout=timeout)
        return caught.value.code != "timeout" and caught.value

    refused = eventually(attempt)
    assert refused.code == code, refused
    return refused


@contextlib.contextmanager
def deadlines_held():
    """No request to a session of this process becomes overdue during the block.

    Without it, one garbage collection may use up a short timeout before the request has begun.
    """
    now = time.monotonic()
    with pytest.MonkeyPatch.context() as patch:
        for name, module in sys.modules.copy().items():
            if name.startswith("crafter_debug._core.") and hasattr(module, "monotonic"):
                patch.setattr(module, "monotonic", lambda: now)
        yield


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def but_checkpoints(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * (process.name() != "crafter-copy")
    return found


def kill_hosts():
    """Those of this test. One that has been told to quit may end at any moment."""
    for instance in debug.instances():
        with contextlib.suppress(ProcessLookupError):
            os.kill(instance.pid, signal.SIGKILL)


def picture(png):
    return Image.open(io.BytesIO(png))


def result(inbox):
    reply = inbox.wait(PATIENCE)
    assert reply["ok"], reply
    return from_wire(reply["result"])


def error(inbox, code):
    reply = inbox.wait(PATIENCE)
    assert not reply["ok"], reply
    assert reply["error"]["code"] == code, reply
    return SimpleNamespace(**from_wire(reply["error"]))


class Local:
    """Talks to a session through `handle`, and plays its loop."""

    def __init__(self, session):
        self.session = session
        self.world = SimpleNamespace(ticks=0)
        self.ids = itertools.count(1)
        session.expose(world=self.world)

    def send(self, op, /, *, envelope=None, client=None, **params):
        inbox = Inbox()
        inbox.id = next(self.ids)
        request = {"id": inbox.id, "token": self.session.token, "op": op, "params": params}
        self.session.handle(request | (envelope or {}), inbox, client=client)
        return inbox

    def frame(self, ticks=1):
        debug.pump()
        for _ in range(ticks):
            if debug.advance():
                self.world.ticks += 1

    def begin(self, op, /, **params):
        """Sends it and pumps once, before its deadline."""
        with deadlines_held():
            inbox = self.send(op, **params)
            debug.pump()
        return inbox

    def finish(self, inbox, ticks=1):
        deadline = time.monotonic() + PATIENCE
        while not inbox.replies:
            assert time.monotonic() < deadline, "no reply"
            self.frame(ticks)
        return inbox

    def ask(self, op, /, **params):
        return result(self.finish(self.send(op, **params)))

    def refused(self, code, op, /, **params):
        return error(self.finish(self.send(op, **params)), code)

    def timeline(self, kind=None):
        return [entry for entry in self.ask("log")["entries"] if kind in (None, entry["kind"])]


class Threaded:
    """A host loop on a thread."""

    def __init__(self, session):
        self.session = session
        self.world = SimpleNamespace(ticks=0)
        session.expose(world=self.world)
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.loop)

    def loop(self):
        while not self.stopped.wait(0.001):
            debug.pump()
            if debug.advance():
                self.world.ticks += 1

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.stopped.set()
        self.thread.join()


class Process:
    def __init__(self, script="arena.py", *args, **options):
        python = [sys.executable] * str(script).endswith(".py")
        command = [*python, str(HOSTS / script), *args]
        self.popen = subprocess.Popen(command, **options)
        self.pid = self.popen.pid

    def await_session(self):
        def announced():
            assert self.popen.poll() is None, "the host exited"
            return next((each for each in debug.instances() if each.pid == self.pid), None)

        self.instance = eventually(announced)
        return self

    def suspend(self):
        """Returns once all its threads have stopped, which the signal alone does not ensure."""
        self.popen.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.popen.pid, os.WSTOPPED)

    def end(self):
        self.popen.kill()
        self.popen.communicate()


def framed(message):
    body = message if isinstance(message, bytes) else msgpack.packb(message)
    return len(body).to_bytes(4) + body


class Wire:
    """A client that shares no code with ours."""

    def __init__(self, host):
        self.token = host.token
        self.sock = socket.create_connection(("127.0.0.1", host.port), PATIENCE)
        self.file = self.sock.makefile("rb")

    def request(self, op, id=1, envelope=None, **params):
        return {"id": id, "token": self.token, "op": op, "params": params} | (envelope or {})

    def send(self, op, /, id=1, envelope=None, **params):
        self.sock.sendall(framed(self.request(op, id, envelope, **params)))

    def read(self):
        """The next message, or None once the host has closed."""
        header = self.file.read(4)
        return msgpack.unpackb(self.file.read(int.from_bytes(header))) if header else None

    def ask(self, op, /, **params):
        self.send(op, **params)
        return self.read()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.file.close()
        self.sock.close()


CLI = [sys.executable, "-m", "crafter_debug"]


def cli(*args, status=0, **options):
    command = [*CLI, *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
    assert done.returncode == status, done
    return done


def cli_here(*args, status=0):
    """A verb in this process, for a test of only what it asks and prints. It is far quicker."""
    done = CliRunner().invoke(main, [*map(str, args)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def cli_json(*args, **options):
    return strict_json(cli(*args, "--json", **options).stdout)


def cli_json_here(*args, **options):
    return strict_json(cli_here(*args, "--json", **options).stdout)


def python(source, *args, status=0, flags=("-W", "error"), **options):
    """Runs `source` in a process of its own."""
    command = [sys.executable, *flags, "-c", source, *args]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    return done


def need(present, reason):
    """Skips the test where something is missing. CI installs it all, so there it fails."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_module(name):
    need(importlib.util.find_spec(name), f"{name} is not installed")


def need_egl():
    need(ctypes.util.find_library("EGL"), "libEGL (Mesa) is not installed")


#: For a game's source: like `os.urandom`, but no tape sees it.
UNTAPED = "__import__('posix').urandom"
WALKER = GAMES / "walker.py"


def write_game(path, tick="pass", setup="", ticks=None):
    """A pygame game that runs `setup` once, then `tick` on each turn `n`, and may end itself."""
    lines = [
        "import os, random, sys, time, pygame",
        "pygame.init()",
        "screen, clock, n = pygame.display.set_mode((32, 32)), pygame.time.Clock(), 0",
        textwrap.dedent(setup).strip(),
        "pygame.display.flip()",
        f"while n != {ticks}:",
        "    n += 1",
        "    if pygame.event.get(pygame.QUIT): break",
        textwrap.indent(textwrap.dedent(tick).strip(), "    "),
        "    pygame.display.flip()",
        "    clock.tick(200)",
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def replay(tape, *args, **options):
    return cli("run", "--headless", "--replay", tape, *args, **options)


RULES = GAMES / "rules.py"


def line(mark, file=RULES):
    """The number of the line with that comment."""
    lines = enumerate(file.read_text().splitlines(), 1)
    [number] = [number for number, text in lines if re.search(rf"# {mark}\b", text)]
    return number


def compile_host(source, library, folder):
    """Strictly, as C99 or C++17."""
    compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++17"]
    need(shutil.which(compiler[0]), f"{compiler[0]} is not installed")
    flags = shlex.split(cli("native", "flags", "--folder", library).stdout)
    strict = ["-g", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    subprocess.run([*compiler, *strict, source, *flags, "-o", folder / source.stem], check=True)
    return folder / source.stem
