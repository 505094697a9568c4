"""Runs a verb for an editor's debug console."""

from __future__ import annotations

import os
import subprocess
import sys

import trio

from .._discovery.descriptor import Instance
from .._format import shell
from .._protocol.errors import DebugError

_ELSEWHERE = ("run", "dap", "mcp")
_MOVES = ("pause", "step", "next", "into", "out", "rewind", "seek", "restart")


class VerbProcess:
    """One line of the console, which runs as a `crafter-debug` command of its own.

    In the adapter's process, a verb would share its standard output and its folder, and the editor
    could not cancel it.
    """

    def __init__(self, line: str) -> None:
        try:
            words = shell.split(line) or ["help"]
        except ValueError as error:
            raise DebugError("bad_request", f"{error}. Quote as in a shell.") from None
        is_endless = words[0] == "observe" and "--count" not in line
        if (
            words[0] in _ELSEWHERE
            or is_endless
            or (words[0] == "log" and {"-f", "--follow"} & {*words})
        ):
            raise DebugError("unsupported", f"`{line}` would not end here. Run it in a terminal.")
        self._words = [*words[1:], "--help"] if words[0] == "help" else words

    def may_move(self) -> bool:
        return self._words[0] in _MOVES

    async def run(self, instance: Instance, cwd: str | None) -> tuple[bool, str]:
        done = await trio.run_process(
            [sys.executable, "-P", "-m", __name__.partition(".")[0], *self._words],
            stdin=b"",
            capture_stdout=True,
            stderr=subprocess.STDOUT,
            check=False,
            cwd=cwd,
            env=os.environ
            | {"CRAFTER_DEBUG_INSTANCE": str(instance.descriptor_path), "PYTHONUTF8": "1"},
        )
        return not done.returncode, done.stdout.decode(errors="replace").replace(
            "\r\n", "\n"
        ).rstrip()
