import json
import os
import signal
import stat

import psutil
import pytest
from support import Wire, eventually, python, refusal

import crafter_debug as debug


def files_in(folder):
    """Without the vitals of a host that is announced, which are a file where there is no memfd."""
    files = list(folder.iterdir())
    return [x for x in files if x.suffix != ".vitals" or x.with_suffix(".json") not in files]


def test_the_descriptor_is_private_names_a_bound_port_and_goes_at_close(folder):
    with debug.Session("cave") as session:
        path = session.descriptor_path
        assert files_in(folder) == [path] == [folder / f"{session.id}.json"]
        assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, path)] == [0o700, 0o600]
        expected = {"protocol": 1, "id": session.id, "name": "cave", "pid": os.getpid()}
        expected |= {"port": session.port, "token": session.token}
        assert expected.items() <= json.loads(path.read_text()).items()
        with Wire(session) as wire:
            assert wire.ask("status")["ok"]
        assert session.token not in repr(debug.instances()) + repr(session)
    assert not path.exists()


def test_a_loose_folder_is_locked_if_it_is_ours_alone_and_refused_if_shared(folder):
    folder.mkdir()
    folder.chmod(0o777)
    debug.Session().close()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o1777)
    with pytest.raises(PermissionError, match="CRAFTER_DEBUG_DIR"):
        debug.Session()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o1777


def test_the_default_folder_follows_only_the_home(tmp_path):
    source = "import crafter_debug as debug; print(debug.Session().descriptor_path.parent)"
    bare = {"HOME": str(tmp_path)}
    full = bare | dict.fromkeys(
        ["XDG_RUNTIME_DIR", "XDG_STATE_HOME", "TMPDIR"], str(tmp_path / "x")
    )
    assert python(source, env=bare).stdout == python(source, env=full).stdout


def test_a_host_is_found_by_name_id_pid_or_path_and_never_guessed(start):
    first, second = start().instance, start("arena.py", "other").instance
    assert first.name == "arena"
    for selector in (
        "other",
        second.id,
        second.pid,
        str(second.pid),
        second.descriptor_path,
        str(second.descriptor_path),
        second,
    ):
        with debug.connect(selector) as game:
            assert game.status()["pid"] == second.pid
    assert len(refusal("not_found", debug.connect).data["instances"]) == 2
    assert refusal("not_found", debug.connect, "aerna").data["near"] == ["arena"]


def test_hosts_that_died_are_reaped_and_all_else_is_spared(start, folder):
    alive, *doomed = (start() for _ in range(4))
    foreign = json.loads(doomed[0].instance.descriptor_path.read_text()) | {
        "id": "far",
        "pid_space": "far/1",
    }
    spared = {"far.json": json.dumps(foreign), "torn.json": '{"id": "to', "list.json": "[]"}
    for name, text in spared.items():
        (folder / name).write_text(text)
    doomed[0].popen.send_signal(signal.SIGTERM)
    doomed[1].popen.send_signal(signal.SIGKILL)
    with debug.connect(doomed[2].pid) as game:
        refusal("no_reply", game.call, "die")
    # Nobody has waited for them, so they are zombies.
    eventually(lambda: [each.pid for each in debug.instances()] == [alive.pid])
    eventually(lambda: debug.instances() and len(files_in(folder)) == 4)
    assert {path.name for path in files_in(folder)} == {
        *spared,
        alive.instance.descriptor_path.name,
    }


def test_a_host_lives_as_long_as_any_of_its_threads(start, tmp_path):
    """A process looks just like this one for a moment when another thread calls exec for a seek."""
    (script := tmp_path / "host.py").write_text(
        "import ctypes, crafter_debug; crafter_debug.Session(); ctypes.CDLL(None).pthread_exit(0)"
    )
    host = start(script)
    eventually(lambda: psutil.Process(host.pid).status() == psutil.STATUS_ZOMBIE)
    assert [each.pid for each in debug.instances()] == [host.pid]
    host.popen.kill()
    eventually(lambda: not debug.instances())


def test_a_reused_pid_does_not_bring_a_dead_host_back(start):
    dead = start()
    fields = json.loads(dead.instance.descriptor_path.read_text())
    dead.end()
    dead.instance.descriptor_path.write_text(json.dumps(fields | {"pid": os.getpid()}))
    assert "is gone" in refusal("not_found", debug.connect, dead.instance.descriptor_path).message
    assert debug.instances() == [] and not dead.instance.descriptor_path.exists()


def test_a_host_on_a_dead_ones_port_runs_nothing_meant_for_it(start):
    dead = start()
    dead.end()
    with debug.Session("heir", port=dead.instance.port) as heir:
        assert "is gone" in refusal("not_found", debug.connect, dead.instance).message
        with Wire(dead.instance) as wire:
            assert wire.ask("pause")["error"]["code"] == "unauthorized"
        assert not debug.paused()
        assert [each.id for each in debug.instances()] == [heir.id]


def test_a_host_of_another_protocol_is_refused_by_name(live):
    path = live.session.descriptor_path
    path.write_text(json.dumps(json.loads(path.read_text()) | {"protocol": 99}))
    assert "protocol 99" in refusal("unsupported", debug.connect).message
