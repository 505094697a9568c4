"""Keeps Python's garbage collector out of the start and the end of our own processes.

Importing makes many objects and almost no garbage, so the collections that it sets off find
nothing. Neither function is for a process that someone else has started, such as a host that
opens its own session.
"""

import atexit
import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    """For a block of imports. Afterwards, the collector's settings are as they were."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This moves the new objects to the oldest generation, without a collection.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def skip_collections_at_exit() -> None:
    """Only for a process that runs no game: objects in cycles are then never finalized."""
    atexit.register(gc.freeze)
