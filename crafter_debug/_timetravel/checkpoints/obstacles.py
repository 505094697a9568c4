"""What keeps a checkpoint from being taken."""

from __future__ import annotations

import signal
import sys
import threading
from pathlib import Path

import psutil

from ..._platform.code_origin import is_our_thread, outward
from ..side_effects import SideEffects

#: Those of a sleeping checkpoint or its copy, and of the process that plays a copy's sound.
COPY_NAME, _SPEAKER_NAME = "crafter-copy", "crafter-sound"
# Where drivers keep their devices, shared memory and caches. The game has no use for those files.
_SYSTEM_FOLDERS = ("/dev/", "/run/", "/memfd:", "/SYSV", "anon_inode:", "[")
_CACHES = {".cache", ".nv", "mesa_shader_cache", "mesa_shader_cache_db"}


class Obstacle(Exception):
    """A copy of the game as it is now could not go on as the game does. Its text says why."""


def is_drivers(file: str) -> bool:
    """Whether a file that is open or mapped belongs to a device, and not to the game."""
    if file.startswith("/dev/shm/psm_"):  # `multiprocessing.shared_memory`
        return False
    is_ours = file.endswith(".vitals")
    return is_ours or file.startswith(_SYSTEM_FOLDERS) or not _CACHES.isdisjoint(Path(file).parts)


def require_one_thread() -> None:
    names = {thread.ident: thread.name for thread in threading.enumerate()}
    for ident in sys._current_frames().keys() - {threading.get_ident()}:
        if not is_our_thread(name := names.get(ident, str(ident))):
            raise Obstacle(f"the game's thread {name!r} is alive, and a copy would lack it")


def is_importing_elsewhere() -> bool:
    """If a thread of ours is, a copy would be left with half a module."""
    others = (x for ident, x in sys._current_frames().items() if ident != threading.get_ident())
    files = (frame.f_code.co_filename for top in others for frame in outward(top))
    return any(file.startswith("<frozen importlib") for file in files)


def require_nothing_outside(effects: SideEffects) -> None:
    if effects.has_bound_a_socket:
        raise Obstacle("the game has bound a socket, which a copy cannot share")
    timers = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
    if any(signal.getitimer(timer)[0] for timer in timers):
        raise Obstacle("the game has set a timer signal, which a copy would not get")
    for child in psutil.Process().children() if effects.has_started_a_process else ():
        try:
            name = child.name()
        except psutil.Error:
            continue
        if name not in (COPY_NAME, _SPEAKER_NAME):
            raise Obstacle(f"the game's subprocess {name!r} is alive, and a copy would lack it")
