"""A tick's events, which a frame hook and a loop that gates itself share."""

from types import SimpleNamespace

import pytest

import crafter_debug as debug


@pytest.fixture
def events(host):
    return host.session._core.tick_events


def listen(events, heard, name=""):
    events.subscribe_to_sync(lambda _: heard.append(f"{name}("), lambda: heard.append(f"{name})"))
    events.end.add(lambda scope: heard.append(f"{name}end"))
    events.begin.add(lambda: heard.append(f"{name}begin"))


def in_brief(heard):
    """`begin` may come several times before one tick."""
    return " ".join(heard).replace("begin begin", "begin")


def test_a_frame_hook_is_one_sync_point_for_each_tick(host, events):
    listen(events, heard := [])
    host.session._core.gate.expect_hook()
    adapter = SimpleNamespace(begin_frame=lambda: heard.append("tick"))
    for _ in range(2):
        host.session._runtime.driver.present(adapter, lambda: None)
    assert in_brief(heard).endswith("begin ) tick ( end begin ) tick")


def test_each_call_of_a_loop_that_gates_itself_is_a_sync_point(host, events):
    host.frame()
    listen(events, heard := [])
    for _ in range(2):
        debug.pump()
        heard += ["tick"] * debug.advance()
    assert in_brief(heard) == " ".join(["( end begin ) ( begin ) tick"] * 2)


def test_every_subscriber_hears_each_event_even_if_another_raises(host, events):
    host.frame()
    events.end.add(lambda scope: 1 / 0)
    listen(events, heard := [], "a")
    listen(events, heard, "b")
    debug.pump()
    assert heard == ["a(", "b(", "aend", "bend", "abegin", "bbegin", "a)", "b)"]
    assert "watching a tick" in host.timeline("debugger")[0]["message"]


def test_a_pump_from_within_a_command_is_no_sync_point(host, events):
    host.session.command(debug.pump, name="redraw")
    events.subscribe_to_sync(lambda _: heard.append("("), lambda: heard.append(")"))
    heard, reply = [], host.send("call", name="redraw")
    debug.pump()
    assert reply.wait()["ok"] and heard == ["(", ")"]
