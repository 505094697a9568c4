"""`launch`: a client that owns its game's process."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Sequence

from .._client.channel import Channel
from .._client.client import Client
from .._client.link import SocketLink
from .._protocol.errors import DebugError
from .._protocol.framing import Message
from .._protocol.limits import DEFAULT_TIMEOUT
from .._protocol.messages import failure
from .options import Options
from .process import GameProcess, describe_exit


def launch(
    script: str | os.PathLike[str] | None = None,
    *,
    module: str | None = None,
    args: Sequence[str | os.PathLike[str]] = (),
    cwd: str | os.PathLike[str] | None = None,
    headless: bool = True,
    paused: bool = True,
    seed: int | None = None,
    record: str | os.PathLike[str] | bool | None = None,
    replay: str | os.PathLike[str] | None = None,
    allow_edits: bool = False,
    allow_side_effects: bool = False,
) -> Client:
    """Run a script or a module as `crafter-debug run` does, and return at its first frame.

    Closing the client ends the game, and so does the end of this process. A game that crashes
    is held until then. One that exits before its first frame raises `closed`.

    `record` names its tape, or with False turns recording off. With `replay` it follows that
    tape, and a step raises `diverged` on the first tick that differs.
    """
    if isinstance(args, str):
        raise DebugError("bad_request", f"`args` is a list of words: args={args.split()!r}.")
    path = None if script is None else os.fspath(script)
    options = Options(path, module, [*map(str, args)], headless, paused, seed, hold_on_crash=True)
    options = options._replace(
        record=record is not False if isinstance(record, bool | None) else os.fspath(record),
        replay=None if replay is None else os.fspath(replay),
        allow_edits=allow_edits,
        allow_side_effects=allow_side_effects,
        owner=os.getpid(),
    )
    process = GameProcess(options, cwd)
    instance, _ = process.await_first_frame()
    try:
        link = _OwningLink(SocketLink(instance, DEFAULT_TIMEOUT), process)
    except DebugError:
        error = _exit_of(process)
        process.end()
        if error is None:
            raise
        raise error from None
    channel = Channel(link, instance.token, DEFAULT_TIMEOUT, instance)
    channel.greet()
    return Client(channel)


def _exit_of(process: GameProcess) -> DebugError | None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        return DebugError("closed", *describe_exit(process.popen.wait(5), process.last_output()))
    return None


class _OwningLink:
    """Knows how the game ended even when the game could not say, as after a segfault."""

    def __init__(self, link: SocketLink, process: GameProcess) -> None:
        self._link = link
        self._process: GameProcess | None = process
        self.send = link.send

    def receive(self, timeout: float) -> Message | None:
        try:
            return self._link.receive(timeout)
        except EOFError:
            if self._process is None or (error := _exit_of(self._process)) is None:
                raise
            return failure(None, error)

    def close(self) -> None:
        process, self._process = self._process, None
        self._link.close()
        if process is not None:
            process.end()
