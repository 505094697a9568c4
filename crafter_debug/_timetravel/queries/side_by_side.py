"""Runs jobs on all cores, and gives their results in order."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_MOST_CORES = 32


def cores() -> int:
    allowed = getattr(os, "sched_getaffinity", lambda pid: range(os.cpu_count() or 1))
    return min(len(allowed(0)), _MOST_CORES)


def start_thread(work: Callable[[], object]) -> None:
    """A daemon, unlike those of an executor, so that the game need not wait for it at exit."""
    threading.Thread(target=work, name="crafter-debug query", daemon=True).start()


def in_order(jobs: Iterable[Callable[[], T]], at_once: int) -> Iterator[T]:
    """A job's exception is raised in its turn. A few jobs run ahead of what is asked for."""
    room, started = threading.Semaphore(at_once), deque[Future[T]]()

    def start(job: Callable[[], T]) -> None:
        def run() -> None:
            try:
                outcome.set_result(job())
            except BaseException as error:
                outcome.set_exception(error)
            finally:
                room.release()

        outcome: Future[T] = Future()
        started.append(outcome)
        start_thread(run)

    for job in jobs:
        room.acquire()
        while started and started[0].done():
            yield started.popleft().result()
        start(job)
    while started:
        yield started.popleft().result()
