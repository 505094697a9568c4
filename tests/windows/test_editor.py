"""The debug adapter, over its standard input and output."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest
from support import CLI, eventually, write_game


class Editor:
    """Unlike the one in `tests/editor.py`, it needs no library that Wine 8 cannot load."""

    def __init__(self, process):
        self.process, self.seq, self.unread, self.output = process, itertools.count(1), [], ""

    def until(self, **having):
        while not (found := [x for x in self.unread if having.items() <= x.items()]):
            header, blank = self.process.stdout.readline(), self.process.stdout.readline()
            assert header.startswith(b"Content-Length: ") and blank == b"\r\n", header
            self.unread.append(message := json.loads(self.process.stdout.read(int(header[16:]))))
            self.output += message.get("body", {}).get("output", "")
        self.unread.remove(found[0])
        return found[0]

    def __call__(self, command, /, **arguments):
        request = {"seq": next(self.seq), "type": "request", "command": command}
        body = json.dumps(request | {"arguments": arguments}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()
        response = self.until(request_seq=request["seq"])
        assert response["success"], response
        return response.get("body")

    def stopped(self):
        thread = self.until(event="stopped")["body"]["threadId"]
        return self("stackTrace", threadId=thread)["stackFrames"][0]


@pytest.fixture
def editor(pythons):
    with subprocess.Popen([*CLI, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Editor(process)


def test_a_session_from_launch_to_disconnect(editor, pythons, tmp_path):
    setup = "print('\\u2665'); print('warned', file=sys.stderr)"
    script = write_game(Path("Game.py").absolute(), "m = 2 * n", setup)
    line = script.read_text().splitlines().index("    m = 2 * n") + 1
    # As VS Code spells it.
    uri = script.as_uri().replace(script.drive, script.drive[0].lower() + "%3A")
    editor("initialize", adapterID="test")
    editor("launch", program=str(script), args='levels\\one.txt "a b\\c"', headless=True)
    wanted = [{"line": line, "condition": "n >= 3"}]
    editor("setBreakpoints", source={"path": uri}, breakpoints=wanted)
    editor("configurationDone")
    frame = editor.stopped()
    assert (frame["source"]["path"], frame["line"]) == (str(script), line)

    def value(text, context="watch"):
        return editor("evaluate", expression=text, frameId=frame["id"], context=context)["result"]

    assert value("sys.argv[1:] == [r'levels\\one.txt', r'a b\\c']") == "True"
    value(f':screenshot "{Path.cwd()}\\new.png"', "repl")
    assert Path("new.png").read_bytes().startswith(b"\x89PNG")
    editor("continue", threadId=1)
    frame = editor.stopped()
    assert value("n") == "4"
    editor("reverseContinue", threadId=1)
    frame = editor.stopped()
    assert value("n") == "3"
    editor("disconnect")
    assert editor.process.wait(30) == 0
    assert "♥\n" in editor.output and "warned\n" in editor.output
    eventually(lambda: not pythons())
    assert list((tmp_path / "temp").iterdir()) == []
