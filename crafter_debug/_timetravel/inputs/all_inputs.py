"""Leads all of this package's inputs through a run's tape."""

from __future__ import annotations

from collections.abc import Callable

from ..._platform.patches import Patches
from ..interceptors import Interceptors
from .futures import record_futures
from .hashes import StableHashes
from .queues import RecordedQueues
from .standard_library import record_standard_library
from .time_zone import use_taped_zone
from .worker_states import record_worker_states
from .workers import Workers


def record_inputs(
    interceptors: Interceptors, current_tick: Callable[[], int], patches: Patches
) -> None:
    """Call it before the game starts."""
    record_standard_library(tape := interceptors.tape, patches)
    if tape.version == 1:
        return
    use_taped_zone(tape)
    StableHashes(tape, interceptors.files.is_own, patches)
    workers = Workers(tape, current_tick, patches)
    record_worker_states(workers, patches)
    record_futures(workers, patches)
    RecordedQueues(workers, patches)
