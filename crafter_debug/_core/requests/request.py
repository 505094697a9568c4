"""One request, from its arrival to its reply."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from ..._protocol.errors import DebugError
from ..._protocol.messages import Exchange
from ..._protocol.operations import Params
from ..gate import RunEpoch


@dataclass(eq=False, slots=True)
class Request:
    """One request: its parameters, its deadline, and how far it has got.

    It is queued, then started, then answered; or answered straight away, and then nothing ran. Only
    `PendingRequests` moves it on, under the gate's lock, by setting `started_at` and `outcome`.
    """

    id: int | str | None
    client: Hashable
    params: Params
    exchange: Exchange
    epoch: RunEpoch
    arrived_at: float
    deadline: float
    #: Seconds allowed without progress. None if the deadline bounds the whole request.
    patience: float | None

    queued_behind: int = 0
    started_at: float | None = None
    #: Once answered: "ok", or the error's code.
    outcome: str | None = None

    # A handler may set these. The timer's thread calls them too, so they must not touch the app.
    #: How far it has got, for the reply if it ends early.
    so_far: Callable[[], dict[str, Any]] = dict
    #: The error at its deadline, where a plain `overrun` would say too little.
    when_overdue: Callable[[], DebugError] | None = None
    #: Whether its work goes on to its real end after an `overrun`.
    outlives_deadline: bool = False

    #: What its client should be told beside the outcome, such as that the run has branched.
    notice: str | None = None

    #: Gives its result, if running out of time is no failure.
    result_at_deadline: Callable[[], Any] | None = None
    #: Its result, if the session's closing is what it waits for.
    result_at_close: Any = None

    _progress: Callable[[], object] | None = None
    _last_progress: object = None

    def is_open(self) -> bool:
        return self.outcome is None

    def add_notice(self, text: str | None) -> None:
        self.notice = " ".join(filter(None, [self.notice, text])) or None

    def limit(self, deadline: float, patience: float | None) -> None:
        self.deadline, self.patience = deadline, patience

    def track(self, progress: Callable[[], object]) -> None:
        """From now on, each change in what `progress` returns renews the deadline."""
        if self.patience is not None:
            self._last_progress, self._progress = progress(), progress
            self.deadline = monotonic() + self.patience

    def progress(self) -> object:
        """What it tracks, if anything."""
        return self._progress and self._progress()

    def is_overdue(self, now: float) -> bool:
        if self._progress is not None and self.patience is not None:
            progress = self._progress()
            if progress != self._last_progress:
                self._last_progress, self.deadline = progress, now + self.patience
        return now >= self.deadline
