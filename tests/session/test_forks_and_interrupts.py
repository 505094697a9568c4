"""Hosts that fork, run event loops, run out of descriptors, and are interrupted."""

import asyncio
import json
import shutil
import signal
import subprocess
import tracemalloc

import pytest
import trio
from support import PROBE, Wire, cli, eventually, need, python, refusal

import crafter_debug as debug

FORKING_HOST = """
import logging, multiprocessing, os, socket, sys, threading, warnings, crafter_debug as debug
warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads

def work(n):
    debug.log("child"); logging.error("child"); print("child", n, flush=True); debug.pump()
    assert debug.advance() and not debug.paused()

def chatter():
    while session.descriptor_path.exists(): debug.log("parent")

logging.getLogger().addHandler(debug.LogHandler())
with debug.Session(capture_stdio=True, start_paused=True) as session, debug.connect() as game:
    threading.Thread(target=chatter).start()
    workers = [multiprocessing.get_context("fork").Process(target=work, args=[n]) for n in range(8)]
    for worker in workers: worker.start()
    for worker in workers: worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 8
    if not os.fork():
        work(8)
        debug.Session("the child's own").close()
        sys.exit()  # Through `with` and atexit.
    assert os.wait()[1] == 0 and session.descriptor_path.exists() and game.status()["paused"]

    ours, theirs = socket.socketpair()
    if not os.fork():
        theirs.send(b"up"); theirs.recv(1); os._exit(0)
    ours.recv(2)
socket.create_server(("127.0.0.1", session.port)).close()  # The child does not hold the port.
ours.send(b"x"); os.wait(); ours.close(); theirs.close()
"""


def test_forked_children_exit_and_leave_the_parents_session_alone():
    assert python(FORKING_HOST).stdout.count("child") == 9


def test_a_game_under_run_can_fork(launch_game):
    game = launch_game(PROBE)
    child = "pygame.display.flip(); os._exit(3 * (time.time() > 0))"
    game.set("sabotage", f"import os\nif not os.fork(): {child}\nevents.append(os.wait()[1] >> 8)")
    assert game.step(2, get="events").values["events"] == [3, 3]


@pytest.mark.parametrize("library", [asyncio, trio])
def test_a_host_may_run_its_own_event_loop(library):
    async def host():
        to_thread = asyncio.to_thread if library is asyncio else trio.to_thread.run_sync
        with debug.Session(), debug.connect() as game, Wire(debug.instances()[0]) as wire:
            wire.send("step", count=5)
            while game.status()["tick"] < 5 or debug.stepping():
                debug.pump()
                debug.advance()
                await library.sleep(0)
            return await to_thread(wire.read)

    reply = asyncio.run(host()) if library is asyncio else trio.run(host)
    assert reply["result"]["ticks"] == 5


def test_ctrl_c_inside_a_command_ends_the_host_cleanly(start, folder):
    host = start(stderr=subprocess.PIPE)
    with Wire(host.instance) as wire:
        wire.send("call", name="hang")
        eventually(lambda: "in hang" in cli("stack").stdout)
        host.popen.send_signal(signal.SIGINT)
        assert wire.read()["error"]["code"] == "cancelled"
    assert host.popen.wait(30) == -signal.SIGINT
    assert b"KeyboardInterrupt" in host.popen.stderr.read() and list(folder.iterdir()) == []


def test_a_host_that_has_leaked_every_descriptor_can_still_be_reached(start):
    host = start()
    leak = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
def leak():
    try:
        while True: leaked.append(os.dup(0))
    except OSError: pass
leaked = []
leak()
"""
    with debug.connect() as first:
        first.exec(leak)
        with debug.connect() as second, Wire(host.instance) as third:
            assert second.step(3).ticks == 3
            third.send("status")
            second.exec("for descriptor in leaked: os.close(descriptor)")
            assert third.read()["ok"]


def test_a_session_that_runs_out_of_descriptors_while_opening_leaves_nothing_behind(folder):
    python(
        """
import gc, os, resource, threading, crafter_debug as debug
debug.Session(capture_stdio=True).close()
before, hard = sorted(os.listdir("/proc/self/fd")), resource.getrlimit(resource.RLIMIT_NOFILE)[1]
outcomes = []
for room in range(24):
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(before) - 1 + room, hard))
    try:
        debug.Session(capture_stdio=True).close()
        outcomes.append("opened")
    except OSError as error:
        outcomes.append("open files" in str(error))
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    gc.collect()
    assert sorted(os.listdir("/proc/self/fd")) == before and threading.active_count() == 1, room
assert set(outcomes) == {True, "opened"}, outcomes
""",
        flags=["-W", "ignore"],
    )
    assert list(folder.iterdir()) == []


def test_200_sessions_leave_no_thread_descriptor_or_file(folder):
    python(
        """
import gc, os, time, crafter_debug as debug
gc.disable()
def held(): return sorted(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))
before = held()
for _ in range(200):
    with debug.Session(capture_stdio=True), debug.connect() as game:
        debug.pump(); print("."); game.status()
deadline = time.monotonic() + 30  # A joined thread takes a moment to leave the kernel's list.
while held() != before: assert time.monotonic() < deadline, (held(), before)
"""
    )
    assert list(folder.iterdir()) == []


def test_closing_does_not_wait_for_a_stalled_follower_and_tells_the_waiter(live):
    with Wire(live.session) as follower, Wire(live.session) as waiter, debug.connect() as game:
        follower.send("log", follow=True)
        waiter.send("wait", until="False", envelope={"timeout": 600})
        eventually(lambda: game.status()["pending"] == 2)
        for _ in range(40):  # Far more than the sockets hold.
            for _ in range(100):
                debug.log("x" * 8_000)
            game.step()
        live.session.close()
        assert waiter.read()["error"]["code"] == "closed"
        assert refusal("no_reply", game.status)


@pytest.mark.slow
def test_a_follower_that_never_reads_costs_no_memory_and_is_told_what_it_missed(live):
    def memory_after(lines):
        for n in range(lines):
            debug.log(f"{n:0400}")
        return tracemalloc.get_traced_memory()[0]

    with Wire(live.session) as follower:
        follower.send("log", follow=True)
        debug.log("first")
        assert follower.read()["item"]["message"] == "first"
        tracemalloc.start()
        try:
            early, late = memory_after(20_000), memory_after(80_000)
        finally:
            tracemalloc.stop()
        debug.log("last")
        assert late - early < 2**20
        seen = 1
        while (entry := follower.read()["item"])["message"] != "last":
            seen += entry["fields"].get("dropped", 1)
        assert seen == 100_001


def test_javascript_can_read_and_recover_what_json_would_lose(start):
    need(shutil.which("node"), "Node.js is not installed")
    start()
    printed = cli("get", "[float('nan'), float('-inf'), 2**60 + 1]", "--json").stdout
    recover = """
        const [nan, infinity, big] = JSON.parse(process.argv[1]).result;
        console.log(JSON.stringify([Number.isNaN(Number(nan.value)),
            Number(infinity.value) === -Infinity, BigInt(big.value) === 2n ** 60n + 1n]));
    """
    assert json.loads(subprocess.check_output(["node", "-e", recover, printed])) == [True] * 3


SLEEPLESS = """
import pygame, crafter_debug as debug
screen, back = pygame.display.set_mode((800, 450)), pygame.Surface((800, 450))
with debug.Session():
    while True:
        debug.pump()
        pygame.event.get()
        screen.blits([(back, (0, 0))] * 10)
        pygame.display.flip()
"""


def test_a_loop_with_no_limiter_does_not_starve_our_threads(start, tmp_path):
    """It lets go of the GIL on every frame, but too briefly for a thread that waits to wake."""
    (script := tmp_path / "sleepless.py").write_text(SLEEPLESS)
    start(script)
    with debug.connect() as game:
        assert [game.screenshot().width for _ in range(3)] == [800] * 3
