"""The times between frames while the game ran or was stepped. Those of its pauses are left out."""

from __future__ import annotations

import itertools
from collections import deque

from ..._discovery import vitals
from ..._discovery.vitals import MOST_FRAMES, RING
from ..gate import Gate


class FrameTimes:
    """The durations of the latest frames in which the game ran, for `fps` and `metrics`.

    The vitals page has the time of every pump, and pumps go on during a pause.

    So this takes a run of frames from the page when the gate closes. Any thread may use it.
    """

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._run_state = gate.run_state
        # The gate's lock guards these two.
        self._earlier: deque[float] = deque(maxlen=MOST_FRAMES)
        self._first_frame: int | None = 1  # of the run that is going on, if one is

    def begin_run(self, first_frame: int) -> None:
        with self._gate.lock:
            if self._first_frame is None:
                self._first_frame = max(first_frame, 1)

    def start_again(self) -> None:
        """In a woken checkpoint, whose page is new and has no times."""
        self._first_frame = None

    def end_run(self) -> None:
        with self._gate.lock:
            self._earlier += self._of_this_run()
            self._first_frame = None

    def _frames_of_this_run(self) -> range:
        if self._first_frame is None:
            return range(0)
        frames = vitals.frames_in(self._run_state.page)
        return range(max(frames.start, self._first_frame), frames.stop)

    def _of_this_run(self) -> list[float]:
        page = self._run_state.page
        starts = [page[frame % RING] for frame in self._frames_of_this_run()]
        return [end - start for start, end in itertools.pairwise(starts)]

    def seconds(self) -> list[float]:
        """Of each of the latest frames."""
        with self._gate.lock:
            return [*self._earlier, *self._of_this_run()][-MOST_FRAMES:]

    def fps(self) -> float:
        """Over the last second in which the game ran."""
        with self._gate.lock:
            if len(frames := self._frames_of_this_run()) >= 2:
                return vitals.fps_of(self._run_state.page, frames)
            count, total = 0, 0.0
            for seconds in reversed(self._earlier):
                if total >= 1:
                    break
                count, total = count + 1, total + seconds
        return round(count / total, 1) if total else 0.0
