"""Chooses the checkpoint that would be missed least.

Distances are in the processor time that the game took, since that is what a replay costs.
"""

from __future__ import annotations

from collections.abc import Sequence

RECENT = 3.0  # seconds, within which every checkpoint is wanted
_RECENT_GAP = 0.3
_GAP_PER_AGE = 1 / 3  # Going further may cost this share of how much further it is,
_GAP_PER_RUN = 1 / 50  # but no more than this share of the whole run,
_TOLERABLE_GAP = 2.0  # unless that is below this many seconds.


def least_missed(works: Sequence[float], now: float) -> tuple[int, float] | None:
    """Among the checkpoints between the first and the last: its index, and what it is worth.

    `works` are their places in ascending order, and `now` is the game's. The worth is the gap that
    it would leave, over the gap that is wanted there. Up to 1, it is not needed.
    """
    if len(works) < 3:
        return None
    widest = max(max(works[-1], now) * _GAP_PER_RUN, _TOLERABLE_GAP)

    def worth(at: int) -> float:
        before, after = works[at - 1], works[at + 1]
        distance = max(before - now, now - after, 0.0)
        wanted = _RECENT_GAP + max(distance - RECENT, 0.0) * _GAP_PER_AGE
        return (after - before) / min(wanted, widest)

    index = min(range(1, len(works) - 1), key=worth)
    return index, worth(index)
