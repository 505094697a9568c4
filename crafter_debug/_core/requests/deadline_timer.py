"""The thread that keeps time for requests, whether or not the host pumps."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from time import monotonic

from ..faults import Faults
from ..wakeup import Bell
from .pending import Ledger

_PERIOD = 0.05
_SHORTEST_NAP = 0.002  # Thousands of deadlines in a row must not mean a sweep for each.


class Sweeper:
    """Ends overdue requests, and does `chore` while any is pending. Asleep otherwise."""

    def __init__(self, ledger: Ledger, chore: Callable[[], None], faults: Faults) -> None:
        self._faults = faults
        self._ledger = ledger
        self._chore = chore
        self._bell = Bell()
        self._wakes_at = math.inf
        self._thread = threading.Thread(target=self._run, name="crafter-debug timer", daemon=True)
        self._thread.start()

    def expect(self, deadline: float) -> None:
        """Call after admitting a request."""
        if deadline < self._wakes_at or self._wakes_at == math.inf:
            self._bell.ring()

    def stop(self) -> None:
        """Call after shutting the ledger."""
        self._bell.ring()
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _run(self) -> None:
        while not self._ledger.closed:
            self._wakes_at = math.inf  # Whatever arrives during the sweep rings the bell.
            if not self._ledger.pending:
                self._bell.wait(math.inf)
            # Even if that request is answered by now, nap rather than sleep: the next is
            # likely to follow, and waking for each one would slow them all.
            self._wakes_at = self._sweep()
            with self._faults.contained("feeding the followers of the log"):
                self._chore()
            if not self._ledger.closed:
                self._bell.wait(max(self._wakes_at - monotonic(), _SHORTEST_NAP))

    def _sweep(self) -> float:
        now = monotonic()
        soonest = now + _PERIOD
        for request in self._ledger.everything():
            try:
                if request.is_overdue(now):
                    self._ledger.expire(request)
                else:
                    soonest = min(soonest, request.deadline)
            except Exception as error:
                self._ledger.fail(request, self._faults.report(error, "keeping a deadline"))
        return soonest
