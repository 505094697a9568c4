"""Streams the timeline to the clients that follow it."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from ..._format.rendering import count
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_STANDING
from ..timeline import RANKS, Entry, Timeline
from .pending import Ledger
from .request import Request

_HELPING = 200  # entries that are held while they are sent


@dataclass(eq=False)
class _Follower:
    request: Request
    rank: int
    seq: int  # of the last entry that it was given


class Followers:
    """A follower is only a place in the ring, so one that never reads costs no memory."""

    def __init__(self, timeline: Timeline, ledger: Ledger) -> None:
        self._timeline = timeline
        self._ledger = ledger
        self._lock = threading.RLock()  # guards the list and each follower's place
        self._followers: list[_Follower] = []

    def add(self, request: Request, since: int, severity: str) -> None:
        with self._lock:
            if sum(each.request.is_open() for each in self._followers) >= MAX_STANDING:
                raise DebugError("busy", f"The log has {MAX_STANDING} followers. Close some.")
            self._followers.append(follower := _Follower(request, RANKS[severity], since))
            self._feed(follower)

    def feed(self) -> None:
        if not self._followers:
            return
        with self._lock:
            self._followers = [each for each in self._followers if each.request.is_open()]
            for follower in self._followers:
                self._feed(follower)

    def _feed(self, follower: _Follower) -> None:
        """Up to the entry that is now the last, however fast new ones come."""
        end = self._timeline.last_seq
        while follower.seq < end and self._feed_some(follower):
            pass

    def _feed_some(self, follower: _Follower) -> bool:
        entries, missed = self._timeline.after(follower.seq, _HELPING)
        if missed:
            entries.insert(0, _gap(entries[0], missed))
        for entry in entries:
            wanted = RANKS[entry["severity"]] >= follower.rank or entry["kind"] == "dropped"
            if wanted and not self._ledger.stream(follower.request, entry):
                return False
            follower.seq = entry["seq"]
        return True


def _gap(first_kept: Entry, missed: int) -> Entry:
    return first_kept | {
        "seq": first_kept["seq"] - 1,
        "kind": "dropped",
        "severity": "warning",
        "message": f"{count(missed, 'line')} dropped before they could be sent",
        "fields": {"dropped": missed},
    }
