"""Reads from a tape, as it grows, which keys and buttons were down on which ticks."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

from .._engines.registry import BY_NAME
from .._plans.builder import PlanBuilder
from .._protocol.errors import DebugError
from .._timetravel.tape.file import TapeFile
from .._timetravel.tape.reader import TapeReader
from .._timetravel.tape.records import Engine, Segment

_SECONDS_BETWEEN_READS = 0.2
_ENDLESS = 2**62


class _Changes(PlanBuilder):
    """Notes each press and release, and makes no plan."""

    def __init__(self) -> None:
        super().__init__()
        #: Each is a tick, a key, and whether it went down.
        self.found: list[tuple[int, str, bool]] = []
        self._is_down: dict[str, bool] = {}

    def go_to(self, tick: int) -> None:
        self.tick = tick

    def key(self, name: str | None, is_down: bool) -> None:
        if self._is_down.get(name := name or "?", False) != is_down:
            self._is_down[name] = is_down
            self.found.append((self.tick, name, is_down))


class _GrowingFile(TapeFile):
    """A tape whose `read` waits for more, until it is no longer wanted."""

    unwanted: threading.Event

    def read(self, offset: int, most: int) -> bytes:
        while not (data := super().read(offset, most)) and not self.unwanted.is_set():
            self.unwanted.wait(_SECONDS_BETWEEN_READS)
        return b"" if self.unwanted.is_set() else data


class TapedKeys:
    """The input on the tape that a page last asked about. A thread reads it."""

    def __init__(self) -> None:
        self._past: tuple[str, int] | None = None
        self._changes, self._unwanted = _Changes(), threading.Event()
        self._failures: list[DebugError] = []

    def since(self, path: str, version: int, known: int) -> list[tuple[int, str, bool]]:
        """Those after the first `known`. Another `version` says that the file is another now."""
        if self._past != (path, version):
            self.close()
            file = _GrowingFile.to_read(Path(path))
            self._past, self._changes, self._failures = (path, version), _Changes(), []
            self._unwanted = threading.Event()
            assert isinstance(file, _GrowingFile)
            file.unwanted = self._unwanted
            work = file, self._changes, self._failures
            threading.Thread(target=_read, args=work, daemon=True).start()
        if self._failures:
            raise self._failures[0]
        return self._changes.found[known:]

    def close(self) -> None:
        self._past = None
        self._unwanted.set()


def _read(file: TapeFile, changes: _Changes, failures: list[DebugError]) -> None:
    reader: Any = None
    try:
        for record in TapeReader(file, _ENDLESS):
            if type(record) is Engine and (engine := BY_NAME.get(record.version.split()[0])):
                make = engine.replay and engine.replay.input_reader
                reader = make(changes) if make else None
            elif type(record) is Segment and reader is not None:
                changes.go_to(record.tick)
                reader.read(record.readings)
    except DebugError as error:
        failures.append(error)
    except Exception as error:
        failures.append(DebugError("failed", f"The tape's input cannot be read: {error!r}."))
    finally:
        file.close()
