"""The other processes in the benchmarks: hosts, baselines and floods. Each ends by itself."""

from __future__ import annotations

import collections
import functools
import os
import queue
import selectors
import socket
import sys
import threading
import time

import msgpack

import crafter_debug as debug


def framed(message: object) -> bytes:
    body = msgpack.packb(message)
    return len(body).to_bytes(4) + body


def waiting_host() -> None:
    x = 0
    with debug.Session(start_paused=True) as session:
        print(session.id, flush=True)
        while True:
            debug.pump(wait=1)
            if debug.advance():
                x += 1


def rpyc_server() -> None:
    import rpyc

    class Service(rpyc.Service):
        def exposed_status(self) -> tuple[int, int, bool]:
            return 812, 640, True

    server = rpyc.ThreadedServer(Service, hostname="127.0.0.1")
    server._listen()
    print(server.port, flush=True)
    server.start()


def plain_stepper() -> None:
    """A thread reads the socket; the loop steps, evaluates and writes the reply."""
    listener, requests = socket.create_server(("127.0.0.1", 0)), queue.SimpleQueue()
    print(listener.getsockname()[1], flush=True)
    client = listener.accept()[0]
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def read() -> None:
        file = client.makefile("rb")
        while header := file.read(4):
            requests.put(msgpack.unpackb(file.read(int.from_bytes(header))))

    threading.Thread(target=read, daemon=True).start()
    state, compiled = {"x": 0}, functools.cache(lambda text: compile(text, "", "eval"))
    while request := requests.get():
        state["x"] += 1
        values = {text: eval(compiled(text), state) for text in request["params"]["get"]}
        client.sendall(framed({"id": request["id"], "ok": True, "result": {"values": values}}))


def sixty_hertz_host() -> None:
    """Each frame is a fixed amount of Python, which takes 3 ms when the host is alone."""

    def work(turns: int) -> float:
        began = time.perf_counter()
        for _ in range(turns):
            pass
        return time.perf_counter() - began

    turns, x = int(100_000 * 0.003 / min(work(100_000) for _ in range(20))), 0
    with debug.Session() as session:
        print(session.id, flush=True)
        while True:
            due = time.perf_counter() + 1 / 60
            debug.pump()
            if debug.advance():
                x += 1
                work(turns)
            time.sleep(max(due - time.perf_counter(), 0))


def flood(instance_id: str, ops: str) -> None:
    """64 clients keep 128 requests each in flight, until a line comes. Prints a tally."""
    [host] = [each for each in debug.instances() if each.id == instance_id]
    selector, kinds, stop = selectors.DefaultSelector(), ops.split("+"), threading.Event()
    threading.Thread(target=lambda: (input(), stop.set()), daemon=True).start()
    unanswered, tally = set(), collections.Counter()

    def send(client: socket.socket, count: int) -> None:
        batch = []
        for _ in range(count):
            tally["sent"] += 1
            unanswered.add(number := tally["sent"])
            op = kinds[number % len(kinds)]
            params = {"expr": "x"} if op == "get" else {}
            batch.append(framed({"id": number, "token": host.token, "op": op, "params": params}))
        client.sendall(b"".join(batch))

    for _ in range(64):
        client = socket.create_connection(("127.0.0.1", host.port))
        selector.register(client, selectors.EVENT_READ, bytearray())
        send(client, 128)
    print("flooding", flush=True)
    while unanswered and (ready := selector.select(10)):
        for key, _ in ready:
            key.data.extend(key.fileobj.recv(2**20))
            answers = 0
            while len(key.data) >= (end := 4 + int.from_bytes(key.data[:4])):
                reply = msgpack.unpackb(key.data[4:end])
                del key.data[:end]
                tally["wrong"] += reply["id"] not in unanswered or not reply["ok"]
                unanswered.discard(reply["id"])
                answers += 1
            if not stop.is_set():
                send(key.fileobj, answers)
    print(tally["sent"], tally["wrong"] + len(unanswered), flush=True)


def marathon() -> None:
    """Runs with a trace, a log line a frame and a follower that never reads. Prints its costs."""
    import psutil

    x = 0
    with (
        debug.Session() as session,
        socket.create_connection(("127.0.0.1", session.port)) as client,
    ):
        trace = {"exprs": [f"x + {n}" for n in range(10)], "ticks": 10**9}
        for op, params in (("trace", trace), ("log", {"follow": True})):
            client.sendall(framed({"token": session.token, "op": op, "params": params}))
        with debug.connect(session.id) as game:
            while game.status()["pending"] < 2:
                pass
        marks = []
        for frames in (80_000, 20_000, 880_000, 20_000):
            pieces = []
            for _ in range(frames // 1_000):
                began = time.perf_counter()
                for _ in range(1_000):
                    debug.pump()
                    if debug.advance():
                        x += 1
                        debug.log("tick", x=x)
                pieces.append((time.perf_counter() - began) / 1_000)
            marks.append((sorted(pieces)[len(pieces) // 2], psutil.Process().memory_info().rss))
        print(*marks[1], *marks[3], flush=True)


if __name__ == "__main__":
    (fuse := threading.Timer(300, os._exit, [1])).daemon = True
    fuse.start()
    globals()[sys.argv[1]](*sys.argv[2:])
