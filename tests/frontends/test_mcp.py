"""The real server, driving real games."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import trio
from agent import serving, serving_here
from support import (
    CLI,
    PROBE,
    ROOT,
    RULES,
    WALKER,
    cli,
    eventually,
    kill_hosts,
    line,
    python,
    write_game,
)

import crafter_debug as debug
from crafter_debug._mcp.tools import TOOLS
from crafter_debug._protocol.operations import OPERATIONS


async def until(condition):
    return await trio.to_thread.run_sync(eventually, condition)


@pytest.mark.parametrize(("mode", "newest"), [("auto", True), ("legacy", False)])
async def test_the_tools_are_few_and_annotated(mode, newest):
    async with serving(mode) as agent:
        tools = (await agent.client.list_tools()).tools
        assert (agent.client.protocol_version >= "2026-07-28") is newest
        assert await agent("instances") == []
        assert "launch" in (await agent("status", "not_found"))["message"]
        assert "takes ticks" in (await agent("step", "bad_request", frames=3))["message"]
    assert len(tools) == len(TOOLS)
    assert {x.name for x in tools if x.annotations.read_only_hint} == {
        "instances",
        "status",
        "log",
        "screenshot",
        "tapes",
        "rest",
    }
    assert len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools])) < 20_000


@pytest.mark.parametrize(
    ("sent", "meant"), [("false", False), ("True", True), ("a.tape", "a.tape")]
)
def test_a_truth_sent_as_text_is_not_taken_for_a_path(sent, meant):
    assert TOOLS["launch"].parse({"record": sent}).record == meant


def test_the_tools_reach_every_operation():
    sources = (ROOT / "crafter_debug/_mcp/tools").glob("*.py")
    words = set(re.findall(r'"(\w+)"', "".join(map(Path.read_text, sources))))
    # `cancel` is the protocol's own, and `play` is a `step` with a `plan`.
    for_a_live_view = {"film", "hold", "read", "search", "tick_times"}  # such as the inspector
    assert set(OPERATIONS) - words - for_a_live_view == {"cancel", "play"}


async def test_a_game_is_launched_played_and_ended_with_the_server(start):
    attached = start()
    async with serving() as agent:
        pid = (await agent("launch", script=str(PROBE), seed="1"))["pid"]
        assert (agent.game["state"], agent.game["tick"]) == ("paused", 0)
        assert [(x["name"], x["launched_here"]) for x in await agent("instances")] == [
            ("arena", False),
            ("probe", True),
        ]
        assert "`instance`" in (await agent("step", "not_found"))["message"]
        on = {"instance": "probe"}

        step = await agent(
            "step", count="3", hold="right", get='["len(polls)"]', screenshot=True, **on
        )
        assert step["values"] == {"len(polls)": 3} and agent.pictures[0].getpixel((50, 28)) == (
            3,
            0,
            0,
        )
        step = await agent(
            "step", click=[10, 20], type="hi", get=["typed", "polls[-1]"], sheet=True, **on
        )
        assert (
            step["values"] == {"typed": "hi", "polls[-1]": [4, [10, 20]]}
            and len(agent.pictures) == 1
        )
        await agent("step", "unmet", count=2, until="False", get=["turn"], screenshot=True, **on)
        assert agent.body["result"]["values"] == {"turn": 10} and len(agent.pictures) == 1

        await agent("break", on_change="turn // 15", **on)
        assert (await agent("step", count=99, **on))["stop"]["new"] == 1
        assert "changed from 0 to 1" in agent.game["stop"]
        assert await agent("break", remove="all", **on) == []
        traced = await agent(
            "trace",
            exprs=["turn", "turn > 20", "SIZE[0]", "typed"],
            tap="x",
            ticks=30,
            plot=True,
            **on,
        )
        assert traced["series"]["turn"]["max"] == "45 at tick 45" and len(agent.pictures) == 1
        assert traced["series"]["turn > 20"]["became"] == {"tick 21": True}
        assert traced["series"]["SIZE[0]"] == {"always": 101}
        assert traced["series"]["typed"] == {"always": "hix"}

        assert (await agent("set", target="beats", value="7", **on))["new"] == 7
        assert "dts[0]: int" in (await agent("get", inspect="dts", **on))["parts"][0]
        assert (await agent("get", find="Enemy", instance="arena"))["total"] == 2
        assert (await agent("call", name="spawn", args=["bat"], instance="arena"))[0] == "BAT"
        assert "Add an enemy" in str(await agent("status", show="commands", instance="arena"))
        assert "in present" in (await agent("status", show="stack", **on))["MainThread"][0]
        await agent("wait", "unmet", on_change="turn", timeout=0.5, **on)
        await agent("control", action="resume", speed=2, **on)
        assert (await agent("wait", until="turn > 50", **on))["value"] is True
        change = await agent("wait", on_change="turn", **on)
        assert change["new"] > change["old"] and agent.game["state"] == "running"
    await until(lambda: not psutil.pid_exists(pid))
    assert [each.pid for each in debug.instances()] == [attached.pid]


async def test_a_picture_is_scaled_and_says_by_how_much(start):
    start()
    async with serving_here() as agent:
        await agent(
            "set",
            code="debug.set_capture(lambda: debug.Pixels(bytes(3 * 1600 * 900), (1600, 900)))",
        )
        assert (await agent("screenshot"))["scale"] == 0.5 and agent.pictures[0].size == (800, 450)
        detail = await agent("screenshot", region=[10, 20, 50, 50], scale=4)
        assert (detail["scale"], detail["then_add"], agent.pictures[0].size) == (
            4,
            [10, 20],
            (200, 200),
        )


async def test_a_long_result_is_cut_and_can_be_read_whole(start):
    start(stdout=subprocess.DEVNULL)
    async with serving_here() as agent:
        value = [{'é"': ["x" * 40] * 30}] * 20
        await agent("call", name="echo", args=[value])
        text, place = "", re.search(r'cursor="(.*?)"', agent.body["rest"])[1]
        while place:
            page = await agent("rest", cursor=place)
            text, place = text + page["text"], page["next"]
        assert json.loads(text)["result"] == value

        await agent("set", code="for n in range(500): debug.log(f'line {n}')")
        latest, paged = await agent("log"), await agent("log", since=2)
        assert "line 499" in latest["lines"][-2] and "earlier" in latest["more"]
        assert (await agent("log", since=paged["next_since"]))["lines"][0].startswith(
            f"{paged['next_since'] + 1} "
        )


async def test_calls_run_side_by_side_tell_their_progress_and_can_be_cancelled(start):
    start()
    told = []

    async def note(progress, total, message):
        told.append((total, message))

    async with serving() as agent:
        with debug.connect() as game:
            async with trio.open_nursery() as nursery:
                call = functools.partial(agent.client.call_tool, progress_callback=note)
                nursery.start_soon(call, "step", {"count": 10**9})
                await until(lambda: any(message.endswith(" left") for _, message in told))
                assert told[0][0] == 10**9 and game.status()["pending"]
                assert await agent("get", exprs=["label"]) == {"label": "cave"}
                nursery.cancel_scope.cancel()
            await until(lambda: not game.status()["pending"])


async def test_a_restarted_game_is_found_again_and_said_to_be_new(start):
    first = start()
    async with serving_here() as agent:
        await agent("set", target="world.label", value="old")
        first.end()
        second = start()
        assert await agent("get", exprs=["label"], instance=first.instance.id) == {"label": "cave"}
        assert agent.game["id"] == second.instance.id and "restarted" in agent.game
        await agent("status")
        assert "restarted" not in agent.game


async def test_crashes_exits_and_relaunches_are_explained():
    async with serving_here() as agent:
        await agent("launch", "not_found", script="absent.py")
        await agent("launch", script=PROBE.name, cwd=str(PROBE.parent))
        await agent("set", target="sabotage", value="1 / 0")
        assert "ZeroDivisionError" in (await agent("step", "failed"))["data"]["traceback"]
        assert agent.game["state"] == "crashed"
        await agent("launch", script=str(PROBE))
        assert "restarted" in agent.game and len(await agent("instances")) == 1
        await agent("set", target="sabotage", value="import os; os._exit(6)")
        for tool in ("step", "status"):
            assert (await agent(tool, "closed"))["data"]["exit_status"] == 6
        await agent("launch", script=str(PROBE))
        assert (await agent("quit"))["exit_status"] == 7 and agent.game["state"] == "exited"


async def test_an_end_is_not_explained_by_an_old_traceback(tmp_path):
    game = write_game(tmp_path / "game.py", "1 / (n - 3)")
    game.write_text(game.read_text() + "print('saved')\n")
    async with serving_here() as agent:
        for ending in ("quit", "set"):
            await agent("launch", script=str(game))
            await agent("step", "failed", count=5)
            await agent("seek", tick=1)
            if ending == "quit":
                assert await agent("quit") == {"exit_status": 0, "output": "saved"}
            else:
                error = await agent(
                    "set", "closed", code="os.write(1, b'why'); os.kill(os.getpid(), 9)"
                )
                assert "why" in (output := error["data"]["output"]) and "Traceback" not in output


async def test_a_refused_step_leaves_no_input_behind():
    async with serving_here() as agent:
        await agent("launch", script=str(PROBE))
        inputs = {"move": [5, 5], "click": [10, 20], "type": "hi"}
        await agent("step", "bad_request", **inputs, until="1 +")
        await agent("step", "not_found", **inputs, hold=["nokey"])
        await agent("step", "bad_request", **inputs, drag=[0, 0, 9_999, 0])
        await agent("step", "bad_request", **inputs | {"type": "\0"})
        step = await agent("step", count=6, get=["typed", "polls"])
        assert step["values"] == {"typed": "", "polls": []}
        assert not [x for x in (await agent("log"))["lines"] if "click" in x]


async def test_a_refused_call_leaves_breaks_and_speed_as_they_were():
    async with serving_here() as agent:
        await agent("launch", script=str(PROBE))
        before = await agent("break", when="turn < 0")
        await agent("break", "bad_request", remove="all", when="turn >")
        await agent("break", "not_found", remove=2, when="turn < -1")
        assert await agent("break") == before
        assert [x["id"] for x in await agent("break", remove="all", when="turn < -1")] == [2]
        await agent("control", speed=2)
        await agent("control", "not_found", speed=3, press=["nokey"])
        assert (await agent("status"))["speed"] == 2
        error = await agent("control", "not_found", action="resume", press=["nokey"])
        assert "`resume` was done" in error["message"] and agent.game["state"] == "running"


def test_the_old_handshake_in_raw_lines_with_a_noisy_game_and_a_stripped_environment(tmp_path):
    noise = "import ctypes, sys; print('noise', sys.stdin.read())\n"
    noise += "ctypes.CDLL(None).write(1, b'C noise\\n', 8)\n"
    (tmp_path / "noisy.py").write_text(noise + PROBE.read_text())
    env, pipes = (
        {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"},
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with subprocess.Popen([*CLI, "mcp"], env=env, cwd=tmp_path, text=True, **pipes) as server:

        def send(method, id=None, **params):
            message = {"jsonrpc": "2.0", "method": method, "params": params} | (
                {"id": id} if id else {}
            )
            print(json.dumps(message), file=server.stdin, flush=True)
            if id:
                as_javascript = json.loads(
                    server.stdout.readline(),
                    parse_int=lambda x: int(float(x)),
                    parse_constant=pytest.fail,
                )
                assert as_javascript["id"] == id
                return as_javascript["result"]
            return None

        hello = send(
            "initialize",
            1,
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "raw", "version": "1"},
        )
        assert hello["protocolVersion"] == "2025-06-18"
        send("notifications/initialized")
        assert len(send("tools/list", 2)["tools"]) == len(TOOLS)
        assert not send("tools/call", 3, name="launch", arguments={"script": "noisy.py"})["isError"]
        expr = "[float('nan'), float('inf'), 2**60 + 1]"
        reply = send("tools/call", 4, name="get", arguments={"exprs": [expr]})
        assert [x["value"] for x in reply["structuredContent"]["result"][expr]] == [
            "NaN",
            "Infinity",
            str(2**60 + 1),
        ]
        server.stdin.close()
        assert (server.stdout.read(), server.wait(30)) == ("", 0)


def test_without_the_extra_it_says_how_to_install_it():
    source = "import sys; sys.modules['mcp'] = None\n"
    source += "from crafter_debug._cli.main import main; main(['mcp'])"
    assert "pip install" in python(source, status=1).stderr


def test_the_guide_is_a_skill_whose_commands_run(tmp_path):
    guide = cli("guide").stdout
    assert (
        re.match(r"---\nname: crafter-debug\ndescription: .+\n---\n", guide)
        and guide.count("\n") < 80
    )
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", guide))
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "TMPDIR": str(tmp_path),
    }
    try:
        subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=env, check=True, capture_output=True
        )
    finally:
        kill_hosts()
    assert {path.name for path in tmp_path.glob("*.png")} == {"now.png", "motion.png", "left.png"}


async def test_an_agent_steps_by_lines():
    async with serving_here() as agent:
        await agent("launch", script=str(RULES))
        await agent("break", at=f"rules.py:{line('call')}", condition="self.y == 2")
        stop = (await agent("control", action="resume", wait=True))["stop"]
        assert f"->{line('call')}         fall = drop(self.y)  # call" in stop["lines"]
        assert (await agent("control", action="into"))["stop"]["at"]["function"] == "drop"
        found = await agent("get", locals=True)
        assert (found["parts"], len(found["stack"])) == (["height: int = 2"], 4)
        module = await agent("get", globals=True, raw=True, limit=2)
        assert (len(module["parts"]), module["next"]) == (2, 2)
        assert (await agent("get", globals=True))["total"] < module["total"]
        await agent("set", target="n", value=7, stack_frame=2)
        assert await agent("get", expr="n", stack_frame=2) == {"n": 7}
        assert len((await agent("log", last=1))["lines"]) == 1
        assert await agent("get", exprs=["n"], stack_frame=2) == {"n": 7}
        assert (await agent("step", count=5))["stop"]["reason"] == "breakpoint"
        assert (await agent("wait"))["stop"]["id"] == 1
        await agent("break", remove="all")
        running = await agent("control", action="resume", wait=True, timeout=0.2)
        assert "still running" in running["stop"]
        assert (await agent("status", show="modules"))["__main__"] == str(RULES)


async def test_an_agent_asks_why_and_goes_back():
    async with serving_here() as agent:
        await agent("launch", script=str(WALKER))
        await agent("step", count=10, hold=["right"])
        await agent("step", ticks=5)
        why = await agent("why", expr="walker.x")
        assert (why["tick"], why["line"]) == (10, 22) and "self.x +=" in why["stack"][0]
        history = await agent("history", exprs=["walker.x"], from_tick=9, plot=True)
        assert history["series"]["walker.x"]["changes"] == 1 and len(agent.pictures) == 1
        for how, tick in (({"rewind": 3}, 12), ({"restart": True}, 0), ({"tick": 15}, 15)):
            await agent("seek", **how)
            assert (agent.game["tick"], agent.game["state"]) == (tick, "paused")
        assert agent.game["generation"] == 3
        await agent("seek", "bad_request", tick=1, rewind=1)
