"""The life of a request, through `handle`."""

import asyncio
import concurrent.futures
import contextlib
import random
import signal
import sys
import threading
import time

import pytest
from support import deadlines_held, error, eventually, result

import crafter_debug as debug
from crafter_debug._protocol import limits
from crafter_debug.testing import Inbox


@pytest.fixture
def bumps(host):
    bumps = []
    host.session.command(lambda n=0: bumps.append(n), name="bump")
    return bumps


def test_state_is_answered_at_once_and_the_app_waits_for_the_pump(host, bumps):
    call, status = host.send("call", name="bump"), host.send("status")
    assert result(status)["queued"] == 1
    assert not call.replies and not bumps
    debug.pump()
    stamp = {"frame": 1, "tick": 0, "paused": False, "generation": 0}
    assert call.replies == [{"id": 1, "ok": True, "result": None, **stamp}]


def test_queued_requests_start_in_order_on_the_owning_thread(host):
    seen = []
    host.session.command(lambda n: seen.append((n, threading.get_ident())), name="note")
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        sent = other.submit(lambda: [host.send("call", name="note", args=[n]) for n in range(50)])
    host.finish(sent.result()[-1])
    assert seen == [(n, threading.get_ident()) for n in range(50)]


def test_a_pump_from_a_second_thread_raises(host):
    debug.pump()
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        assert "pumped first" in str(other.submit(debug.pump).exception())


def test_a_nested_pump_does_nothing(host, bumps):
    host.session.command(lambda: (debug.pump(), len(bumps))[1], name="nest")
    outer, _ = host.send("call", name="nest"), host.send("call", name="bump")
    debug.pump()
    assert (result(outer), outer.replies[0]["frame"]) == (0, 1)


def test_a_running_host_spends_only_its_budget_on_a_flood(budgeted_host):
    host = budgeted_host
    host.session.command(lambda: time.sleep(0.003), name="slow")
    sent = [host.send("call", name="slow") for _ in range(5)]
    debug.pump()
    assert [len(inbox.replies) for inbox in sent] == [1, 0, 0, 0, 0]


def test_a_blocked_host_names_its_line_and_never_runs_what_timed_out(host, bumps):
    wake = threading.Event()

    def loop():
        debug.pump()
        wake.wait()
        debug.pump()

    (thread := threading.Thread(target=loop)).start()
    eventually(lambda: result(host.send("status"))["state"] == "stalled")
    status = result(host.send("status"))
    late = error(host.send("call", name="bump", envelope={"timeout": 0.05}), "timeout")
    wake.set()
    thread.join()
    assert status["since_pump"] > 1
    assert status["at"]["source"] == "wake.wait()"
    assert f"test_requests.py:{status['at']['line']}" in late.message
    assert not bumps


def test_timeout_never_goes_with_a_run(host, bumps):
    rng_digest, outcomes = random.Random(1), {}
    for n in range(1_000):
        timeout = rng_digest.uniform(0, 0.0008)
        inbox = host.send("call", name="bump", args=[n], envelope={"timeout": timeout})
        time.sleep(rng_digest.choice([0, rng_digest.uniform(0, 0.0008)]))
        host.finish(inbox)
        [reply] = inbox.replies
        outcomes[n] = "ok" if reply["ok"] else reply["error"]["code"]
    assert bumps == [n for n, outcome in outcomes.items() if outcome != "timeout"]
    assert {"ok", "timeout"} <= set(outcomes.values())


@pytest.mark.parametrize("op", ["pause", "step"])
def test_a_deadline_that_passed_unread_runs_nothing(host, op):
    inbox = host.send(op, envelope={"deadline": time.monotonic() - 1, "patience": 60})
    host.frame()
    assert "passed when the host read it" in error(inbox, "timeout").message
    assert not debug.paused()


def test_a_command_that_outlasts_its_deadline_overruns_and_ends_on_the_timeline(host):
    with contextlib.ExitStack() as hold:
        hold.enter_context(deadlines_held())
        host.session.command(lambda: hold.close() or (inbox.wait() and 42), name="sleeper")
        inbox = host.send("call", name="sleeper", envelope={"timeout": 0.3})
        debug.pump()
    assert error(inbox, "overrun").data["started"]
    assert len(inbox.replies) == 1
    assert "sleeper finished with 42" in host.timeline("overrun")[0]["message"]


def test_a_command_registered_after_the_request_runs_at_the_first_pump(host):
    inbox = host.send("call", name="late")
    debug.command(lambda: "here", name="late")
    debug.pump()
    assert result(inbox) == "here"


@pytest.mark.parametrize(
    "raised",
    [
        ValueError("x"),
        SystemExit(1),
        StopIteration(),
        GeneratorExit(),
        type("Touchy", (Exception,), {"__getattr__": lambda self, name: {}[name]})(),
        debug.DebugError("timeout", ""),
    ],
    ids=lambda raised: type(raised).__name__,
)
def test_whatever_a_command_raises_is_failed(host, raised):
    @host.session.command
    def boom():
        raise raised

    failure = host.refused("failed", "call", name="boom")
    assert failure.data["type"] == type(raised).__name__
    assert "in boom" in failure.data["traceback"]
    assert "crafter_debug/" not in failure.data["traceback"]


def test_ctrl_c_in_a_command_reaches_the_host(host):
    @host.session.command
    def interrupted():
        raise KeyboardInterrupt

    inbox = host.send("call", name="interrupted")
    with pytest.raises(KeyboardInterrupt):
        debug.pump()
    assert error(inbox, "cancelled").data["started"]
    assert host.ask("get", expr="1 + 1") == 2


def test_cancel_is_per_client_and_a_late_one_changes_nothing(host, bumps):
    mine = host.send("call", name="bump", args=[1], client="a", envelope={"id": 7})
    theirs = host.send("call", name="bump", args=[2], client="b", envelope={"id": 7})
    error(host.send("call", name="bump", client="b", envelope={"id": 7}), "bad_request")
    assert result(host.send("cancel", id=7, client="a")) == {"cancelled": True}
    debug.pump()
    assert result(host.send("cancel", id=7, client="b")) == {"cancelled": False}
    assert error(mine, "cancelled").data == {"started": False}
    assert (bumps, len(mine.replies), len(theirs.replies)) == ([2], 1, 1)


@pytest.fixture
def fade(host):
    steps = []

    @host.session.command
    def fade(frames: int):
        try:
            for n in range(frames):
                steps.append(n)
                yield
            return "faded"
        finally:
            steps.append("end")

    return steps


def test_each_yield_waits_one_frame(host, fade):
    inbox = host.finish(host.send("call", name="fade", args=[3]))
    assert (result(inbox), inbox.replies[0]["frame"]) == ("faded", 4)


def test_a_cancelled_generator_is_closed_by_the_pump(host, fade):
    inbox = host.send("call", name="fade", args=[99], client="a")
    debug.pump()
    host.session.disconnect("a")
    assert error(inbox, "cancelled").data["started"] and fade == [0]
    debug.pump()
    assert fade == [0, "end"]


def test_an_overrun_generator_goes_on_to_its_real_end(host, fade):
    inbox = host.begin("call", name="fade", args=[2], envelope={"timeout": 0.3})
    error(inbox, "overrun")
    debug.pump()
    debug.pump()
    assert fade == [0, 1, "end"]
    assert "finished with 'faded'" in host.timeline("overrun")[0]["message"]


def test_a_future_is_polled(host):
    future = concurrent.futures.Future()
    host.session.command(lambda: future, name="load")
    inbox = host.send("call", name="load")
    debug.pump()
    assert not inbox.replies
    future.set_exception(OSError("disk"))
    debug.pump()
    assert error(inbox, "failed").message == "OSError: disk"


def test_an_async_command_needs_a_host_that_pumps_inside_asyncio(host):
    @host.session.command
    async def fetch():
        await asyncio.sleep(0)
        return 5

    async def loop():
        inbox = host.send("call", name="fetch")
        while not inbox.replies:
            debug.pump()
            await asyncio.sleep(0)
        return result(inbox)

    assert asyncio.run(loop()) == 5
    assert "generator function" in host.refused("unsupported", "call", name="fetch").message


@pytest.mark.parametrize("token", [None, "", "wrong", 5, "é", b"x", "\udc80"])
def test_a_wrong_token_learns_nothing(host, token):
    inbox = host.send("pause", envelope={"token": token})
    assert error(inbox, "unauthorized").data == {}
    assert set(inbox.replies[0]) == {"id", "ok", "error"}
    assert not debug.paused()


def nested(levels):
    return [nested(levels - 1)] if levels else 0


@pytest.mark.parametrize(
    ("envelope", "said"),
    [
        ({"op": None}, "op"),
        ({"op": "stpe"}, "Did you mean step"),
        ({"params": []}, "params"),
        ({"params": {"cuont": 1}}, "takes count"),
        ({"params": {"count": 0}}, "count"),
        ({"params": {"count": True}}, "count"),
        ({"params": {"count": 2**64}}, "count"),
        ({"params": {1: 2}}, "params"),
        ({"params": {"get": nested(100)}}, "nests deeper"),
        ({"params": {"until": {"$": "int"}}}, "escape is malformed"),
        ({"params": {"until": {"$": "float", "value": 10**400}}}, "escape is malformed"),
        ({"params": {"until": {"$": "cut"}}}, "cannot be made into one"),
        ({"params": {"until": object()}}, "not plain data"),
        ({"timeout": -1}, "timeout"),
        ({"timeout": float("nan")}, "timeout"),
        ({"deadline": float("nan")}, "deadline"),
        ({"timout": 1}, "timout"),
    ],
)
def test_a_malformed_request_is_refused_under_its_own_id(host, envelope, said):
    inbox = host.send("step", envelope=envelope)
    assert said in error(inbox, "bad_request").message
    assert inbox.replies[0]["id"] == inbox.id


@pytest.mark.parametrize("request_", [None, [], "status"])
def test_what_is_no_map_is_refused(host, request_):
    host.session.handle(request_, inbox := Inbox())
    assert "is a map" in error(inbox, "bad_request").message


def test_only_token_and_op_are_required(host):
    host.session.handle({"token": host.session.token, "op": "status"}, inbox := Inbox())
    assert (inbox.replies[0]["id"], result(inbox)["name"]) == (None, "test")


def test_an_exchange_that_raises_does_not_reach_the_host(host, bumps):
    class Broken(Inbox):
        def reply(self, message):
            raise OSError

    request = {"token": host.session.token, "op": "call", "params": {"name": "bump"}}
    host.session.handle(request, Broken())
    debug.pump()
    assert bumps == [0]


def test_a_full_queue_refuses_its_client_but_not_others_nor_status(host):
    for _ in range(limits.MAX_PENDING_PER_CLIENT):
        host.send("get", expr="1", client="flood")
    error(host.send("get", expr="1", client="flood"), "busy")
    assert result(host.send("status", client="flood"))["queued"] == limits.MAX_PENDING_PER_CLIENT
    assert host.ask("get", expr="2", client="other") == 2


def test_standing_requests_are_limited(host):
    host.ask("pause")
    waits = [host.send("wait", until="False") for _ in range(limits.MAX_ACTIVE_PER_OP + 1)]
    error(host.finish(waits[-1]), "busy")
    assert host.ask("step")["ticks"] == 1
    host.ask("cancel", id=waits[0].id)
    assert host.ask("wait", until="True")["value"] is True


def test_timed_out_requests_leave_the_queue_without_a_pump(host):
    for inbox in [host.send("get", expr="1", envelope={"timeout": 0.01}) for _ in range(100)]:
        error(inbox, "timeout")
    assert result(host.send("status"))["queued"] == 0


def test_closing_answers_what_is_pending(host):
    waiting = host.send("wait", until="False")
    debug.pump()
    queued = host.send("get", expr="1")
    host.session.close()
    assert error(waiting, "closed").data["started"] is True
    assert error(queued, "closed").data["started"] is False
    error(host.send("status"), "closed")


def test_the_exit_of_the_hosts_signal_handler_reaches_the_host(host):
    host.session.command(lambda: signal.raise_signal(signal.SIGUSR1), name="slow")
    inbox = host.send("call", name="slow")
    before = signal.signal(signal.SIGUSR1, lambda *args: sys.exit(3))
    try:
        with pytest.raises(SystemExit):
            debug.pump()
    finally:
        signal.signal(signal.SIGUSR1, before)
    error(inbox, "cancelled")


def test_work_past_its_deadline_is_shown_lets_the_host_sleep_and_can_be_cancelled(host, fade):
    host.ask("pause")
    inbox = host.begin("call", name="fade", args=[10**9], envelope={"timeout": 0.3})
    error(inbox, "overrun")
    began = time.perf_counter()
    debug.pump(wait=0.05)
    assert time.perf_counter() - began >= 0.05
    assert host.ask("status")["overrunning"] == 1
    assert host.ask("cancel", id=inbox.id) == {"cancelled": True}
    debug.pump()
    assert fade == [0, 1, "end"]
