"""Tapes whether a thread or a process has ended, an event is set, or a pipe has a message."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from ..._platform.patches import Patches
from .workers import Workers

_SETS = "_crafter_debug_sets"


def record_worker_states(workers: Workers, patches: Patches) -> None:
    def wrap_test(owner: type, name: str, awaited: bool, is_now: Callable[[Any], bool]) -> None:
        """For a method that gives a truth value, of which a replay must wait for `awaited`."""
        source = f"{owner.__name__}.{name}()"

        def test(real: Callable[..., bool], subject: Any, /, *args: Any, **named: Any) -> bool:
            live = functools.partial(real, subject, *args, **named)
            return workers.ask(source, live, lambda x: x != awaited or is_now(subject) == awaited)

        workers.wrap(owner, name, test)

    def wrap_wait(owner: type, name: str, is_over: Callable[[Any], bool]) -> None:
        """For a method that gives nothing, whether its time ran out or not."""

        def wait(real: Any, subject: Any, /, timeout: float | None = None) -> None:
            def live() -> bool:
                real(subject, timeout)
                return is_over(subject)

            if timeout is None:
                real(subject)
            else:
                workers.ask(f"{owner.__name__}.{name}()", live, lambda x: not x or is_over(subject))

        workers.wrap(owner, name, wait)

    def wrap_worker(owner: Any) -> None:
        is_alive = owner.is_alive
        wrap_test(owner, "is_alive", False, is_alive)
        wrap_wait(owner, "join", lambda worker: not is_alive(worker))

    def wrap_acquire(owner: Any) -> None:
        """Waiting for it takes it."""
        acquire = owner.acquire
        wrap_test(owner, "acquire", True, lambda semaphore: acquire(semaphore, False))

    def patch_processes(module: Any) -> None:
        wrap_worker(owner := module.BaseProcess)
        holder = type("Process", (), {"exitcode": owner.exitcode.fget})

        def exit_code(real: Any, process: Any) -> Any:
            live = functools.partial(real, process)
            return workers.ask("Process.exitcode", live, lambda x: x is None or live() is not None)

        workers.wrap(holder, "exitcode", exit_code)
        patches.set(owner, "exitcode", property(vars(holder)["exitcode"]))

    def patch_process_events(module: Any) -> None:
        is_set = module.Event.is_set
        for name in ("is_set", "wait"):
            wrap_test(module.Event, name, True, is_set)

    def patch_pipes(module: Any) -> None:
        owner = module._ConnectionBase
        wrap_test(owner, "poll", True, owner.poll)

    def patch_pools(module: Any) -> None:
        is_ready = module.ApplyResult.ready

        def get(real: Any, result: Any, /, timeout: float | None = None) -> Any:
            def live() -> bool:
                result.wait(timeout)
                return bool(is_ready(result))

            if workers.ask("AsyncResult.get()", live, lambda x: not x or is_ready(result)):
                return real(result)
            raise module.TimeoutError

        wrap_test(module.ApplyResult, "ready", True, is_ready)
        wrap_wait(module.ApplyResult, "wait", is_ready)
        workers.wrap(module.ApplyResult, "get", get)

    wrap_worker(threading.Thread)
    wrap_acquire(threading.Semaphore)
    _record_events(workers, patches)
    patches.after_import("multiprocessing.process", patch_processes)
    patches.after_import("multiprocessing.synchronize", patch_process_events)
    patches.after_import("multiprocessing.connection", patch_pipes)
    patches.after_import("multiprocessing.pool", patch_pools)


def _record_events(workers: Workers, patches: Patches) -> None:
    """The tape has how often an event had been set, since a replay may clear two sets at once."""

    def count_set(real: Any, event: threading.Event) -> None:
        if workers.count:
            vars(event)[_SETS] = sets_of(event) + 1
        real(event)

    def sets_of(event: threading.Event) -> int:
        return int(vars(event).get(_SETS, 1))

    def test(real: Any, event: threading.Event, /, *args: Any, **named: Any) -> bool:
        def live() -> int:
            return sets_of(event) if real(event, *args, **named) else 0

        return bool(workers.ask("Event.is_set()", live, lambda sets: sets_of(event) >= sets))

    patches.wrap(threading.Event, "set", count_set)
    for name in ("is_set", "wait"):
        workers.wrap(threading.Event, name, test)
