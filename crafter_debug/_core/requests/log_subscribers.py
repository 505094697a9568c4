"""Streams the timeline to the clients that follow it."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from ..._format.rendering import count
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_ACTIVE_PER_OP
from ..timeline import RANKS, Entry, Timeline
from .pending import PendingRequests
from .request import Request

_HELPING = 200  # entries that are held while they are sent


@dataclass(eq=False)
class _Subscriber:
    """One `log` request with `follow`, and its place on the timeline."""

    request: Request
    rank: int
    seq: int  # of the last entry that it was given


class LogSubscribers:
    """The requests that are sent each new entry of the timeline.

    A subscriber is only a place in the ring, so one that never reads costs no memory.
    """

    def __init__(self, timeline: Timeline, requests: PendingRequests) -> None:
        self._timeline = timeline
        self._requests = requests
        self.start_again()

    def start_again(self) -> None:
        """In a woken checkpoint, where a thread that is gone may hold the lock."""
        self._lock = threading.RLock()  # guards the list and each subscriber's place
        self._subscribers: list[_Subscriber] = []

    def add(self, request: Request, since: int, severity: str) -> None:
        with self._lock:
            if sum(each.request.is_open() for each in self._subscribers) >= MAX_ACTIVE_PER_OP:
                raise DebugError("busy", f"The log has {MAX_ACTIVE_PER_OP} followers. Close some.")
            self._subscribers.append(subscriber := _Subscriber(request, RANKS[severity], since))
            self._feed(subscriber)

    def feed(self) -> None:
        if not self._subscribers:
            return
        with self._lock:
            self._subscribers = [each for each in self._subscribers if each.request.is_open()]
            for subscriber in self._subscribers:
                self._feed(subscriber)

    def _feed(self, subscriber: _Subscriber) -> None:
        """Up to the entry that is now the last, however fast new ones come."""
        end = self._timeline.last_seq
        while subscriber.seq < end and self._feed_some(subscriber):
            pass

    def _feed_some(self, subscriber: _Subscriber) -> bool:
        entries, missed = self._timeline.after(subscriber.seq, _HELPING)
        if missed:
            entries.insert(0, _gap(entries[0], missed))
        for entry in entries:
            wanted = RANKS[entry["severity"]] >= subscriber.rank or entry["kind"] == "dropped"
            if wanted and not self._requests.stream(subscriber.request, entry):
                return False
            subscriber.seq = entry["seq"]
        return True


def _gap(first_kept: Entry, missed: int) -> Entry:
    return first_kept | {
        "seq": first_kept["seq"] - 1,
        "kind": "dropped",
        "severity": "warning",
        "message": f"{count(missed, 'line')} dropped before they could be sent",
        "fields": {"dropped": missed},
    }
