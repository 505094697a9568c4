"""Leads all of this package's inputs through a run's tape."""

from __future__ import annotations

from collections.abc import Callable

from ..._format.rendering import one_line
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
    more_causes = interceptors.causes.more_causes
    if (zone := use_taped_zone(tape)) is not None:
        cause = (
            f"The tape was recorded in the time zone {one_line(zone)}, which cannot be set here."
        )
        more_causes.append(lambda divergence: cause)
    StableHashes(tape, interceptors.files.is_own, patches)
    workers = Workers(tape, current_tick, patches)
    more_causes.append(lambda divergence: workers.describe_cause(divergence.tick))
    record_worker_states(workers, patches)
    record_futures(workers, patches)
    RecordedQueues(workers, patches)
