"""Ending a child's process group, whose number is only ours until the child is reaped."""

import os
import signal
import subprocess

import psutil
import pytest
from support import eventually, has_ended, refusal, write_game

import crafter_debug as debug
from crafter_debug._dap.client import connection
from crafter_debug._platform.processes import await_exit, end_group, kill_group

LEAVES_A_CHILD = ["sh", "-c", "sleep 60 >&- 2>&- & echo $! >child; exit 3"]


@pytest.fixture(autouse=True)
def signalled(tmp_path, monkeypatch):
    """For each signal to a group, whether its leader was still there."""
    seen, killpg = [], os.killpg

    def note(group, number):
        seen.append(psutil.pid_exists(group))
        if seen[-1]:
            killpg(group, number)

    monkeypatch.setattr(os, "killpg", note)
    monkeypatch.chdir(tmp_path)
    return seen


def await_the_childs_end(folder):
    eventually(lambda: has_ended(int((folder / "child").read_text())))


@pytest.mark.parametrize("has_waitid", [True, False])
def test_a_group_is_ended_before_its_leader_is_reaped(signalled, tmp_path, monkeypatch, has_waitid):
    if not has_waitid:
        monkeypatch.delattr(os, "waitid", raising=False)
    process = subprocess.Popen(LEAVES_A_CHILD, start_new_session=True)
    assert await_exit(process) == 3
    end_group(process)
    end_group(process)
    assert (signalled, process.returncode) == ([True], 3)
    await_the_childs_end(tmp_path)


def test_a_child_that_the_program_has_reaped_gets_no_signal(signalled):
    with subprocess.Popen(["true"], start_new_session=True) as process:
        os.waitpid(process.pid, 0)
        kill_group(process)
    assert signalled == []


@pytest.mark.parametrize("when", ["tick", "setup"])
def test_what_a_dead_game_had_started_ends_with_its_client(signalled, tmp_path, when):
    code = f"import subprocess; subprocess.run({LEAVES_A_CHILD}); os.kill(os.getpid(), 9)"
    script = write_game(tmp_path / "game.py", **{when: code})

    def play():
        with debug.launch(script) as game:
            game.step()

    assert refusal("closed", play).data["exit_status"] == -signal.SIGKILL
    assert signalled == [True]
    await_the_childs_end(tmp_path)


async def test_what_a_dead_adapter_had_started_ends_with_it(signalled, tmp_path):
    adapter = connection.AdapterConnection(lambda name, body: None, {})
    await adapter.run(await connection.spawn(LEAVES_A_CHILD, **connection.PIPES))
    assert (signalled, adapter.death.message) == ([True], "The adapter exited with 3.")
    await_the_childs_end(tmp_path)
