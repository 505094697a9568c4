"""The DAP client, on real adapters."""

import math
import shutil
import struct
import subprocess
import sys

import psutil
import pytest
import trio
from agent import serving, serving_here
from support import GAMES, ROOT, RULES, eventually, line, need

import crafter_debug as debug
from crafter_debug._dap.client import debuggers
from crafter_debug._dap.client.debugger import Debugger
from crafter_debug._dap.client.presets import PRESETS

BOUNCE = ROOT / "examples/bounce.cpp"
BOUNCES = f"{BOUNCE}:{BOUNCE.read_text().splitlines().index('        world.bounces += 1;') + 1}"
SLOW = {"timeout": 60}

SCRIPT = """\
import sys, time
def total(numbers):
    result = sum(numbers)
    return result
print("x" * 200_000)
for n in range(3):
    total([n, n])
print("last words")
while "forever" in sys.argv:
    time.sleep(0.01)
sys.exit(5)
"""


@pytest.fixture
def lldb():
    need(shutil.which("lldb-dap"), "lldb-dap is not on PATH: conda install -c conda-forge lldb")


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "script.py").write_text(SCRIPT)
    return path


async def until(condition):
    return await trio.to_thread.run_sync(eventually, condition)


async def test_lldb_on_the_example(lldb, bounce):
    async with serving() as agent:
        await agent("native_start", program=str(bounce), breakpoints=[BOUNCES], **SLOW)
        assert agent.debugger["at"].startswith(f"{BOUNCES} in move")
        assert (agent.debugger["hit"], agent.debugger["breakpoints"]) == (
            [1],
            {"set": 1, "verified": 1},
        )
        assert " in main" in (await agent("native_get", show="stack"))[1]
        [ball] = await agent("native_get")
        parts = await agent("native_get", reference=int(ball.rpartition(" ")[2][:-1]))
        assert "y: float = 170" in parts
        assert len(await agent("native_get", show="threads")) > 1
        assert str(bounce) in await agent("native_get", show="modules")

        gravity = await agent("native_get", show="memory", address="&world.gravity", limit=4)
        assert bytes.fromhex(gravity["hex"]) == struct.pack("f", 400)
        await agent(
            "native_evaluate", write=struct.pack("f", 900).hex(), address=gravity["address"]
        )
        assert await agent("native_evaluate", expr="world.gravity") == "world.gravity: float = 900"
        assert "bounce" in await agent("native_evaluate", console="`target list")
        assert "threads" in await agent("native_evaluate", request="threads")

        code = await agent("native_get", show="disassembly", limit=4)
        await agent("native_break", remove=1, instruction=code[1].split()[0])
        await agent("native_control", action="resume", **SLOW)
        assert agent.debugger["reason"] == "instruction breakpoint"
        await agent(
            "native_break", remove="all", data="world.bounces", condition="world.bounces == 2"
        )
        await agent("native_control", action="resume", **SLOW)
        assert agent.debugger["description"].startswith(("watchpoint", "data breakpoint"))
        assert (await agent("native_evaluate", expr="world.bounces")).endswith("= 2")
        await agent("native_break", remove="all")
        await agent("native_control", action="out")
        assert agent.debugger["at"].endswith(" in main")

        await agent("native_control", action="resume", timeout=0.2)
        assert agent.debugger["state"] == "still running"
        assert "Pause it" in (await agent("native_get", "bad_request"))["message"]
        assert await agent("get", exprs=["gravity"]) == {"gravity": 900}
        await agent("native_control", action="pause")
        assert agent.debugger["state"] == "stopped"
        [host] = debug.instances()
        await agent("native_control", action="terminate")
        await until(lambda: not psutil.pid_exists(host.pid) or not debug.instances())


async def test_lldb_attaches_by_name_and_lets_go(lldb, bounce):
    with subprocess.Popen([bounce]) as process:
        try:
            await until(debug.instances)
            async with serving() as agent:
                await agent("native_start", attach="bounce", breakpoints=["move"], **SLOW)
                assert " in move" in agent.debugger["at"]
            with debug.connect() as game:
                assert game.step(3).ticks == 3
        finally:
            process.kill()


async def test_a_crash_in_an_extension_is_caught(lldb, tmp_path):
    (script := tmp_path / "crash.py").write_text("import ctypes\nctypes.string_at(8)\n")
    async with serving_here() as agent:
        await agent("native_start", program=str(script), **SLOW)
        assert (agent.debugger["reason"], "SIGSEGV" in agent.debugger["description"]) == (
            "exception",
            True,
        )
        assert any("string_at" in frame for frame in await agent("native_get", show="stack"))


@pytest.mark.parametrize("console", ["internalConsole", "integratedTerminal"])
async def test_debugpy(script, console):
    async with serving() as agent:
        how = {"adapter": "debugpy", "configuration": {"console": console}, **SLOW}
        await agent("native_start", program=str(script), breakpoints=["total"], **how)
        await agent("native_break", remove="all", at=f"{script}:3", condition="numbers[0] == 2")
        await agent("native_control", action="resume", **SLOW)
        await agent("native_control", action="next")
        assert agent.debugger["at"] == f"{script}:4 in total"
        assert "result: int = 4" in await agent("native_get")
        assert await agent("native_evaluate", expr="n", stack_frame=1) == "n: int = 2"
        refused = await agent("native_get", "unsupported", show="memory", address="0x10")
        assert "debugpy does not support ReadMemory" in refused["message"]
        assert agent.debugger["state"] == "stopped"
        await agent("native_control", action="resume", **SLOW)
        assert (agent.debugger["state"], agent.debugger["exit_code"]) == ("exited", 5)
        with trio.fail_after(30):
            while not (await agent("native_get", show="output")).endswith("last words\n"):
                await trio.sleep(0.01)
        assert len(await agent("native_get", show="output", offset=128 * 1024 - 9)) == 9


async def test_our_own_adapter_and_edits_at_once():
    marks = ("tick", "update", "call", "speed", "return", "move")
    async with serving_here() as agent:
        how = {"adapter": "crafter-debug", "configuration": {"headless": True}, **SLOW}
        await agent("native_start", program=str(RULES), stop_on_entry=True, **how)
        assert agent.debugger["reason"] == "entry"
        async with trio.open_nursery() as nursery:
            for mark in marks:
                nursery.start_soon(lambda x=mark: agent("native_break", at=f"{RULES}:{line(x)}"))
        for mark in marks:
            await agent("native_control", action="resume")
            assert agent.debugger["at"].startswith(f"{RULES}:{line(mark)} ")
        await agent("native_control", action="into")
        await agent("native_break", remove="all", data="self.y")
        await agent("native_control", action="resume")
        assert agent.debugger["reason"] == "data breakpoint"
        assert str(RULES) in await agent("native_get", show="sources")
        await agent("native_break", "not_found", remove=99)
        await agent("native_break", "bad_request", remove="all", condition="1")
        assert len(await agent("native_break")) == 1
    await until(lambda: not debug.instances())


async def test_a_stop_between_two_calls_is_not_run_past(script, tmp_path):
    script.write_text("import os\nwhile not os.path.exists('go'): pass\nprint(1)\nprint(2)\n")
    (tmp_path / "sub").mkdir()
    async with serving_here() as agent:
        how = {"adapter": "crafter-debug", "cwd": str(tmp_path), "timeout": 0.1}
        await agent("native_start", program="script.py", breakpoints=["script.py:3"], **how)
        assert agent.debugger["state"] == "still running"
        (tmp_path / "go").touch()
        with debug.connect() as game:
            await until(lambda: game.status()["paused"] and game.status()["pending"] > 1)
        await agent("native_control", action="resume")
        assert agent.debugger["at"].startswith(f"{script}:3 ")
        await agent("native_control", "not_found", action="next", thread=999)
        both = await agent("native_break", at="sub/../script.py:4")
        assert [each["verified"] for each in both] == [True, True]
        await agent("native_break", remove=1)
        await agent("native_control", action="resume")
        assert agent.debugger["at"].startswith(f"{script}:4 ")


async def test_a_start_that_fails_says_why(lldb, tmp_path):
    async with serving_here() as agent:
        for adapter in ("lldb-dap", "crafter-debug"):
            error = await agent(
                "native_start", "failed", program="/no/such", adapter=adapter, breakpoints=["f"]
            )
            assert "`launch`" in error["message"] and "/no/such" in error["message"]
        missing = await agent("native_start", "not_found", program="x", command=["no-such-adapter"])
        assert ("not installed" in missing["message"], agent.debugger["state"]) == (True, "exited")
        # From 3.14 on, pathlib takes a name that is too long for one that is not there.
        code = "failed" if sys.version_info >= (3, 14) else "bad_request"
        await agent("native_start", code, program="x" * 5_000)
        dying = [sys.executable, "-c", "raise SystemExit('no DAP here')"]
        assert (
            "no DAP here"
            in (await agent("native_start", "closed", program="x", command=dying))["message"]
        )


def test_a_missing_adapter_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", str(GAMES))
    for name in ("lldb-dap", "gdb"):
        with pytest.raises(debug.DebugError, match="conda install -c conda-forge"):
            PRESETS[name].command()


async def started(nursery, script):
    debugger = Debugger(PRESETS["crafter-debug"])
    before = set(psutil.Process().children())
    await debugger.start(nursery, "launch", {"program": str(script), "args": ["forever"]}, [])
    [adapter] = set(psutil.Process().children()) - before
    return debugger, adapter


async def test_a_dead_adapter_fails_what_is_pending_at_once(nursery, script):
    debugger, adapter = await started(nursery, script)
    pending = debugger._connection.send("evaluate", {"expression": "1"})  # The program never pumps.
    adapter.kill()
    with trio.fail_after(30), pytest.raises(debug.DebugError, match="exited with -9"):
        await pending.result(math.inf)
    await until(lambda: not debug.instances())
    assert (await debugger.snapshot())["state"] == "exited"


async def test_an_idle_debugger_is_closed(nursery, script, monkeypatch):
    monkeypatch.setattr(debuggers, "SECONDS_IDLE", 0.05)
    every = debuggers.Debuggers(nursery)
    debugger, adapter = await started(nursery, script)
    with every.use(every.add(debugger)):
        await debugger.await_stop(0.2)
        assert debugger.state == "running"
    await until(lambda: not adapter.is_running() and not debug.instances())
    with pytest.raises(debug.DebugError, match="idle"), every.use(None):
        pass
