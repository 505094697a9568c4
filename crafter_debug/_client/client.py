"""The blocking client: one typed method for each operation.

`AsyncClient` has the same methods, generated from these by `python tests/generate.py`. So a method
reaches the host only through `request`, `_ask`, `_exchange` or `_stream`, which both clients have.
"""

# A reply is untyped. tests/client/test_results.py holds each method to its annotation.
# mypy: disable-error-code="no-any-return"

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from .._discovery.search import Selector, locate
from .._protocol import results
from .._protocol.choices import Button, Severity
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.framing import Message
from .._protocol.limits import (
    DEFAULT_DEPTH,
    DEFAULT_DRAG_TICKS,
    DEFAULT_MEMORY_TICKS,
    DEFAULT_PAGE,
    DEFAULT_SIZE,
    DEFAULT_TIMEOUT,
    DEFAULT_TRACE_TICKS,
    MAX_PAGE,
)
from .._protocol.messages import drop_none
from .arguments import absolute_place, at_tick, flags_set, listed
from .call import result_of
from .channel import Channel, open_channel
from .results import Change, Screenshot, Step, Trace, build, step_of


def connect(instance: Selector = None, *, timeout: float = DEFAULT_TIMEOUT) -> Client:
    """Connect to a host by name, id, pid or descriptor path; by nothing if only one runs.

    `timeout` is each request's default. For steps, traces and streams it bounds only the time
    without progress.
    """
    return Client(open_channel(locate(instance), timeout))


class Client:
    """A connection to one host, from `connect()`. Every failure is a `DebugError`."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def close(self) -> None:
        """Disconnect. The host stays as it is, but for the pauses and breaks made `owned`."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def request(
        self, op: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any:
        """Run any operation and return its result. `timeout` bounds all of it."""
        return result_of(self._channel.exchange(op, params, timeout))

    def _ask(self, op: str, timeout: float | None = None, **params: Any) -> Any:
        return self.request(op, drop_none(params), timeout=timeout)

    def _exchange(self, op: str, params: Mapping[str, Any], timeout: float | None) -> Message:
        return self._channel.exchange(op, params, timeout)

    def _stream(self, op: str, params: Mapping[str, Any], timeout: float | None) -> Iterator[Any]:
        for message in self._channel.stream(op, params, timeout):
            if "ok" in message:
                result_of(message)
            else:
                yield from_wire(message["item"])

    # The session

    def status(self) -> results.StatusResult:
        """Who the host is, its `state`, `frame` and `tick`, and in `stop` why it is paused."""
        return self._ask("status")

    def describe(self) -> results.DescribeResult:
        """The host's `commands`, `watches`, `roots` and `operations`."""
        return self._ask("describe")

    def metrics(self) -> results.MetricsResult:
        """`fps`, percentiles of `frame_ms` and `pump_ms`, and `memory_bytes`."""
        return self._ask("metrics")

    def stack(self) -> results.StackResult:
        """The `threads` with their frames, the owning thread first."""
        return self._ask("stack")

    def log(
        self, *, since: int = 0, severity: Severity = "debug", last: int | None = None
    ) -> results.LogResult:
        """The timeline's `entries` after number `since`, and how many of them were `dropped`."""
        return self._ask("log", since=since, severity=severity, last=last)

    def follow_log(
        self,
        *,
        since: int = 0,
        severity: Severity = "debug",
        last: int | None = None,
        timeout: float | None = None,
    ) -> Iterator[results.LogEntry]:
        """Like `log`, and then each new entry as it comes."""
        params = {"since": since, "severity": severity, "last": last, "follow": True}
        return self._stream("log", params, timeout)

    def changes(
        self, since: int | None = None, *, timeout: float | None = None
    ) -> results.ChangesResult:
        """The `stop`, `breaks` and `threads`, once the `revision` is no longer `since`.

        At the timeout it gives them as they are.
        """
        return self._ask("changes", timeout, since=since)

    def quit(self, *, force: bool = False) -> None:
        """Ask the host's loop to end, or close its window; with `force`, exit its process."""
        self._ask("quit", force=force)

    # The app

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Run a command and return its result."""
        return self._ask("call", name=name, args=args, kwargs=kwargs)

    def get(
        self,
        expr: str | Sequence[str] | None = None,
        *more: str,
        depth: int = DEFAULT_DEPTH,
        size: int = DEFAULT_SIZE,
        stack_frame: int | None = None,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """An expression's value. For several, a list of them, or all watches, a map of values.

        With `tick`, as it was at the end of that tick; a negative one counts back from now. That
        runs the game again on the side, as `history` does, and leaves the live one alone.
        """
        if expr is not None and more:
            expr = listed(expr, *more)
        which: dict[str, Any] = {"expr" if isinstance(expr, str) else "exprs": expr}
        which |= at_tick(tick, allow_side_effects)
        return self._ask("get", timeout, depth=depth, size=size, stack_frame=stack_frame, **which)

    def set(self, target: str, value: Any, *, stack_frame: int | None = None) -> results.SetResult:
        """Assign to a name, attribute or item. Returns its `old` and `new` value."""
        params = {"target": target, "value": value} | drop_none({"stack_frame": stack_frame})
        return self.request("set", params)

    def exec(self, code: str, *, stack_frame: int | None = None) -> results.ExecResult:
        """Run statements. Returns their `output`, and the `value` of a last expression."""
        return self._ask("exec", code=code, stack_frame=stack_frame)

    def reload(self) -> results.ReloadResult:
        """Swap the bodies of edited functions and methods into the live game.

        Returns the names that were `reloaded`, and the edits that were `refused`, with the reasons.
        """
        return self._ask("reload")

    def mark(self, text: str = "") -> results.MarkInfo:
        """Put a bookmark at this tick, on the timeline and the tape."""
        return self._ask("mark", text=text)

    def inspect(
        self,
        expr: str,
        *,
        offset: int = 0,
        limit: int = DEFAULT_PAGE,
        stack_frame: int | None = None,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.InspectResult:
        """One page of a value's `children`, each with the `expr` that reaches it.

        `tick` is as for `get`.
        """
        page = {"offset": offset, "limit": limit} | at_tick(tick, allow_side_effects)
        return self._ask("inspect", timeout, expr=expr, stack_frame=stack_frame, **page)

    def find(
        self,
        type: str,
        *,
        offset: int = 0,
        limit: int = DEFAULT_PAGE,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.FindResult:
        """One page of a class's live `instances`, each with a `handle` for expressions.

        `tick` is as for `get`.
        """
        past = at_tick(tick, allow_side_effects)
        return self._ask("find", timeout, type=type, offset=offset, limit=limit, **past)

    def search(
        self,
        text: str,
        *,
        limit: int = DEFAULT_PAGE,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.SearchResult:
        """The variables, attributes and items whose name or class holds `text`.

        `tick` is as for `get`.
        """
        past = at_tick(tick, allow_side_effects)
        return self._ask("search", timeout, text=text, limit=limit, **past)

    def read(
        self,
        requests: Sequence[Mapping[str, Any]],
        *,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.ReadResult:
        """Answer several requests at one moment, each as `{"op": "get", "params": {...}}`.

        `tick` is as for `get`.
        """
        return self._ask("read", timeout, requests=[*requests], **at_tick(tick, allow_side_effects))

    def screenshot(
        self,
        *,
        scale: float = 1.0,
        region: tuple[int, int, int, int] | None = None,
        overlay: str | Sequence[str] | None = None,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Screenshot:
        """The picture. `region` is x, y, width and height, taken before `scale`.

        The expressions in `overlay` are outlined, in place of those that `overlay()` has set.
        `tick` is as for `get`.
        """
        how = {"scale": scale, "region": region} | at_tick(tick, allow_side_effects)
        outlined = None if overlay is None else listed(overlay)
        return build(Screenshot, self._ask("screenshot", timeout, overlay=outlined, **how))

    def pick(
        self,
        x: int,
        y: int,
        tick: int | None = None,
        *,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.PickResult:
        """The `draws` on one pixel, the topmost first, each with its line and a `handle`.

        `tick` is as for `get`.
        """
        pixel = {"x": math.floor(x), "y": math.floor(y)}
        return self._ask("pick", timeout, **pixel, **at_tick(tick, allow_side_effects))

    def overlay(self, *exprs: str | Sequence[str]) -> results.OverlayResult:
        """Outline rects, points, sprites and collections of them, in the window and in pictures.

        They stay from tick to tick, and take the place of earlier ones. With none, it is cleared.
        """
        return self._ask("overlay", exprs=listed(*exprs))

    # Input. A running game has played it on return; a paused one plays it on its next ticks.

    def press(self, *keys: str | Sequence[str], ticks: int = 1) -> None:
        """Hold keys down together for `ticks`."""
        self._ask("press", keys=listed(*keys), ticks=ticks)

    def hold(self, *keys: str | Sequence[str], move: tuple[float, float] | None = None) -> None:
        """Keep these keys down, and no others, until the next `hold` or until `close`."""
        self._ask("hold", keys=listed(*keys), move=move)

    def type(self, text: str) -> None:
        """Type a character a tick."""
        self._ask("type", text=text)

    def move(self, x: float, y: float) -> None:
        """Move the mouse. Pixels count from the top left of a screenshot."""
        self._ask("move", x=x, y=y)

    def click(self, x: float, y: float, *, button: Button = "left", ticks: int = 1) -> None:
        """Move the mouse, and hold a button down for `ticks`."""
        self._ask("click", x=x, y=y, button=button, ticks=ticks)

    def drag(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        *,
        button: Button = "left",
        ticks: int = DEFAULT_DRAG_TICKS,
    ) -> None:
        """Press a button at one point, move to the other over `ticks`, and release it."""
        self._ask("drag", x1=x1, y1=y1, x2=x2, y2=y2, button=button, ticks=ticks)

    # Time

    def pause(self, reason: str = "", *, owned: bool = False, at_line: bool = False) -> None:
        """Once this returns, no tick begins without a step. If `owned`, until we disconnect.

        With `at_line` it also stops at its next line, even in a loop that never pumps.
        """
        self._ask("pause", reason=reason, owned=owned, at_line=at_line)

    def resume(self, *, wait: bool = False, timeout: float | None = None) -> results.Stop | None:
        """With `wait`, returns the next stop; or None if it is still running at the timeout."""
        return self._ask("resume", timeout, wait=wait or None).get("stop")

    def step(
        self,
        count: int | None = None,
        *,
        until: str | None = None,
        get: str | Sequence[str] = (),
        screenshot: bool = False,
        hold: str | Sequence[str] = (),
        tap: str | Sequence[str] = (),
        dt: float | None = None,
        film: int = 0,
        timeout: float | None = None,
    ) -> Step:
        """Pause, run `count` ticks (1, or with `until` at most 600), and report.

        Keys in `hold` are down throughout, and those in `tap` on the first tick. With `dt`,
        each tick lasts that many milliseconds. `film` is the most pictures to take on the way.
        Raises `unmet` if `until` never holds.
        """
        params = drop_none({"count": count, "until": until, "dt": dt, "film": film or None})
        for name, words in (("get", get), ("hold", hold), ("tap", tap)):
            if words:
                params[name] = listed(words)
        if isinstance(screenshot, str | os.PathLike):
            raise DebugError("bad_request", "Write step(screenshot=True).screenshot.save(path).")
        if screenshot:
            params["screenshot"] = True
        reply = self._exchange("step", params, timeout)
        return step_of(reply | result_of(reply))

    def play(
        self,
        plan: str,
        *,
        until: str | None = None,
        get: str | Sequence[str] = (),
        screenshot: bool = False,
        film: int = 0,
        timeout: float | None = None,
    ) -> Step:
        """Pause, and play an input plan: text with a move on each line, such as "hold right 30".

        The rest is as for `step`.
        """
        if not isinstance(plan, str):
            raise DebugError("bad_request", "Give the plan as text. For a file, use read_text().")
        params = {"plan": plan, "get": listed(get), "screenshot": screenshot, "film": film}
        reply = self._exchange("play", params | drop_none({"until": until}), timeout)
        return step_of(reply | result_of(reply))

    def speed(self, factor: float | Literal["max"] | None = None) -> float | Literal["max"]:
        """Set how fast game time passes while the game runs. Returns the speed."""
        return self._ask("speed", factor=factor)["speed"]

    def wait(self, until: str, *, timeout: float | None = None) -> results.WaitResult:
        """Return once `until` holds, with its `value` and `tick`. Raises `unmet` otherwise."""
        return self._ask("wait", timeout, until=until)

    def add_break(
        self,
        when: str | None = None,
        *,
        on_change: str | None = None,
        at: str | None = None,
        function: str | None = None,
        exception: str | None = None,
        condition: str | None = None,
        hits: int | str | None = None,
        log: str | None = None,
        owned: bool = False,
        slow: float | None = None,
    ) -> results.AddBreakResult:
        """Pause on the tick on which `when` turns true, or `on_change` changes. Or stop `at`
        "FILE:LINE", in a `function`, or on an `exception`: a class's name, "any" or "uncaught".

        Those three take a `condition`, the number of `hits` from which on to stop, and a text
        with {expressions} to `log` instead of stopping.

        With `slow`, pause after each tick whose work took more than that many milliseconds.
        """
        if when is not None and at is None and re.fullmatch(r".+\.pyw?:\d+", when):
            when, at = None, when  # That is no expression.
        kinds = {"when": when, "on_change": on_change, "function": function, "exception": exception}
        more = {"condition": condition, "hits": hits, "log": log, "owned": owned, "slow": slow}
        return self._ask("add_break", None, at=at and absolute_place(at), **kinds, **more)

    def remove_break(self, id: int | Mapping[str, Any] | Literal["all"]) -> None:
        """Remove a break, given its id or what `add_break` returned; or "all"."""
        self._ask("remove_break", id=id["id"] if isinstance(id, Mapping) else id)

    def breaks(self) -> list[results.BreakInfo]:
        """Each with its `id`, `kind`, `expr`, `hit_count` and last `error`."""
        return self._ask("breaks")

    def trace(
        self,
        *exprs: str | Sequence[str],
        ticks: int = DEFAULT_TRACE_TICKS,
        hold: str | Sequence[str] = (),
        tap: str | Sequence[str] = (),
        step: bool = True,
        timeout: float | None = None,
    ) -> Trace:
        """The values after each of the next `ticks`. Steps a paused host, if `step`.

        `hold` and `tap` are as in a step.
        """
        keys = {"hold": listed(hold), "tap": listed(tap)}
        result = self._ask("trace", timeout, exprs=listed(*exprs), ticks=ticks, step=step, **keys)
        return build(Trace, result)

    def observe(
        self, *exprs: str | Sequence[str], interval: float = 0.0, timeout: float | None = None
    ) -> Iterator[results.Observation]:
        """The `values` each time they change, with `frame` and `tick`. Always the latest."""
        params = {"exprs": listed(*exprs), "interval": interval}
        return self._stream("observe", params, timeout)

    def memory(
        self, ticks: int = DEFAULT_MEMORY_TICKS, *, step: bool = True, timeout: float | None = None
    ) -> results.MemoryResult:
        """What grows over the next `ticks`, and what holds it. Steps a paused host, if `step`."""
        return self._ask("memory", timeout, ticks=ticks, step=step)

    # Lines. A step returns the stop, or None if the game is still running at the timeout.

    def next(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run to the next line of this function."""
        return self._ask("next", timeout).get("stop")

    def into(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run to the next line of the game's code, in whichever function."""
        return self._ask("into", timeout).get("stop")

    def out(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run until this function has returned."""
        return self._ask("out", timeout).get("stop")

    def locals(
        self,
        stack_frame: int = 0,
        *,
        globals: bool = False,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """A frame's variables by name, each cut short. 0 is the innermost; `get` gives more.

        `tick` is as for `get`.
        """
        where = {"stack_frame": stack_frame, "globals": globals} | at_tick(tick, allow_side_effects)
        variables: dict[str, Any] = {}
        offset: int | None = 0
        while offset is not None:
            page = self._ask("locals", timeout, offset=offset, limit=MAX_PAGE, **where)
            variables |= {each["name"]: each["value"] for each in page["children"]}
            offset = page["next"]
        return variables

    def modules(self) -> list[results.ModuleInfo]:
        """The loaded modules, each with its `name`, its `file`, and whether it is the `app`'s."""
        return self._ask("modules")

    def source(self, file: str) -> str:
        """The text of one of those files."""
        return self._ask("source", file=file)

    # The past, of a game under `run` or `launch`. All of these run the game again.

    def seek(
        self,
        tick: int,
        *,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Take the game to the end of `tick`, and pause. Edited code runs from its first line.

        Returns the modules that were `edited`, and where the run `diverged` as a result, if it
        did. Raises `diverged` if it differs with no edit. With `force` it goes back even if the
        game is in the middle of writing a file, which is then left cut. With `hot` it goes there
        with the code as it was and then reloads, and also returns what `reload` does.
        """
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return self._ask("seek", timeout, tick=tick, **how)

    def rewind(
        self,
        count: int = 1,
        *,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Seek to `count` ticks ago."""
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return self._ask("rewind", timeout, count=count, **how)

    def restart(
        self,
        *,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Seek to the first frame."""
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return self._ask("restart", timeout, **how)

    def history(
        self,
        *exprs: str | Sequence[str],
        from_tick: int | None = None,
        to_tick: int | None = None,
        changes: bool = False,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Trace:
        """The values after each tick, by default from 1 to now. The game is left alone.

        With `changes`, only the first tick and those on which a value changed.
        """
        params = {
            "from_tick": from_tick,
            "to_tick": to_tick,
            "allow_side_effects": allow_side_effects,
        } | flags_set(changes=changes)
        return build(Trace, self._ask("history", timeout, exprs=listed(*exprs), **params))

    def why(
        self,
        expr: str,
        *,
        became: str | None = None,
        before: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Change:
        """Where `expr` last changed; or where `became`, such as "<= 0", first held.

        With `before`, only the ticks before that one count. A negative one counts back from now.
        """
        params = {"became": became, "before": before, "allow_side_effects": allow_side_effects}
        return build(Change, self._ask("why", timeout, expr=expr, **params))

    def film(
        self,
        ticks: Sequence[int],
        *,
        within: int = 0,
        scale: float = 1.0,
        overlay: str | Sequence[str] | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> list[Screenshot]:
        """The pictures of past ticks, or of ticks `within` so many if those are quicker."""
        asked = {"ticks": [*ticks], "within": within, "scale": scale}
        asked |= {"overlay": None if overlay is None else listed(overlay)}
        asked |= flags_set(allow_side_effects=allow_side_effects)
        return [build(Screenshot, each) for each in self._ask("film", timeout, **asked)["film"]]

    def tick_times(self, from_tick: int = 1) -> results.TickTimesResult:
        """How many `ms` the work of each tick took, for up to 10,000 ticks."""
        return self._ask("tick_times", from_tick=from_tick)

    def profile(
        self,
        tick: int | None = None,
        ticks: int | None = None,
        *,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.ProfileResult:
        """The run's `slowest` ticks, and the `functions` that took the time in the slowest.

        With `tick`, in that one. With `ticks`, in the next so many, which needs no tape.
        """
        flags = flags_set(allow_side_effects=allow_side_effects)
        return self._ask("profile", timeout, tick=tick, ticks=ticks, **flags)
