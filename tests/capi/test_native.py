"""The C API, in real C and C++ hosts."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import venv

import pytest
from support import (
    HOSTS,
    ROOT,
    Wire,
    cli,
    cli_here,
    cli_json,
    cli_json_here,
    compile_host,
    eventually,
    picture,
    refusal,
)

import crafter_debug as debug


@pytest.fixture(scope="session")
def c_host(library, tmp_path_factory):
    return compile_host(HOSTS / "native.c", library, tmp_path_factory.mktemp("c"))


@pytest.fixture
def run():
    """Starts a program with nothing on its PATH, and with Python's variables against it."""
    started = []

    def run(*command):
        env = os.environ | {"PATH": "", "PYTHONHOME": "/nowhere", "LC_ALL": "C"}
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
        eventually(lambda: started[-1].poll() is not None or debug.instances())
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def test_the_example_is_driven_from_the_shell(bounce, run, tmp_path):
    process = run(bounce, "--paused")
    assert [row["name"] for row in cli_json("ls")] == ["bounce"]
    assert cli("call", "spawn", "x=200", "colour=gold").stdout == "1\n"
    assert "outside the box" in cli("call", "spawn", "-5", status=1).stderr
    assert "Add a ball" in cli("commands").stdout
    step = cli_json("step", "--until", "bounces > 0", "--get", "balls[0][1]")["result"]
    assert (step["ticks"], step["values"]) == (50, {"balls[0][1]": 170})
    cli("screenshot", tmp_path / "bounce.png")
    x, y = cli_json("get", "balls[1]")["result"]
    image = picture((tmp_path / "bounce.png").read_bytes())
    assert (image.size, image.getpixel((int(x), int(y)))) == ((320, 180), (0xFA, 0xCC, 0x15))
    cli("quit")
    assert (process.wait(30), debug.instances()) == (0, [])


def test_a_c_hosts_ticks_are_timed_without_its_sleep(bounce, run):
    run(bounce, "--paused")
    with debug.connect() as game:
        game.add_break(slow=0.001)
        assert game.resume(wait=True)["tick"] == 1
        game.remove_break("all")
        game.resume()
        assert game.profile(ticks=3)["ticks"] == 3
        eventually(lambda: game.profile()["measured"] >= 9)
        assert 0 < game.profile()["median_ms"] < 15  # It sleeps for 16.7 ms a frame.


def test_commands_take_and_give_json(c_host, run):
    run(c_host)
    with debug.connect() as game:
        assert game.call("echo", text="é\0", deep=[{"a": None}]) == {
            "text": "é\0",
            "deep": [{"a": None}],
        }
        assert cli_json_here("call", "typed", "3", "at=1,2")["result"] == {"n": 3, "at": [1.0, 2.0]}
        assert "Signature: typed(n: int" in refusal("bad_request", game.call, "typed", "x").message
        assert "JSON" in refusal("bad_request", game.call, "echo", x=float("nan")).message
        assert "not JSON" in refusal("failed", game.call, "broken").message
        frame = game.status()["frame"]
        assert (game.call("slow"), game.status()["frame"] >= frame + 3) == ("done", True)
        assert game.log(severity="warning")["entries"][0]["message"] == "café \ufffd"


def test_watches_are_read_and_written(c_host, run):
    run(c_host)
    with debug.connect() as game:
        assert game.step(2_500, get="ticks").values == {"ticks": 2_500}
        assert game.get("player.health * player.body.speed, player.is_alive") == [20.0, True]
        assert game.set("player.health", 7) == {"old": 200, "new": 7}
        assert "uint8_t" in refusal("bad_request", game.set, "player.health", 256).message
        refusal("bad_request", game.set, "player.body.speed", 1e300)
        assert "native" in refusal("unsupported", game.add_break, at="native.c:3").message
        cli_here("set", "player.body.speed", "2.5")
        game.exec("player.is_alive = False; title = ['a', 1]; ticks = 2**40")
        assert game.get(["title", "ticks + player.body.speed", "player.is_alive"]) == {
            "title": ["a", 1],
            "ticks + player.body.speed": 2**40 + 2.5,
            "player.is_alive": False,
        }
        game.call("act", "unwatch")
        assert list(game.get("player")["fields"]) == ["body", "is_alive"]
        game.resume()
        game.call("act", "pause")
        assert game.status()["stop"]["message"] == "paused by the host: asked to"


def test_a_picture_may_come_some_frames_later(c_host, run):
    process = run(c_host)
    with debug.connect() as game:
        image = picture(game.screenshot().png)
        assert [image.getpixel((0, y)) for y in (0, 1)] == [(0, 0, 255), (255, 0, 0)]
        game.quit()
    assert process.communicate(timeout=30)[0] == "user\n"


@pytest.mark.parametrize(
    ("mode", "status"), [("plain", -signal.SIGINT), ("handler", signal.SIGINT)]
)
def test_ctrl_c_is_the_hosts(c_host, run, mode, status):
    process = run(c_host, mode)
    with debug.connect() as game:
        game.step()
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == status


def test_a_client_that_vanishes_raises_no_sigpipe(c_host, run):
    run(c_host)
    for _ in range(20):
        with Wire(debug.instances()[0]) as wire:
            wire.ask("status")
            for number in range(20):
                wire.send("get", id=number, expr="'x' * 99_999")
            wire.sock.shutdown(socket.SHUT_WR)
            wire.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert cli_here("get", "ticks").stdout == "0\n"


def test_a_fork_leaves_the_session_alone_and_an_exit_closes_it(c_host, run, folder):
    process = run(c_host)
    with debug.connect() as game:
        game.call("act", "fork")
        assert len(debug.instances()) == 1
        with pytest.raises(debug.DebugError):
            game.call("act", "exit")
    assert (process.wait(30), list(folder.iterdir())) == (4, [])


def test_a_child_that_outlives_a_capturing_host_keeps_its_output(c_host):
    assert (
        len(subprocess.run([c_host, "daemon"], capture_output=True, timeout=60).stdout) == 200_001
    )


def test_a_host_built_with_shorter_options_gets_defaults_for_the_rest(c_host, run):
    run(c_host, "old")
    with debug.connect("native") as game:
        game.wait("ticks > 0")


def test_mistakes_are_reported_and_a_session_can_be_opened_again(c_host):
    done = subprocess.run([c_host, "mistakes"], capture_output=True, text=True, check=True)
    causes = [
        "parameters of 'bad'",
        "'nowhere' needs a valid `address`",
        "Give a name",
        "one at a time",
    ]
    lines = done.stdout.splitlines()
    assert [cause in line for cause, line in zip(causes, lines, strict=True)] == [True] * 4
    assert done.stderr == ""


def fails_open(program, **env):
    done = subprocess.run(
        [program], capture_output=True, text=True, env=os.environ | env, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "1 0 0\n", 1), done
    return done.stderr


def test_it_fails_open(c_host, library, tmp_path):
    assert "CRAFTER_DEBUG_DIR" in fails_open(c_host, CRAFTER_DEBUG_DIR="/dev/null/x")

    venv.create(bare := tmp_path / 'bare "é" env', symlinks=True)
    build = "import sys; from pathlib import Path; from crafter_debug._capi import building; "
    build += "sys.executable = sys.argv[1]; building.build(Path(sys.argv[2]))"
    subprocess.run([sys.executable, "-c", build, bare / "bin/python", tmp_path / "lib"], check=True)
    host = compile_host(HOSTS / "native.c", tmp_path / "lib", tmp_path)
    assert "No module named" in fails_open(host)
    shutil.rmtree(bare)
    assert f"{bare}/bin/python is gone" in fails_open(host)
    next((tmp_path / "lib").glob("*_python.*")).unlink()
    assert "native build" in fails_open(host)


def test_what_a_build_lacks_is_named(tmp_path):
    assert "native build" in cli("native", "flags", "--folder", tmp_path, status=1).stderr
    env = os.environ | {"CC": "no-such-cc"}
    assert "set CC" in cli("native", "build", "--folder", tmp_path, status=1, env=env).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_front_library_is_clean_c99():
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", '-DCD_PYTHON_LIBRARY=""']
    subprocess.run(["cc", "-fsyntax-only", *flags, ROOT / "native/front.c"], check=True)
