"""The methods of `Client`, for `AsyncClient`.

Generated from client.py by `python tests/generate.py`. Do not edit.
"""

# mypy: disable-error-code="no-any-return"

from __future__ import annotations

import abc
import math
import os
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any, Literal

from .._protocol import results
from .._protocol.choices import Button, Severity
from .._protocol.errors import DebugError
from .._protocol.framing import Message
from .._protocol.limits import (
    DEFAULT_DEPTH,
    DEFAULT_DRAG_TICKS,
    DEFAULT_MEMORY_TICKS,
    DEFAULT_PAGE,
    DEFAULT_SIZE,
    MAX_PAGE,
)
from .._protocol.messages import drop_none
from .arguments import absolute_place, at_tick, flags_set, listed
from .call import result_of
from .results import Change, Screenshot, Step, Trace, build, step_of
from .tick_count import REWIND_TICKS, TRACE_TICKS, tick_count


class AsyncMethods(abc.ABC):
    """One typed method for each operation, over four ways to reach the host."""

    @abc.abstractmethod
    async def request(
        self, op: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any: ...

    @abc.abstractmethod
    async def _ask(self, op: str, timeout: float | None = None, **params: Any) -> Any: ...

    @abc.abstractmethod
    async def _exchange(
        self, op: str, params: Mapping[str, Any], timeout: float | None
    ) -> Message: ...

    @abc.abstractmethod
    def _stream(
        self, op: str, params: Mapping[str, Any], timeout: float | None
    ) -> AsyncGenerator[Any, None]: ...

    async def status(self) -> results.StatusResult:
        """Return the game's name, `state`, `frame` and `tick`, and in `stop` why it is paused."""
        return await self._ask("status")

    async def describe(self) -> results.DescribeResult:
        """Return what the game offers: its `commands`, `watches`, `roots` and `operations`.

        The roots are the names that the game has given to `expose()`.
        """
        return await self._ask("describe")

    async def metrics(self) -> results.MetricsResult:
        """Return the game's frame rate, frame times and memory use.

        `frame_ms` has percentiles of the frame time, and `pump_ms` of the debugger's share of it.
        """
        return await self._ask("metrics")

    async def stack(self) -> results.StackResult:
        """Return the call stack of every thread. The thread that runs the game's loop is first."""
        return await self._ask("stack")

    async def log(
        self, *, since: int = 0, severity: Severity = "debug", last: int | None = None
    ) -> results.LogResult:
        """Return the timeline: what the game printed and logged, and what clients did to it.

        `since` leaves out the entries up to that number, `severity` leaves out milder entries, and
        `last` keeps only that many of the newest. `dropped` in the result counts the entries that
        were asked for but are gone or did not fit.
        """
        return await self._ask("log", since=since, severity=severity, last=last)

    def follow_log(
        self,
        *,
        since: int = 0,
        severity: Severity = "debug",
        last: int | None = None,
        timeout: float | None = None,
    ) -> AsyncGenerator[results.LogEntry, None]:
        """Yield the entries that `log` would return, and then each new entry as it comes."""
        params = {"since": since, "severity": severity, "last": last, "follow": True}
        return self._stream("log", params, timeout)

    async def changes(
        self, since: int | None = None, *, timeout: float | None = None
    ) -> results.ChangesResult:
        """Wait until the game stops or resumes, or its breaks or threads change.

        This is for a client that shows the game's state. Give the `revision` of the last result as
        `since`. Without `since`, or at the timeout, it returns the `stop`, `breaks` and `threads`
        as they are. For the changes of a value, see `history`.
        """
        return await self._ask("changes", timeout, since=since)

    async def quit(self, *, force: bool = False) -> None:
        """Ask the game to end, as closing its window would. `force` ends it at once."""
        await self._ask("quit", force=force)

    async def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Run a command (a function that the game has registered), and return its result."""
        return await self._ask("call", name=name, args=args, kwargs=kwargs)

    async def get(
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
        """Return the value of a Python expression in the game.

        With several expressions, or a list of them, it returns a dict of the values by expression.
        With none, it returns a dict of all watches. A value is cut after `depth` levels, and after
        `size` items of each container.

        With `tick`, it returns the value at the end of that past tick. A negative `tick` counts
        back from now. The debugger replays the recording in another process for that, so the game
        is not disturbed.
        """
        if expr is not None and more:
            expr = listed(expr, *more)
        which: dict[str, Any] = {"expr" if isinstance(expr, str) else "exprs": expr}
        which |= at_tick(tick, allow_side_effects)
        return await self._ask(
            "get", timeout, depth=depth, size=size, stack_frame=stack_frame, **which
        )

    async def set(
        self, target: str, value: Any, *, stack_frame: int | None = None
    ) -> results.SetResult:
        """Assign `value` to a variable, attribute or item. Return its `old` and `new` value."""
        params = {"target": target, "value": value} | drop_none({"stack_frame": stack_frame})
        return await self.request("set", params)

    async def exec(self, code: str, *, stack_frame: int | None = None) -> results.ExecResult:
        """Run Python statements in the game.

        The result has what they printed as `output`. If the last statement is an expression, the
        result has its `value`.
        """
        return await self._ask("exec", code=code, stack_frame=stack_frame)

    async def reload(self) -> results.ReloadResult:
        """Load edited functions and methods into the running game, which keeps its state.

        The result has the names that were `reloaded`, and the edits that were `refused`, each with
        its reason.
        """
        return await self._ask("reload")

    async def mark(self, text: str = "") -> results.MarkInfo:
        """Put a bookmark at this tick. It goes on the timeline and on the tape."""
        return await self._ask("mark", text=text)

    async def inspect(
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
        """List the attributes or items of a value, as its `children`.

        Each child has the `expr` that reaches it. `offset` and `limit` choose a page of them.
        `tick` looks at the past, as for `get`.
        """
        page = {"offset": offset, "limit": limit} | at_tick(tick, allow_side_effects)
        return await self._ask("inspect", timeout, expr=expr, stack_frame=stack_frame, **page)

    async def find(
        self,
        type: str,
        *,
        offset: int = 0,
        limit: int = DEFAULT_PAGE,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.FindResult:
        """List the `instances` of the class that `type` names.

        Each has a `handle`, such as `_3`, which names that object in expressions. `offset` and
        `limit` choose a page of them. `tick` looks at the past, as for `get`.
        """
        past = at_tick(tick, allow_side_effects)
        return await self._ask("find", timeout, type=type, offset=offset, limit=limit, **past)

    async def search(
        self,
        text: str,
        *,
        limit: int = DEFAULT_PAGE,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.SearchResult:
        """Find the variables, attributes and items that have `text` in their name or their class's.

        `tick` looks at the past, as for `get`.
        """
        past = at_tick(tick, allow_side_effects)
        return await self._ask("search", timeout, text=text, limit=limit, **past)

    async def read(
        self,
        requests: Sequence[Mapping[str, Any]],
        *,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.ReadResult:
        """Make several requests that read the game, and get all answers from the same moment.

        Each request is a dict such as `{"op": "get", "params": {"expr": "hp"}}`. Its `op` is `get`,
        `inspect`, `locals` or `search`. `tick` looks at the past, as for `get`.
        """
        return await self._ask(
            "read", timeout, requests=[*requests], **at_tick(tick, allow_side_effects)
        )

    async def screenshot(
        self,
        *,
        scale: float = 1.0,
        region: tuple[int, int, int, int] | None = None,
        overlay: str | Sequence[str] | None = None,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Screenshot:
        """Return the game's picture.

        `region` cuts out a part, given as x, y, width and height in the game's pixels. `scale` then
        resizes it. The expressions in `overlay` are outlined, in place of those that `overlay()`
        has set. `tick` looks at the past, as for `get`.
        """
        how = {"scale": scale, "region": region} | at_tick(tick, allow_side_effects)
        outlined = None if overlay is None else listed(overlay)
        return build(Screenshot, await self._ask("screenshot", timeout, overlay=outlined, **how))

    async def pick(
        self,
        x: int,
        y: int,
        tick: int | None = None,
        *,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.PickResult:
        """Find the objects and the lines that drew a pixel, counted from the top left.

        The result's `draws` has the topmost first. Each has its line, and a `handle` that names its
        object in expressions. `tick` looks at the past, as for `get`.
        """
        pixel = {"x": math.floor(x), "y": math.floor(y)}
        return await self._ask("pick", timeout, **pixel, **at_tick(tick, allow_side_effects))

    async def overlay(self, *exprs: str | Sequence[str]) -> results.OverlayResult:
        """Draw outlines around rects, points and sprites, in the window and in screenshots.

        An expression may also be a collection of them. The outlines follow their objects on every
        tick, and replace the earlier outlines. With no expression, it removes all outlines.
        """
        return await self._ask("overlay", exprs=listed(*exprs))

    async def press(self, *keys: str | Sequence[str], ticks: int = 1) -> None:
        """Press keys together, and release them after `ticks` ticks.

        A running game has had the input when this returns. A paused game gets it on its next ticks.
        The same is true of `type`, `move`, `click` and `drag`.
        """
        await self._ask("press", keys=listed(*keys), ticks=ticks)

    async def hold(
        self, *keys: str | Sequence[str], move: tuple[float, float] | None = None
    ) -> None:
        """Hold these keys down, and no others, until the next `hold` or until `close`.

        `move` first moves the mouse to that pixel.
        """
        await self._ask("hold", keys=listed(*keys), move=move)

    async def type(self, text: str) -> None:
        """Type text, one character on each tick."""
        await self._ask("type", text=text)

    async def move(self, x: float, y: float) -> None:
        """Move the mouse to a pixel, counted from the top left of a screenshot."""
        await self._ask("move", x=x, y=y)

    async def click(self, x: float, y: float, *, button: Button = "left", ticks: int = 1) -> None:
        """Click at a pixel. The button stays down for `ticks` ticks."""
        await self._ask("click", x=x, y=y, button=button, ticks=ticks)

    async def drag(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        *,
        button: Button = "left",
        ticks: int = DEFAULT_DRAG_TICKS,
    ) -> None:
        """Press a mouse button at one pixel, move to another over `ticks` ticks, and release it."""
        await self._ask("drag", x1=x1, y1=y1, x2=x2, y2=y2, button=button, ticks=ticks)

    async def pause(self, reason: str = "", *, owned: bool = False, at_line: bool = False) -> None:
        """Pause the game. Once this returns, a tick runs only if a client steps or resumes it.

        `reason` is a note for `status` and `log`. With `owned`, the pause ends when this client
        disconnects. With `at_line`, the game stops at its next line, even inside an endless loop.
        """
        await self._ask("pause", reason=reason, owned=owned, at_line=at_line)

    async def resume(
        self, *, wait: bool = False, timeout: float | None = None
    ) -> results.Stop | None:
        """Let a paused game run on.

        With `wait`, it waits for the game to stop again, and returns why it stopped. It returns
        None if the game still runs at the timeout.
        """
        return (await self._ask("resume", timeout, wait=wait or None)).get("stop")

    async def step(
        self,
        count: int | None = None,
        *,
        ticks: int | None = None,
        until: str | None = None,
        get: str | Sequence[str] = (),
        screenshot: bool = False,
        hold: str | Sequence[str] = (),
        tap: str | Sequence[str] = (),
        dt: float | None = None,
        film: int = 0,
        timeout: float | None = None,
    ) -> Step:
        """Pause the game, run it for some ticks, and return what happened.

        Give the number of ticks as the first argument or as `ticks`. The default is 1. With
        `until`, the step ends when that expression is true. It raises `DebugError` with the code
        `unmet` if the ticks (then 600 by default) run out first.

        The keys in `hold` are down on every tick, and those in `tap` on the first. With `dt`, the
        game is told that each tick took that many milliseconds.

        The result has the values of the expressions in `get`, the last picture if `screenshot` is
        true, and up to `film` pictures taken on the way.
        """
        if ticks is not None:
            count = tick_count(ticks, count)
        params = drop_none({"count": count, "until": until, "dt": dt, "film": film or None})
        for name, words in (("get", get), ("hold", hold), ("tap", tap)):
            if words:
                params[name] = listed(words)
        if isinstance(screenshot, str | os.PathLike):
            raise DebugError("bad_request", "Write step(screenshot=True).screenshot.save(path).")
        if screenshot:
            params["screenshot"] = True
        reply = await self._exchange("step", params, timeout)
        return step_of(reply | result_of(reply))

    async def play(
        self,
        plan: str,
        *,
        until: str | None = None,
        get: str | Sequence[str] = (),
        screenshot: bool = False,
        film: int = 0,
        timeout: float | None = None,
    ) -> Step:
        """Pause the game, and play a plan of input.

        A plan is text with one move on each line, such as "hold right 30". The other arguments and
        the result are those of `step`.
        """
        if not isinstance(plan, str):
            raise DebugError("bad_request", "Give the plan as text. For a file, use read_text().")
        params = {"plan": plan, "get": listed(get), "screenshot": screenshot, "film": film}
        reply = await self._exchange("play", params | drop_none({"until": until}), timeout)
        return step_of(reply | result_of(reply))

    async def speed(self, factor: float | Literal["max"] | None = None) -> float | Literal["max"]:
        """Make the game run slower or faster, and return its speed.

        A `factor` of 0.5 is half speed, and "max" has no limit. With no `factor`, nothing changes.
        """
        return (await self._ask("speed", factor=factor))["speed"]

    async def wait(self, until: str, *, timeout: float | None = None) -> results.WaitResult:
        """Wait until the expression `until` is true, and return its `value` and the `tick`.

        It does not pause or step the game. At the timeout it raises `DebugError` with the code
        `unmet`.
        """
        return await self._ask("wait", timeout, until=until)

    async def add_break(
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
        """Make the game pause on a condition, or stop at a line.

        A break pauses the game between two ticks: on the tick on which the expression `when` turns
        true, on each tick that changes the value of `on_change`, or after each tick that took more
        than `slow` milliseconds.

        A breakpoint stops the game on a line: `at` "FILE:LINE", in a `function`, or where an
        `exception` is raised (a class's name, "any" or "uncaught"). It stops only if its
        `condition` is true, and only from the hit number `hits` on. With `log`, it does not stop,
        but logs that text with each {expression} filled in.

        With `owned`, the break is removed when this client disconnects.
        """
        if when is not None and at is None and re.fullmatch(".+\\.pyw?:\\d+", when):
            when, at = (None, when)
        kinds = {"when": when, "on_change": on_change, "function": function, "exception": exception}
        more = {"condition": condition, "hits": hits, "log": log, "owned": owned, "slow": slow}
        return await self._ask("add_break", None, at=at and absolute_place(at), **kinds, **more)

    async def remove_break(self, id: int | Mapping[str, Any] | Literal["all"]) -> None:
        """Remove a break or a breakpoint. Give its id, what `add_break` returned, or "all"."""
        await self._ask("remove_break", id=id["id"] if isinstance(id, Mapping) else id)

    async def breaks(self) -> list[results.BreakInfo]:
        """List the breaks and breakpoints, each with its `id`, `hit_count` and last `error`."""
        return await self._ask("breaks")

    async def trace(
        self,
        *exprs: str | Sequence[str],
        ticks: int = TRACE_TICKS,
        count: int | None = None,
        hold: str | Sequence[str] = (),
        tap: str | Sequence[str] = (),
        step: bool = True,
        timeout: float | None = None,
    ) -> Trace:
        """Return the values of expressions after each of the next `ticks` ticks.

        `count` is another name for `ticks`. A running game keeps running. A paused game is stepped,
        or with `step=False` is left for another client to step. `hold` and `tap` press keys, as for
        `step`.
        """
        how = {"ticks": tick_count(ticks, count), "hold": listed(hold), "tap": listed(tap)}
        result = await self._ask("trace", timeout, exprs=listed(*exprs), step=step, **how)
        return build(Trace, result)

    def observe(
        self, *exprs: str | Sequence[str], interval: float = 0.0, timeout: float | None = None
    ) -> AsyncGenerator[results.Observation, None]:
        """Yield the `values` of expressions whenever they change, with the `frame` and the `tick`.

        Items are at least `interval` seconds apart. Each has the latest values, so some may be
        skipped. `trace` skips none.
        """
        params = {"exprs": listed(*exprs), "interval": interval}
        return self._stream("observe", params, timeout)

    async def memory(
        self, ticks: int = DEFAULT_MEMORY_TICKS, *, step: bool = True, timeout: float | None = None
    ) -> results.MemoryResult:
        """Find what grows in memory over the next `ticks` ticks, and which container holds it.

        A paused game is stepped, or with `step=False` is left for another client to step.
        """
        return await self._ask("memory", timeout, ticks=ticks, step=step)

    async def next(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run to the next line of this function, without entering calls.

        It returns where the game stopped, or None if it still runs at the timeout. So do `into` and
        `out`.
        """
        return (await self._ask("next", timeout)).get("stop")

    async def into(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run to the next line of the game's code, entering a function if this line calls one."""
        return (await self._ask("into", timeout)).get("stop")

    async def out(self, *, timeout: float | None = None) -> results.Stop | None:
        """Run until this function returns."""
        return (await self._ask("out", timeout)).get("stop")

    async def locals(
        self,
        stack_frame: int = 0,
        *,
        globals: bool = False,
        tick: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Return the local variables of a stack frame, by name. 0 is the innermost stack frame.

        With `globals`, it returns the variables of that stack frame's module. Long values are cut
        short, and `get` returns more of them. `tick` looks at the past, as for `get`.
        """
        where = {"stack_frame": stack_frame, "globals": globals} | at_tick(tick, allow_side_effects)
        variables: dict[str, Any] = {}
        offset: int | None = 0
        while offset is not None:
            page = await self._ask("locals", timeout, offset=offset, limit=MAX_PAGE, **where)
            variables |= {each["name"]: each["value"] for each in page["children"]}
            offset = page["next"]
        return variables

    async def modules(self) -> list[results.ModuleInfo]:
        """List the loaded modules, each with its `name` and `file`. `app` marks the game's own."""
        return await self._ask("modules")

    async def source(self, file: str) -> str:
        """Return the text of a source file that `modules` lists."""
        return await self._ask("source", file=file)

    async def seek(
        self,
        tick: int,
        *,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Take the game to the end of `tick`, and pause it.

        If you have edited the source, the recorded input is played on the new code from tick 0. The
        result names the modules that were `edited`, and says where the run `diverged` from its tape
        because of that. If the run differs without an edit, this raises `DebugError` with the code
        `diverged`.

        With `hot`, the game goes there with the code as it was, and then loads the edits as
        `reload` does. With `force`, it goes even if the game is in the middle of writing a file,
        which is then left incomplete.
        """
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return await self._ask("seek", timeout, tick=tick, **how)

    async def rewind(
        self,
        count: int = REWIND_TICKS,
        *,
        ticks: int | None = None,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Take the game back by some ticks, and pause it.

        Give the number of ticks as the first argument or as `ticks`. The other arguments and the
        result are those of `seek`.
        """
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return await self._ask("rewind", timeout, count=tick_count(ticks, count), **how)

    async def restart(
        self,
        *,
        allow_side_effects: bool = False,
        force: bool = False,
        hot: bool = False,
        timeout: float | None = None,
    ) -> results.SeekResult:
        """Take the game back to its first frame. The arguments and result are those of `seek`."""
        how = flags_set(allow_side_effects=allow_side_effects, force=force, hot=hot)
        return await self._ask("restart", timeout, **how)

    async def history(
        self,
        *exprs: str | Sequence[str],
        from_tick: int | None = None,
        to_tick: int | None = None,
        changes: bool = False,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Trace:
        """Return the values that expressions had after each earlier tick.

        The ticks run from `from_tick` to `to_tick`, by default from 1 to now. With `changes`, the
        result has only the first tick and those on which a value changed. The debugger replays the
        recording in another process, so the game is not disturbed.
        """
        params = {
            "from_tick": from_tick,
            "to_tick": to_tick,
            "allow_side_effects": allow_side_effects,
        } | flags_set(changes=changes)
        return build(Trace, await self._ask("history", timeout, exprs=listed(*exprs), **params))

    async def why(
        self,
        expr: str,
        *,
        became: str | None = None,
        before: int | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> Change:
        """Find the tick and the line that last changed the value of `expr`.

        With `became`, such as "<= 0", it finds where that condition first became true. With
        `before`, it looks only before that tick. A negative `before` counts back from now. The game
        is not disturbed.
        """
        params = {"became": became, "before": before, "allow_side_effects": allow_side_effects}
        return build(Change, await self._ask("why", timeout, expr=expr, **params))

    async def film(
        self,
        ticks: Sequence[int],
        *,
        within: int = 0,
        scale: float = 1.0,
        overlay: str | Sequence[str] | None = None,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> list[Screenshot]:
        """Return the pictures of several past ticks, the earliest first.

        With `within`, a picture may come from a tick up to that many ticks away, if that is quicker
        to get. `scale` and `overlay` are as for `screenshot`.
        """
        asked = {"ticks": [*ticks], "within": within, "scale": scale}
        asked |= {"overlay": None if overlay is None else listed(overlay)}
        asked |= flags_set(allow_side_effects=allow_side_effects)
        return [
            build(Screenshot, each) for each in (await self._ask("film", timeout, **asked))["film"]
        ]

    async def tick_times(self, from_tick: int = 1) -> results.TickTimesResult:
        """Return the milliseconds that each tick took, for up to 10,000 ticks from `from_tick`."""
        return await self._ask("tick_times", from_tick=from_tick)

    async def profile(
        self,
        tick: int | None = None,
        ticks: int | None = None,
        *,
        allow_side_effects: bool = False,
        timeout: float | None = None,
    ) -> results.ProfileResult:
        """Find the `slowest` ticks so far, and the `functions` that took the time in the slowest.

        With `tick`, it profiles that past tick instead. With `ticks`, it profiles that many coming
        ticks, which works without a recording too.
        """
        flags = flags_set(allow_side_effects=allow_side_effects)
        return await self._ask("profile", timeout, tick=tick, ticks=ticks, **flags)
