"""`profile` of a past tick: it is run again once to time it, and once under the profiler."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ..._core.evaluation.expressions import Scope
from ..._core.profiling.tick_times import Caveat, TickTime, milliseconds
from ..._format.profiles import duration
from ..._protocol.errors import DebugError
from ..checkpoints.checkpoint import Checkpoint
from .inquiry import Inquiry, Span
from .replay_query import ReplayQuery
from .side_by_side import cores, in_order

if TYPE_CHECKING:
    from ..._core.profiling.profiler import TickProfiler

# The first ticks of a copy are slow, since it must copy each page that they write to.
_TICKS_TO_WARM_UP = 3
_NOISE = 0.001  # seconds by which two runs of a tick may differ for no reason


class RunTickAgain(ReplayQuery):
    """Times one tick. With `profiled`, it also gives the functions."""

    _profiler: TickProfiler | None = None
    _result: dict[str, Any] | None = None

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, tick = self._core, self._asked["tick"]
        if self._asked["profiled"] and self._profiler is None and core.gate.tick >= tick - 2:
            from ..._core.profiling.profiler import TickProfiler

            # A tick early, to see the calls that are under way as the one in question begins.
            self._profiler = TickProfiler(core.work_timer, core.host.keep_profiler_to_this_thread)
            self._profiler.start()
        profiler, time = self._profiler, core.work_timer.last()
        if profiler is not None:
            profiler.note_sync_point()
            if core.gate.tick == tick - 1:
                profiler.count()
        if time.tick == tick:
            if profiler is not None:
                profiler.stop()
            functions = profiler.functions() if profiler else []
            self._result = {"work": time.work - time.collecting, "functions": functions}
            self.answer()

    def conclude(self) -> dict[str, Any]:
        if self._result is None:
            message = f"The game ended before tick {self._asked['tick']} did. Choose another."
            raise DebugError("unmet", message)
        return self._result


def explain(
    inquiry: Inquiry, overview: dict[str, Any], tick: int, live: TickTime | None
) -> dict[str, Any]:
    """`overview`, with the profile of `tick`. `live` is its time in the game, if that is known."""
    from ..._core.profiling.profiler import with_collection

    starts = [each for each in inquiry.checkpoints if each.info.tick < tick]
    warm = [each for each in starts if each.info.tick < tick - _TICKS_TO_WARM_UP]
    start = max(warm, key=lambda each: each.info.tick, default=min(starts, key=_tick, default=None))
    with inquiry.group() as group:
        ask = functools.partial(group.ask, "profile", span=Span(start, None), until=tick)
        jobs = [functools.partial(ask, {"tick": tick, "profiled": x}) for x in (False, True)]
        timed, profiled = in_order(jobs, 2 if cores() > 2 else 1)
    collecting, again = live.collecting if live else 0.0, timed["work"]
    # A replay collects garbage at other moments, so the live run's collections stand for its own.
    is_slow_again = live and again + collecting + _NOISE >= live.work / 2
    notes = [_not_reproduced(live, again)] if live and not is_slow_again else []
    return overview | {
        "tick": tick,
        "ticks": 1,
        "ms": milliseconds(live.work) if live else None,
        "replay_ms": milliseconds(again),
        "reproduced": is_slow_again,
        "functions": with_collection(profiled["functions"], collecting),
        "notes": notes if live else [f"The game's own time for tick {tick} is not known."],
    }


def unexplained(overview: dict[str, Any], tick: int, error: DebugError) -> dict[str, Any]:
    """The slowest ticks are worth having even if the first of them cannot be run again."""
    return overview | {"notes": [f"Tick {tick} cannot be run again. {error.message}"]}


def _tick(checkpoint: Checkpoint) -> int:
    return checkpoint.info.tick


def _not_reproduced(live: TickTime, again: float) -> str:
    cause = (
        "It came just after a checkpoint, which may have slowed it."
        if live.caveat is Caveat.CHECKPOINT
        else "The cause may be a cold disk, another thread or a busy machine."
    )
    return (
        f"Tick {live.tick} was not slow when it was run again: it took "
        f"{duration(milliseconds(again))}, against {duration(milliseconds(live.work))} in the "
        f"game. So the functions do not explain it. {cause}"
    )
