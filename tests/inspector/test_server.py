"""The inspector's server: whom it answers, what it serves, and how it is started."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import urllib.parse

import generate
import psutil
import pytest
import wsproto
from page import inspector
from support import CLI, PATIENCE, RULES, cli, eventually, kill_hosts
from wsproto import events

import crafter_debug as debug
from crafter_debug._inspector.sources import coloured


def get(address, **headers):
    url = urllib.parse.urlsplit(address)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=PATIENCE)) as server:
        server.request("GET", url.path, headers=headers)
        response = server.getresponse()
        return response.status, response.headers, response.read().decode()


def is_served(address):
    with contextlib.suppress(ConnectionError):
        return get(address)[0] == 200
    return False


class Socket:
    """The page's WebSocket."""

    def __init__(self, address, origin):
        url = urllib.parse.urlsplit(address)
        self._sock = socket.create_connection((url.hostname, url.port), PATIENCE)
        self._protocol = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        headers = [(b"origin", origin.encode())] if origin else []
        self._send(events.Request(url.netloc, f"{url.path}socket", extra_headers=headers))
        self.is_accepted = isinstance(self._receive(), events.AcceptConnection)

    def _send(self, event):
        self._sock.sendall(self._protocol.send(event))

    def _receive(self):
        while (event := next(self._protocol.events(), None)) is None:
            self._protocol.receive_data(self._sock.recv(2**20) or None)
        return event

    def ask(self, host, question, **params):
        message = {"id": 1, "host": host, "question": question, "params": params}
        self._send(events.TextMessage(json.dumps(message)))
        parts = [self._receive()]
        while not parts[-1].message_finished:
            parts.append(self._receive())
        return json.loads("".join(part.data for part in parts))

    def close(self):
        self._sock.close()


def test_only_its_own_page_with_the_secret_is_answered(launch_game):
    host = launch_game(RULES).status()["id"]
    with inspector("--no-open") as server:
        address = server.address
        origin, port = address.rsplit("/", 2)[0], urllib.parse.urlsplit(address).port
        [listening] = psutil.Process(server.pid).net_connections()
        assert listening.laddr == ("127.0.0.1", port)

        status, headers, page = get(address)
        assert (status, page[:15]) == (200, "<!doctype html>")
        assert headers["content-security-policy"].startswith(
            "default-src 'none'; script-src 'self';"
        )
        assert get(f"{address}main.js")[1]["content-type"].startswith("text/javascript")
        assert get(address, Host=f"localhost:{port + 1}")[0] == 200  # As through a tunnel.
        for wrong in (f"{origin}/", f"{origin}/main.js", f"{address[:-2]}/", f"{origin}/%C3%A9/"):
            assert get(wrong)[::2] == (
                403,
                "Open the whole address that `crafter-debug ui` has printed.",
            )
        assert get(address, Host=f"game.example:{port}")[0] == 403
        assert get(address, Origin="http://127.0.0.1:1")[0] == 403
        for name in ("../site.py", "%2e%2e/site.py", str(RULES), "results.d.ts"):
            assert get(address + name)[0] == 404

        refused = [(address, None), (address, "http://game.example"), (f"{origin}/x/", origin)]
        for each in refused:
            with contextlib.closing(Socket(*each)) as page:
                assert not page.is_accepted
        with contextlib.closing(Socket(address, origin)) as page:
            lines = page.ask(host, "source", file=str(RULES))["result"]
            assert ["".join(text for _, text in x) for x in lines] == RULES.read_text().splitlines()
            for file in (os.__file__, __file__):
                assert page.ask(host, "source", file=file)["error"]["code"] == "not_found"
            assert page.ask(host, "quit")["error"]["code"] == "bad_request"
            server.send_signal(signal.SIGINT)  # With a page open.
            assert (server.wait(PATIENCE), server.stdout.read()) == (0, "")


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The file in which a stand-in for the user's browser leaves the address that it is given."""
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    return tmp_path / "opened"


def test_the_browser_is_given_an_address_that_works_once(opened):
    with inspector() as server:
        once = eventually(lambda: opened.exists() and opened.read_text().strip())
        path = urllib.parse.urlsplit(server.address).path
        assert path.strip("/") not in once
        status, headers, _ = get(once)
        assert (status, headers["location"]) == (303, path)
        assert get(once)[0] == 403


def test_a_taken_port_and_an_unknown_host_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = cli("ui", "--no-open", "--port", port, status=1).stderr
    assert f"Cannot listen on port {port}: Address already in use. Choose another" in said
    assert "No host 'cave' is running" in cli("ui", "--no-open", "-i", "cave", status=3).stderr


def test_with_run_it_outlasts_a_rewind_and_ends_with_the_game(opened):
    command = [*CLI, "run", "--ui", "--headless", "--paused", RULES]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            address = run.stdout.readline().strip()
            eventually(debug.instances)
            with debug.connect(timeout=PATIENCE) as game:
                game.step(3)
                game.rewind(2)
                assert is_served(address)
                game.quit()
            assert run.wait(PATIENCE) == 3
        finally:
            kill_hosts()
    eventually(lambda: not is_served(address))
    eventually(opened.exists)


def test_with_detach_the_verb_returns_its_address(opened):
    try:
        started = cli("run", "--json", "--ui", "--detach", "--headless", RULES).stdout
        address = json.loads(started)["result"]["ui"]
        assert is_served(address)
    finally:
        kill_hosts()
    eventually(lambda: not is_served(address))


def test_without_the_extra_it_says_how_to_get_that():
    hidden = "import sys; sys.modules['hypercorn'] = None; from crafter_debug._cli.main import main"
    done = subprocess.run(
        [sys.executable, "-c", f"{hidden}; main()", "ui"], capture_output=True, text=True
    )
    assert done.returncode == 1 and 'pip install ".[ui]"' in done.stderr


def test_colouring_keeps_each_line_where_it_is():
    lines = coloured('\n\x0c\ndef f():\n\treturn """a\n\u2028b"""  # c')
    assert len(lines) == 5
    assert lines[2] == [["keyword", "def"], ["", " "], ["name", "f"], ["", "():"]]
    assert lines[4] == [["string", '\u2028b"""'], ["", "  "], ["comment", "# c"]]


def test_the_pages_types_are_those_of_the_results():
    assert generate.PAGE_TYPES.read_text() == generate.page_types(), generate.ADVICE
