"""The result of a command that is run for its output is on the tape, so no replay runs it."""

import subprocess
import sys

from support import OFTEN, cli, edit, refusal, replay, write_game

import crafter_debug
from crafter_debug._protocol.limits import MAX_COMMAND_OUTPUT

EVERY_WAY = r"""
    import ctypes.util, pathlib, platform, subprocess
    from subprocess import DEVNULL, PIPE, STDOUT, Popen, check_output, run
    def sh(code): return f"echo >> ran; {code}"
    def show(attempt):
        try: print(repr(attempt()))
        except Exception as error: print(repr(error), error, getattr(error, "output", None))
    def read_it():
        with Popen(sh("seq 3; exit 4"), shell=True, stdout=PIPE, stderr=PIPE) as process:
            return [*process.stdout], process.returncode, process.wait(), process.poll()
    def give_up():
        process = Popen(sh("exec sleep 600"), shell=True, stdout=PIPE, stderr=PIPE)
        show(lambda: process.communicate(timeout=0.01)), process.kill()
        return process.communicate(), process.returncode
    def every_way():
        both = sh(r"printf 'a\r\n'; echo b >&2; exit 3")
        show(lambda: run(both, shell=True, capture_output=True, text=True))
        show(lambda: check_output(["sh", "-c", sh("tr a-z A-Z")], input=b"in", stderr=DEVNULL))
        show(lambda: check_output(sh("echo no >&2; false"), shell=True, stderr=STDOUT))
        show(lambda: check_output(sh(r"printf '\377'"), shell=True, encoding="utf-8"))
        show(lambda: check_output(sh("echo $A"), shell=True, env=os.environ | {"A": "a"}))
        show(lambda: check_output([pathlib.Path("no such program")]))
        show(lambda: len(check_output([os.path.join(os.path.dirname(__file__), "tool")])))
        show(lambda: subprocess.getstatusoutput(sh("seq 2; exit 2")))
        show(lambda: os.popen(sh("echo whole")).read())
        show(read_it), show(give_up)
        try: run(["sleep", "600"], capture_output=True, timeout=0.01)
        except subprocess.TimeoutExpired as error: print(error.cmd, error.stdout)
        show(lambda: (platform.processor(), ctypes.util.find_library("c")))
"""


def test_a_replay_gets_what_python_gets_and_runs_nothing(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "tool").write_text("#!/bin/sh\nseq 50000")
    (home / "tool").chmod(0o755)
    script = write_game(home / "game.py", "if n == 2: every_way()", EVERY_WAY, ticks=3)
    plain = subprocess.check_output([sys.executable, script], cwd=home, text=True)
    assert "b'IN'" in plain and "FileNotFoundError" in plain and "((b'', b''), -9)" in plain
    tape = tmp_path / "run.tape"
    assert cli("run", "--headless", "--record", tape, script, cwd=home).stdout == plain
    (moved := home.rename(tmp_path / "moved")).joinpath("ran").unlink()
    monkeypatch.setenv("PATH", "")  # Not even `platform` could run its own.
    assert replay(tape, "game.py", cwd=moved).stdout == plain
    assert not (moved / "ran").exists()


def test_going_back_runs_no_command_and_never_gives_another_ones_output(launch_game, tmp_path):
    setup = """
        import contextlib, subprocess
        def ask(command, given):
            try: return subprocess.check_output(["sh", "-c", command], input=given, text=True)
            except OSError: return "unknown"
        (lines := os.popen("echo >> ran; seq 20")).readline()
        with contextlib.suppress(OSError):  # It is to have ended by the first frame.
            os.waitid(os.P_PID, vars(lines._proc)["pid"], os.WEXITED | os.WNOWAIT)
    """
    turn = "line = lines.readline(); ask('cat', 'x'); count = ask('echo >> ran; wc -l < ran', '')"
    script = write_game(tmp_path / "game.py", turn, setup)
    game = launch_game(script, cwd=tmp_path, env=OFTEN)
    game.step(8)
    expected = [f"{n + 1}\n" for n in range(1, 9)]
    assert game.history("count", "line").values == {"count": expected, "line": expected}
    assert (game.rewind(1)["checkpoint"], game.get("count, line")) == (5, ["8\n", "8\n"])
    edit(script, "'cat', 'x'", "'cat', 'y'")
    assert "cat, and gave it other input" in game.seek(2)["diverged"]["message"]
    edit(script, "'cat', 'y'", "'tac', 'x'")
    said = game.seek(2)["diverged"]["message"]
    assert "tac, which the tape does not have" in said and "--allow-side-effects" in said
    assert (tmp_path / "ran").read_text() == "\n" * 9


def test_other_uses_of_a_process_are_side_effects(tmp_path):
    setup = f"""
        import subprocess, threading
        from subprocess import PIPE, Popen, check_output
        def large(): check_output(["head", "-c", "{MAX_COMMAND_OUTPUT + 1}", "/dev/zero"])
        def talk():
            with Popen(["cat"], stdin=PIPE, stdout=PIPE) as x: x.stdin.close(), x.stdout.read()
        def pipeline():
            with Popen(["echo", "piped"], stdout=PIPE) as x: check_output("wc", stdin=x.stdout)
        def by_pid():
            with Popen(["sleep", "600"], stdout=PIPE) as nap: os.kill(nap.pid, 9), nap.communicate()
        def unread(): Popen(["true", "unread"], stdout=PIPE).wait()
        def on_a_thread():
            (thread := threading.Thread(target=check_output, args=["pwd"])).start(), thread.join()
        def begin(): globals()["late"] = Popen(["echo", "late"], stdout=PIPE)
        def end(): assert late.communicate() == (b"late\\n", None)
        def at_the_end(): Popen(["true", "last"], stdout=PIPE), sys.exit()
        uses = [large, talk, pipeline, by_pid, unread, on_a_thread, begin, end, at_the_end]
    """
    script, tape = write_game(tmp_path / "game.py", "uses[n - 1]()", setup), tmp_path / "run.tape"
    cli("run", "--headless", "--record", tape, script)
    effects = refusal("unsupported", crafter_debug.launch, script, replay=tape).data["effects"]
    assert [x.replace(" started the subprocess", "") for x in effects] == [
        f"tick 1: head -c {MAX_COMMAND_OUTPUT + 1} /dev/zero",
        *("tick 2: cat", "tick 3: echo piped", "tick 3: wc", "tick 4: sleep 600"),
        *("tick 5: true unread", "tick 6: pwd", "tick 7: echo late", "tick 9: true last"),
    ]
    replay(tape, "--allow-side-effects", script)
