"""Leaves the debugger's threads out of the game's list of threads."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable

from ..._platform.code_origin import is_our_package, is_our_thread
from ..._platform.patches import Patches


def hide_ours(patches: Patches) -> None:
    """A game that joins every thread that it can list would otherwise never end."""
    list_all = threading.enumerate

    def games_threads() -> list[threading.Thread]:
        return [thread for thread in list_all() if not is_our_thread(thread.name)]

    def list_threads(original: Callable[[], list[threading.Thread]]) -> list[threading.Thread]:
        caller = sys._getframe().f_back
        if caller and is_our_package(caller):
            return original()
        return games_threads()

    patches.wrap(threading, "enumerate", list_threads)
    patches.wrap(threading, "active_count", lambda original: len(games_threads()))
