"""The checkpoints of one run, which it keeps within their budget of memory."""

from __future__ import annotations

import contextlib
import math
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ..._core.wakeup import Wakeup
from ..._protocol.limits import MAX_CHECKPOINTS
from .checkpoint import Checkpoint, CopyFailedError, read_fact
from .obstacles import COPY_NAME
from .thinning import RECENT, least_missed

_MOST_VISITS, _FEWEST_VISITS = 24, 4
_FULL = 0.92  # of the budget, since the figures lag
_PACKED_FROM = 3 * RECENT  # seconds of work away. Most that are nearer are soon thinned out.
_ENDED_AT_ONCE = 8
_SECONDS_FOR_STRAYS = 1.0  # The checkpoints of a copy that was killed end a moment after it.
_SHORT_RUN = 10.0  # seconds of work


class CheckpointTable:
    """A run's checkpoints. Any thread may use it. One of its own measures and ends them."""

    def __init__(self, budget: int, warn: Callable[[str], None], reason: str | None) -> None:
        self._budget = budget
        self._warn = warn
        #: Why none can be taken now, if so.
        self.reason = reason
        #: The ids of those that this very process has passed through. The others are of replays,
        #: or of a generation that has ended, and may differ from it where no tape looks.
        self.own: set[int] = set()
        #: The game's place, in seconds of work.
        self.work = 0.0
        self.is_too_small = False
        self._all: list[Checkpoint] = []
        self._ending: list[Checkpoint] = []
        self.start_again()

    def start_again(self) -> None:
        """In a forked process, since the checkpoints are its parent's."""
        for each in [*self._all, *self._ending]:
            each.orders.close()
        self._lock = threading.RLock()  # guards the fields below
        self._all, self._ending = [], []
        self._ending_lock = threading.Lock()
        self._borrowed: Counter[Checkpoint] = Counter()
        self._wakeup: Wakeup | None = None
        self._is_closed = self._is_waiting_for_borrowed = False

    def describe(self) -> dict[str, Any]:
        every = self._all.copy()
        return {"count": len(every), "bytes": sum(x.bytes for x in every), "reason": self.reason}

    def is_run_short(self) -> bool:
        """Whether a replay from the first line is cheap enough to be tried as a second opinion."""
        return self.work < _SHORT_RUN

    def add(self, *checkpoints: Checkpoint) -> None:
        with self._lock:
            if self._is_closed:
                self._ending += checkpoints
            else:
                self._all = sorted([*self._all, *checkpoints], key=lambda x: x.info.segments)
        if checkpoints:
            self.tidy_soon()

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[list[Checkpoint]]:
        """All of them, the earliest first. None of them is thinned out meanwhile."""
        with self._lock:
            self._borrowed.update(every := self._all.copy())
        try:
            yield every.copy()
        finally:
            with self._lock:
                self._borrowed -= Counter(every)
            if self._is_waiting_for_borrowed:
                self.tidy_soon()

    def drop(self, is_unwanted: Callable[[Checkpoint], bool]) -> None:
        with self._lock:
            if unwanted := [*filter(is_unwanted, self._all)]:
                self._all = [x for x in self._all if x not in unwanted]
                self._ending += unwanted
                self.tidy_soon()

    def note_failure(self, failure: CopyFailedError) -> None:
        self._warn(f"Going on without a checkpoint, since {failure}.")
        self.drop(lambda each: each is failure.checkpoint)

    def give_away(self, checkpoints: list[Checkpoint]) -> None:
        """They are the next generation's now."""
        with self._lock:
            self._all = [x for x in self._all if x not in checkpoints]

    def end_all(self) -> None:
        """For good. Returns once their processes are gone."""
        with self._lock:
            ending, self._all, self._ending, self._is_closed = (
                self._all + self._ending,
                [],
                [],
                True,
            )
        with self._ending_lock:
            _end(ending)
        if self._wakeup is not None:
            _reap_strays()

    # Its own thread

    def tidy_soon(self) -> None:
        with self._lock:
            if self._wakeup is None:
                self._wakeup, name = Wakeup(), "crafter-debug checkpoints"
                with contextlib.suppress(RuntimeError):  # Python is exiting.
                    threading.Thread(
                        target=self._run, args=[self._wakeup], name=name, daemon=True
                    ).start()
            self._wakeup.set()

    def _run(self, wakeup: Wakeup) -> None:
        while True:
            if not wakeup.wait(_SECONDS_FOR_STRAYS):
                _reap_strays()
                wakeup.wait(math.inf)
            self._measure()
            while self._end_dropped() or self._pack_one() or self._thin():
                pass
            _reap_strays()

    def _measure(self) -> None:
        every = self._all.copy()
        # A checkpoint grows as the game writes to the pages that they share, and mostly at first.
        due = sorted(every, key=lambda x: x.measured_at)[:1] + [x for x in every if not x.bytes]
        due += [x for x in every if x.info.work <= self.work and not x.info.is_visit][-2:]
        dead = {each for each in set(due) if not each.measure()}
        self.drop(dead.__contains__)

    def _end_dropped(self) -> bool:
        with self._lock:
            ending = [x for x in self._ending if x not in self._borrowed]
            self._is_waiting_for_borrowed = len(ending) < len(self._ending)
        with self._ending_lock:
            _end(ending)
        with self._lock:
            self._ending = [x for x in self._ending if x not in ending]
        for each in ending:  # What it shared with its neighbours is theirs alone now.
            nearest = sorted(self._all, key=lambda x: abs(x.info.segments - each.info.segments))
            for neighbour in nearest[:2]:
                neighbour.measure()
        return bool(ending)

    def _pack_one(self) -> bool:
        """The furthest from now, if there is no room, unless one is not needed at all."""
        with self._lock:
            if not self._is_full() or self._least_wanted(is_full=False) is not None:
                return False
            loose = [x for x in self._all if not x.is_packed and not x.info.is_visit]
        furthest = max(loose, key=lambda x: abs(x.info.work - self.work), default=None)
        if furthest is None or abs(furthest.info.work - self.work) < _PACKED_FROM:
            return False
        furthest.pack()
        return True

    def _thin(self) -> bool:
        """Drops one, if one should go."""
        with self._lock:
            if (unwanted := self._least_wanted(is_full=self._is_full())) is None:
                return False
            if unwanted in self._borrowed:
                self._is_waiting_for_borrowed = True
                return False
            self._all.remove(unwanted)
            self._ending.append(unwanted)
            self.is_too_small = not self._all
            return True

    def _is_full(self) -> bool:
        used = sum(each.bytes for each in self._all)
        return used > _FULL * self._budget or len(self._all) > MAX_CHECKPOINTS

    def _least_wanted(self, *, is_full: bool) -> Checkpoint | None:
        visits = sorted((x for x in self._all if x.info.is_visit), key=lambda x: x.used_at)
        if len(visits) > (_FEWEST_VISITS if is_full else _MOST_VISITS):
            return visits[0]
        regular = [each for each in self._all if not each.info.is_visit]
        found = least_missed([each.info.work for each in regular], self.work)
        if found is not None and (is_full or found[1] <= 1):
            return regular[found[0]]
        return [*visits, *regular][0] if is_full else None


def _end(checkpoints: list[Checkpoint]) -> None:
    """A few at a time, since all at once would stall the machine."""
    for start in range(0, len(checkpoints), _ENDED_AT_ONCE):
        for each in (some := checkpoints[start : start + _ENDED_AT_ONCE]):
            each.tell_to_end()
        for each in some:
            each.end()


def _reap_strays() -> None:
    """Copies that were killed before they had said who they are. The game's children are left."""
    with contextlib.suppress(OSError):
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if read_fact(ended.si_pid, "comm").strip() != COPY_NAME.encode():
                return
            os.waitpid(ended.si_pid, 0)
