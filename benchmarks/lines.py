"""What a breakpoint costs while it is not hit."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from measuring import HERE, Row, at_most, duration, interleaved, row

import crafter_debug as debug
from crafter_debug._dap.framing import MessageReader, pack

GAME = (HERE / "hot_loop.py").resolve()
LINE = next(n for n, text in enumerate(GAME.read_text().splitlines(), 1) if "# never" in text)
PYTHON = "{}.{}".format(*sys.version_info)


@contextlib.contextmanager
def game(debugger: str) -> Iterator[tuple[str, Callable[[], float]]]:
    """What it prints once it is ready, and what times one of its frames."""
    env = os.environ | {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, GAME, debugger], env=env, **pipes) as process:

        def frame() -> float:
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield process.stdout.readline().strip(), frame


@contextlib.contextmanager
def debugpy_breakpoint(port: int) -> Iterator[None]:
    with socket.create_connection(("127.0.0.1", port)) as sock:
        reader = MessageReader()
        messages = (x for data in iter(lambda: sock.recv(2**16), b"") for x in reader.feed(data))

        def ask(seq: int, command: str, until: str, **arguments: object) -> dict:
            request = {"seq": seq, "type": "request", "command": command, "arguments": arguments}
            sock.sendall(pack(request))
            return next(x for x in messages if until in (x.get("command"), x.get("event")))

        ask(1, "initialize", "initialize", adapterID="debugpy")
        ask(2, "attach", "initialized", justMyCode=True)
        where = {"source": {"path": str(GAME)}, "breakpoints": [{"line": LINE}]}
        made = ask(3, "setBreakpoints", "setBreakpoints", **where)
        assert made["body"]["breakpoints"][0]["verified"], made
        ask(4, "configurationDone", "attach")
        yield


@row
def breakpoints() -> Iterator[Row]:
    with (
        game("alone") as (_, alone),
        game("ours") as (_, idle),
        game("ours") as (host, ours),
        game("debugpy") as (port, theirs),
        debugpy_breakpoint(int(port)),
        debug.connect(host) as client,
        ThreadPoolExecutor() as pool,
    ):
        adding = pool.submit(client.add_break, at=f"{GAME}:{LINE}")
        while not adding.done():
            ours()
        assert adding.result()["line"] == LINE
        plain, unused, with_ours, with_theirs = interleaved(alone, idle, ours, theirs, rounds=25)
    yield at_most(
        1.05, f"a frame with no breakpoint, Python {PYTHON}", "no debugger", [unused, plain]
    )
    work = f"a frame with a never-hit breakpoint in its hot function, Python {PYTHON}"
    ratio = f"{with_ours / plain:.2f}x; debugpy {with_theirs / plain:.2f}x"
    if sys.version_info >= (3, 12):
        target, holds = "at most 1.15x", with_ours <= 1.15 * plain
    else:
        target, holds = "a third of debugpy's", 3 * with_ours <= with_theirs
    yield Row(work, duration(with_ours), "no debugger", duration(plain), ratio, target, holds)
