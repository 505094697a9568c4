"""The run state: its table, and that all who report it agree."""

import math
import threading

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support import PATIENCE, Local, error, result

import crafter_debug as debug
from crafter_debug._core import gate as gate_module
from crafter_debug._core.run_state import TRANSITIONS, Event, State
from crafter_debug._discovery.vitals import CRASHED, EXITED, Vitals

LINE = {"file": "game.py", "line": 3, "function": "update", "source": "x += 1"}


class Game(RuleBasedStateMachine):
    """A real session beside a model of it. The test plays the loop, the line hook and the seek."""

    def __init__(self):
        super().__init__()
        self.session = debug.Session("test", listen=False)
        self.host, self.core = Local(self.session), self.session._core
        self.run_state = self.core.run_state
        self.bottom, self.is_at_line, self.ending, self.is_seeking = "running", False, None, False
        self.ticks_left = 0

    def teardown(self):
        self.session.close()

    def is_free(self):
        return not (self.is_at_line or self.ending or self.is_seeking)

    @rule(by_client=st.booleans())
    def pause(self, by_client):
        result(self.host.send("pause")) if by_client else debug.pause()
        self.bottom = "paused"

    @rule()
    def resume(self):
        reply = self.host.send("resume")
        if self.ending:
            error(reply, "failed")
        else:
            result(reply)
            self.bottom = "running"

    @precondition(lambda self: self.is_free() and self.bottom != "stepping")
    @rule(count=st.integers(1, 3))
    def step(self, count):
        self.host.send("step", count=count)
        debug.pump()
        self.bottom, self.ticks_left = "stepping", count

    @precondition(lambda self: not (self.is_at_line or self.ending))
    @rule()
    def frame(self):
        before = self.host.world.ticks
        self.host.frame()
        may_tick = self.bottom == "running" or (self.bottom == "stepping" and self.ticks_left > 0)
        assert self.host.world.ticks - before == may_tick
        if self.bottom == "stepping":
            self.bottom = "stepping" if may_tick else "paused"
            self.ticks_left -= 1

    @precondition(lambda self: not self.is_at_line)
    @rule()
    def stop_at_line(self):
        self.run_state.stop_at_line(LINE)
        self.core.stop({"reason": "breakpoint", "message": "hit"}, gate_module.EVERYONE)
        self.bottom, self.is_at_line = "paused", True

    @precondition(lambda self: self.is_at_line)
    @rule()
    def leave_line(self):
        self.run_state.leave_line()
        self.is_at_line = False

    @rule()
    def begin_seek(self):
        self.run_state.begin_departure()
        self.is_seeking = True

    @precondition(lambda self: self.is_seeking)
    @rule()
    def refuse_seek(self):
        self.run_state.cancel_departure()
        self.is_seeking = False

    @precondition(lambda self: not (self.is_at_line or self.ending) and self.host.world.ticks > 1)
    @rule(has_crashed=st.booleans())
    def end(self, has_crashed):
        self.core.note_end(ValueError("boom") if has_crashed else SystemExit(), None, None)
        self.bottom, self.ending = "paused", "crashed" if has_crashed else "exited"

    @invariant()
    def the_state_is_the_models(self):
        on_top = ["seeking"] * self.is_seeking + [self.ending] + ["at a line"] * self.is_at_line
        assert self.run_state.state == next(filter(None, on_top), self.bottom)

    @invariant()
    def all_reports_agree(self):
        status, changes = result(self.host.send("status")), result(self.host.send("changes"))
        page, paused = Vitals.of(self.run_state.page), self.bottom != "running"
        assert status["paused"] is page.paused is debug.paused() is paused
        assert (status["stop"] is not None) is paused
        assert page.ended == {None: 0, "crashed": CRASHED, "exited": EXITED}[self.ending]
        states = [self.ending] if self.ending else ["paused" if paused else "running"]
        assert status["state"] in states + ["starting", "stalled"] * (not self.ending)
        assert changes["seeking"] is self.is_seeking
        assert changes["held"] is bool(self.is_at_line or self.ending)

    @invariant()
    def every_transition_was_in_the_table(self):
        assert self.host.timeline("debugger") == []


TestRunState = Game.TestCase
TestRunState.settings = settings(max_examples=60, stateful_step_count=30)


def test_every_state_can_be_reached_and_only_a_seek_leads_away_from_an_end():
    assert set().union(*TRANSITIONS[State.RUNNING].values()) == set(State) == set(TRANSITIONS)
    for end in (State.CRASHED, State.EXITED):
        assert [x for x, to in TRANSITIONS[end].items() if to != {end}] == [Event.BEGIN_SEEK]


def test_an_unforeseen_transition_is_reported_and_the_game_goes_on(host, monkeypatch):
    monkeypatch.setitem(TRANSITIONS, State.RUNNING, {})
    debug.pause()
    assert debug.paused()
    [entry] = host.timeline("debugger")
    assert "`pause` led from `running` to `paused`" in entry["message"]
    assert host.ask("step")["ticks"] == 1


@pytest.mark.parametrize("first", ["restart", "fast forward"])
def test_requests_wait_until_both_of_two_overlapping_seeks_are_over(host, first):
    run_state = host.session._core.run_state
    ends = [run_state.cancel_departure, lambda: run_state.end_fast_forward({})]
    run_state.begin_fast_forward()
    run_state.begin_departure()
    reply = host.send("get", expr="1")
    ends.pop(first != "restart")()
    host.frame()
    assert not reply.replies
    ends.pop()()
    assert result(host.finish(reply)) == 1


def test_a_pause_that_comes_as_a_tick_is_admitted_is_answered_with_that_tick(host, monkeypatch):
    """The game's thread has seen that it is not paused, and has yet to count the tick."""
    gate, replies, pause_has_come = host.session._core.gate, [], threading.Event()

    def pause():
        replies.append(host.send("pause"))
        pause_has_come.set()

    class Tick(int):
        def __add__(self, one):
            client.start()
            assert pause_has_come.wait(PATIENCE)
            return int(self) + one

    client = threading.Thread(target=pause)
    monkeypatch.setattr(gate_module, "_SLOW_TICK", math.inf)
    monkeypatch.setattr(gate_module, "sleep", lambda seconds: pause_has_come.set())
    gate.tick = Tick(0)
    assert debug.advance()
    client.join(PATIENCE)
    assert replies[0].wait()["tick"] == host.ask("status")["stop"]["tick"] == 1
