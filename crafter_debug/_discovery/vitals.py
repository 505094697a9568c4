"""The page of shared memory in which a host says how it is doing, and which needs no GIL to read.

It is an array of native doubles, each written whole. Times are seconds on `time.perf_counter`,
which all processes of a machine share.
"""

from __future__ import annotations

import bisect
import mmap
import os
import sys
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from .._protocol.choices import State
from .folder import private_folder

#: First come the times at which the latest pumps began, frame N's at N % RING.
RING = 512
FRAME, TICK, PAUSED, ENDED, GENERATION, OPENED_AT, SERVING_UNTIL = range(RING, RING + 7)
_SIZE = 8 * (SERVING_UNTIL + 1)
#: What `ENDED` holds, once it is not 0.
CRASHED, EXITED = 1, 2

STALLED_AFTER = 1.0
#: Of the ring that is read, which leaves a margin for the pumps that come meanwhile.
MOST_FRAMES = 500


def new_page(memory: Any = None) -> memoryview[float]:
    page = memoryview(bytearray(_SIZE) if memory is None else memory).cast("d")
    page[OPENED_AT] = perf_counter()
    return page


class SharedPage:
    """A `page` that its owner's other processes can read at `path`.

    On Windows that is the name of the memory, and of no file.
    """

    def __init__(self, session_id: str, earlier: Path | None = None) -> None:
        """`earlier` is the path of the page that the session has had so far."""
        if sys.platform == "win32":  # A file that is mapped could not be removed there.
            self.path = earlier or Path(f"crafter-debug-{session_id}.vitals")
            self.descriptor = -1
            self.page = new_page(mmap.mmap(-1, _SIZE, str(self.path)))
            return
        # On Linux not in a file: that would outlive a killed host, and writing it back to disk
        # could stall a pump.
        self._in_memory = hasattr(os, "memfd_create")
        if earlier is not None:
            self.path, self.descriptor = earlier, os.open(earlier, os.O_RDWR)
        elif self._in_memory:
            self.descriptor = os.memfd_create(f"crafter-debug {session_id}")
            self.path = Path(f"/proc/{os.getpid()}/fd/{self.descriptor}")
            os.fchmod(self.descriptor, 0o600)
        else:
            self.path = private_folder() / f"{session_id}.vitals"
            self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            if earlier is None:
                os.ftruncate(self.descriptor, _SIZE)
            self.page = new_page(mmap.mmap(self.descriptor, _SIZE))
        except OSError:
            self.close()
            raise

    def let_go(self) -> None:
        """In a woken checkpoint, whose copy is no longer the session's page."""
        os.close(self.descriptor)

    def close(self) -> None:
        self.page = new_page()  # The memory itself goes with the last reference to the old one.
        if sys.platform == "win32":
            return
        os.close(self.descriptor)
        if not self._in_memory:
            self.path.unlink(missing_ok=True)


class Vitals(NamedTuple):
    """What a page said at one moment."""

    frame: int
    tick: int
    paused: bool
    ended: int
    generation: int
    uptime: float
    #: Seconds since the pump last served requests, or since the session opened.
    since_pump: float
    #: Of its pumps, which go on while it is paused.
    fps: float
    #: Whether it waits for requests, as it may at a line stop before its first frame.
    is_serving: bool

    @classmethod
    def of(cls, page: memoryview[float], fps: float | None = None) -> Vitals:
        """Whoever knows `fps` already spares it a search of the ring."""
        now, since = perf_counter(), since_pump(page)
        facts = int(page[FRAME]), int(page[TICK]), bool(page[PAUSED]), int(page[ENDED])
        if fps is None:
            fps = 0.0 if since > STALLED_AFTER else fps_of(page, frames_in(page))
        is_serving = bool(page[PAUSED]) and page[SERVING_UNTIL] > now - STALLED_AFTER
        return cls(*facts, int(page[GENERATION]), now - page[OPENED_AT], since, fps, is_serving)

    def state(self) -> State:
        if self.ended:
            return "crashed" if self.ended == CRASHED else "exited"
        if not self.frame and not self.is_serving:
            return "starting"
        if self.since_pump > STALLED_AFTER:
            return "stalled"
        return "paused" if self.paused else "running"

    def as_status(self) -> dict[str, Any]:
        return {
            "state": self.state(),
            "frame": self.frame,
            "tick": self.tick,
            "paused": self.paused,
            "fps": 0.0 if self.paused else self.fps,
            "since_pump": round(self.since_pump, 4),
            "uptime": round(self.uptime, 3),
        }


def since_pump(page: memoryview[float]) -> float:
    last = max(page[int(page[FRAME]) % RING], page[SERVING_UNTIL], page[OPENED_AT])
    return max(perf_counter() - last, 0.0)


def frames_in(page: memoryview[float]) -> range:
    """Those whose times are in the ring."""
    last = int(page[FRAME])
    return range(max(last - MOST_FRAMES, 1), last + 1)


def fps_of(page: memoryview[float], frames: range) -> float:
    """Over those of `frames` that began in the last second, and at least the last two."""
    if len(frames) < 2:
        return 0.0
    start = bisect.bisect(frames, perf_counter() - 1, key=lambda frame: page[frame % RING])
    first, last = frames[min(start, len(frames) - 2)], frames[-1]
    return round((last - first) / max(abs(page[last % RING] - page[first % RING]), 1e-9), 1)


def is_held_by(path: Path, pid: int, session_id: str) -> bool:
    """Whether that process has that session's page open, which proves that both are alive."""
    try:
        target = str(path.readlink())
    except (OSError, ValueError):
        return False
    return path.parent == Path(f"/proc/{pid}/fd") and f"crafter-debug {session_id} " in target


def read(path: Path) -> Vitals | None:
    try:
        if sys.platform == "win32":  # Memory of that name is made empty, if there is none.
            with mmap.mmap(-1, _SIZE, str(path)) as memory:
                data = data if any(data := memory.read()) else b""
        else:
            data = path.read_bytes() if path.stat().st_size == _SIZE else b""
        return Vitals.of(memoryview(data).cast("d")) if data else None
    except (OSError, ValueError, OverflowError):
        return None
