"""Starts a game in a process of its own, and ends it."""

from __future__ import annotations

import contextlib
import os
import secrets
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from ..._client.client import connect
from ..._discovery import descriptor
from ..._discovery.descriptor import Instance
from ..._discovery.folder import create_private, descriptor_folder
from ..._options.options import Options
from ..._platform.exits import describe_exit, last_lines
from ..._platform.processes import (
    UTF8_OUTPUT,
    await_exit,
    changed,
    end_group,
    kill_group,
    start_group,
)
from ..._platform.supervisor import supervised
from ..._protocol.errors import DebugError
from ..._protocol.results import StatusResult
from . import logs
from .tapes import with_tapes

# How long a program may show no frame before it is taken to be running without one.
_SECONDS_FOR_AN_ENGINE = 5.0
_SECONDS_FOR_A_FRAME = 60.0
_SECONDS_TO_END = 1.0
_SECONDS_BETWEEN_READS = 0.005


class GameProcess:
    """A game's process, as its launcher sees it. Its output goes to the file `log`."""

    def __init__(
        self,
        options: Options,
        cwd: str | os.PathLike[str] | None = None,
        *,
        env: Mapping[str, str | None] | None = None,
        errors: IO[bytes] | None = None,
    ) -> None:
        """`env` changes its environment. With `errors`, its standard error goes there."""
        options.check(Path(cwd or "."))
        run_id = secrets.token_hex(4)
        options = with_tapes(options._replace(id=run_id), Path(cwd or "."))
        self._owner = os.getpid()
        self._descriptor = descriptor_folder() / f"{options.id}.json"
        environment = changed(options.environment() | UTF8_OUTPUT, env)
        # It may be relative, and `cwd` another. `env` may give the game another home.
        if env or "CRAFTER_DEBUG_DIR" in environment:
            environment["CRAFTER_DEBUG_DIR"] = str(self._descriptor.parent)
        self.log = logs.path_for(run_id, self._owner)
        #: The byte of the log before which nothing counts as its last output.
        self._output_start = 0
        with create_private(self.log) as log:
            try:
                self._popen = start_group(
                    supervised(options.command("-u")),
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=errors or log,
                )
            except BaseException:
                log.close()
                self.log.unlink()
                raise
        if options.owner is None:  # It outlives us.
            # Windows refuses to rename a file that is open, but also to remove it.
            with contextlib.suppress(OSError):
                self.log = self.log.rename(logs.path_for(run_id, self._popen.pid))
        logs.prune()

    def await_first_frame(self) -> tuple[Instance, StatusResult]:
        """The instance and its status. If this raises, the game has been ended."""
        began = time.monotonic()
        try:
            while (ended_with := self.exit_status()) is None:
                waited = time.monotonic() - began
                with contextlib.suppress(OSError, ValueError, DebugError):
                    if _is_starting(instance := descriptor.read(self._descriptor)):
                        time.sleep(_SECONDS_BETWEEN_READS)
                        continue
                    with connect(instance) as game:
                        status = game.status()
                    allowed = _SECONDS_FOR_A_FRAME if status["engine"] else _SECONDS_FOR_AN_ENGINE
                    is_held = status["frame"] or status["state"] == "paused"
                    if is_held or (status["responding"] and status["uptime"] > allowed):
                        return descriptor.read(instance.descriptor_path), status
                if waited > 2 * _SECONDS_FOR_A_FRAME:
                    message = f"The game did not answer in {waited:.0f} s, and was ended."
                    raise DebugError("no_reply", message, {"output": self.last_output()})
                time.sleep(0.02)
            cause, facts = describe_exit(ended_with, self.last_output())
            message = f"{cause} It had not reached its first frame. Its last output:\n"
            raise DebugError("closed", message + (facts["output"] or "(none)"), facts)
        except BaseException:
            self.end()
            raise

    async def started(self) -> Instance:
        """`await_first_frame`, in trio. Cancelling it ends the game."""
        import trio

        try:
            waiting = trio.to_thread.run_sync(self.await_first_frame, abandon_on_cancel=True)
            return (await waiting)[0]
        except trio.Cancelled:
            kill_group(self._popen)  # The abandoned thread sees that, and cleans up.
            raise

    def exit_status(self, timeout: float = 0) -> int | None:
        """None if it still runs after that many seconds."""
        return await_exit(self._popen, timeout)

    def last_output(self) -> str:
        return last_lines(self.log, self._output_start)

    def skip_output(self, until: int | None = None) -> int:
        """`last_output` begins at that byte, or at the log's end. Returns where it began."""
        earlier = self._output_start
        with contextlib.suppress(OSError):
            self._output_start = self.log.stat().st_size if until is None else until
        return earlier

    def end(self) -> None:
        """With whatever it started. A forked copy of its owner has no say."""
        if os.getpid() != self._owner:
            return
        # Asked first, so that the last ticks reach its tape.
        with contextlib.suppress(OSError, ValueError, DebugError):
            with connect(descriptor.read(self._descriptor), timeout=_SECONDS_TO_END) as game:
                game.quit(force=True)
            self.exit_status(_SECONDS_TO_END)
        end_group(self._popen)
        descriptor.withdraw(self._descriptor)
        logs.remove(self.log)


def _is_starting(instance: Instance) -> bool:
    """Whether its vitals page shows that it is too early to ask, which would slow its start."""
    seen = descriptor.vitals_of(instance)
    return seen is not None and seen.state() == "starting" and seen.uptime < _SECONDS_FOR_AN_ENGINE
