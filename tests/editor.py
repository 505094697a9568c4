"""A DAP client that holds each message from the adapter to the protocol's schema."""

import functools
import importlib.util
import itertools
import json
import queue
import subprocess
import threading
from pathlib import Path

import jsonschema
from support import CLI, PATIENCE, strict_json


@functools.cache
def definitions():
    debugpy = Path(importlib.util.find_spec("debugpy").origin).parent
    return json.loads(next(debugpy.rglob("debugProtocol.json")).read_bytes())["definitions"]


def check(message):
    if message["type"] == "event":
        name = f"{message['event']}Event"
    else:
        name = f"{message['command']}Response" if message["success"] else "ErrorResponse"
    schema = {"$ref": f"#/definitions/{name[0].upper()}{name[1:]}", "definitions": definitions()}
    jsonschema.Draft4Validator(schema).validate(message)
    return message


def messages_in(stream):
    """Fails on anything that is not a message."""
    for seq in itertools.count(1):
        if not (header := stream.readline()):
            return
        assert header.startswith(b"Content-Length: ") and stream.readline() == b"\r\n", header
        message = check(strict_json(stream.read(int(header.split()[1]))))
        assert message["seq"] == seq
        yield message


def framed(body):
    body = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Editor:
    def __init__(self):
        self.process = subprocess.Popen(
            [*CLI, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.log, self.unread, self.unanswered = [], [], set()
        self._seq, self._incoming = itertools.count(1), queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        try:
            for message in messages_in(self.process.stdout):
                self._incoming.put(message)
            self._incoming.put(EOFError())
        except BaseException as error:
            self._incoming.put(error)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, command, /, **arguments):
        self.unanswered.add(seq := next(self._seq))
        self.write(
            framed({"seq": seq, "type": "request", "command": command, "arguments": arguments})
        )
        return seq

    def until(self, matches):
        while (found := next(filter(matches, self.unread), None)) is None:
            if isinstance(message := self._incoming.get(timeout=PATIENCE), BaseException):
                raise message
            if seq := message.get("request_seq"):
                self.unanswered.remove(seq)  # Once each.
                assert "The adapter failed" not in message.get("message", "")
            self.log.append(message)
            self.unread.append(message)
        self.unread.remove(found)
        return found

    def response(self, seq):
        return self.until(lambda message: message.get("request_seq") == seq)

    def __call__(self, command, /, **arguments):
        response = self.response(self.send(command, **arguments))
        assert response["success"], response
        return response.get("body")

    def refused(self, command, /, **arguments):
        response = self.response(self.send(command, **arguments))
        assert not response["success"], response
        return response["message"]

    def event(self, name, **having):
        def matches(message):
            return (
                message.get("event") == name and having.items() <= message.get("body", {}).items()
            )

        return self.until(matches).get("body")

    def order(self, *names):
        """Of the responses and events with those names."""
        return [
            x
            for message in self.log
            if (x := message.get("event", message.get("command"))) in names
        ]

    def output(self, category):
        bodies = [message["body"] for message in self.log if message.get("event") == "output"]
        return "".join(body["output"] for body in bodies if body["category"] == category)

    def stopped(self, reason):
        """The top frame of the next stop."""
        self.stop = self.event("stopped")
        assert self.stop["reason"] == reason, self.stop
        self.frames = self("stackTrace", threadId=self.stop["threadId"])["stackFrames"]
        return self.frames[0]

    def value(self, expression, frame=0):
        return self("evaluate", expression=expression, frameId=self.frames[frame]["id"])["result"]

    def scope(self, name, frame=0):
        scopes = self("scopes", frameId=self.frames[frame]["id"])["scopes"]
        return next(scope for scope in scopes if scope["name"] == name)

    def variables(self, owner, **page):
        found = self("variables", variablesReference=owner["variablesReference"], **page)
        return {each["name"]: each for each in found["variables"]}

    def close(self):
        """Whatever it has yet to say is checked too."""
        self.process.stdin.close()
        try:
            self.until(lambda message: False)
        except EOFError:
            pass
        finally:
            self.process.kill()
            self.process.wait()
            self._reader.join()
            self.process.stdout.close()
