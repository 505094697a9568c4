"""Real sockets, spoken to by a client that shares no code with ours."""

import contextlib
import socket
import struct

import msgpack
import psutil
import pytest
from support import ROOT, Wire, eventually, framed

import crafter_debug as debug
from crafter_debug._protocol import limits


@pytest.fixture
def wire(live):
    with Wire(live.session) as wire:
        yield wire


def pending(live):
    with Wire(live.session) as wire:
        return wire.ask("status")["result"]["pending"]


def test_the_host_listens_on_loopback_only(live):
    listening = [
        each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"
    ]
    assert ("127.0.0.1", live.session.port) in listening


def test_a_request_may_come_a_byte_at_a_time(wire):
    wire.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in framed(wire.request("get", expr="6 * 7")):
        wire.sock.send(bytes([byte]))
    assert wire.read()["result"] == 42


def test_pipelined_requests_are_each_answered_once_and_in_order(wire):
    wire.sock.sendall(b"".join(framed(wire.request("get", n, expr=str(n))) for n in range(500)))
    assert [(reply := wire.read())["id"] + reply["result"] for _ in range(500)] == list(
        range(0, 1000, 2)
    )


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (b"\x91" * 2_000 + b"\x00", "bad_request"),
        (b"\x91" * 200 + b"\x00", "bad_request"),
        (b"\xa2\xff\xfe", "bad_request"),
        (b"\x81\x90\x00", "bad_request"),
        (b"\xd4\x05\x00", "bad_request"),
        (msgpack.packb([0] * 1_000_001), "too_large"),
        (msgpack.packb([[0] * 600_000] * 2), "too_large"),
    ],
    ids=["very deep", "deep", "not UTF-8", "list as key", "extension", "long", "many"],
)
def test_a_malformed_request_is_answered_under_its_id_and_the_connection_lives(wire, value, code):
    assert wire.ask("status")["ok"]
    body = msgpack.packb(wire.request("set", 7, target="world.ticks", value=None))
    wire.sock.sendall(framed(body[:-1] + value))
    reply = wire.read()
    assert (reply["id"], reply["error"]["code"]) == (7, code)
    assert wire.ask("get", expr="1")["result"] == 1


@pytest.mark.parametrize("greeted", [False, True])
@pytest.mark.parametrize(
    ("garbage", "code"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "too_large"),
        ((limits.MAX_MESSAGE + 1).to_bytes(4), "too_large"),
        (framed(b""), "bad_request"),
        (framed(b"\xc1") * 3, "bad_request"),
        (framed(b"\x80\x00"), "bad_request"),
        (framed([1, 2]) + b"x" * 500_000, "bad_request"),
    ],
    ids=["HTTP", "too long", "empty", "not msgpack", "trailing bytes", "not a map"],
)
def test_broken_framing_gets_one_answer_and_a_close(wire, greeted, garbage, code):
    assert not greeted or wire.ask("status")["ok"]
    wire.sock.sendall(garbage)
    assert wire.read()["error"]["code"] == code
    assert wire.read() is None


def test_a_stranger_may_send_little_and_gets_one_refusal(live, wire):
    wire.send("exec", code="#" * limits.MAX_MESSAGE_BEFORE_TOKEN)
    assert "token first" in wire.read()["error"]["message"]
    with Wire(live.session) as stranger:
        good = framed(stranger.request("pause"))
        stranger.sock.sendall(framed(stranger.request("pause", envelope={"token": "no"})) + good)
        assert stranger.read()["error"]["code"] == "unauthorized"
        assert stranger.read() is None
    assert not debug.paused()


def test_every_request_needs_the_token(wire):
    assert wire.ask("status")["ok"]
    assert wire.ask("pause", envelope={"token": "no"})["error"]["code"] == "unauthorized"
    assert wire.ask("status")["paused"] is False


def test_a_silent_stranger_is_dropped(live, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_TO_SHOW_TOKEN", 0.05)
    with Wire(live.session) as wire:
        assert wire.read() is None


def test_strangers_cannot_keep_the_owner_out_and_connections_are_limited(live):
    with contextlib.ExitStack() as stack:
        strangers = [stack.enter_context(Wire(live.session)) for _ in range(limits.MAX_CONNECTIONS)]
        for _ in range(limits.MAX_CONNECTIONS):
            assert stack.enter_context(Wire(live.session)).ask("status")["ok"]
        assert {stranger.read()["error"]["code"] for stranger in strangers} == {"busy"}
        with debug.connect() as game, pytest.raises(debug.DebugError, match=r"busy.*128"):
            game.status()


def test_a_half_close_gets_its_answers_and_a_close(wire):
    wire.send("status", id=1)
    wire.send("wait", id=2, until="False")
    wire.sock.shutdown(socket.SHUT_WR)
    assert wire.read()["ok"]
    assert wire.read()["error"]["code"] == "cancelled"
    assert wire.read() is None


def test_a_client_that_vanishes_takes_its_step_with_it(live):
    with Wire(live.session) as wire:
        wire.send("step", count=10**9)
        eventually(debug.stepping)
        wire.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    eventually(lambda: not debug.stepping())
    assert debug.paused() and pending(live) == 0


def test_an_idle_host_sleeps_after_clients_misbehave():
    with debug.Session() as session:
        for garbage in (b"", b"\0\0", framed(b"\xc1"), b"\0\0\0\x09half"):
            with Wire(session) as wire:
                wire.sock.sendall(garbage)
        with Wire(session) as wire:
            wire.sock.shutdown(socket.SHUT_WR)
            assert wire.read() is None
        eventually(lambda: psutil.Process().cpu_percent(0.3) < 5)


def test_a_large_reply_leaves_the_connection_in_order(wire):
    debug.command(lambda mib: b"x" * (mib << 20), name="blob")
    debug.command(lambda: ["é" * (20 << 20)] * 2, name="wide")
    assert len(wire.ask("call", name="blob", args=[9])["result"]) == 9 << 20
    too_large = wire.ask("call", name="wide")
    assert (too_large["error"]["code"], "frame" in too_large) == ("too_large", True)
    assert wire.ask("get", expr="1")["result"] == 1


def test_a_client_that_never_reads_is_dropped_and_others_go_on(live, wire):
    debug.command(lambda: b"x" * (30 << 20), name="blob")
    wire.sock.sendall(b"".join(framed(wire.request("call", n, name="blob")) for n in range(10)))
    wire.send("wait", id=99, until="False", envelope={"timeout": 600})
    with debug.connect() as other:
        eventually(lambda: other.log()["entries"])
        eventually(lambda: pending(live) == 0)
        assert other.step(2).ticks == 2


def test_a_client_in_lockstep_with_a_waiting_pump_loses_nothing_however_it_sends(start):
    with Wire(start(ROOT / "examples/orbits.py").instance) as wire:
        wire.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for turn in range(300):
            data = b"".join(framed(wire.request("step", n)) for n in range(1 + turn % 2))
            cut = turn % 7 * 9
            wire.sock.sendall(data[:cut])
            wire.sock.sendall(data[cut:])
            assert [wire.read()["id"] for _ in range(1 + turn % 2)] == [0, 1][: 1 + turn % 2]
        assert (
            wire.ask("get", expr="0", envelope={"token": "no"})["error"]["code"] == "unauthorized"
        )
        assert wire.ask("get", expr="0")["tick"] == 450
        wire.sock.sendall(framed(b"\xc1"))
        assert wire.read()["error"]["code"] == "bad_request"
        assert wire.read() is None
