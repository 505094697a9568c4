"""Waits, breaks, traces and live values."""

import math
from types import SimpleNamespace

import pytest
from support import deadlines_held, error, result

import crafter_debug as debug
from crafter_debug._core.evaluation import sampler


def run(host, frames, ticks=1):
    for _ in range(frames):
        host.frame(ticks)


def test_wait_sees_a_tick_in_the_middle_of_a_frame(host):
    held = result(host.finish(host.send("wait", until="world.ticks == 7"), ticks=5))
    assert (held["tick"], debug.paused()) == (7, False)


def test_wait_on_a_paused_host_is_unmet_and_says_why(host):
    host.ask("pause")
    waiting = host.begin("wait", until="world.ticks", envelope={"timeout": 0.3})
    unmet = error(host.finish(waiting), "unmet")
    assert "paused" in unmet.message
    assert unmet.data["value"] == 0


def test_wait_reports_a_condition_that_raises(host):
    assert host.refused("failed", "wait", until="1 / (3 - world.ticks) > 5").data["ticks"] == 2


def test_break_when_pauses_on_that_very_tick_and_lets_the_host_resume(host):
    host.send("add_break", when="world.ticks >= 7")
    run(host, 4, ticks=5)
    assert host.world.ticks == host.ask("status")["stop"]["tick"] == 7
    host.ask("resume")
    run(host, 2)
    assert (host.world.ticks, host.ask("breaks")[0]["hit_count"]) == (9, 1)


def test_break_on_change_ends_a_step_with_old_and_new(host):
    host.send("add_break", on_change="[world.ticks // 4]")
    step = host.ask("step", count=100)
    assert (step["ticks"], step["reason"]) == (4, "break")
    assert (step["stop"]["old"], step["stop"]["new"]) == ([0], [1])
    assert host.timeline("break")[0]["fields"]["new"] == [1]


def test_on_change_sees_a_change_in_place_beyond_what_get_shows(host):
    host.world.cells = [0] * 5_000
    host.ask("add_break", on_change="world.cells")
    host.world.cells[-1] = 1
    host.frame()
    assert debug.paused()
    host.refused("too_large", "add_break", on_change="[0] * 10**6")


def test_nan_is_no_change(host):
    host.ask("add_break", on_change="{'v': [float('nan')]}")
    assert host.ask("step", count=3)["reason"] == "count"


def test_a_change_made_by_a_request_is_not_blamed_on_the_next_tick(host):
    host.world.hp = 3
    host.ask("add_break", on_change="world.hp")
    host.ask("set", target="world.hp", value=1)
    assert "by a request" in host.ask("status")["stop"]["message"]
    assert host.ask("step", count=3)["reason"] == "count"


def test_a_condition_that_starts_to_raise_is_reported_once_and_still_works_later(host):
    host.send("add_break", when="1 / (world.ticks not in (2, 3, 4)) and world.ticks == 6")
    first, second = host.ask("step", count=99), host.ask("step", count=99)
    assert (first["ticks"], second["ticks"]) == (2, 4)
    assert "ZeroDivisionError" in first["stop"]["error"]
    assert [entry["severity"] for entry in host.timeline("break")] == ["error", "info"]
    assert host.ask("breaks")[0]["error_count"] == 3


def test_a_condition_on_what_does_not_exist_yet_says_so_and_waits(host):
    assert "boss" in host.ask("add_break", when="world.boss > 1")["error"]
    run(host, 3)
    assert not debug.paused() and len(host.timeline("break")) == 1
    host.world.boss = 2
    host.frame()
    assert debug.paused()


def test_breaks_are_removed_by_id_or_with_their_owner(host):
    kept = host.ask("add_break", when="False", client="editor")
    host.ask("add_break", when="world.ticks > 5", owned=True, client="editor")
    run(host, 9)
    assert debug.paused()
    host.session.disconnect("editor")
    assert not debug.paused()
    assert [each["id"] for each in host.ask("breaks")] == [kept["id"]]
    assert "There are 1" in host.refused("not_found", "remove_break", id=2).message
    host.ask("remove_break", id=1)
    host.send("step", count=9)
    debug.pump()
    assert debug.take_steps() == 9


def test_a_host_that_never_calls_advance_is_seen_once_a_frame(host):
    host.send("add_break", when="world.ticks == 4")
    for _ in range(9):
        debug.pump()
        host.world.ticks += debug.take_steps() if debug.paused() else 1
    assert host.world.ticks == 4


def test_trace_sees_every_tick_of_a_running_host(host):
    trace = result(host.finish(host.send("trace", exprs=["world.ticks * 2"], ticks=7), ticks=3))
    assert trace["values"] == {"world.ticks * 2": [2, 4, 6, 8, 10, 12, 14]}
    assert (trace["ticks"], debug.paused()) == ([1, 2, 3, 4, 5, 6, 7], False)


def test_trace_steps_a_paused_host(host):
    host.ask("pause")
    assert host.ask("trace", exprs=["world"], ticks=2)["values"]["world"] == [
        {"$": "object", "type": "SimpleNamespace", "fields": {"ticks": n}} for n in (1, 2)
    ]
    assert (host.world.ticks, debug.paused()) == (2, True)


def test_trace_can_leave_the_stepping_to_others(host):
    host.ask("pause")
    trace = host.send("trace", exprs=["world.ticks"], ticks=3, step=False)
    run(host, 5)
    assert host.world.ticks == 0
    host.ask("step", count=5)
    assert result(trace)["ticks"] == [1, 2, 3]


def test_trace_keeps_what_it_saw_up_to_a_break_or_its_deadline(host):
    host.send("add_break", when="world.ticks == 3")
    trace = host.ask("trace", exprs=["world.ticks"], ticks=99)
    assert (trace["ticks"], trace["reason"]) == ([1, 2, 3], "break")
    with deadlines_held():
        inbox = host.send("trace", exprs=["world.ticks"], ticks=99, envelope={"timeout": 0.3})
        run(host, 3)
    assert error(inbox, "overrun").data["values"] == {"world.ticks": [4, 5]}


def test_trace_marks_the_ticks_on_which_one_expression_raised(host):
    values = host.ask("trace", exprs=["6 // (world.ticks - 2)", "world.ticks"], ticks=3)["values"]
    first, failed, last = values["6 // (world.ticks - 2)"]
    assert (first, failed["$"], last, values["world.ticks"]) == (-6, "error", 6, [1, 2, 3])
    host.refused("not_found", "trace", exprs=["wrold.ticks"])


def test_the_trace_ring_keeps_the_latest_and_counts_the_rest(host, monkeypatch):
    monkeypatch.setattr(sampler, "MAX_TRACE_VALUES", 50)
    trace = host.ask("trace", exprs=["world.ticks"], ticks=100)
    assert (trace["ticks"], trace["dropped"]) == (list(range(91, 101)), 90)


@pytest.mark.parametrize("expr", ["world.ticks // 2", "[world.ticks // 2, float('nan')]"])
def test_observe_sends_changes_and_nothing_from_before(host, expr):
    run(host, 10)
    inbox = host.send("observe", exprs=[expr])
    run(host, 6)
    assert [message["item"]["tick"] for message in inbox.items] == [10, 12, 14]


def test_observe_gives_a_reader_that_lagged_the_latest(host):
    inbox = host.send("observe", exprs=["world.ticks"], envelope={"timeout": math.inf})
    inbox.stream = lambda message: False
    run(host, 50)
    del inbox.stream
    host.frame()
    assert [message["item"]["values"] for message in inbox.items] == [{"world.ticks": 50}]


def test_trace_takes_comprehensions_built_ins_and_oddly_named_watches(host):
    debug.watch("frame time", lambda: 16)
    exprs = ["sum(n * world.ticks for n in range(3))", "frame time", "(lambda: world.ticks)()"]
    assert list(host.ask("trace", exprs=exprs, ticks=2)["values"].values()) == [
        [3, 6],
        [16, 16],
        [1, 2],
    ]


def test_until_and_wait_give_a_name_time_to_come(host):
    waiting, step = host.send("wait", until="later == 1"), host.send("step", until="later == 1")
    run(host, 5)
    host.session.expose(later=1)
    assert (result(host.finish(step))["reason"], result(waiting)["value"]) == ("until", True)
    never = host.refused("not_found", "step", count=3, until="latr == 1")
    assert (never.data["ticks"], never.data["near"][0]) == (3, "later")
    error(host.finish(host.begin("wait", until="latr", envelope={"timeout": 0.05})), "not_found")


def test_a_condition_follows_its_variable_into_the_next_level_and_no_further(host):
    class Menu:
        hp = 0

    def first(player):
        host.frame()

    def second(player):
        host.frame()

    host.send("add_break", when="player.hp == 0")
    first(SimpleNamespace(hp=3))
    second(SimpleNamespace(hp=2))
    assert not debug.paused()
    second(Menu())
    stop = result(host.send("status"))["stop"]
    assert "cannot evaluate" in stop["message"] and "first" in stop["error"]
