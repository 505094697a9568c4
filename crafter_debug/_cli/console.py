"""Runs a verb for an editor's debug console."""

from __future__ import annotations

import functools
import json
import os
import subprocess
import sys

import trio

from .._dap.adapter.progress import ShowProgress
from .._discovery.descriptor import Instance
from .._format import shell
from .._format.progress import Estimate
from .._protocol.errors import DebugError
from .terminal import PROGRESS_SIGN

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

    def name(self) -> str:
        return self._words[0]

    async def run(
        self, instance: Instance, cwd: str | None, show: ShowProgress
    ) -> tuple[bool, str]:
        start = functools.partial(
            trio.run_process,
            [sys.executable, "-P", "-m", f"{__package__}.console_process", *self._words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
            cwd=cwd,
            env=os.environ
            | {"CRAFTER_DEBUG_INSTANCE": str(instance.descriptor_path), "PYTHONUTF8": "1"},
        )
        async with trio.open_nursery() as nursery:
            process = await nursery.start(start)
            async with process.stdout:
                said = await _read_output(process.stdout, show)
        return not process.returncode, said


async def _read_output(stream: trio.abc.ReceiveStream, show: ShowProgress) -> str:
    """All of it but for the lines that tell of progress, which go to `show` as they come."""
    said, rest = [], bytearray()
    async for data in stream:
        rest += data
        if b"\n" in data:
            *lines, rest = rest.split(b"\n")
            for line in (each.decode(errors="replace").removesuffix("\r") for each in lines):
                if line.startswith(PROGRESS_SIGN):
                    show(Estimate(*json.loads(line.removeprefix(PROGRESS_SIGN))))
                else:
                    said.append(line)
    return "\n".join([*said, rest.decode(errors="replace")]).rstrip()
