"""Pause, resume and step."""

import threading
import time

import pytest
from support import deadlines_held, error, eventually, result

import crafter_debug as debug


def test_with_no_session_the_loop_just_runs():
    debug.pump(wait=60)
    debug.pause("ignored")
    debug.log("ignored")
    assert debug.advance() is True
    assert (debug.paused(), debug.take_steps()) == (False, 0)
    assert (debug.stepping(), debug.quit_requested()) == (False, False)


def test_frames_go_on_while_paused_and_ticks_do_not(host):
    host.frame()
    host.ask("pause", reason="look")
    host.frame()
    status = host.ask("status")
    assert (status["frame"], status["tick"], status["state"]) == (2, 1, "paused")
    assert status["stop"]["message"] == "paused: look"
    host.ask("resume")
    host.frame()
    assert host.world.ticks == 2


def test_no_tick_begins_once_pause_is_answered(live):
    with debug.connect() as game:
        for _ in range(50):
            game.pause()
            answered_at = game.status()["tick"]
            assert game.get("world.ticks") == game.status()["tick"] == answered_at
            game.resume()


def test_a_step_pauses_and_is_answered_by_the_pump_after_its_last_tick(host):
    inbox = host.send("step", count=2, get=["world.ticks"])
    assert not debug.paused()
    host.frame()
    host.frame()
    assert debug.paused() and debug.stepping() and not inbox.replies
    host.frame()
    assert result(inbox)["values"] == {"world.ticks": 2}
    assert (host.world.ticks, debug.stepping()) == (2, False)


def test_steps_are_served_in_turn_and_each_reports_its_own_last_tick(host):
    wait = host.send("wait", until="world.ticks == 99", client="waiter")
    steps = [host.send("step", count=5, get=["world.ticks"], client=name) for name in "ab"]
    host.finish(steps[1], ticks=100)
    assert [result(each)["values"]["world.ticks"] for each in steps] == [5, 10]
    host.session.disconnect("a")
    assert host.world.ticks == 10 and not wait.replies


def test_take_steps_gives_all_at_once_and_at_most_a_thousand_a_frame(host):
    inbox, batches = host.send("step", count=2_500), []
    while not inbox.replies:
        debug.pump()
        batches.append(list(iter(debug.take_steps, 0)))
    assert batches == [[1000], [1000], [500], []]
    assert inbox.replies[0]["tick"] == 2_500


def test_take_steps_gives_one_at_a_time_while_until_must_see_each(host):
    inbox, batches = host.send("step", until="world.ticks == 3"), []
    debug.pump()
    while steps := debug.take_steps():
        batches.append(steps)
        host.world.ticks += steps
    debug.pump()
    assert (batches, result(inbox)["reason"], result(inbox)["ticks"]) == ([1, 1, 1], "until", 3)


def test_until_sees_every_tick_of_a_frame_that_holds_several(host):
    step = result(host.finish(host.send("step", until="world.ticks == 7"), ticks=5))
    assert (step["ticks"], host.world.ticks) == (7, 7)


def test_until_that_never_holds_is_unmet_with_the_whole_result(host):
    host.session.set_capture(lambda: debug.Pixels(b"abc", (1, 1)))
    data = host.refused("unmet", "step", until="False", get=["world.ticks"], screenshot=True).data
    assert (data["ticks"], data["values"]) == (600, {"world.ticks": 600})
    assert data["screenshot"]["tick"] == 600


def test_until_that_raises_ends_the_step_there(host):
    data = host.refused("failed", "step", until="1 / (3 - world.ticks) > 5").data
    assert (data["type"], data["ticks"], host.world.ticks) == ("ZeroDivisionError", 3, 3)


def test_a_bad_get_loses_neither_the_ticks_nor_the_other_values(host):
    data = host.refused("not_found", "step", count=2, get=["wrold", "world.ticks"]).data
    assert (data["ticks"], data["values"]["world.ticks"], data["near"][0]) == (2, 2, "world")


@pytest.mark.parametrize(
    ("params", "code"),
    [({"until": "1 +"}, "bad_request"), ({"get": ["x = 1"]}, "bad_request")],
)
def test_what_can_be_refused_is_refused_before_any_tick(host, params, code):
    inbox = host.send("step", **params)
    debug.pump()
    error(inbox, code)
    assert not debug.paused()


@pytest.mark.parametrize(
    ("interrupt", "reason", "paused"),
    [
        (lambda host: host.ask("pause"), "paused", True),
        (lambda host: host.ask("resume"), "resumed", False),
        (lambda host: debug.pause("enough"), "break", True),
    ],
)
def test_an_interruption_ends_every_pending_step(host, interrupt, reason, paused):
    steps = [host.send("step", count=100), host.send("step", count=100)]
    host.frame(ticks=3)
    steps.append(host.send("step", count=100))
    interrupt(host)
    assert debug.take_steps() == 0
    host.finish(steps[-1])
    ends = [(result(each)["ticks"], result(each)["reason"]) for each in steps]
    assert ends == [(3, reason), (0, reason), (0, reason)]
    assert debug.paused() is paused


def test_a_pause_after_the_last_tick_cut_nothing_short(host):
    inbox = host.send("step")
    host.frame()
    host.ask("pause")
    assert result(host.finish(inbox))["reason"] == "count"


def test_an_overdue_step_gives_back_its_ticks(host):
    with deadlines_held():
        inbox = host.send("step", count=100, envelope={"timeout": 0.3})
        host.frame(ticks=4)
    assert error(inbox, "overrun").data["ticks"] == 4
    assert not debug.advance()


def test_the_default_timeout_bounds_only_the_time_without_progress(host):
    steps = [host.send("step", count=40, envelope={"patience": 0.5}) for _ in range(2)]
    while not steps[1].replies:
        host.frame()
        time.sleep(0.02)  # The host's frame time.
    assert [result(each)["ticks"] for each in steps] == [40, 40]


def test_a_loop_with_no_gate_is_told_so(host):
    inbox = host.begin("step", envelope={"patience": 0.3})
    while not inbox.replies:
        debug.pump()
    assert "advance() or take_steps()" in error(inbox, "overrun").message


def test_an_owned_pause_ends_with_its_client_and_no_other_does(host):
    host.ask("pause", owned=True, client="editor")
    host.ask("step", client="editor")
    host.session.disconnect("editor")
    assert not debug.paused()
    host.ask("pause", client="shell")
    host.ask("pause", owned=True, client="editor")
    host.session.disconnect("editor")
    host.session.disconnect("shell")
    assert debug.paused()


def test_another_clients_step_outlasts_an_owned_pause(host):
    host.ask("pause", owned=True, client="editor")
    step = host.send("step", count=5, client="shell")
    host.frame()
    host.session.disconnect("editor")
    assert result(host.finish(step))["ticks"] == 5 and debug.paused()


def test_steps_in_line_hold_up_no_other_request(host):
    steps = [host.send("step", count=5) for _ in range(2)]
    look = host.send("get", expr="world.ticks")
    host.finish(steps[1])
    assert result(look) == 0


def test_a_long_batch_is_not_taken_for_a_stall(host):
    with deadlines_held():
        inbox = host.send("step", count=500, envelope={"patience": 0.3})
        debug.pump()
        assert debug.take_steps() == 500
    error(host.send("get", expr="0", envelope={"timeout": 1}), "timeout")
    assert result(host.finish(inbox))["ticks"] == 500


class TestPumpWait:
    @pytest.fixture
    def sleeper(self, host):
        """A thread inside one long `pump(wait=...)`."""
        host.ask("pause")
        thread = threading.Thread(target=debug.pump, kwargs={"wait": 600}, daemon=True)
        thread.start()
        result(host.send("get", expr="0"))
        return thread

    @pytest.mark.parametrize("op", ["resume", "step", "quit", "call"])
    def test_returns_when_the_loop_is_needed(self, host, sleeper, op):
        host.session.command(lambda: (yield), name="slow")
        host.send(op, **({"name": "slow"} if op == "call" else {}))
        eventually(lambda: not sleeper.is_alive())

    def test_serves_requests_and_waits_within_one_frame(self, host, sleeper):
        wait = host.send("wait", until="world.ticks == 5")
        result(host.send("set", target="world.ticks", value=5))
        assert (result(wait)["value"], wait.replies[0]["frame"]) == (True, 1)
        assert result(host.send("status"))["state"] == "paused"
        host.session.close()
        eventually(lambda: not sleeper.is_alive())

    def test_does_not_wait_while_running(self, host):
        debug.pump(wait=600)
        assert host.ask("status")["frame"] == 1

    def test_waits_no_less_than_asked_when_idle(self, host):
        host.ask("pause")
        began = time.perf_counter()
        debug.pump(wait=0.05)
        assert time.perf_counter() - began >= 0.05
