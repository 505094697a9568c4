"""Tapes when each of the game's futures was done, also for one that an asyncio loop awaits."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..._platform.patches import Patches, note_lasting, target_name
from .workers import Workers

_TIMED_OUT = -1


def record_futures(workers: Workers, patches: Patches) -> None:
    def patch(module: Any) -> None:
        futures = _Futures(workers, module)
        for name in ("result", "exception"):
            workers.wrap(module.Future, name, futures.outcome)
        workers.wrap(module.Future, "done", futures.done)
        workers.wrap(module.Future, "running", futures.running)
        workers.wrap(module.Future, "cancel", futures.cancel)
        workers.wrap(module.Future, "cancelled", futures.cancelled)
        workers.wrap(module, "wait", futures.wait)
        workers.wrap(module, "as_completed", futures.as_completed)

    def patch_asyncio(asyncio: Any) -> None:
        def wrap_future(real: Any, future: Any, *, loop: Any = None) -> Any:
            loop = loop or asyncio.events._get_running_loop()
            is_awaited = isinstance(loop, asyncio.BaseEventLoop) and not asyncio.isfuture(future)
            if is_awaited and workers.count and workers.tape.is_games():
                jobs = vars(loop).get("_crafter_debug_jobs") or _AwaitedJobs(workers, loop)
                future = jobs.stand_in_for(future)
            return real(future, loop=loop)

        for owner in (asyncio, asyncio.futures):
            patches.wrap(owner, "wrap_future", wrap_future)

    patches.after_import("concurrent.futures", patch)
    patches.after_import("asyncio", patch_asyncio)


class _Futures:
    """Stands in for the functions of `concurrent.futures`. A future is taped by its place."""

    def __init__(self, workers: Workers, module: Any) -> None:
        self._workers = workers
        self._module = module
        self._done, self._running = module.Future.done, module.Future.running
        self._exception = module.Future.exception
        # By id: those that were cancelled on the tape, and had begun by then in the replay.
        self._cancelled: dict[int, object] = {}

    def _is_done(self, future: Any) -> bool:
        return id(future) in self._cancelled or bool(self._done(future))

    def cancel(self, real: Callable[[Any], bool], future: Any) -> bool:
        def agrees(was_cancelled: bool) -> bool:
            if was_cancelled and not real(future):
                self._cancelled[id(future)] = future
            return was_cancelled or self._running(future) or self._is_done(future)

        def live() -> bool:
            return id(future) in self._cancelled or real(future)

        return self._workers.ask("Future.cancel()", live, agrees)

    def cancelled(self, real: Callable[[Any], bool], future: Any) -> bool:
        return id(future) in self._cancelled or real(future)

    def _ask_if_done(self, source: str, future: Any, live: Callable[[], bool]) -> bool:
        return self._workers.ask(source, live, lambda was: not was or self._is_done(future))

    def done(self, real: Any, future: Any) -> bool:
        return self._ask_if_done("Future.done()", future, lambda: self._is_done(future))

    def running(self, real: Callable[[Any], bool], future: Any) -> bool:
        def has_begun(was_running: bool) -> bool:
            return not was_running or real(future) or self._is_done(future)

        return self._workers.ask("Future.running()", lambda: real(future), has_begun)

    def outcome(self, real: Any, future: Any, /, timeout: float | None = None) -> Any:
        def live() -> bool:
            try:
                with contextlib.suppress(self._module.CancelledError):
                    self._exception(future, timeout)
            except TimeoutError:
                return False
            return True

        if id(future) in self._cancelled:
            raise self._module.CancelledError
        if timeout is None or self._ask_if_done("Future.result()", future, live):
            return real(future)
        raise TimeoutError

    def wait(self, real: Any, /, fs: Iterable[Any], *args: Any, **named: Any) -> Any:
        futures = [*dict.fromkeys(fs)]

        def live() -> list[int]:
            done = real(futures, *args, **named).done
            return [at for at, future in enumerate(futures) if future in done]

        def have_come(places: list[int]) -> bool:
            return all(at < len(futures) and self._is_done(futures[at]) for at in places)

        done = {futures[at] for at in self._workers.ask("futures.wait()", live, have_come)}
        return self._module._base.DoneAndNotDoneFutures(done, {x for x in futures if x not in done})

    def as_completed(
        self, real: Any, /, fs: Iterable[Any], timeout: float | None = None
    ) -> Iterator[Any]:
        left = dict(enumerate(dict.fromkeys(fs)))
        places, total = {id(future): at for at, future in left.items()}, len(left)
        completed = functools.cache(lambda: real([*left.values()], timeout))

        def live() -> int:
            try:
                return next(at for x in completed() if (at := places[id(x)]) in left)
            except TimeoutError:
                return _TIMED_OUT

        def has_come(at: int) -> bool:
            return at == _TIMED_OUT or (at in left and self._is_done(left[at]))

        while left:
            if (at := self._workers.ask("as_completed()", live, has_come)) == _TIMED_OUT:
                raise TimeoutError(f"{len(left)} (of {total}) futures unfinished")
            yield left.pop(at)


class _AwaitedJobs:
    """The futures that one asyncio loop awaits. It hears of each on the same turn in every run."""

    def __init__(self, workers: Workers, loop: Any) -> None:
        self._workers = workers
        self._loop = loop
        self._numbers = itertools.count()
        self._jobs: dict[int, tuple[Any, Any]] = {}  # each future, and the one that the loop has
        self._process_events = loop._process_events
        loop._crafter_debug_jobs = self
        loop._process_events, loop._run_once = self._after_select, self._run_once
        for name in ("_process_events", "_run_once"):
            note_lasting(target_name(loop, name))

    def stand_in_for(self, future: Any) -> Any:
        stand_in = type(future)()
        self._jobs[next(self._numbers)] = future, stand_in
        stand_in.add_done_callback(lambda done: done.cancelled() and future.cancel())
        future.add_done_callback(lambda done: self._loop._write_to_self())
        return stand_in

    def _run_once(self) -> None:
        """A job that was done early in a replay has woken the loop too early."""
        is_due = self._workers.tape.replaying or any(x.done() for x, _ in self._jobs.values())
        if self._jobs and is_due:
            self._loop._write_to_self()
        type(self._loop)._run_once(self._loop)

    def _after_select(self, events: object) -> None:
        self._process_events(events)
        jobs = self._jobs

        def live() -> list[int]:
            return [number for number, (future, _) in jobs.items() if future.done()]

        def have_come(numbers: list[int]) -> bool:
            return all(number in jobs and jobs[number][0].done() for number in numbers)

        for number in self._workers.ask("run_in_executor()", live, have_come) if jobs else ():
            future, stand_in = jobs.pop(number)
            if future.cancelled() or stand_in.cancelled():
                stand_in.cancel()
            elif (error := future.exception()) is not None:
                stand_in.set_exception(error)
            else:
                stand_in.set_result(future.result())
