"""The thread that keeps time for requests, whether or not the host pumps."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from time import monotonic

from ..faults import Faults
from ..wakeup import Wakeup
from .pending import PendingRequests

_PERIOD = 0.05
_SHORTEST_NAP = 0.002  # Thousands of deadlines in a row must not mean a sweep for each.


class DeadlineTimer:
    """Ends overdue requests, and does `on_sweep` while any is pending. Asleep otherwise."""

    def __init__(
        self, requests: PendingRequests, on_sweep: Callable[[], None], faults: Faults
    ) -> None:
        self._faults = faults
        self._requests = requests
        self._on_sweep = on_sweep
        self.start_again()

    def start_again(self) -> None:
        """In a woken checkpoint, which has none of our threads."""
        self._wakeup = Wakeup()
        self._wakes_at = math.inf
        self._thread = threading.Thread(target=self._run, name="crafter-debug timer", daemon=True)
        self._thread.start()

    def expect(self, deadline: float) -> None:
        """Call after admitting a request."""
        if deadline < self._wakes_at or self._wakes_at == math.inf:
            self._wakeup.set()

    def stop(self) -> None:
        """Call after closing the pending requests."""
        self._wakeup.set()
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _run(self) -> None:
        while not self._requests.closed:
            self._wakes_at = math.inf  # Whatever arrives during the sweep sets the wakeup.
            if not self._requests.pending:
                self._wakeup.wait(math.inf)
            # Even if that request is answered by now, nap rather than sleep: the next is
            # likely to follow, and waking for each one would slow them all.
            self._wakes_at = self._sweep()
            with self._faults.contained("feeding the followers of the log"):
                self._on_sweep()
            if not self._requests.closed:
                self._wakeup.wait(max(self._wakes_at - monotonic(), _SHORTEST_NAP))

    def _sweep(self) -> float:
        now = monotonic()
        soonest = now + _PERIOD
        for request in self._requests.everything():
            try:
                if request.is_overdue(now):
                    self._requests.expire(request)
                else:
                    soonest = min(soonest, request.deadline)
            except Exception as error:
                self._requests.fail(request, self._faults.report(error, "keeping a deadline"))
        return soonest
