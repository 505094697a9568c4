"""`capture_stdio`, in processes of their own."""

import importlib.util
import os
import pty
import shutil
import subprocess
import sys

import pytest
from support import ROOT, need, python

PRELUDE = """
import ctypes, os, subprocess, sys, crafter_debug as debug
from crafter_debug.testing import Inbox
libc = ctypes.PyDLL(None)  # Calls through it keep the GIL.
session = debug.Session(listen=False, capture_stdio=True)
session.handle({"token": session.token, "op": "log", "params": {"follow": True}}, inbox := Inbox())
def close():
    session.close()
    return [(x["item"]["kind"], x["item"]["message"]) for x in inbox.items]
"""


@pytest.fixture
def tee():
    need(importlib.util.find_spec("crafter_debug._session._tee"), "the native tee is not built")


def test_c_and_children_reach_the_timeline_and_the_terminal(tee):
    done = python(
        PRELUDE
        + """
print("python é")
libc.write(2, b"from C\\n", 7)
subprocess.run(["echo", "child"])
libc.printf(b"buffered in C, unfinished")
lines = close()
assert [x for x in lines if x[0] == "stdout"] == [
    ("stdout", "python é"), ("stdout", "child"), ("stdout", "buffered in C, unfinished")
] and ("stderr", "from C") in lines, lines
print(" after")
"""
    )
    assert (done.stdout, done.stderr) == (
        "python é\nchild\nbuffered in C, unfinished after\n",
        "from C\n",
    )


def test_a_terminal_gets_both_streams_in_order_and_stays_a_terminal(tee):
    source = """
assert os.isatty(1) and sys.stderr.isatty()
for n in range(500): os.write(1 + n % 2, b"%d\\n" % n)
print("mine", file=sys.stderr)
lines = close()
assert lines == [*(("output", str(n)) for n in range(500)), ("stderr", "mine")], lines
"""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + source], stdout=theirs, stderr=theirs
    ) as host:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                shown += terminal.read(4096)
    assert shown.decode() == "".join(f"{line}\r\n" for line in [*range(500), "mine"])
    assert host.returncode == 0


def test_ten_megabytes_from_c_that_holds_the_gil(tee):
    source = """
data = b"".join(b"%099d\\n" % n for n in range(100_000))
assert libc.write(1, data, len(data)) == len(data)
lines = close()
assert lines[-1] == ("stdout", "%099d" % 99_999) and "dropped" in dict(lines)
"""
    assert python(PRELUDE + source).stdout == "".join(f"{n:099}\n" for n in range(100_000))


def test_close_restores_the_descriptors_and_neither_waits_for_nor_cuts_off_a_child(tee):
    source = "import os; before = os.fstat(1).st_ino, os.fstat(2).st_ino" + PRELUDE
    source += """
child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
close()
assert (os.fstat(1).st_ino, os.fstat(2).st_ino) == before
child.communicate(b"late\\n")
while len(os.listdir("/proc/self/task")) > 1: pass
"""
    assert python(source).stdout == "late\n"


def test_a_printed_line_has_its_own_tick_and_survives_a_sudden_exit(tee):
    source = """
for _ in range(300):
    debug.advance()
    print("tick")
session.handle({"token": session.token, "op": "log"}, log := Inbox())
os._exit(0 if [x["tick"] for x in log.replies[0]["result"]["entries"]] == [*range(1, 301)] else 1)
"""
    assert python(PRELUDE + source).stdout == "tick\n" * 300


def test_without_the_extension_pythons_streams_are_captured():
    source = "import sys; sys.modules['crafter_debug._session._tee'] = None" + PRELUDE
    source += (
        "print('seen', flush=True); os.write(1, b'unseen'); assert close() == [('stdout', 'seen')]"
    )
    assert python(source).stdout == "seen\nunseen"


def test_buffered_text_and_bytes_each_reach_the_timeline_once(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    source = "import sys; sys.modules['crafter_debug._session._tee'] = None" + PRELUDE
    source += """
import io
print("text"); sys.stdout.flush()
sys.stdout.buffer.write(b"\\xc3"); sys.stdout.buffer.write(b"\\xa9\\n")
sys.stdout = io.TextIOWrapper(sys.stdout.buffer)
print("again")
assert (lines := close()) == [("stdout", x) for x in ("text", "é", "again")], lines
assert "write" not in vars(sys.stdout.buffer) and "write" not in vars(sys.__stdout__)
"""
    assert python(source).stdout == "text\né\nagain\n"


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_the_c_holds_under_the_sanitizers(tmp_path, sanitizer):
    need(shutil.which("cc"), "there is no C compiler")
    flags = f"-fsanitize={sanitizer} -fno-sanitize-recover=all -g -pthread -Wall -Wextra -Werror"
    sources = [ROOT / "native/tee.c", ROOT / "tests/tee_check.c", f"-I{ROOT}/native"]
    subprocess.run(["cc", *flags.split(), *sources, "-o", tmp_path / "check"], check=True)
    # On some kernels the sanitizers cannot start where addresses are randomised.
    fixed_addresses = ["setarch", "-R"] if shutil.which("setarch") else []
    printed = subprocess.check_output([*fixed_addresses, tmp_path / "check"], timeout=120)
    assert printed == b"all held\n"
