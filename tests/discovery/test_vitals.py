"""What can be learnt about a host that is in no state to say."""

import json
import os
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest
from support import CLI, Wire, cli, cli_json_here, error, eventually, need, refusal, result

import crafter_debug as debug
from crafter_debug._discovery import vitals


@pytest.mark.parametrize("in_memory", [True, False])
def test_each_pump_writes_a_page_that_only_its_owner_can_read(monkeypatch, folder, in_memory):
    if not in_memory:
        monkeypatch.delattr(os, "memfd_create", raising=False)
    with debug.Session() as session:
        path = Path(json.loads(session.descriptor_path.read_text())["vitals"])
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert vitals.read(path).state() == "starting"
        for _ in range(700):
            debug.advance()
            debug.pump()
        debug.pause()
        seen = vitals.read(path)
        assert (seen.frame, seen.tick, seen.paused) == (700, 700, True) and seen.fps > 0
    assert vitals.read(path) is None and list(folder.iterdir()) == []


def test_the_rate_is_that_of_the_last_second():
    page, now = vitals.new_page(), time.perf_counter()
    for frame in range(1, 1001):
        page[frame % vitals.RING] = now - min(1000 - frame, 120) / 50 - max(880 - frame, 0)
    page[vitals.FRAME] = 1000
    assert vitals.Vitals.of(page).fps == 50


def test_ls_and_status_answer_while_native_code_holds_the_gil(start):
    host = start()
    with debug.connect() as game, Wire(host.instance) as wire:
        game.wait("ticks > 5")
        wire.send("exec", code="import ctypes; ctypes.PyDLL(None).pause()")  # until a signal
        eventually(lambda: cli_json_here("ls")[0]["state"] == "stalled")
        said = cli("status").stdout
        assert "stalled: no pump for" in said and "Native code holds the GIL" in said
        status = game.status()
        assert (status["responding"], status["tick"] > 5) == (False, True)
        assert "GIL" in refusal("no_reply", game.request, "pause", timeout=0.1).message


async def test_a_suspended_host_is_called_so_and_its_status_has_the_same_keys(start):
    host = start()
    async with debug.AsyncClient() as game:
        await game.request("get", {"expr": "0"})
        usual = await game.request("status")
        host.suspend()
        eventually(lambda: cli_json_here("ls")[0]["state"] == "stalled")
        silent = await game.request("status")
    assert "suspended" in silent["notice"] and silent.keys() == usual.keys()


def test_a_timeout_says_how_many_requests_were_ahead(budgeted_host):
    host = budgeted_host
    host.session.command(lambda: time.sleep(0.003), name="slow")
    host.frame()
    for _ in range(1_000):
        host.send("call", name="slow")
    late = host.finish(host.send("get", expr="0", envelope={"timeout": 1}))
    assert "behind 1,000 queued requests" in error(late, "timeout").message


def test_a_timeout_says_that_another_step_holds_the_gate(host):
    first = host.send("step", count=10**9)
    late = host.finish(host.send("step", envelope={"timeout": 1}))
    assert "Another step" in error(late, "timeout").message
    host.ask("pause")
    assert result(host.finish(first))["reason"] == "paused"


@pytest.mark.parametrize("own_pids", [False, True])
def test_a_sandbox_without_loopback_is_named_and_the_host_is_not_taken_for_dead(start, own_pids):
    need(shutil.which("unshare") and shutil.which("ip"), "unshare and ip are not installed")
    sandbox = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0)]
    need(subprocess.run([*sandbox, "true"]).returncode == 0, "namespaces are not allowed")
    if own_pids:  # With a loopback of its own, on which nothing listens.
        sandbox += ["--pid", "--fork", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    host = start()
    done = subprocess.run([*sandbox, *CLI, "status"], capture_output=True, text=True)
    assert done.returncode == 1 and "sandbox" in done.stderr and "loopback" in done.stderr
    listed = subprocess.run([*sandbox, *CLI, "ls"], capture_output=True, text=True)
    assert host.instance.id in listed.stdout + listed.stderr
    assert host.instance.descriptor_path.exists()
