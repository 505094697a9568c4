"""Joins the timeline of the earlier generations to that of a new one, which repeats some of it."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any

Entry = dict[str, Any]

# A seek arrives at the end of its tick, before these were done there.
_BETWEEN_TICKS = ("set", "exec", "call", "input")


def _key(entry: Entry) -> tuple[int, str, str]:
    return entry["tick"], entry["kind"], entry["message"]


class EarlierEntries:
    """The inherited entries that the game has not repeated, while it is on its way to a tick."""

    def __init__(self, entries: list[Entry], *, is_whole: bool, target: int) -> None:
        """`is_whole` says that none has been dropped from the ring."""
        self._unrepeated: defaultdict[tuple[int, str, str], deque[Entry]] = defaultdict(deque)
        for entry in sorted(entries, key=lambda entry: entry["abandoned"]):
            self._unrepeated[_key(entry)].append(entry)
        oldest = entries[0]["tick"] if entries and not is_whole else target
        self._dropped_until = oldest if oldest < target else -1

    def absorbs(self, entry: Entry) -> bool:
        """Whether a new entry only repeats an earlier one, which then holds again."""
        tick, kind, message = key = _key(entry)
        same = self._unrepeated.get(key)
        if not same and kind in _BETWEEN_TICKS:  # A replay does it as the next tick begins.
            same = self._unrepeated.get((tick - 1, kind, message))
        if same:
            same.popleft()["abandoned"] = False
            return True
        return tick <= self._dropped_until

    def abandon_after(self, tick: int, differs_from: int | None) -> None:
        """The game stands at `tick`. It may have differed from its past from an earlier one on."""
        for (at, kind, _), entries in self._unrepeated.items():
            is_future = at > tick or (at == tick and kind in _BETWEEN_TICKS)
            if is_future or (differs_from is not None and at >= differs_from):
                for entry in entries:
                    entry["abandoned"] = True
