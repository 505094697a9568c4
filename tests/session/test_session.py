"""The session as a guest in its host."""

import socket
import threading

import pytest
from support import Local, eventually, python, refusal, result

import crafter_debug as debug


def test_importing_and_pumping_load_no_dependency():
    loaded = python(
        "import sys; before = set(sys.modules)\n"
        "import crafter_debug as debug\n"
        "debug.command(print); debug.log('a'); debug.pump(); debug.advance()\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    assert set(loaded.stdout.split()) <= {"crafter_debug", "__future__"}


def test_a_session_changes_nothing_of_the_hosts():
    python(
        """
import logging, os, signal, sys, threading, time
def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    hooks = sys.excepthook, threading.excepthook, sys.gettrace(), sys.getswitchinterval()
    return handlers, hooks, dict(os.environ), logging.root.handlers[:], sys.stdout, dict(vars(time))
before = state()
import crafter_debug as debug
with debug.Session():
    debug.pump()
    debug.connect().close()
    assert state() == before and signal.set_wakeup_fd(-1) == -1
assert threading.active_count() == 1
"""
    )


def test_one_session_at_a_time(host):
    with pytest.raises(RuntimeError, match="'test' is still open"):
        debug.Session()
    host.session.close()
    with debug.Session(listen=False, start_paused=True):
        host.session.close()
        assert debug.paused()


def test_a_session_that_cannot_open_leaves_nothing_behind():
    threads = set(threading.enumerate())
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(OSError, match="Leave `port` at 0"),
    ):
        debug.Session(port=taken.getsockname()[1])
    assert set(threading.enumerate()) <= threads  # An earlier test's may have ended.
    debug.Session().close()


def test_without_listening_there_is_no_socket_and_no_file(host, folder):
    assert (host.session.port, host.session.descriptor_path, folder.exists()) == (None, None, False)


def test_module_registrations_last_and_a_sessions_end_with_it():
    debug.watch("a", lambda: "module")
    debug.watch("b", lambda: "module")
    with debug.Session(listen=False) as session:
        session.watch("a", lambda: "session")
        session.watch("b", lambda: "session")
        session.watch("c", lambda: "session")
        debug.watch("b", lambda: "later")
        assert Local(session).ask("get") == {"a": "session", "b": "later", "c": "session"}
    with debug.Session(listen=False) as session:
        assert Local(session).ask("get") == {"a": "module", "b": "later"}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: debug.watch("score", 5),
        lambda: debug.command(lambda: 0),
        lambda: debug.set_capture(b""),
    ],
)
def test_a_wrong_registration_shows_the_right_call(mistake):
    with pytest.raises(TypeError, match=r"\w+\(.*\)"):
        mistake()


def test_quit_turns_the_flag_and_then_runs_the_callback_once_on_the_owning_thread():
    seen = []

    def on_quit():
        seen.append((debug.quit_requested(), threading.get_ident()))
        raise ValueError("harmless")

    with debug.Session(listen=False, on_quit=on_quit) as session:
        host = Local(session)
        inbox = host.send("quit")
        assert not debug.quit_requested()
        result(host.finish(inbox))
        host.ask("quit")
        assert seen == [(True, threading.get_ident())]
        assert "harmless" in host.timeline("quit")[-1]["message"]


def test_a_command_that_closes_the_session_is_still_answered(live):
    debug.command(lambda: live.session.close() or "bye", name="leave")
    with debug.connect() as game:
        assert game.call("leave") == "bye"
        eventually(lambda: not debug.instances())
    refusal("not_found", debug.connect)


def test_captured_output_reaches_the_timeline_and_the_terminal():
    done = python(
        """
import sys, crafter_debug as debug
stdout = sys.stdout
with debug.Session(capture_stdio=True), debug.connect() as game:
    print("two", "words", flush=True)
    print("trouble", file=sys.stderr)
    lines = game.follow_log()
    seen = {entry["kind"]: entry["message"] for entry in (next(lines), next(lines))}
assert seen == {"stdout": "two words", "stderr": "trouble"} and sys.stdout is stdout
"""
    )
    assert (done.stdout, done.stderr) == ("two words\n", "trouble\n")


def test_exit_without_close_removes_the_descriptor(folder):
    python("import crafter_debug as debug; assert debug.Session().descriptor_path.exists()")
    assert list(folder.iterdir()) == []
