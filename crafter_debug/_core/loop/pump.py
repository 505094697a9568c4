"""What the owning thread does between frames and between ticks."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import get_ident
from time import perf_counter
from typing import TypeVar

from ..._discovery.vitals import FRAME, RING, SERVING_UNTIL, TICK
from ..._protocol.limits import MAX_STEPS_PER_FRAME
from ..evaluation.expressions import Scope
from ..evaluation.name_resolver import NameResolver
from ..gate import Gate
from ..profiling.work_timer import WorkTimer
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.tasks import Tasks
from .gil_yield import GilYielder
from .tick_events import TickEvents

T = TypeVar("T")

KEEP_ALIVE = 0.05  # seconds between two polls of a paused window
# A signal that comes just before a sleep does not end it, nor does any on Windows. Its handler runs
# only afterwards, so no sleep may be long.
_LONGEST_SLEEP = 0.1
_IDLE_SAMPLE = 8  # Timing every idle pump would add a sixth to its cost.
_SECONDS_WHEN_RUNNING = 0.002
_SECONDS_WHEN_PAUSED = 0.05  # A paused window must still answer its user.


class Pump:
    """Serves the queued requests once a frame, admits ticks, and fires their events.

    The thread that pumps first is the *owning thread*. Only it writes these fields. Others may
    read the public ones.
    """

    def __init__(
        self,
        gate: Gate,
        requests: PendingRequests,
        tasks: Tasks,
        events: TickEvents,
        names: NameResolver,
        run: Callable[[Request], None],
        gil_yielder: GilYielder,
        timer: WorkTimer,
    ) -> None:
        self._timer = timer
        self._gate = gate
        self._run_state = gate.run_state
        self._lock = gate.lock
        self._requests = requests
        self._mailbox = requests.mailbox
        self._deferred_steps = requests.deferred_steps
        self._tasks = tasks
        self._active = tasks.active
        self._events = events
        self._watchers, self._before_tick = events.end.all, events.begin.all
        self._periodic = events.periodic.all
        self._names = names
        self._run = run
        self._gil_yielder = gil_yielder
        self._yield_due = 0.0

        self.owner: threading.Thread | None = None
        # The owner's id while it is outside the library: one comparison then rules out a
        # first pump, a second thread and a nested pump.
        self.idle_owner_id: int | None = None
        self._watched_tick = 0
        self._noted_in = -1
        #: The frame in which a request last changed the app.
        self.mutated_in = -1
        self.quit_requested = False
        self._fetchers: list[Callable[[], bool]] = []
        #: False where the client is on this very thread, so that no request could come.
        self.may_wait = True
        #: To run once the request at hand is answered.
        self.afterwards: list[Callable[[], object]] = []
        #: Goes up whenever a client's code may have run.
        self.client_code_runs = 0
        #: Whether the pump that is at work has waited for requests.
        self.has_slept = False
        self.costs: deque[float] = deque(maxlen=RING)

    def add_fetcher(self, fetch: Callable[[], bool]) -> None:
        """`fetch` tries briefly to take in a request on this thread, and says whether it did."""
        self._fetchers.append(fetch)

    def _fetch(self) -> bool:
        return any(fetch() for fetch in self._fetchers)

    def request_quit(self) -> None:
        self.quit_requested = True

    def withdraw_quit(self) -> None:
        self.quit_requested = False

    def note_client_code(self) -> None:
        """A client's code has run outside a pump."""
        self.client_code_runs += 1

    def never_wait(self) -> None:
        """For a session whose client is on the owning thread."""
        self.may_wait = False

    def pump(self, wait: float) -> None:
        if get_ident() != self.idle_owner_id and not self._claim():
            return
        gate, page = self._gate, self._run_state.page
        gate.frame = frame = gate.frame + 1
        page[frame % RING] = began = perf_counter()
        page[FRAME] = frame
        page[TICK] = gate.tick
        if self._timer.is_in_loops_tick:
            self._timer.end(began)
        is_idle = not (self._active or self._deferred_steps or wait)
        if self._mailbox or self._watchers or not (is_idle or self._tasks.only_step()):
            began += self._work(began, wait)
            self.costs.append(perf_counter() - began)
        elif frame % _IDLE_SAMPLE == 1:
            self.costs.extend([perf_counter() - began] * _IDLE_SAMPLE)
        if self._periodic and frame % _IDLE_SAMPLE == 1:
            self._events.fire_periodic()
        if began > self._yield_due:
            self._yield_due = self._gil_yielder.maybe_yield(began)

    def advance(self) -> bool:
        timer = self._timer
        if timer.is_in_loops_tick:
            timer.end(perf_counter())
        if self._watchers:
            self._between_ticks()
        gate = self._gate
        gate.is_admitting = True
        if self._run_state.paused:
            gate.is_admitting = False
            if not gate.take(1):
                return False
        else:
            gate.tick += 1
            gate.is_admitting = False
        if gate.gated_by != "hook":  # That begins the timer itself, after its flip.
            timer.begin(1)
        return True

    def take_steps(self, most: int = MAX_STEPS_PER_FRAME) -> int:
        if self._timer.is_in_loops_tick:
            self._timer.end(perf_counter())
        if self._watchers:
            self._between_ticks()
        ticks = self._gate.take_batch(1 if self._watchers else most)
        if ticks and self._gate.gated_by != "hook":
            self._timer.begin(ticks)
        return ticks

    def is_inside(self) -> bool:
        """Whether the caller is code that the pump or the gate is running."""
        return self.idle_owner_id is None and self.owner is threading.current_thread()

    @contextlib.contextmanager
    def inside(self) -> Iterator[None]:
        """For the game's thread to run code as a request's is run, even before its first pump."""
        earlier = self.owner, self.idle_owner_id
        self.owner, self.idle_owner_id = threading.current_thread(), None
        try:
            yield
        finally:
            self.owner, self.idle_owner_id = earlier

    def call_inside(self, function: Callable[..., T], arguments: Iterable[object]) -> T:
        """As within `inside`, at a fraction of its cost."""
        if self.owner is None:
            with self.inside():
                return function(*arguments)
        earlier, self.idle_owner_id = self.idle_owner_id, None
        try:
            return function(*arguments)
        finally:
            self.idle_owner_id = earlier

    def serve_in_place(self, keep_alive: Callable[[], None]) -> None:
        """While `inside`, in the middle of a frame: until the game may go on."""
        gate, polled_at = self._gate, perf_counter()
        self._run_state.page[TICK] = gate.tick
        while True:
            self._run_state.page[SERVING_UNTIL] = perf_counter() + KEEP_ALIVE
            self._serve(new_frame=False)
            if not gate.is_closed() or self.quit_requested or self._requests.closed:
                return
            if (self._run_state.is_seeking() or not self._mailbox) and not self._fetch():
                self._requests.wakeup.wait(KEEP_ALIVE)
            if perf_counter() - polled_at > KEEP_ALIVE:
                polled_at = perf_counter()
                keep_alive()

    def take_over(self) -> bool:
        """Make this thread the owner, unless the one that is has work in hand."""
        with self._lock:
            if self.idle_owner_id is None and self.owner is not None:
                return False
            self.owner, self.idle_owner_id = threading.current_thread(), get_ident()
            return True

    def after_fork_in_child(self) -> None:
        """In a forked child: no thread there is the owner, and the page is the parent's."""
        self.owner, self.idle_owner_id = threading.Thread(), None
        self._run_state.after_fork_in_child()

    def start_again(self) -> None:
        """In a woken checkpoint, which has no clients."""
        self._fetchers.clear()
        self.afterwards.clear()
        self.quit_requested, self.mutated_in = False, -1

    def is_for_caller(self) -> bool:
        """Whether a pump here and now would do its work."""
        return self.owner is None or self.idle_owner_id == get_ident()

    def _claim(self) -> bool:
        with self._lock:
            if self.owner is None:
                self.owner, self.idle_owner_id = threading.current_thread(), get_ident()
                return True
        if self.owner.ident != get_ident():
            raise RuntimeError(
                f"pump() was called on thread {threading.current_thread().name!r}, but "
                f"{self.owner.name!r} pumped first and owns the app. Pump from that thread only."
            )
        return False

    def _between_ticks(self) -> None:
        is_due = self._gate.tick != self._watched_tick or self._before_tick
        if is_due and (owner := self.idle_owner_id) == get_ident():
            try:
                self.idle_owner_id = None
                self._watch()
                self._prepare_tick()
            finally:
                self.idle_owner_id = owner
                self._do_afterwards()

    def _prepare_tick(self) -> None:
        if self._before_tick and not self._gate.is_closed():
            self._events.fire_begin()

    def _watch(self, *, anyway: bool = False) -> None:
        """Show the tick that has just finished to the watchers, once."""
        tick = self._gate.tick
        self.client_code_runs += 1
        if tick != self._watched_tick or anyway:
            self._watched_tick = tick
            if self._watchers:
                self._events.fire_end(Scope(self._names))

    def _work(self, began: float, wait: float) -> float:
        """Returns the time spent asleep."""
        gate, owner = self._gate, self.idle_owner_id
        try:
            self.idle_owner_id = None
            # The gate cannot see the ticks of a running host that never calls advance().
            self._watch(anyway=not (self._run_state.paused or gate.sees_ticks()))
            self._serve(new_frame=True)
            slept = self._wait_for_requests(began + wait) if wait and self.may_wait else 0.0
            if self._before_tick:
                self._prepare_tick()
            if gate.gated_by == "nobody" and self._watchers and not self._run_state.paused:
                self._timer.begin(0)  # To the watchers, this frame is a tick.
            return slept
        finally:
            self.idle_owner_id, self.has_slept = owner, False
            if self.afterwards:
                self._do_afterwards()

    def _serve(self, *, new_frame: bool) -> None:
        began = perf_counter()
        self._tasks.poll(new_frame=new_frame)
        while (self._mailbox or self._deferred_steps) and (request := self._requests.next_queued()):
            if self._noted_in != self._gate.frame:
                self._noted_in = self._gate.frame
                self._names.note_pumping_module()
            self._run(request)
            self._do_afterwards()
            if self.mutated_in == self._gate.frame and self._tasks.owe_a_frame():
                break  # A picture of the change is due before anything else happens.
            if perf_counter() - began >= (
                _SECONDS_WHEN_PAUSED if self._run_state.paused else _SECONDS_WHEN_RUNNING
            ):
                break

    def _do_afterwards(self) -> None:
        while self.afterwards:
            self.afterwards.pop(0)()

    def _wait_for_requests(self, until: float) -> float:
        slept = 0.0
        while self._may_sleep() and (now := perf_counter()) < until:
            if self._run_state.is_seeking() or not (self._mailbox or self._deferred_steps):
                self._run_state.page[SERVING_UNTIL] = until
                try:
                    if not self._fetch():
                        self._requests.wakeup.wait(min(until - now, _LONGEST_SLEEP))
                finally:
                    self._run_state.page[SERVING_UNTIL] = woke_at = perf_counter()
                slept, self.has_slept = slept + woke_at - now, True
            if self._run_state.paused:
                self._serve(new_frame=False)
        return slept

    def _may_sleep(self) -> bool:
        if self.quit_requested or self._requests.closed or self.afterwards:
            return False
        return self._gate.is_closed() and not self._tasks.owe_a_frame()
