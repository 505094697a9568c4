"""Games that a test launches, and what they leave behind when it fails."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from .._client.client import Client
from .._client.results import Screenshot
from .._format.rendering import escape_control_chars, timeline_line
from .._protocol.errors import DebugError
from .._run.parent.launch import launch
from .._run.parent.outcome import play_through
from ._pictures import expect_picture
from ._tracebacks import traceback_of

_EVIDENCE_TIMEOUT = 3.0


class _Evidence(NamedTuple):
    """What is kept of a game for the report of a test that fails."""

    screenshot: Screenshot | None
    log: str
    #: The traceback of a game that has crashed, or the last output of one that has died.
    traceback: str


class Game(Client):
    """A `Client` with assertions for tests. The pytest fixture `launch_game` returns one."""

    def __init__(self, client: Client, launcher: Launcher) -> None:
        super().__init__(client._channel)
        self._launcher = launcher
        self._evidence: _Evidence | None = None

    def expect_screenshot(
        self,
        name: str,
        *,
        tolerance: float = 0.0,
        threshold: int = 8,
        region: tuple[int, int, int, int] | None = None,
    ) -> None:
        """Fail the test unless the game's picture matches a stored one.

        The stored picture is `screenshots/NAME.png` beside the test's file, and `pytest
        --update-screenshots` writes it. A pixel differs if one of its channels is off by more than
        `threshold`, out of 255. `tolerance` is the share of pixels that may differ. `region`
        compares only that part.
        """
        __tracebackhide__ = True
        launcher, shot = self._launcher, self.screenshot(region=region, overlay=[])
        expect_picture(
            shot, name, launcher.stored, launcher.scratch, launcher.update, tolerance, threshold
        )

    def expect_no_crash(self, plan: str | None = None, *, tick: int | None = None) -> None:
        """Play a plan, and fail the test if the game crashes or hangs.

        Without a `plan`, it plays the tape that the game was launched with, up to `tick` or to the
        tape's end. The game may differ from the tape, and it may exit with status 0.
        """
        __tracebackhide__ = True
        outcome = play_through(self, plan, tick)
        if outcome.is_fault:
            raise AssertionError(escape_control_chars(f"The game {outcome}."))

    def close(self) -> None:
        """End the game now, before the test is over."""
        self._gather()  # A `with` block closes it before pytest knows that the test failed.
        super().close()

    def _gather(self) -> _Evidence:
        if self._evidence is None:
            shot, lines, traceback = None, [], ""
            try:
                stop = self.status()["stop"]
                traceback = stop.get("traceback", "").rstrip() if stop else ""
                lines = [timeline_line(entry) for entry in self.log()["entries"]]
                shot = self.screenshot(timeout=_EVIDENCE_TIMEOUT)
            except DebugError as error:
                lines += [error.data.get("output", ""), f"No screenshot: {error}"]
                if error.data.get("exit_status"):
                    traceback = traceback or traceback_of(error)
            self._evidence = _Evidence(
                shot, escape_control_chars("\n".join(lines)) + "\n", traceback
            )
        return self._evidence


class Launcher:
    """The games that one test has launched, and the folders for their pictures and evidence."""

    def __init__(self, stored: Path, scratch: Path, update: bool) -> None:
        self.stored = stored
        self.scratch = scratch
        self.update = update
        self.cleanup = contextlib.ExitStack()
        self._games: list[Game] = []
        self._has_failed = False

    def launch(self, *args: Any, **kwargs: Any) -> Game:
        """Takes the arguments of `crafter_debug.launch`."""
        tape = self.scratch / f"game-{len(self._games) + 1}.tape"
        # Not in the user's folder, where it would push out theirs.
        if kwargs.get("record") in (None, True):
            kwargs["record"] = tape
            self.cleanup.callback(self._discard_unless_failed, tape)
        client = self.cleanup.enter_context(launch(*args, **kwargs))
        self._games.append(Game(client, self))
        return self._games[-1]

    def _discard_unless_failed(self, tape: Path) -> None:
        if not self._has_failed:
            tape.unlink(missing_ok=True)

    def tracebacks(self) -> list[str]:
        """Of the games that have crashed, whether or not the test has noticed."""
        return [text for game in self._games if (text := game._gather().traceback)]

    def save_evidence(self) -> str:
        """Returns the lines for the test's report."""
        report, self._has_failed = [], True
        for number, game in enumerate(self._games, 1):
            shot, log, _ = game._gather()
            if shot is not None:
                saved = shot.save(self.scratch / f"game-{number}.png")
                report.append(f"last screenshot (tick {shot.tick}): {saved}")
            (path := self.scratch / f"game-{number}.log").write_text(log, encoding="utf-8")
            report.append(f"log: {path}")
            if (tape := path.with_suffix(".tape")).exists():
                report.append(f"tape: {tape}")
        return "\n".join(report)
