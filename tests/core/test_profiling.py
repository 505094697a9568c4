"""The times of ticks and their profiles, in a loop that gates itself."""

import cProfile
import gc
import json
import threading
import time

import pytest
from support import error, result

import crafter_debug as debug
from crafter_debug._core.profiling import tick_times
from crafter_debug._core.profiling.tick_times import Caveat, TickTime, TickTimes
from crafter_debug._format.profiles import profile_text
from crafter_debug._format.speedscope import SEVERAL_CALLERS, as_speedscope


@pytest.fixture(autouse=True)
def no_collections_but_the_planted():
    gc.disable()
    yield
    gc.enable()


def work(ms):
    """Processor time, which a busy machine does not stretch."""
    until = time.thread_time() + ms / 1000
    while time.thread_time() < until:
        pass


def times(host):
    return {each["tick"]: each for each in host.ask("profile")["slowest"]}


def test_only_a_ticks_own_work_counts(host):
    host.session.command(work)
    work(30)  # the start
    host.frame()
    work(30)
    host.frame()
    time.sleep(0.05)  # the limiter
    host.finish(host.send("call", name="work", args=[30]))
    host.ask("pause")
    for _ in range(3):
        host.frame()
        work(10)  # It draws while it is paused.
    found = times(host)
    assert sorted(found) == [1, 2, 3] and 29 < found[1]["ms"] < 45
    assert found[2]["ms"] < 15 and found[3]["ms"] < 15
    assert "3 ticks" in (text := profile_text(host.ask("profile"))) and "processor time" in text


def test_a_collection_is_timed_in_its_own_tick_only(host):
    junk = [[] for _ in range(50_000)]
    host.frame()
    gc.collect()
    debug.pump()
    gc.collect()  # between ticks
    host.frame()
    debug.pump()
    found = times(host)
    assert 0 < found[1]["gc_ms"] <= found[1]["ms"] and found[2]["gc_ms"] == 0 and junk
    assert "garbage collection took" in profile_text(host.ask("profile"))


def test_a_closed_session_leaves_the_collector_alone():
    before = gc.callbacks.copy()
    with debug.Session(listen=False):
        assert len(gc.callbacks) == len(before) + 1
    assert gc.callbacks == before


def test_a_batch_is_shared_out_and_says_so_and_a_slow_break_takes_its_ticks_singly(host):
    def step(count, slow_tick):
        inbox = host.send("step", count=count)
        while not inbox.replies:
            debug.pump()
            while steps := debug.take_steps():
                for _ in range(steps):
                    host.world.ticks += 1
                    work(40 * (host.world.ticks == slow_tick))
        return result(inbox)

    host.ask("pause")
    step(4, slow_tick=2)
    assert [(9 < x["ms"] < 20, x["caveat"]) for x in times(host).values()] == [(True, "batch")] * 4
    host.ask("add_break", slow=20)
    stop = step(9, slow_tick=7)["stop"]
    assert (stop["tick"], host.world.ticks) == (7, 7) and stop["ms"] > 39
    assert step(2, slow_tick=0)["ticks"] == 2
    for wrong in ({"slow": 0}, {"slow": 5, "when": "x"}, {"slow": 5, "hits": 2}):
        host.refused("bad_request", "add_break", **wrong)


def test_a_loop_that_only_pumps_has_its_frames_watched(host):
    added = host.send("add_break", slow=20)
    debug.pump()
    inbox = host.send("profile", ticks=2)
    while not inbox.replies:
        debug.pump()
        work(25 * (not inbox.replies))  # The profiler's ticks set off no break.
    assert result(added) and result(inbox)["ms"] > 49 and not debug.paused()
    work(25)
    debug.pump()
    assert debug.paused()


def shared():
    work(3)


def update():
    shared()
    sorted([1], key=lambda x: work(3))


def draw():
    shared()
    time.sleep(0.05)


def test_the_next_ticks_are_profiled_on_the_games_thread_alone(host):
    def elsewhere():
        work(5)

    host.frame()
    inbox = host.send("profile", ticks=2)
    debug.pump()
    assert "Another profiler" in error(host.begin("profile", ticks=1), "busy").message
    while not inbox.replies:
        host.frame()
        update(), draw()
        (thread := threading.Thread(target=elsewhere)).start()
        thread.join()
    profile = result(inbox)
    rows = {each["function"].rpartition(".")[2]: each for each in profile["functions"]}
    assert "elsewhere" not in rows and "sorted" not in rows
    assert (rows["update"]["calls"], rows["shared"]["calls"]) == (2, 4)
    assert 11 < rows["shared"]["total_ms"] <= rows["work"]["total_ms"] - 5
    assert rows["draw"]["total_ms"] < 50  # Its sleep is the limiter's.
    own = [each["self_ms"] for each in profile["functions"]]
    assert own == sorted(own, reverse=True) and sum(own) == pytest.approx(profile["ms"], abs=1)

    saved = json.loads(as_speedscope(profile))
    names = [each["name"].rpartition(".")[2] for each in saved["shared"]["frames"]]
    [sampled] = saved["profiles"]
    stacks = {names[x[-1]]: [names[at] for at in x] for x in sampled["samples"]}
    assert stacks["<lambda>"][-2:] == ["update", "<lambda>"]
    assert stacks["shared"] == [SEVERAL_CALLERS, "shared"]
    assert sum(sampled["weights"]) == sampled["endValue"] == pytest.approx(sum(own))


def test_the_games_own_profiler_is_left_running_and_ours_ends_with_its_request(host):
    with cProfile.Profile():
        host.refused("busy", "profile", ticks=1)
    inbox = host.send("profile", ticks=100)
    host.frame(), host.frame()
    host.ask("pause")
    assert "ended it after" in result(host.finish(inbox))["notes"][0]
    inbox = host.send("profile", ticks=100)
    host.frame()
    host.ask("cancel", id=inbox.id)
    host.frame()
    assert host.ask("profile", ticks=1)["ticks"] == 1


def test_the_table_keeps_the_latest_ticks_under_their_numbers(monkeypatch):
    monkeypatch.setattr(tick_times, "MAX_TICK_TIMES", 8)
    table = TickTimes(threading.RLock())
    for tick in [*range(1, 10), 11]:
        table.add(TickTime(tick, tick, tick // 7, Caveat.CHECKPOINT if tick == 8 else Caveat.NONE))
    copy = table.copy()
    assert [tick for tick in range(13) if copy.at(tick)] == [4, 5, 6, 7, 8, 9, 11]
    assert copy.slowest(3) == [(11, 11, 1, 0), (9, 9, 1, 0), (8, 8, 1, Caveat.CHECKPOINT)]
    table.add(TickTime(8, 2))
    assert (table.at(8), table.at(9), table.measured()) == ((8, 2, 0, 0), None, 5)
    table.add(TickTime(2, 1))
    assert table.slowest(9) == [(2, 1, 0, 0)]
