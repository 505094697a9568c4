"""Takes a game back to the last earlier stop that its breaks cause.

Breaks do not fire on the way of a seek, and nothing runs backwards. So the game is restarted and
stepped along its tape twice: once up to the present, to count its stops, and once to the last one.

The present is a tick's end, a crash, or a place inside a tick. Such a place is found again with a
break of our own, as the first pass through it that has the same stack and variables, and that is no
earlier than the passes at which the editor has already stopped.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Awaitable
from typing import Any, NamedTuple

import trio

from ..._format.progress import ProgressMeter
from ..._format.rendering import count
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_PAGE, PROGRESS_PERIOD
from .passes import Place, place_of
from .progress import ShowProgress
from .session import EditorSession, ReportedStop

Facts = dict[str, Any]

_MOST_PASSES = 500  # through the present line in one tick, which may be an endless loop
_BREAK_REASONS = ("breakpoint", "break", "exception")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{6,}")


class _Present(NamedTuple):
    """Where the game stood when it was asked to go back."""

    tick: int
    #: Empty between ticks, and at the game's end.
    place: Place = ()
    variables: object = None
    #: It is at least this pass through `place` in its tick.
    passes: int = 0
    #: `add_break`'s parameters for a break that stops there.
    marker: Facts | None = None
    is_the_end: bool = False


class _Hit(NamedTuple):
    """A stop that a break has caused."""

    tick: int
    file_and_line: tuple[str, int] | None


class _NotFound(Exception):
    """The present was not found again in its tick."""


async def reverse(session: EditorSession, stop: ReportedStop, show: ShowProgress) -> None:
    """Leaves the game stopped, and tells the editor's console where and why."""
    status = await session.ask("status")
    tick, is_in_a_tick = status["tick"], status["at"] is not None
    breaks = [each for each in await session.ask("breaks") if each.get("log") is None]
    if is_in_a_tick and not (tick or breaks):
        message = "The game is still starting, and no breakpoint can stop it earlier."
        raise DebugError("bad_request", f"{message} Set one, or restart.")
    try:
        if not breaks:
            await _go_to_start(session)
        elif "returned" in stop.facts or (is_in_a_tick and "at" not in stop.facts):
            await _go_before(session, tick, show)  # It may be inside a line, where no break stops.
        else:
            await _go_to_last_hit(session, await _present(session, stop, tick), show)
    except _NotFound:
        await _go_before(session, tick, show)
    except trio.Cancelled:
        await session.tell_of_cancelled_seek(tick)
        raise
    except DebugError as error:
        if error.code != "diverged" and "crashed" not in error.data:
            raise
        session.went_on()
        _warn(session, f"It did not get back to an earlier stop. {error.message}")
        return
    state = await session.ask("changes")
    if difference := (state["tape"] or {}).get("diverged"):
        _warn(session, difference["message"])
    _warn_of_blind_breaks(session, breaks, state["breaks"])


async def _present(session: EditorSession, stop: ReportedStop, tick: int) -> _Present:
    facts = stop.facts
    if facts["reason"] in ("crash", "exit") or facts.get("uncaught"):
        return _Present(tick, is_the_end=True)
    if "at" not in facts:
        return _Present(tick)
    place, variables = await _place(session, facts), await _variables(session)
    if facts["reason"] == "exception":
        marker = {"exception": facts["type"]}
    else:
        marker = {"at": f"{facts['at']['file']}:{facts['at']['line']}"}
    return _Present(tick, place, variables, session.passes.count(place), marker)


async def _go_to_last_hit(session: EditorSession, present: _Present, show: ShowProgress) -> None:
    async with session.replaying():
        hits = await _HitSearch(session, present, show).hits()
        if hits:
            await _go_to(session, hits, show)
    if present.place:
        session.editor.say(
            f"Going back from the first pass through this line in tick {present.tick} that has "
            "the same stack and variables.\n"
        )
    if not hits and present.place and not present.tick:  # The first frame lies ahead of it.
        session.went_on()
        session.editor.say("No breakpoint stops the game earlier, so it stays where it was.\n")
    elif not hits:
        await _go_to_start(session)


async def _go_to_start(session: EditorSession) -> None:
    await _restart(session)
    session.went_on("entry")
    session.editor.say("No breakpoint stops the game earlier, so it is back at its start.\n")


async def _go_before(session: EditorSession, tick: int, show: ShowProgress) -> None:
    await (
        _arrive(session, session.seek("seek", show, tick=tick - 1)) if tick else _restart(session)
    )
    session.went_on()
    _warn(
        session,
        f"That place in tick {tick} cannot be found again, so the game has "
        f"{'gone back to before that tick' if tick else 'been restarted'}, perhaps past "
        "breakpoints. Continue to reach those, or go back again for earlier ones.",
    )


async def _go_to(session: EditorSession, hits: list[_Hit], show: ShowProgress) -> None:
    """To the last of them, by way of the others, so that each break counts its hits again."""
    last, facts = hits[-1], await _restart(session)
    run = _Run(session, "Going to the last stop", last.tick, show)
    passes: list[Place] = []
    for number, hit in enumerate(hits):
        if number or not _is_hit(facts):
            facts = await run.step(facts["tick"], max(last.tick - facts["tick"], 1))
        if not _is_hit(facts) or _hit_of(facts) != hit:
            message = f"The game stopped differently on a second run, at tick {facts['tick']}."
            raise DebugError("diverged", f"{message} Look for a condition that changes it.")
        if hit.tick == last.tick and hit.file_and_line and number + 1 < len(hits):
            passes.append(await _place(session, facts))
    session.went_on()
    session.passes.begin((await session.ask("status"))["generation"], last.tick, passes)


class _HitSearch:
    """One run from the start to the present, which lists the stops on the way."""

    def __init__(self, session: EditorSession, present: _Present, show: ShowProgress) -> None:
        self._session = session
        self._present = present
        self._run = _Run(session, "Looking for earlier stops", present.tick, show)
        #: The ids of our own breaks: at the present's place, and at the end of its tick.
        self._marker: int | None = None
        self._ticks_end: int | None = None
        self._passes = self._calls = 0

    async def hits(self) -> list[_Hit]:
        hits: list[_Hit] = []
        goal = self._present.tick
        try:
            facts = await self._begin()
            while facts["tick"] < goal or (facts["tick"] == goal and "at" in facts):
                is_hit = _is_hit(facts) and _ids(facts) != [self._marker]
                if self._marker in _ids(facts):
                    if await self._is_the_present(facts):
                        return hits
                    is_hit = await self._hides_a_call() or is_hit
                elif self._marker is not None and facts.get("kind") == "function":
                    self._calls = await self._count_calls()
                if is_hit:
                    hits.append(_hit_of(facts))
                facts = await self._go_on(goal - facts["tick"])
        except DebugError as error:
            if "crashed" not in error.data or await self._tick() < goal:
                raise
            if self._present.is_the_end:
                return hits
        finally:
            await self._remove_our_breaks()
        is_inside_a_tick = self._present.place or self._present.is_the_end
        if is_inside_a_tick and hits and hits[-1].tick == goal:
            raise _NotFound
        return hits

    async def _begin(self) -> Facts:
        if not self._present.tick:
            await self._mark()
            self._calls = 0  # Each run counts anew.
        return await _restart(self._session)

    async def _go_on(self, ticks_left: int) -> Facts:
        """To the next stop. The marker comes late, since its line may run often in every tick."""
        if ticks_left <= 1:
            await self._mark()
        # A step runs at least one more tick, so only a break stops at the end of this one.
        if not ticks_left and self._ticks_end is None:
            self._ticks_end = await self._add({"when": "True"})
        return await self._run.step(self._present.tick - ticks_left, max(ticks_left - 1, 1))

    async def _mark(self) -> None:
        if self._present.marker is not None and self._marker is None:
            self._marker = await self._add(self._present.marker)
            self._calls = await self._count_calls()

    async def _add(self, params: Facts) -> int:
        with trio.CancelScope(shield=True):  # Or nobody would know its id, to remove it.
            try:
                return int((await self._session.ask("add_break", owned=True, **params))["id"])
            except DebugError as error:
                if error.code not in ("not_found", "bad_request"):
                    raise
        raise _NotFound  # An edit has taken its line away.

    async def _remove_our_breaks(self) -> None:
        with trio.CancelScope(shield=True):
            for each in filter(None, (self._marker, self._ticks_end)):
                with contextlib.suppress(DebugError):
                    await self._session.ask("remove_break", id=each)

    async def _is_the_present(self, facts: Facts) -> bool:
        present = self._present
        if facts["tick"] != present.tick or await _place(self._session, facts) != present.place:
            return False
        self._passes += 1
        if self._passes > _MOST_PASSES:
            raise _NotFound
        if self._passes < present.passes:
            return False
        return await _variables(self._session) == present.variables

    async def _hides_a_call(self) -> bool:
        """On a function's first line, our break takes the place of a function break's stop."""
        before, self._calls = self._calls, await self._count_calls()
        if self._calls > before and any(x["hits"] for x in await self._function_breaks()):
            raise _NotFound  # Only the game knows whether that hit would have stopped it.
        return self._calls > before

    async def _count_calls(self) -> int:
        return sum(each["hit_count"] for each in await self._function_breaks())

    async def _function_breaks(self) -> list[Facts]:
        breaks = await self._session.ask("breaks")
        return [each for each in breaks if each["kind"] == "function" and each["log"] is None]

    async def _tick(self) -> int:
        return int((await self._session.ask("status"))["tick"])


async def _restart(session: EditorSession) -> Facts:
    return await _arrive(session, session.ask("restart"))


async def _arrive(session: EditorSession, seeking: Awaitable[object]) -> Facts:
    """Returns the stop at which it has arrived."""
    try:
        await seeking
    except DebugError as error:
        if error.code == "diverged" or "crashed" in error.data:
            await session.own_the_pause()
        raise
    await session.own_the_pause()
    status = await session.ask("status")
    return dict(status["stop"] or {}, tick=status["tick"])


class _Run:
    """The steps of one run along the tape to the tick `goal`, shown as one stretch of progress."""

    def __init__(self, session: EditorSession, label: str, goal: int, show: ShowProgress) -> None:
        self._session = session
        self._label = label
        self._goal = goal
        self._show = show
        self._meter = ProgressMeter(may_end_early=False)
        self._due = trio.current_time() + PROGRESS_PERIOD

    async def step(self, start: int, ticks: int) -> Facts:
        """From the tick `start`. Returns the stop of a break, or one for the end of those ticks."""
        if trio.current_time() >= self._due:  # A short step sends no progress of its own.
            self._report(start)
        done = await self._session.ask_with_progress(
            "step", lambda item: self._report(start + item["ticks"]), count=ticks
        )
        if done["reason"] == "break":
            return dict(done["stop"])
        tick = (await self._session.ask("status"))["tick"]
        if done["reason"] != "count":
            cause = f"Another client has {done['reason']} the game at tick {tick}, on its way back."
            raise DebugError("cancelled", f"{cause} Seek to where it was, and try again.")
        return {"reason": "step", "tick": tick}

    def _report(self, tick: int) -> None:
        self._due = trio.current_time() + PROGRESS_PERIOD
        estimate = self._meter.take({"ticks": tick, "of": self._goal})
        self._show(estimate._replace(text=f"{self._label}: {estimate.text}"))


def _is_hit(facts: Facts) -> bool:
    return facts.get("reason") in _BREAK_REASONS


def _hit_of(facts: Facts) -> _Hit:
    at = facts.get("at")
    return _Hit(facts["tick"], at and (at["file"], at["line"]))


def _ids(facts: Facts) -> list[int]:
    return list(facts.get("ids") or [facts.get("id", 0)])


async def _place(session: EditorSession, facts: Facts) -> Place:
    return place_of((await session.ask("locals", limit=1))["stack"], facts)


async def _variables(session: EditorSession) -> object:
    """What tells one pass through a place from the next."""
    stack = (await session.ask("locals", limit=1))["stack"]
    scopes = [*({"stack_frame": frame["stack_frame"]} for frame in stack), {"globals": True}]
    pages = [await session.ask("locals", limit=MAX_PAGE, **scope) for scope in scopes]
    return [{x["name"]: _repeatable(x["value"]) for x in page["children"]} for page in pages]


def _repeatable(value: Any) -> Any:
    """A value's preview, without the addresses and the real time that differ on each run."""
    if isinstance(value, dict):
        if value.get("$") == "object" and value.get("type") == "Clock":
            return None
        return {key: _repeatable(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_repeatable, value)]
    return _ADDRESS.sub("", value) if isinstance(value, str) else repr(value)


def _warn_of_blind_breaks(session: EditorSession, before: list[Facts], after: list[Facts]) -> None:
    """Of those that did not last through the restart, or that name an object from before it."""
    working = {x["id"] for x in after if not (x["error"] and re.search(r"\b_\d", x["expr"]))}
    if blind := [each["expr"] for each in before if each["id"] not in working]:
        which = f"{count(len(blind), 'breakpoint')} ({', '.join(blind)})"
        _warn(session, f"Going back passed over {which} that did not last into the new run.")


def _warn(session: EditorSession, text: str) -> None:
    session.editor.say(f"{text}\n", "important")
