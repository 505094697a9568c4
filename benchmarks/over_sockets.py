"""Hosts in other processes."""

from __future__ import annotations

import functools
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator

import msgpack
from measuring import HERE, Row, at_most, duration, each_of, interleaved, peer, row
from peers import framed

import crafter_debug as debug


@row
def status() -> Iterator[Row]:
    import rpyc

    with (
        peer("waiting_host") as (_, host),
        peer("rpyc_server") as (_, port),
        debug.connect(host) as game,
    ):
        remote = rpyc.connect("127.0.0.1", int(port))
        call = remote.root.status  # Fetching the method is a round trip of its own.
        times = interleaved(each_of(300, game.status), each_of(300, call), rounds=25)
    yield at_most(1.2, "`status` round trip, idle game", "one call through rpyc", times)


@row
def lockstep() -> Iterator[Row]:
    def plain_step() -> None:
        sock.sendall(framed({"id": 1, "op": "step", "params": {"count": 1, "get": ["x"]}}))
        msgpack.unpackb(file.read(int.from_bytes(file.read(4))))

    with (
        peer("waiting_host") as (_, host),
        peer("plain_stepper") as (_, port),
        debug.connect(host) as game,
    ):
        sock = socket.create_connection(("127.0.0.1", int(port)))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        file = sock.makefile("rb")
        ours, plain = interleaved(
            each_of(500, lambda: game.step(1, get=["x"])), each_of(500, plain_step), rounds=25
        )
    rates = (
        f"{1 / ours:,.0f} a second",
        "a plain blocking thread and socket",
        f"{1 / plain:,.0f} a second",
    )
    yield Row(
        "`step(1, get=[...])` in a loop",
        *rates,
        f"{plain / ours:.2g}x",
        "at least 0.6x",
        plain / ours >= 0.6,
    )


@row
def headless_steps() -> Iterator[Row]:
    def alone() -> float:
        command = [sys.executable, HERE / "empty.py", "20000"]
        env = os.environ | {"SDL_VIDEODRIVER": "offscreen", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
        return float(subprocess.check_output(command, env=env))

    for record, flags, most in ((True, "--headless", 40), (False, "--headless --no-record", 10)):
        with debug.launch(HERE / "empty.py", record=record) as game:
            steps = each_of(1, functools.partial(game.step, 20_000))
            ours, plain = interleaved(steps, alone, rounds=7)
        added = (ours := ours / 20_000) - plain
        figures = duration(ours), "no limiter and no debugger", duration(plain)
        work, target = f"a tick of an empty game under `run {flags}`", f"at most +{most} µs"
        yield Row(work, *figures, f"+{duration(added)}", target, added <= most * 1e-6)


@row
def flood() -> Iterator[Row]:
    def watch(game: debug.Client) -> tuple[float, float]:
        """The frame rate over three seconds, and the slowest `status` in them."""
        first, began, slowest = game.status()["frame"], time.perf_counter(), 0.0
        while (asked := time.perf_counter()) < began + 3:
            frame = game.status()["frame"]
            slowest = max(slowest, (answered := time.perf_counter()) - asked)
            time.sleep(0.1)
        return (frame - first) / (answered - began), slowest

    with peer("sixty_hertz_host") as (_, host), debug.connect(host) as game:
        for ops in ("status", "get", "status+get"):
            alone, _ = watch(game)
            with peer("flood", host, ops) as (clients, _):
                flooded, slowest = watch(game)
                sent, wrong = map(int, clients.communicate("stop\n")[0].split())
            ours = f"{flooded:.1f} fps; {duration(slowest)}; {wrong} of {sent:,} wrong"
            figures = ours, "the same host alone", f"{alone:.1f} fps", f"{flooded / alone:.0%}"
            holds = flooded >= 0.9 * alone and slowest <= 0.25 and not wrong
            yield Row(
                f"60 Hz host, 64 x 128 pipelined {ops}",
                *figures,
                "90%; `status` in 250 ms; 0",
                holds,
            )


@row
def million_frames() -> Iterator[Row]:
    with peer("marathon") as (_, line):
        early_time, early_memory, time, memory = map(float, line.split())
    work, baseline = "frame 1,000,000 with a trace, logging and a stalled client", "frame 100,000"
    yield at_most(1.1, f"time of {work}", baseline, [time, early_time])
    sizes = f"{memory / 2**20:.1f} MiB", baseline, f"{early_memory / 2**20:.1f} MiB"
    yield Row(
        "memory there",
        *sizes,
        f"{memory / early_memory:.2f}x",
        "at most 1.1x",
        memory <= 1.1 * early_memory,
    )
