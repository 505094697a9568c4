"""One bounded, numbered record of what happened. Any thread may write to it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping
from itertools import islice
from time import time
from typing import Any

from .._protocol.choices import SEVERITIES, EntryKind
from .._protocol.limits import MAX_ENTRY_TEXT, TIMELINE_ENTRIES
from .._values.snapshots import Limits, snapshot
from .earlier_entries import EarlierEntries
from .gate import Gate

Entry = dict[str, Any]

RANKS: dict[str, int] = {name: rank for rank, name in enumerate(SEVERITIES)}
_FIELDS = Limits(depth=4, items=32, text=2_000, total=200)


class Timeline:
    """A ring of the latest entries: output, log calls, pauses, breaks and mutations."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._lock = threading.RLock()  # guards the fields below; see Gate.lock
        self._entries: deque[Entry] = deque(maxlen=TIMELINE_ENTRIES)
        self.last_seq = 0
        self._earlier: EarlierEntries | None = None
        self._standing: tuple[int, int | None] | None = None
        self._before_checkpoint: deque[Entry] = deque(maxlen=TIMELINE_ENTRIES)

    def start_again(self) -> None:
        """In a woken checkpoint. Its entries so far only say which inherited ones still hold."""
        self._lock, self._earlier, self._standing = threading.RLock(), None, None
        self._before_checkpoint += (x for x in self._entries if not x["abandoned"])
        self._entries, self.last_seq = deque(maxlen=TIMELINE_ENTRIES), 0

    def inherit(self, entries: list[Entry], last_seq: int, target: int) -> None:
        """Put the earlier generations' entries first. The game is on its way to tick `target`."""
        with self._lock:
            own, self._entries = self._entries, deque(entries, TIMELINE_ENTRIES)
            self.last_seq = last_seq
            self._earlier = EarlierEntries(
                entries, is_whole=len(entries) == last_seq, target=target
            )
            while self._before_checkpoint:
                self._earlier.absorbs(self._before_checkpoint.popleft())
            for entry in own:
                self._append(entry)
            if self._standing is not None:
                self.stand_at(*self._standing)

    def stand_at(self, tick: int, differs_from: int | None) -> None:
        """The way is over, so the inherited entries from beyond `tick` are abandoned."""
        with self._lock:
            earlier, self._earlier, self._standing = self._earlier, None, (tick, differs_from)
            if earlier is not None:
                earlier.abandon_after(tick, differs_from)

    def add(
        self,
        kind: EntryKind,
        message: str,
        severity: str = "info",
        fields: Mapping[str, object] | None = None,
    ) -> None:
        """`fields` are the app's own values, and are copied here."""
        if severity not in RANKS:  # A slip in a log call is no reason to stop the game.
            spelled = str(severity).lower()
            known = next((name for name in RANKS if name[:4] == spelled[:4]), None)
            fields = fields if known else {**(fields or {}), "severity": severity}
            severity = known or "info"
        if (excess := len(message) - MAX_ENTRY_TEXT) > 0:
            half = MAX_ENTRY_TEXT // 2  # A traceback's point is at its end.
            message = f"{message[:half]} [{excess:,} characters left out] {message[-half:]}"
        entry = {
            "seq": 0,
            "time": time(),
            "frame": self._gate.frame,
            "tick": self._gate.tick,
            "kind": kind,
            "severity": severity,
            "message": message,
            "fields": snapshot(fields, _FIELDS) if fields else {},
            "abandoned": False,
        }
        with self._lock:
            self._append(entry)

    def _append(self, entry: Entry) -> None:
        if self._earlier is None or not self._earlier.absorbs(entry):
            entry["seq"] = self.last_seq = self.last_seq + 1
            self._entries.append(entry)

    def after(self, seq: int, most: int = TIMELINE_ENTRIES) -> tuple[list[Entry], int]:
        """The first entries after number `seq`, and how many of those the ring no longer holds."""
        with self._lock:
            wanted = max(0, self.last_seq - max(seq, 0))
            held = min(wanted, len(self._entries))
            entries = list(islice(reversed(self._entries), max(held - most, 0), held))
        entries.reverse()
        return entries, wanted - held
