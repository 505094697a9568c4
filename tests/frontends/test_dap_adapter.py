"""The debug adapter, as a process, on real games."""

import contextlib
import importlib.util
import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from editor import Editor, framed, messages_in
from hypothesis import given
from hypothesis import strategies as st
from support import GAMES, PROBE, ROOT, RULES, edit, eventually, has_ended, line, need, write_game

import crafter_debug as debug
from crafter_debug._dap.adapter.handlers.lifecycle import Attach, Launch
from crafter_debug._dap.framing import MessageReader

SOURCE = {"path": str(RULES)}
THREAD = {"threadId": 1}


@pytest.fixture
def editor():
    editor = Editor()
    try:
        editor.can = editor("initialize", adapterID="crafter-debug")
        editor.event("initialized")
        yield editor
    finally:
        editor.close()
    assert not editor.unanswered


def set_lines(editor, *marks, **options):
    wanted = [{"line": line(mark), **options} for mark in marks]
    return editor("setBreakpoints", source=SOURCE, breakpoints=wanted)["breakpoints"]


def stop_at(editor, mark, **options):
    editor("launch", program=str(RULES), headless=True)
    [made] = set_lines(editor, mark, **options)
    editor("configurationDone")
    assert editor.stopped("breakpoint")["line"] == line(mark)
    assert editor.stop["hitBreakpointIds"] == [made["id"]]


def test_a_session_from_launch_to_exit(editor):
    stop_at(editor, "start")
    assert editor.stop["allThreadsStopped"] is True
    set_lines(editor, "call", condition="self.name == 'second'")
    editor("continue", **THREAD)
    assert editor.stopped("breakpoint")["name"] == "Ball.update"
    assert [frame["name"] for frame in editor.frames] == ["Ball.update", "main", "<module>"]
    assert "starting\n" in editor.output("stdout")
    old_frame = editor.frames[0]["id"]
    for step, mark in (("stepIn", "speed"), ("next", "return"), ("stepOut", "call")):
        editor(step, **THREAD)
        assert editor.stopped("step")["line"] == line(mark)
    assert editor.order("next", "stopped", "continued")[-4:] == [
        "stopped",
        "next",
        "stopped",
        "stopped",
    ]
    assert "stack trace again" in editor.refused("scopes", frameId=old_frame)
    assert editor("threads") == {"threads": [{"id": 1, "name": "MainThread"}]}
    assert editor("modules", moduleCount=1)["modules"][0]["path"] == str(RULES)
    assert {"name": "rules.py", **SOURCE} in editor("loadedSources")["sources"]
    assert editor("source", source=SOURCE, sourceReference=0)["content"] == RULES.read_text()
    editor("terminate")
    editor.event("terminated")
    assert (editor.event("exited"), editor.order("exited", "terminated")[0]) == (
        {"exitCode": 3},
        "exited",
    )
    editor("disconnect")
    assert editor.process.wait(30) == 0


def test_variables_are_paged_and_can_be_set(editor):
    stop_at(editor, "move")
    scopes = editor("scopes", frameId=editor.frames[0]["id"])["scopes"]
    assert [x["name"] for x in scopes] == [
        "Locals",
        "Globals",
        "Watches",
        "Frame loop",
        "Recent output",
    ]
    local = editor.variables(scopes[0])
    ball = editor.variables(local["self"])
    assert (list(local), ball["name"]["value"]) == (["self", "fall"], "'first'")
    assert ball["trail"]["indexedVariables"] == len(editor.variables(ball["trail"])) == 2_500
    page = editor.variables(ball["trail"], filter="indexed", start=2_000, count=2)
    assert [(x["name"], x["value"]) for x in page.values()] == [("2000", "2000"), ("2001", "2001")]
    assert editor.variables(ball["trail"], filter="named") == {}
    assert editor.variables(scopes[1])["GRAVITY"]["value"] == "2"
    assert editor.variables(scopes[3])["tick"]["value"] == "1"
    assert "'starting'" in [x["value"] for x in editor.variables(scopes[4]).values()]

    def assign(owner, name, value):
        where = {"variablesReference": owner["variablesReference"], "name": name}
        return editor("setVariable", **where, value=value)["value"]

    assert assign(scopes[0], "fall", "fall * 10") == "20"
    assert assign(ball["trail"], "2001", "'é'") == editor.value("self.trail[2001]") == "'é'"
    assert (
        editor("setExpression", expression="n", value="7", frameId=editor.frames[1]["id"])["value"]
        == "7"
    )
    assert editor.value("print('a'); fall += 1; fall") == "a\n21"
    popped = editor("evaluate", expression="[self.trail.pop()]", frameId=editor.frames[0]["id"])
    assert editor.variables(popped)["0"]["value"] == editor.value("len(self.trail)") == "2499"
    assert "Did you mean fall" in editor.refused("evaluate", expression="fal", context="hover")
    assert "no call" in editor.refused("evaluate", expression="self.trail.pop()", context="hover")
    editor("stepOut", **THREAD)
    editor.stopped("breakpoint")
    assert editor.value("first.y, n", frame=1) == "[21, 7]"


def test_breakpoints_are_unverified_until_they_are_installed(editor):
    early = set_lines(editor, "tick", "move")
    assert [each["verified"] for each in early] == [False, False]
    launching = editor.send("launch", program=str(RULES), headless=True)
    wanted = [{"line": line("speed") - 1}, {"line": 999}, {"line": line("move"), "condition": "="}]
    during = editor("setBreakpoints", source=SOURCE, breakpoints=wanted)["breakpoints"]
    assert editor.response(launching)["success"]
    assert [each["verified"] for each in during] == [True, False, False]
    assert (during[0]["line"], "no code on line 999" in during[1]["message"]) == (
        line("speed"),
        True,
    )
    editor("configurationDone")
    assert editor.stopped("breakpoint")["line"] == line("speed")
    with debug.connect() as other:
        assert [each["line"] for each in other.breaks()] == [line("speed")]
        other.remove_break("all")
    gone = editor.until(lambda x: x.get("event") == "breakpoint" and "removed" in str(x))
    assert gone["body"]["breakpoint"]["id"] == during[0]["id"]


def test_breakpoints_set_before_the_launch_change_by_event(editor):
    [early] = set_lines(editor, "tick", hitCondition="3")
    editor("setFunctionBreakpoints", breakpoints=[{"name": "drop", "condition": "height > 4"}])
    late = {
        "source": {"path": str(GAMES / "late.py")},
        "breakpoints": [{"line": 3, "logMessage": "{__name__}!"}],
    }
    editor("setBreakpoints", **late)
    editor("configurationDone")
    editor("launch", program=str(RULES), headless=True)
    changed = editor.event("breakpoint")["breakpoint"]
    assert changed == {"id": early["id"], "verified": True, "line": line("tick")}
    editor.stopped("breakpoint")
    assert editor.value("n") == "2"
    set_lines(editor)
    editor("continue", **THREAD)
    assert editor.stopped("function breakpoint")["name"] == "drop"
    editor("setFunctionBreakpoints", breakpoints=[])
    editor("continue", **THREAD)
    editor.event("output", output="late!\n")


def test_a_data_breakpoint_follows_an_attribute_of_a_passing_frame(editor):
    stop_at(editor, "move", condition="self.name == 'second'")
    scope = editor.scope("Locals")
    passing = editor(
        "dataBreakpointInfo", variablesReference=scope["variablesReference"], name="fall"
    )
    assert passing["dataId"] is None and "attribute" in passing["description"]
    in_frame = {"frameId": editor.frames[0]["id"]}
    assert editor("dataBreakpointInfo", name="self.y", **in_frame)["dataId"] is None
    assert editor("dataBreakpointInfo", name="GRAVITY", **in_frame)["dataId"] == "GRAVITY"
    owner = editor.variables(scope)["self"]["variablesReference"]
    info = editor("dataBreakpointInfo", variablesReference=owner, name="y")
    wanted = [{"dataId": "n", "condition": "n > 1"}, {"dataId": info["dataId"]}]
    refused, made = editor("setDataBreakpoints", breakpoints=wanted)["breakpoints"]
    assert not refused["verified"] and "no condition" in refused["message"]
    set_lines(editor)
    editor("continue", **THREAD)
    editor.stopped("data breakpoint")
    assert editor.stop["hitBreakpointIds"] == [made["id"]]
    assert "changed from 0 to 2" in editor.stop["description"]
    editor("stepBack", **THREAD)
    lost = editor.event("breakpoint")["breakpoint"]
    assert (lost["id"], lost["verified"], "Set it again" in lost["message"]) == (
        made["id"],
        False,
        True,
    )


def test_a_global_that_a_local_hides_is_still_the_global(editor, tmp_path):
    setup = "items = [1]\ndef work(items):\n    return items  # here\nwork(['local'])"
    script = write_game(tmp_path / "game.py", "if n == 3: items[0] += 1", setup)
    editor("launch", program=str(script), headless=True)
    editor("setBreakpoints", source={"path": str(script)}, lines=[line("here", script)])
    editor("configurationDone")
    editor.stopped("breakpoint")
    scope = {"variablesReference": editor.scope("Globals")["variablesReference"]}
    assert editor.variables(editor.variables(scope)["items"])["0"]["value"] == "1"
    editor("setVariable", **scope, name="items", value="[5]")
    assert editor.value("items") == "['local']"
    info = editor("dataBreakpointInfo", **scope, name="items")
    editor("setDataBreakpoints", breakpoints=[{"dataId": info["dataId"]}])
    editor("continue", **THREAD)
    editor.stopped("data breakpoint")
    assert "from [5] to [6]" in editor.stop["description"]


def test_exceptions(editor):
    editor("launch", program=str(RULES), headless=True)
    options = [{"filterId": "raised", "condition": "KeyError"}]
    editor("setExceptionBreakpoints", filters=["uncaught"], filterOptions=options)
    editor("configurationDone")
    assert editor.stopped("exception")["line"] == line("raise")
    assert editor("exceptionInfo", **THREAD)["breakMode"] == "always"
    editor("setExceptionBreakpoints", filters=["uncaught"])
    editor.value("fault = 'crash'", frame=1)
    editor("continue", **THREAD)
    assert editor.stopped("exception")["line"] == line("crash")
    info = editor("exceptionInfo", **THREAD)
    assert (info["exceptionId"], info["breakMode"]) == ("ZeroDivisionError", "unhandled")
    assert editor.value("first.y") == "2" and "Traceback" in editor.output("stderr")
    editor("continue", **THREAD)
    assert editor.event("exited") == {"exitCode": 1}


def test_console_verbs_step_back_and_restart(editor, tmp_path):
    game = write_game(tmp_path / "game.py", "x = 2 * n")
    editor("launch", program=str(game), headless=True, stopOnEntry=True)
    editor("configurationDone")
    top = editor.stopped("entry")
    assert (top["source"]["path"], top["line"]) == (str(game), 1)
    assert editor.value(":step 10 --get x") == "stepped 10 ticks to tick 10\nx = 20"
    editor.stopped("step")
    assert "changed from 18 to 20" in editor.value(":why x")
    assert "terminal" in editor.refused("evaluate", expression=":log -f", context="repl")
    assert "No such command" in editor.refused("evaluate", expression=":stpe", context="repl")
    editor("stepBack", **THREAD)
    editor.stopped("step")
    assert editor.value("x") == "18"
    edit(game, "2 * n", "3 * n")
    editor(
        "setBreakpoints",
        source={"path": str(game)},
        breakpoints=[{"line": 10, "condition": "n == 4"}],
    )
    editor("restart")
    editor.stopped("entry")
    editor("continue", **THREAD)
    editor.stopped("breakpoint")
    assert editor.value("x") == "12"
    editor("reverseContinue", **THREAD)
    editor.stopped("entry")
    assert editor.value("n") == "0" and "back at its start" in editor.output("console")
    assert "tick 0" in editor.refused("stepBack", **THREAD)
    editor.stopped("entry")  # Again, or nvim-dap would take the game to be running.
    assert not editor.order("progressStart")  # This editor has not said that it shows them.


def test_long_requests_show_their_progress_and_can_be_cancelled_there(tmp_path):
    slow_tick = "__import__('select').select([], [], [], 0.05)  # slow"
    game = write_game(tmp_path / "game.py", slow_tick)
    with contextlib.closing(Editor()) as editor:
        editor("initialize", adapterID="crafter-debug", supportsProgressReporting=True)
        editor("launch", program=str(game), headless=True, stopOnEntry=True, checkpoints=False)
        editor("configurationDone")
        editor.stopped("entry")
        assert editor.value(":step 8") == "stepped 8 ticks to tick 8"
        editor.stopped("step")
        editor("stepBack", **THREAD)
        editor.stopped("step")
        first_tick = {"line": line("slow", game), "condition": "n == 1"}
        editor("setBreakpoints", source={"path": str(game)}, breakpoints=[first_tick])
        editor("reverseContinue", **THREAD)
        editor.stopped("breakpoint")
        for title, total in ((":step", 8), ("Step back", 7), ("Reverse continue", 7)):
            bar = editor.event("progressStart", title=title, cancellable=True)
            assert f"/{total} ticks" in bar["message"]
            editor.event("progressEnd", progressId=bar["progressId"])

        editor("setBreakpoints", source={"path": str(game)}, breakpoints=[])
        endless = editor.send("evaluate", expression=":step 999999", context="repl")
        bar = {"progressId": editor.event("progressStart")["progressId"]}
        while not editor.event("progressUpdate", **bar)["message"].endswith(" left"):
            pass
        editor("cancel", **bar)
        assert editor.response(endless)["message"] == "cancelled"
        editor.event("progressEnd", **bar)
        editor.stopped("step")


def go_back(editor, reason, expr, frame=0):
    editor("reverseContinue", **THREAD)
    return editor.stopped(reason)["line"], editor.value(expr, frame)


def test_reverse_continue_visits_each_earlier_stop(editor):
    stop_at(editor, "move", condition="self.name == 'second' and self.y == 4")
    wanted = [{"line": line("call")}, {"line": line("tick"), "logMessage": "again"}]
    editor("setBreakpoints", source=SOURCE, breakpoints=[*wanted, {"line": line("balls")}])
    for expected in ("['second', 4]", "['first', 4]", "['second', 2]"):
        assert go_back(editor, "breakpoint", "self.name, self.y") == (line("call"), expected)
    assert "again" not in editor.output("console") and not editor.output("important")

    set_lines(editor, "balls")
    editor("setFunctionBreakpoints", breakpoints=[{"name": "drop"}])
    assert go_back(editor, "function breakpoint", "self.name, self.y", 1)[1] == "['first', 2]"
    assert go_back(editor, "function breakpoint", "self.name, self.y", 1)[1] == "['second', 0]"
    editor("stepOut", **THREAD)
    editor.stopped("step")
    assert go_back(editor, "breakpoint", "n") == (line("balls"), "0")
    assert "tick 1 cannot be found again" in editor.output("important")
    assert go_back(editor, "breakpoint", "n") == (line("balls"), "0")
    assert "stays where it was" in editor.output("console")
    with debug.connect() as other:
        assert len(other.breaks()) == 2


def test_reverse_continue_from_a_crash_through_passes_that_look_alike(editor, tmp_path):
    setup = "deep = [[[[[[0]]]]]]\ndef bump():\n    deep[0][0][0][0][0][0] += 1  # bump"
    game = write_game(tmp_path / "game.py", "bump(); bump(); bump(); 1 / (n - 3)", setup)
    editor("launch", program=str(game), headless=True)
    editor("setExceptionBreakpoints", filters=["uncaught"])
    editor("configurationDone")
    editor.stopped("exception")
    source = {"path": str(game)}
    editor("setBreakpoints", source=source, lines=[line("bump", game)])
    for count in ("8", "7", "6"):
        assert go_back(editor, "breakpoint", "deep[0][0][0][0][0][0]")[1] == count
    editor("setBreakpoints", source=source, lines=[])
    editor("setDataBreakpoints", breakpoints=[{"dataId": "n"}])
    for n in ("2", "1"):
        assert go_back(editor, "data breakpoint", "n")[1] == n


def test_restart_takes_the_latest_configuration(editor, tmp_path):
    game = write_game(tmp_path / "game.py")
    first = {"request": "launch", "program": str(game), "headless": True, "args": ["old"]}
    editor("launch", **first)
    editor("configurationDone")
    pid = editor.event("process")["systemProcessId"]
    with debug.connect() as other:
        eventually(lambda: other.status()["tick"])
    editor("restart", arguments=first | {"stopOnEntry": True})
    editor.stopped("entry")
    assert "nope.py" in editor.refused("restart", arguments=first | {"program": "nope.py"})
    assert editor.value("os.getppid(), n") == f"[{pid}, 0]"  # It has stayed as the supervisor.
    editor("restart", arguments=first | {"args": ["new"], "stopOnEntry": True})
    editor.stopped("entry")
    assert editor.value("__import__('sys').argv[1]") == "'new'" and not psutil.pid_exists(pid)


def test_a_game_may_decline_to_terminate(editor):
    editor("launch", program=str(PROBE), args=["stubborn"], headless=True)
    editor("configurationDone")
    with debug.connect() as other:
        eventually(lambda: other.status()["frame"])
        editor("terminate")
        assert "did not close" in editor.output("important") and other.step().ticks == 1


def test_without_a_tape_restart_launches_anew_and_step_back_is_withdrawn(editor):
    editor("launch", program=str(RULES), headless=True, record=False)
    set_lines(editor, "tick", hitCondition="2")
    editor("configurationDone")
    editor.stopped("breakpoint")
    assert editor.event("capabilities") == {"capabilities": {"supportsStepBack": False}}
    for back in ("stepBack", "reverseContinue"):
        assert "--no-record" in editor.refused(back, **THREAD)
        editor.stopped("breakpoint")
    first = editor.event("process")["systemProcessId"]
    editor("restart")
    editor.stopped("breakpoint")
    assert (editor.value("n"), psutil.pid_exists(first), editor.order("terminated")) == (
        "1",
        False,
        [],
    )


def test_it_follows_other_clients_and_tells_the_truth_about_threads(editor, launch_game):
    game = launch_game(RULES, paused=False)
    editor("attach")
    editor("configurationDone")
    game.pause()
    assert editor.stopped("pause")["line"] == line("flip") and editor.stop["allThreadsStopped"]
    game.exec("from threading import Event, Thread; end = Event(); Thread(target=end.wait).start()")
    other = editor.event("thread", reason="started", threadId=2)
    eventually(lambda: game.get("len(end._cond._waiters)"))
    game.step(2)
    editor.event("continued")
    editor.stopped("step")
    assert editor.stop["allThreadsStopped"] is False
    [frame, *_] = editor("stackTrace", threadId=2)["stackFrames"]
    assert frame["name"] == "Condition.wait"
    assert "frame loop" in editor.refused("next", threadId=2)
    editor.stopped("step")
    game.exec("end.set(); print('hello', file=sys.stderr)")
    editor.event("thread", reason="exited", threadId=other["threadId"])
    editor.event("output", category="stderr", output="hello\n")
    game.rewind(1, allow_side_effects=True)
    editor.stopped("step")
    editor.refused("evaluate", expression=":step --bogus", context="repl")
    editor("disconnect")
    assert game.status()["paused"]  # That pause is the other client's.


@pytest.mark.parametrize("how", ["disconnect", "killed", "closed", "garbage"])
@pytest.mark.parametrize("last", ["next", "stepBack", ":step"])
def test_an_attached_game_runs_on_however_the_editor_goes(launch_game, how, last):
    game, editor = launch_game(RULES), Editor()
    try:
        editor("initialize", adapterID="x")
        editor("attach", instance="rules")
        editor("configurationDone")
        editor.stopped("pause")
        set_lines(editor, "move", hitCondition="==3")
        editor("continue", **THREAD)
        editor.stopped("breakpoint")
        editor.value(last) if last == ":step" else editor(last, **THREAD)
        editor.stopped("step")
        if how == "disconnect":
            editor("disconnect")
        elif how == "killed":
            editor.process.kill()
        elif how == "garbage":
            editor.write(b"Content-Length: 9999\r\n\r\n{")
    finally:
        editor.close()
    game.wait("n > 9")
    assert game.breaks() == []


def test_a_launched_game_ends_with_the_editor(editor):
    stop_at(editor, "move")
    pid = editor.event("process")["systemProcessId"]
    editor.process.kill()
    eventually(lambda: has_ended(pid))


def test_pause_stops_a_program_that_shows_no_frame(editor, tmp_path):
    (script := tmp_path / "spin.py").write_text("n = 0\nprint('go')\nwhile True:\n    n += 1\n")
    editor("launch", program=str(script))
    editor("configurationDone")
    editor.event("output", category="stdout")
    editor("pause", **THREAD)
    assert editor.stopped("pause")["line"] in (2, 3, 4)
    assert editor.order("pause", "stopped") == ["pause", "stopped"]


def test_an_embedded_host_that_is_paused_is_not_said_to_stand_still(editor, start):
    start()
    editor("attach")
    editor("configurationDone")
    editor("pause", **THREAD)
    editor.stopped("pause")
    assert editor.stop["allThreadsStopped"] is False
    assert editor.variables(editor.scope("Watches"))


def test_malformed_input_gets_errors_and_the_session_goes_on(editor):
    stop_at(editor, "move")
    for junk in (
        framed(b"{nope"),
        framed(b"[]"),
        framed(b"\xff"),
        b"Length: 3\r\n\r\n",
        b"Content-Length: 99999999999\r\n\r\n",
        framed({"type": "request"}),
    ):
        editor.write(junk)
        assert not editor.response(0)["success"]
    editor.write(framed({"seq": 0, "type": "request", "command": "threads", "arguments": None}))
    assert editor.response(0)["success"]
    assert "variablesReference" in editor.refused("variables")
    assert "Expected `int`" in editor.refused("scopes", frameId="top")
    assert "Did you mean threads" in editor.refused("treads")
    assert "already" in editor.refused("attach")
    waiting = editor.send("evaluate", expression=":wait False --timeout 99", context="repl")
    assert editor.value("'é' * 2") == "'éé'"
    editor("cancel", requestId=waiting)
    assert editor.response(waiting)["message"] == "cancelled"


def test_what_cannot_start_says_why(editor, tmp_path):
    assert '"program"' in editor.refused("launch")
    assert "There is no 'nope.py'" in editor.refused("launch", program="nope.py")
    assert "No host" in editor.refused("attach")
    assert "Launch one" in editor.refused("continue", **THREAD)
    (script := tmp_path / "bad.py").write_text("def\n")
    editor("launch", program=str(script))
    editor("setExceptionBreakpoints", filters=["uncaught"])
    editor("configurationDone")
    assert editor.stopped("exception")["source"]["name"] == "bad.py"
    editor("continue", **THREAD)
    assert editor.event("exited") == {"exitCode": 1} and "SyntaxError" in editor.output("stderr")


def test_a_game_that_prints_writes_from_c_and_reads_stdin_leaves_the_stream_alone(editor, tmp_path):
    setup = """
        import ctypes
        print("Content-Length: 5\\x1b[2J")
        ctypes.CDLL(None).write(1, b"from C\\n", 7)
        print("read", repr(sys.stdin.read()), os.environ["GIVEN"], sys.argv[1:])
    """
    script = write_game(tmp_path / "game.py", setup=setup, ticks=2)
    editor("launch", program=str(script), headless=True, env={"GIVEN": "1"}, args="a 'b c'")
    editor("configurationDone")
    editor.event("terminated")
    assert editor.output("stdout") == "Content-Length: 5\\x1b[2J\nfrom C\nread '' 1 ['a', 'b c']\n"


@given(st.lists(st.dictionaries(st.text(max_size=3), st.text(max_size=5)), max_size=4), st.data())
def test_messages_survive_any_split(messages, data):
    stream = b"".join(map(framed, messages))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=6)))
    reader, pieces = MessageReader(), zip([0, *cuts], [*cuts, None], strict=True)
    assert [x for start, end in pieces for x in reader.feed(stream[start:end])] == messages


def test_a_client_that_we_did_not_write_debugs_aliens():
    folder = ROOT / "tests/dap_client"
    need(
        shutil.which("node") and (folder / "node_modules").exists(),
        "run `npm install` in tests/dap_client",
    )
    aliens = Path(importlib.util.find_spec("pygame").origin).with_name("examples") / "aliens.py"
    number = aliens.read_text().splitlines().index("        player.move(direction)") + 1
    command = [
        "node",
        "aliens.js",
        Path(sys.executable).with_name("crafter-debug"),
        aliens,
        str(number),
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    assert len(list(messages_in(io.BytesIO(done.stdout)))) > 40


@pytest.mark.parametrize(("request_", "arguments"), [("launch", Launch), ("attach", Attach)])
def test_the_extension_offers_what_the_adapter_takes(request_, arguments):
    [debugger] = json.loads((ROOT / "editors/vscode/package.json").read_text())["contributes"][
        "debuggers"
    ]
    offered = debugger["configurationAttributes"][request_]["properties"].keys() - {"python"}
    assert offered == set(arguments.__struct_encode_fields__) - {"noDebug", "processId"}


def test_the_extension_is_packed_with_a_manifest_that_describes_it(tmp_path):
    command = [sys.executable, "-I", "-S", ROOT / "editors/build_vsix.py", tmp_path]
    with zipfile.ZipFile(subprocess.check_output(command, text=True).strip()) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for source in (ROOT / "editors/vscode").iterdir():
        assert files[f"extension/{source.name}"] == source.read_bytes()
    types = ElementTree.fromstring(files.pop("[Content_Types].xml"))
    assert {each.get("Extension") for each in types} == {Path(name).suffix for name in files}
    manifest = ElementTree.fromstring(files["extension.vsixmanifest"])
    assets = {each.get("Type"): files[each.get("Path")] for each in manifest.find("{*}Assets")}
    package = json.loads(assets["Microsoft.VisualStudio.Code.Manifest"])
    identity = manifest.find("{*}Metadata/{*}Identity")
    assert [identity.get(key) for key in ("Publisher", "Id", "Version")] == [
        package[key] for key in ("publisher", "name", "version")
    ]
