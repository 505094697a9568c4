"""`launch`: a client that owns its game's process."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ..._client.channel import Channel
from ..._client.client import Client
from ..._client.link import SocketLink
from ..._options.options import CHOICES, Options
from ..._platform.exits import describe_exit
from ..._protocol.errors import DebugError
from ..._protocol.framing import Message
from ..._protocol.limits import DEFAULT_CHECKPOINT_MEMORY, DEFAULT_TIMEOUT
from ..._protocol.messages import failure
from .process import GameProcess


def launch(
    script: str | os.PathLike[str] | None = None,
    *,
    module: str | None = None,
    args: Sequence[str | os.PathLike[str]] = (),
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str | None] | None = None,
    headless: bool = True,
    paused: bool = True,
    seed: int | None = None,
    name: str | None = None,
    record: str | os.PathLike[str] | bool = True,
    replay: str | os.PathLike[str] | None = None,
    allow_edits: bool = False,
    allow_side_effects: bool = False,
    sandbox: bool = False,
    checkpoints: bool = True,
    checkpoint_memory: int = DEFAULT_CHECKPOINT_MEMORY,
    hotkeys: bool = True,
    timeout: float = DEFAULT_TIMEOUT,
) -> Client:
    """Start a game under the debugger, and return a `Client` for it at its first frame.

    Give a `script` or a `module`, with the game's own `args`. `cwd` is the folder to run it in, and
    `env` changes its environment variables. Unlike `crafter-debug run`, it starts the game
    `headless` (with no window or sound) and `paused` by default. A `seed` makes random numbers and
    time the same on every run. `name` is what clients call the game.

    Closing the client ends the game, and so does the end of this process. A game that crashes is
    kept until then, so that you can look at it. If the game exits before its first frame, this
    raises `DebugError` with the code `closed`.

    `record` is the path for the run's tape, or False to record nothing. With `replay`, the game
    follows that tape, and a step fails with the code `diverged` on the first tick that differs.
    `allow_edits` runs the code that the tape holds, and `allow_side_effects` replays a game that
    uses sockets or starts programs. With `sandbox`, the game's writes go to a folder that is
    removed afterwards, and its side effects are refused.

    `checkpoints` are sleeping copies of the game that make going back quick. They take at most
    `checkpoint_memory` megabytes. With `hotkeys=False`, Ctrl+F7 to Ctrl+F10 are left to the game.
    `timeout` is as for `connect`.
    """
    if isinstance(args, str):
        raise DebugError("bad_request", f"`args` is a list of words: args={args.split()!r}.")
    chosen = {key: value for key, value in locals().items() if key in CHOICES}
    chosen["record"] = (
        os.fspath(record) if isinstance(record, str | os.PathLike) else record is not False
    )
    chosen["replay"] = None if replay is None else os.fspath(replay)
    program = None if script is None else os.fspath(script), module, [*map(str, args)]
    options = Options(*program, **chosen, hold_on_crash=True, owner=os.getpid())
    process = GameProcess(options, cwd, env=env)
    instance, _ = process.await_first_frame()
    try:
        link = _OwningLink(SocketLink(instance, timeout), process)
    except DebugError:
        error = _exit_of(process)
        process.end()
        if error is None:
            raise
        raise error from None
    channel = Channel(link, instance.token, timeout, instance)
    channel.greet()
    return Client(channel)


def _exit_of(process: GameProcess) -> DebugError | None:
    if (status := process.exit_status(5)) is None:
        return None
    return DebugError("closed", *describe_exit(status, process.last_output()))


class _OwningLink:
    """A link to a launched game, which ends the game when it is closed.

    It knows how the game ended even when the game could not say, as after a segfault.
    """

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
