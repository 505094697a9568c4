"""Forks the game's process without the game, or a library of its, taking notice.

A hook from `os.register_at_fork` prepares a child that is to do other work. A checkpoint is to go
on exactly as its parent would have, so those hooks do not run for it.
"""

from __future__ import annotations

import os
import random
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

from .patches import Patches

_QUIET = ("ignore", None, DeprecationWarning, re.compile(re.escape(__name__)), 0)
_is_forking = False


def _for_games_forks(hook: Callable[[], object]) -> Callable[[], object]:
    return (lambda: None if _is_forking else hook()) if callable(hook) else hook


def after_games_fork(hook: Callable[[], object]) -> None:
    """`hook` runs in each child that the game itself forks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_for_games_forks(hook))


def hide_from_hooks(patches: Patches) -> None:
    """From those that are registered from now on."""

    def register(real: Callable[..., None], **hooks: Any) -> None:
        real(**{moment: _for_games_forks(hook) for moment, hook in hooks.items()})

    patches.wrap(os, "register_at_fork", register)


def fork() -> int:
    """As `os.fork`, but the child keeps the state of `random`, and its asyncio loop."""
    global _is_forking
    state, events = random.getstate(), sys.modules.get("asyncio.events")
    loop = events and events._get_running_loop()
    # Python 3.12 warns of a fork beside threads. `catch_warnings` would make it repeat the game's.
    filters: Any = warnings.filters
    filters.insert(0, _QUIET)
    _is_forking = True
    try:
        pid = os.fork()
    finally:
        _is_forking = False
        filters.remove(_QUIET)
    if not pid:
        random.setstate(state)
        if events and loop:
            events._set_running_loop(loop)
    return pid
