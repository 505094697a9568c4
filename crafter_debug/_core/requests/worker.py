"""The thread for heavy work that no longer needs the app, such as encoding a picture."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable

from ..faults import Faults


class Worker:
    """A thread that runs the jobs that it is given, one after another."""

    def __init__(self, after_job: Callable[[], None], faults: Faults) -> None:
        self._faults = faults
        self._after_job = after_job
        self.forget_jobs()
        self.start_again()

    def forget_jobs(self) -> None:
        """In a woken checkpoint. They were the live game's, and nothing here would finish them."""
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue()

    def start_again(self) -> None:
        """In a woken checkpoint, which has none of our threads."""
        self._thread = threading.Thread(target=self._run, name="crafter-debug worker", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    def backlog(self) -> int:
        return self._jobs.unfinished_tasks

    def drain(self) -> None:
        if self._thread.is_alive():
            self._jobs.join()

    def stop(self) -> None:
        """Finishes what was submitted."""
        self._jobs.put(None)
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _run(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                if job is None:
                    return
                job()
            except Exception as error:
                self._faults.report(error, "encoding a result")
            finally:
                del job  # It may hold a frame's worth of pixels.
                self._jobs.task_done()
                self._after_job()
