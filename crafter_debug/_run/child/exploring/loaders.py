"""Waits at tick 0 for the threads in which a game loads its files.

Their work takes real time, and so a different number of ticks in each trial. No plan would lead to
the same place twice, and no checkpoint could be taken until they have ended.
"""

from __future__ import annotations

import math
import threading
from time import monotonic, process_time, sleep  # Taken before the game's clock takes their place.

from ...._platform.code_origin import is_our_thread
from ...._protocol.limits import SECONDS_TO_LOAD

_MOST_SECONDS, _MOST_IDLE_SECONDS = 15.0, 1.0
_WORK = 0.05  # seconds of the processor's, which waiting alone does not take in the idle time


def await_end(*, are_known_to_end: bool) -> bool:
    """False if one goes on, as one that plays music or listens for something does."""
    most, idle = (_MOST_SECONDS, _MOST_IDLE_SECONDS)
    if are_known_to_end:
        most, idle = SECONDS_TO_LOAD / 2, math.inf
    began = worked_at = monotonic()
    work = process_time()
    while sum(not is_our_thread(thread.name) for thread in threading.enumerate()) > 1:
        sleep(0.02)
        if process_time() > work + _WORK:
            work, worked_at = process_time(), monotonic()
        if monotonic() > min(began + most, worked_at + idle):
            return False
    return True
