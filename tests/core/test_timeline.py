import logging
import sys
import threading

from support import error, eventually

import crafter_debug as debug
from crafter_debug._core.loop import pump
from crafter_debug._discovery import vitals
from crafter_debug._protocol.limits import TIMELINE_ENTRIES
from crafter_debug.testing import Harness


def test_one_timeline_holds_logs_calls_pauses_and_breaks(host):
    debug.command(lambda n: n + 1, name="next")
    host.frame()
    debug.log("hello", severity="WARN", message="a field", at=(place := [1, 2]))
    place.clear()
    host.ask("call", name="next", args=[1])
    host.ask("pause")
    debug.pause("why not")
    entries = host.timeline()
    assert [(e["seq"], e["frame"], e["tick"], e["kind"], e["message"]) for e in entries] == [
        (1, 1, 1, "log", "hello"),
        (2, 2, 1, "call", "next(1) -> 2"),
        (3, 2, 2, "pause", "paused by a client"),
        (4, 2, 2, "break", "paused by the host: why not"),
    ]
    assert (entries[0]["severity"], entries[0]["fields"]) == (
        "warning",
        {"message": "a field", "at": [1, 2]},
    )


def test_since_severity_and_last_filter(host):
    for severity in ("error", "debug", "warning", "info", "critical"):
        debug.log(severity, severity=severity)

    def numbers(**filters):
        return [entry["seq"] for entry in host.ask("log", **filters)["entries"]]

    assert numbers(since=3) == [4, 5]
    assert numbers(severity="warning") == [1, 3, 5]
    assert numbers(severity="warning", last=2) == [3, 5]
    assert numbers(since=99) == numbers(last=0) == []


def test_the_ring_says_how_much_it_dropped(host):
    threads = [
        threading.Thread(target=lambda: [debug.log("x") for _ in range(TIMELINE_ENTRIES // 2)])
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    log = host.ask("log", since=10)
    assert log["dropped"] == 4_990
    assert [entry["seq"] for entry in log["entries"]] == list(range(5_001, 15_001))


def test_a_huge_message_keeps_both_its_ends(host):
    debug.log("start" + "x" * 10**6 + "end")
    message = host.timeline()[0]["message"]
    assert (message[:5], message[-3:]) == ("start", "end") and len(message) < 8_100


def test_a_follower_needs_no_pump_and_is_told_what_it_missed(host):
    debug.log("before")
    inbox = host.send("log", follow=True)
    inbox.stream = lambda message: False
    for _ in range(TIMELINE_ENTRIES + 7):
        debug.log("flood")
    del inbox.stream
    eventually(lambda: len(inbox.items) == TIMELINE_ENTRIES + 2)
    debug.log("last words")
    host.session.close()
    error(inbox, "closed")
    items = [message["item"] for message in inbox.items]
    assert (items[0]["message"], items[1]["fields"]) == ("before", {"dropped": 7})
    assert items[-1]["message"] == "last words"


def test_the_log_handler_keeps_level_extras_and_traceback(host):
    logger = logging.Logger("game")
    logger.addHandler(debug.LogHandler())
    logger.debug("hp %d", 3, extra={"who": "ann"})
    logger.error("lost", exc_info=ValueError("why"))
    first, second = host.timeline()
    assert (first["message"], first["severity"]) == ("hp 3", "debug")
    assert first["fields"] == {"logger": "game", "who": "ann"}
    assert (second["message"], second["severity"]) == ("lost\nValueError: why", "error")


def test_metrics_cover_the_frames_so_far():
    with Harness(tick=lambda: None) as game:
        assert game.metrics()["frame_ms"] is None
        game.step(50)
        metrics = game.metrics()
    assert metrics["frames"] == 50
    assert (
        0 < metrics["frame_ms"]["p50"] <= metrics["frame_ms"]["p99"] <= metrics["frame_ms"]["max"]
    )
    assert metrics["pump_ms"]["p50"] > 0 and metrics["fps"] > 0 and metrics["memory_bytes"] > 10**6


def test_stack_shows_the_owning_thread_first(host):
    debug.pump()
    before = len(sys._current_frames())  # An idle thread of an earlier test may end meanwhile.
    line, threads = sys._getframe().f_lineno, host.ask("stack")["threads"]
    assert threads[0]["owner"]
    assert (__file__, line) in [(frame["file"], frame["line"]) for frame in threads[0]["frames"]]
    assert before >= len(threads) >= len(sys._current_frames())


def test_metrics_leave_out_the_frames_of_a_pause(host, monkeypatch):
    def frames(count, seconds):
        for _ in range(count):
            now[0] += seconds
            host.frame()

    now = [pump.perf_counter()]
    for module in (pump, vitals):
        monkeypatch.setattr(module, "perf_counter", lambda: now[0])
    frames(11, 0.01)
    host.ask("pause")
    frames(600, 0.05)
    assert (host.ask("metrics")["fps"], host.ask("status")["fps"]) == (100, 100)
    host.ask("resume")
    frames(6, 0.01)
    metrics = host.ask("metrics")
    assert (metrics["frames"], metrics["fps"], metrics["frame_ms"]["max"]) == (15, 100, 10)
