"""Start-up, from exec to exit."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import Row, at_most, each_of, interleaved, peer, row


def process(*command: str | Path) -> Callable[[], float]:
    # An installed package has its bytecode cached.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return each_of(
        1, lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=env)
    )


@row
def command_line() -> Iterator[Row]:
    baseline = "import click, msgpack, socket"
    with peer("waiting_host") as (_, host):
        ours = process(Path(sys.executable).with_name("crafter-debug"), "status", "-i", host)
        times = interleaved(ours, process(sys.executable, "-c", baseline), rounds=25)
    yield at_most(1.7, "`crafter-debug status`, whole process", f"`{baseline}`", times)


@row
def importing() -> Iterator[Row]:
    ours, bare = (process(sys.executable, "-c", code) for code in ("import crafter_debug", "pass"))
    yield at_most(2, "`import crafter_debug`", "bare `python`", interleaved(ours, bare, rounds=25))
