"""The game's threads and worker processes, and how a replay is made to agree about them.

Workers run for real in a replay too, at their own pace. What the game's thread learns of them is on
the tape. Where the tape says that something had happened, the replay waits until it has. Where it
says that it had not, the game is told so, whatever the worker has done meanwhile.
"""

from __future__ import annotations

import functools
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, sleep  # Taken before the game's clock is put in their place.
from typing import Any, TypeVar

from ..._core.loop.tape_hooks import MISSING
from ..._platform.code_origin import (
    games_other_threads,
    is_apps,
    is_our_thread,
    is_plumbing,
    outward,
)
from ..._platform.patches import Patches, patches_for_caller
from ..game_tape import GameTape

T = TypeVar("T")

_SECONDS_FOR_A_WORKER = 60.0
_SECONDS_WITH_NO_WORKER = 1.0  # What a process has sent may still be on its way.
_FIRST_NAP, _LONGEST_NAP = 0.000_05, 0.01
_MOST_NAMED, _MOST_REMEMBERED = 3, 1_000


@dataclass
class _Life:
    """The ticks on which one of the game's threads has been alive in this process."""

    thread: weakref.ref[threading.Thread]
    name: str
    first_tick: int
    last_tick: int


class Workers:
    """Knows which workers the game has started, and passes its questions through the tape."""

    def __init__(self, tape: GameTape, current_tick: Callable[[], int], patches: Patches) -> None:
        self.tape = tape
        self._current_tick = current_tick
        self._patches = patches
        #: How many the game's thread has started. Until the first, nothing goes on the tape.
        self.count = 0
        self._lives: deque[_Life] = deque(maxlen=_MOST_REMEMBERED)
        self._alive: list[_Life] = []  # at the last sync point, or started since
        self._is_asking = False
        self._has_given_up = False
        patches.wrap(threading.Thread, "start", self._start)
        patches.after_import(
            "multiprocessing.process", lambda x: patches.wrap(x.BaseProcess, "start", self._start)
        )

    def _start(self, start: Callable[[Any], None], worker: Any) -> None:
        if self.tape.is_games() and not is_our_thread(worker.name):
            caller = next((x for x in outward(sys._getframe()) if not is_plumbing(x)), None)
            if caller is not None and is_apps(caller):  # An engine's depend on its devices.
                self.count += 1
                if isinstance(worker, threading.Thread):
                    tick = self._current_tick()
                    self._lives.append(life := _Life(weakref.ref(worker), worker.name, tick, tick))
                    self._alive.append(life)
                    self.tape.has_had_thread = self._has_had_thread
        start(worker)

    def _has_had_thread(self) -> bool:
        had_one, tick = bool(self._alive), self._current_tick()
        for life in self._alive:
            life.last_tick = tick
        self._alive = [x for x in self._alive if (thread := x.thread()) and thread.is_alive()]
        return had_one

    @patches_for_caller
    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """Like `Patches.wrap`, but only for the calls that the game's own thread and code make."""
        original, tape = getattr(owner, name), self.tape

        @functools.wraps(original)
        def call(*args: Any, **named: Any) -> Any:
            if self.count and tape.is_on_games_thread() and not self._is_asking:
                caller = sys._getframe().f_back
                if caller is not None and is_apps(caller):
                    self._is_asking = True
                    try:
                        return wrapper(original, *args, **named)
                    finally:
                        self._is_asking = False
            return original(*args, **named)

        self._patches.set(owner, name, call)

    def ask(self, source: str, live: Callable[[], T], has_come: Callable[[T], object]) -> T:
        """The answer to a question. `has_come` tells whether a taped one is true by now."""
        if not self.tape.is_games():
            return live()
        taped = self.take(source)
        if taped is MISSING or not self.wait_for(lambda: has_come(taped), source):
            taped = live()
        self.tape.note(source, taped)
        return taped  # type: ignore[no-any-return]

    def take(self, source: str) -> Any:
        return MISSING if self._has_given_up else self.tape.take(source)

    def wait_for(self, condition: Callable[[], object], source: str) -> bool:
        """If it does not come, the run has diverged, and the game is told the truth from now on."""
        if self.wait_a_while(condition, _SECONDS_FOR_A_WORKER):
            return True
        self._has_given_up = True
        self.tape.diverge(f"no worker did what {source} had shown on the tape")
        return False

    def wait_a_while(self, condition: Callable[[], object], seconds: float) -> bool:
        began, nap = monotonic(), _FIRST_NAP
        while not condition():
            waited = monotonic() - began
            if waited > seconds or (waited > _SECONDS_WITH_NO_WORKER and not _is_any_alive()):
                return bool(condition())
            sleep(nap := min(1.5 * nap, _LONGEST_NAP))
        return True

    def describe_cause(self, tick: int) -> str | None:
        """For a divergence at that tick: a sentence on the threads that may have caused it."""
        latest = [x for x in self._lives.copy() if x.first_tick <= tick][::-1]
        alive = [x for x in latest if tick <= x.last_tick + 1]
        unseen = "What a thread writes to the game's state is not on the tape."
        if alive:
            names = ", ".join(repr(x.name) for x in alive[:_MOST_NAMED])
            names += " and others" * (len(alive) > _MOST_NAMED)
            were = f"threads {names} were" if len(alive) > 1 else f"thread {names} was"
            return f"The game's {were} alive then. {unseen}"
        if latest:
            began = latest[0].first_tick
            return f"The game had started the thread {latest[0].name!r} at tick {began}. {unseen}"
        return None


def _is_any_alive() -> bool:
    processes = sys.modules.get("multiprocessing.process")
    return bool(games_other_threads() or (processes and processes.active_children()))
