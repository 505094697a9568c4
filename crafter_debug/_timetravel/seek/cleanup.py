"""Finishes files and ends child processes, for a game whose own exit code does not run."""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import sys
import threading
import time
from collections.abc import Callable

import psutil

from ..checkpoints.obstacles import COPY_NAME
from ..files.connections import share_between_threads

# These write their index or their end on closing. Those that wrap others come first.
_CLOSED_FIRST = (
    ("shelve", "Shelf"),
    ("dbm.dumb", "_Database"),
    ("tarfile", "TarFile"),
    ("zipfile", "ZipFile"),
    ("wave", "Wave_write"),
)
_CLOSED_NEXT = (("gzip", "GzipFile"), ("bz2", "BZ2File"), ("lzma", "LZMAFile"))
_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_SECONDS_FOR_FILES = 3.0


def finish_open_files() -> None:
    """Leaves them whole on disk. The game's own `finally` and `atexit` code does not run."""
    everything, deadline = gc.get_objects(), time.monotonic() + _SECONDS_FOR_FILES
    steps = [
        (_loaded("logging.handlers", "MemoryHandler"), "flush"),
        *((_loaded(*name), "close") for name in _CLOSED_FIRST),
        (_native_dbm_classes(everything), "close"),
        (_BUFFERED, "flush"),
        *((_loaded(*name), "close") for name in _CLOSED_NEXT),
        (_BUFFERED, "flush"),
    ]
    on_sqlite = _loaded("dbm.sqlite3", "_Database")
    for each in [x for x in everything if issubclass(type(x), on_sqlite)]:
        _call_until(deadline, functools.partial(share_between_threads, vars(each).get("_cx")))
    for kinds, method in steps:
        for each in [x for x in everything if issubclass(type(x), kinds)] if kinds else ():
            _call_until(deadline, getattr(each, method))


def _native_dbm_classes(everything: list[object]) -> tuple[type, ...]:
    """Their modules do not name them."""
    classes = (x for x in everything if type(x) is type)
    return tuple(
        x for x in classes if vars(x).get("__module__") in ("_dbm", "_gdbm") and hasattr(x, "close")
    )


def _call_until(deadline: float, finish: Callable[[], object]) -> None:
    """On a thread, since a stuck game may hold the file's lock."""

    def attempt() -> None:
        with contextlib.suppress(Exception):  # Most of those files are closed already.
            finish()

    try:
        thread = threading.Thread(target=attempt, name="crafter-debug closer", daemon=True)
        thread.start()
    except RuntimeError:  # Python 3.12 starts none at exit, where the game is not stuck.
        attempt()
    else:
        thread.join(max(deadline - time.monotonic(), 0))


def _loaded(module: str, name: str) -> tuple[type, ...]:
    """The game may have a module of its own by that name, such as `wave`."""
    kind = getattr(sys.modules.get(module), name, None)
    return (kind,) if isinstance(kind, type) else ()


def end_children(but: set[int]) -> None:
    """The next generation starts its own. It is a child too, and `but` names it."""
    children = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if child.pid not in but and child.name() != COPY_NAME:
                children += [child, *child.children(recursive=True)]
    for child in children:
        with contextlib.suppress(psutil.Error):
            child.kill()
    psutil.wait_procs(children, timeout=1)
