"""Joins an engine to the session. Under `run` it pumps and gates at each presented frame."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from threading import get_ident
from time import perf_counter
from typing import Any

from .._core import dispatch
from .._core.core import Core
from .._core.drawing.draw_log import DrawLog
from .._core.loop.clock import NOMINAL_FRAME, SECOND, GameClock, PlayTime
from .._core.loop.inputs import Device, Inputs
from .._core.loop.pump import KEEP_ALIVE
from .._core.loop.tape_hooks import Tape
from .._core.pictures import hold
from .._core.requests.inbox import Inbox
from .._core.requests.tasks import WaitFor, Waiting
from .._core.subscribers import Subscribers
from .._engines.base import Adapter, Hotkey, Picture, is_version_1
from .._engines.loaded import ADAPTERS
from .._platform.patches import Patches
from .signals import after_handlers

_TICKS_FOR_A_SIGNAL = 2  # Its handler may post an event that sets a flag.
_TIMED_FRAMES = 240
_MOST_PARTS = 8  # of one frame, shown with an update each
# A loop that polls for events this often and draws nothing is a menu that waits for a key.
_IDLE_POLLS, _IDLE_TIME, _IDLE_SPINS = 10, SECOND // 4, 1_000


class FrameDriver:
    """The frame hook: it turns the frames that an engine presents into sync points and ticks.

    It is the `Loop` of every adapter, and the core's `EnginePort`. Only the game's thread uses it.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self._gate = core.gate
        self._pump = core.pump
        self._events = core.tick_events
        self._drawn_frames = core.drawn_frames
        self._timer = core.work_timer
        self.patches = Patches()
        self.headless = False
        self.clock: GameClock | None = None
        self.play_time: PlayTime | None = None
        self.thread = get_ident()
        self.inputs = Inputs(core.tick_events, self.device)
        #: The one that presented last.
        self.adapter: Adapter | None = None
        self.expect_frames: Callable[[], None] = lambda: None
        self.on_hotkey: Callable[[Hotkey], None] | None = None
        #: Called with each adapter, once the game has imported its engine.
        self.attached: Subscribers[Callable[[Adapter], None]] = Subscribers()
        #: Called with a sentence, when a signal or the window asks a game that is held to end.
        self.asked_to_end: Subscribers[Callable[[str], None]] = Subscribers()
        #: Called at the first sync point of a recorded loop that has no engine.
        self.found_no_engine: Subscribers[Callable[[], None]] = Subscribers()
        self._is_framing = False
        self._polls = 0  # since the last frame
        self._parts = 0
        self._is_idle = False
        self._presented_at = 0
        self._latest: deque[tuple[int, int]] = deque(maxlen=_TIMED_FRAMES)  # game times and ticks
        # A picture that presenting would lose can be read while `_is_fresh`, and is `_kept` after.
        self._is_fresh = False
        self._kept: object = None
        self._wants_picture = False

    @property
    def tape(self) -> Tape | None:
        return self._core.tape

    def drive_game(self, *, headless: bool) -> None:
        """Under `run`, before the game starts: its frames are to be its ticks."""
        self.headless = headless
        self._gate.expect_hook()

    def use_hotkeys(self, on_hotkey: Callable[[Hotkey], None]) -> None:
        """Call before the game imports its engine."""
        self.on_hotkey = on_hotkey

    def ticks_a_second(self) -> int:
        """Of late, and by the game's clock, which a seek or a change of speed does not hurry."""
        latest = self._latest.copy()
        now, tick = latest[-1] if latest else (0, 0)
        earlier = [(then, at) for then, at in latest if then < now and at < tick]
        if not earlier:
            return round(SECOND / NOMINAL_FRAME)
        then, at = next((x for x in earlier if now - x[0] <= SECOND), earlier[-1])
        return max(round((tick - at) * SECOND / (now - then)), 1)

    def use_clock(self, clock: GameClock, before_frames: Callable[[], None]) -> None:
        """The game's time is `clock`'s. `before_frames` is called once it is about to draw."""
        self.clock, self.play_time = clock, PlayTime(clock, self._gate)
        self.expect_frames = before_frames

    def begin_without_engine(self) -> None:
        """The thread that has come to a sync point is the game's."""
        self.thread = get_ident()
        for subscriber in self.found_no_engine.all:
            subscriber()

    def release(self) -> None:
        """Let go of the engine, which may hold the game's objects."""
        self.adapter = None

    def watch_for(self, package: str, before: Callable[[], None] = lambda: None) -> None:
        def attach(module: Any) -> None:
            before()
            adapter = ADAPTERS[package](self, module)
            self.adapter = self.adapter or adapter
            self._core.use_engine(self)
            self._core.drawn_frames.use_engine(self._open_draw_log)
            for subscriber in self.attached.all:
                subscriber(adapter)

        self.patches.after_import(package, attach)

    def _open_draw_log(self) -> DrawLog | None:
        return self.adapter.open_draw_log() if self.adapter else None

    def device(self) -> Device:
        assert self.adapter is not None
        return self.adapter.device

    def after_fork_in_child(self) -> None:
        """In a forked child: even what it bound by name must leave the core alone."""
        self.patches.undo()
        self.thread = 0
        self._pump.after_fork_in_child()

    def gates_itself(self) -> bool:
        return not self._gate.gated_by_engine()

    def after_sync_points(self, callback: Callable[[], None]) -> None:
        self._events.subscribe_to_sync(lambda has_picture: None, callback)

    # What adapters report

    def present(self, adapter: Adapter, flip: Callable[[], object]) -> None:
        clock = self.clock
        if self._pump.idle_owner_id == get_ident() or self._follow_frames():
            # One that comes with neither a poll for events nor a wait is a part of the last.
            has_looped = self._polls or (clock is not None and clock.has_waited)
            self._parts = _MOST_PARTS if has_looped else self._parts - 1
            if has_looped or self._parts < 0:
                self.adapter, self._is_idle = adapter, False
                self._frame(adapter, flip)
                self._presented_at = clock.now() if clock else 0
                return
        elif self._pump.is_inside():  # A command has redrawn.
            self.keep_picture(adapter)
        if self._pump.idle_owner_id == get_ident():
            with self._timer.suspended():  # It may wait for the screen.
                flip()
        else:
            flip()

    def _follow_frames(self) -> bool:
        """Under `run`, the app is owned by the thread that presents: a loading screen's, first."""
        if self._pump.owner is None:
            self.expect_frames()
        elif self.gates_itself() or self._is_framing or not self._pump.take_over():
            return False
        self.thread = get_ident()
        return True

    def polled(self, adapter: Adapter) -> None:
        if self.clock is None or self.clock.held:
            return
        self._polls += 1
        if self._polls < _IDLE_POLLS and not self._is_idle:
            return
        is_long = self.clock.now() - self._presented_at >= _IDLE_TIME
        if self.tape is not None:
            is_long = self.tape.read("idle", lambda: is_long)
        if self._is_idle or is_long or self._polls >= _IDLE_SPINS:
            self._is_idle = True
            self.idle(adapter)

    def idle(self, adapter: Adapter) -> None:
        if self._pump.is_for_caller() and not self.gates_itself():
            self._frame(adapter, None)

    def keep_picture(self, adapter: Adapter) -> None:
        if read := adapter.picture():
            self._kept = hold(read())

    def _frame(self, adapter: Adapter, flip: Callable[[], object] | None) -> None:
        clock = self.clock
        if driven := self._gate.gated_by_engine():
            self._timer.end(perf_counter())
            self._gate.note_hook_call()
        if clock is not None:
            clock.hold()
            if self.on_hotkey is not None:
                self._latest.append((clock.now(), self._gate.tick))
        try:
            self._is_framing = True
            self._core.names.set_polling(flip is None and not is_version_1(self.tape))
            if self._drawn_frames.followers:
                self._drawn_frames.end_frame()
            if driven:
                began = perf_counter()
                self._events.fire_sync_begin(True)
                if clock is not None:  # Or checks and checkpoints would lower the frame rate.
                    clock.take_from_wait(int((perf_counter() - began) * SECOND))
                flip = self._await_tick(adapter, flip)
                self._events.fire_sync_end()
            elif self._gate.run_state.is_fast_forwarding:
                self._kept = None  # It is not flipped, and so can still be read.
            elif self._wants_picture or (self._is_replaying() and adapter.is_picture_fleeting()):
                self._wants_picture = False
                self.keep_picture(adapter)
        finally:
            self._is_framing = False
            self._core.names.set_polling(False)
            if clock is not None:
                clock.release()
        self._polls = 0
        # A window's flip may wait for the screen.
        if flip is not None and not self._gate.run_state.is_fast_forwarding:
            flip()
        if driven:
            self._timer.begin_frame()
        adapter.begin_frame()

    def _await_tick(
        self, adapter: Adapter, flip: Callable[[], object] | None
    ) -> Callable[[], object] | None:
        """Returns once a tick may begin, with `flip` if that is still to do."""
        pump = self._pump
        if flip is not None:
            self._kept, self._is_fresh = None, True
        try:
            pump.pump(0)
        finally:
            self._is_fresh = False
        if pump.advance():
            return flip
        if flip is not None:
            if adapter.is_picture_fleeting():
                self.keep_picture(adapter)
            flip()
        self.serve_until(pump.advance)
        return None

    def serve_until(self, done: Callable[[], bool]) -> None:
        """Serve requests and the window, while the game's own code stands still."""
        if self._serve_a_while(done):  # The next step often comes at once, and is spared this.
            signals: list[str] = []
            with after_handlers(signals.append):
                while self._serve_a_while(done):
                    if signals:
                        self._step_for_signal(signals.pop())

    def _step_for_signal(self, signal: str) -> None:
        """By a step, so that a game which does not end stays paused."""
        core = self._core
        self._tell_of_end(f"The game was sent {signal}.")
        if core.run_state.has_ended():
            core.pump.request_quit()
        else:
            core.timeline.add(
                "quit", f"{signal} came, and the game gets {_TICKS_FOR_A_SIGNAL} ticks"
            )
            step = {"token": core.token, "op": "step", "params": {"count": _TICKS_FOR_A_SIGNAL}}
            dispatch.handle(core, step, Inbox(), None)

    def _serve_a_while(self, done: Callable[[], bool]) -> bool:
        """False once it is over."""
        if done() or self._core.requests.closed:
            return False
        if self.clock is not None:
            self.clock.forget_reads()
        self._pump.pump(KEEP_ALIVE)
        if not self._gate.is_closed():
            return not done()
        self.keep_alive()
        return True

    def keep_alive(self) -> None:
        if self.adapter is not None and self.adapter.keep_alive():
            self._close_asked()

    def _tell_of_end(self, cause: str) -> None:
        for subscriber in self.asked_to_end.all:
            subscriber(cause)

    def _close_asked(self) -> None:
        if self._core.run_state.has_ended():
            self._core.pump.request_quit()
        elif not self._core.pump.quit_requested:
            self._tell_of_end("The game's window was closed.")
            self._core.timeline.add("quit", "the window was asked to close")
            self._core.resume()

    # What the core asks

    def size(self) -> tuple[int, int] | None:
        return self.adapter.size() if self.adapter else None

    def names(self) -> dict[str, Any]:
        return self.adapter.names() if self.adapter else {}

    def send_close(self) -> bool:
        if self.adapter is None or self.clock is None:
            return False
        self.adapter.send_close()
        return not self.gates_itself()

    def capture(self) -> Picture | None:
        adapter, kept, run_state = self.adapter, self._kept, self._core.run_state
        read = adapter.picture() if adapter else None
        if adapter is None or read is None:
            return None if kept is None else lambda: kept
        if self._is_fresh or not adapter.is_picture_fleeting():
            return read
        is_held = run_state.has_ended() or run_state.is_at_line() or self._is_replaying()
        if self.gates_itself() and not is_held:
            return self._at_next_flip
        return read if kept is None else lambda: kept

    def _is_replaying(self) -> bool:
        """Then a loop that gates itself is held inside its calls, and does not draw if paused."""
        return self.tape is not None and self.tape.replaying

    def _at_next_flip(self) -> Waiting[object]:
        self._wants_picture = True
        while self._wants_picture:
            yield WaitFor.NEXT_FRAME
        return self._kept
