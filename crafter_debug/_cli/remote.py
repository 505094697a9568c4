"""A host as a verb sees it, and how a verb's outcome is reported."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import Any

from .._client.arguments import has_progress
from .._client.call import advice_on_releases
from .._client.channel import Channel, open_channel
from .._discovery.descriptor import Instance
from .._discovery.search import NoHost, Selector, locate
from .._format.progress import ProgressMeter
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.limits import DEFAULT_TIMEOUT
from .._protocol.messages import drop_none, failure
from . import terminal

_EXIT_STATUS = {"timeout": 4, "overrun": 5, "no_reply": 5}


class Remote:
    """The host that a verb talks to, and the way out for what the verb says.

    With `--json`, what a verb says is dropped and the reply is printed in its place.
    """

    def __init__(
        self, selector: Selector, timeout: float | None, as_json: bool, *, alone: bool = True
    ) -> None:
        self.selector = selector
        self.timeout = timeout
        self.as_json = as_json
        #: False when the verb runs on several hosts at once. What it says then waits in `said`.
        self.alone = alone
        self.said: list[str] = []
        self.reply: dict[str, Any] = {}
        self.error: DebugError | None = None
        self._instance: Instance | None = None
        self._channel: Channel | None = None

    @property
    def instance(self) -> Instance:
        if self._instance is None:
            self._instance = locate(self.selector)
        return self._instance

    def _connection(self) -> Channel:
        if self._channel is None:
            patience = DEFAULT_TIMEOUT if self.timeout is None else self.timeout
            self._channel = open_channel(self.instance, patience)
        return self._channel

    def ask(self, op: str, /, **params: Any) -> Any:
        return self._take(self._connection().exchange(op, drop_none(params), self.timeout))

    def ask_showing_progress(self, op: str, /, **params: Any) -> Any:
        if not (self.alone and terminal.shows_progress() and has_progress(op, params)):
            return self.ask(op, **params)
        asked, meter = drop_none(params) | {"progress": True}, ProgressMeter.of_request(op, params)
        with terminal.progress(op) as show:
            reply = self._connection().exchange(
                op, asked, self.timeout, lambda item: show(meter.take(item))
            )
        return self._take(reply)

    def await_end(self, seconds: float) -> bool:
        return self._connection().await_end(seconds)

    def stream(self, op: str, /, **params: Any) -> Iterator[Any]:
        """Its items. The host's closing is the natural end of one."""
        for message in self._connection().stream(op, drop_none(params), self.timeout):
            if "ok" not in message:
                if self.as_json:
                    terminal.say_json(from_wire(message))
                yield from_wire(message["item"])
            elif message.get("error", {}).get("code") == "closed":
                terminal.note(message["error"]["message"].partition(" The request")[0])
            else:
                self._take(message)

    def _take(self, reply: dict[str, Any]) -> Any:
        self.reply = from_wire(reply)
        if "notice" in self.reply:
            terminal.note(self.reply["notice"], "yellow")
        if not self.reply["ok"]:
            error = self.reply["error"]
            error["message"] += advice_on_releases(error["message"])
            raise DebugError(**error)
        return self.reply["result"]

    def say(self, text: str, colour: str | None = None) -> None:
        if not self.alone:
            self.said.append(text)
        elif not self.as_json:
            terminal.say(text, colour)

    def attempt(self, verb: Callable[[Remote], None]) -> None:
        try:
            verb(self)
        except DebugError as error:
            self.error = error
            if self.reply.get("ok") is not False:
                self.reply = from_wire(failure(None, error))
        finally:
            if self._channel is not None:
                self._channel.close()

    def exit_status(self) -> int:
        if self.error is None:
            return 0
        return 3 if isinstance(self.error, NoHost) else _EXIT_STATUS.get(self.error.code, 1)


def run_on_one(verb: Callable[[Remote], None], host: Remote) -> int:
    host.attempt(verb)
    if host.as_json and host.reply:
        terminal.say_json(host.reply)
    elif host.error is not None:
        _explain(host.error, "")
    return host.exit_status()


def run_on_several(verb: Callable[[Remote], None], hosts: list[Remote]) -> int:
    """All at once, so that they stop as close together as can be."""
    hosts = _distinct(hosts)
    _attempt_all(verb, hosts)
    confirmed = sum(host.error is None for host in hosts)
    if hosts[0].as_json:
        replies = [{"instance": host.selector, **host.reply} for host in hosts]
        terminal.say_json({"confirmed": confirmed, "of": len(hosts), "replies": replies})
    else:
        for host in hosts:
            for text in host.said:
                terminal.say(f"{host.selector}: {text}")
            if host.error is not None:
                _explain(host.error, f"{host.selector}: ")
        terminal.say(f"{confirmed} of {len(hosts)} confirmed")
    return max(host.exit_status() for host in hosts)


def _attempt_all(verb: Callable[[Remote], None], hosts: list[Remote]) -> None:
    threads = [threading.Thread(target=host.attempt, args=(verb,), daemon=True) for host in hosts]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _distinct(hosts: list[Remote]) -> list[Remote]:
    """A host that is named twice, by name and by pid say, must not take a step twice."""
    by_id: dict[object, Remote] = {}
    for host in hosts:
        try:
            by_id.setdefault(host.instance.id, host)
        except NoHost:
            by_id.setdefault(host.selector, host)
    return list(by_id.values())


def _explain(error: DebugError, prefix: str) -> None:
    trace = error.data.get("traceback", "")
    is_old = error.data.get("crashed") and "started" not in error.data
    if trace.startswith(("Traceback", "  + Exception Group")) and not is_old:
        terminal.note(trace.rstrip())
    terminal.note(f"{prefix}{error}", "red")
    if isinstance(error, NoHost) and error.data["instances"]:
        terminal.note("Give it with -i.")
    if "exit_status" in error.data and error.data["output"]:
        terminal.note(f"Its last output:\n{error.data['output']}")
