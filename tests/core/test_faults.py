"""A failure of our own is reported, and the game and the deadlines go on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import error, result

from crafter_debug._core.evaluation import sampler
from crafter_debug._core.loop import breaks, diagnosis
from crafter_debug._core.requests import log_subscribers
from crafter_debug._format.rendering import render
from crafter_debug._linedebug import breakpoints
from crafter_debug._protocol.escapes import from_wire, to_wire
from crafter_debug._values.snapshots import Limits, comparable, snapshot


def broken(*args, **kwargs):
    raise ZeroDivisionError("planted")


def reports(host):
    return [x["message"] for x in host.timeline("debugger") if "planted" in x["message"]]


def test_a_break_that_fails_in_our_code_pauses_once_and_says_so(host, monkeypatch):
    host.ask("add_break", on_change="world.ticks")
    monkeypatch.setattr(breaks, "short_repr", broken)
    host.frame(3)
    assert "crafter-debug itself failed" in host.ask("status")["stop"]["message"]
    host.ask("resume")
    ticks = host.world.ticks
    host.frame(5)
    assert (host.world.ticks, len(reports(host))) == (ticks + 5, 1)


def test_a_trace_that_has_missed_a_tick_fails(host, monkeypatch):
    monkeypatch.setattr(sampler.Sampler, "_are_numbers", broken)
    assert host.refused("failed", "trace", exprs=["world.ticks"]).data["internal"]
    assert host.ask("step", count=2)["ticks"] == 2 and len(reports(host)) == 1


def test_a_log_point_that_fails_in_our_code_raises_nothing_at_its_line(host, monkeypatch):
    def tick():
        return 5

    host.ask("add_break", at=f"{__file__}:{tick.__code__.co_firstlineno + 1}", log="here")
    monkeypatch.setattr(breakpoints.Breakpoint, "fires", broken)
    assert (tick(), len(reports(host))) == (5, 1)


def test_deadlines_are_kept_whatever_fails_on_the_timer_thread(host, monkeypatch):
    monkeypatch.setattr(diagnosis.Diagnosis, "lateness", broken)
    monkeypatch.setattr(log_subscribers.LogSubscribers, "_feed_some", lambda *args: False)
    following = host.send("log", follow=True)
    with monkeypatch.context() as patch:
        patch.setattr(log_subscribers.LogSubscribers, "_feed", broken)
        for _ in range(2):
            error(host.send("get", expr="1", envelope={"timeout": 0.06}), "timeout")
    assert len(reports(host)) == 2 and not following.replies


@pytest.mark.parametrize("kind", [{"when": "world.ticks > 2"}, {"function": "nothing"}])
def test_a_break_that_is_refused_is_not_left_behind(host, monkeypatch, kind):
    with monkeypatch.context() as patch:
        for cls in (breaks.Condition, breakpoints.Breakpoint):
            patch.setattr(cls, "describe", broken)
        host.refused("failed", "add_break", **kind)
    host.frame(5)
    assert (host.ask("breaks"), host.ask("status")["paused"]) == ([], False)


class Thing:
    def __init__(self, fields):
        vars(self).update(fields)


def test_a_value_that_cannot_be_read_marks_its_own_place(host):
    odd = type("Odd", (), {"__dataclass_fields__": 5})()
    host.session.expose(pair=[odd, 1])
    first, second = result(host.finish(host.send("get", expr="pair")))
    assert (first["$"], second) == ("error", 1)


VALUES = st.recursive(
    st.integers(0, 9) | st.text("ab", max_size=80),
    lambda parts: (
        st.lists(parts, max_size=4)
        | st.dictionaries(st.sampled_from("xyz"), parts).map(Thing)
        | st.lists(parts, max_size=4).map(lambda each: {Thing({}): part for part in each})
    ),
    max_leaves=12,
)


@given(VALUES, st.builds(Limits, *[st.integers(0, 6)] * 3, st.integers(0, 60)))
def test_a_copy_that_is_cut_down_further_can_still_be_sent_and_shown(value, within):
    cut = snapshot(comparable(value), within)
    assert render(from_wire(to_wire(cut))) == render(cut)
