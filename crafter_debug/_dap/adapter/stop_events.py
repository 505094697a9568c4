"""Tells the editor when the game stops and goes on, whoever has caused it."""

from __future__ import annotations

import itertools
from typing import Any

import trio

from ..._format.rendering import escape_control_chars
from ..._protocol.errors import DebugError
from .game import Debuggee
from .output import TimelineRelay
from .passes import place_of
from .session import GAME_THREAD, EditorSession, ReportedStop, stop_key

State = dict[str, Any]

_POLL = 0.5  # Threads come and go unannounced.
_SECONDS_TO_HALT = 0.4
_BREATH = 0.01  # Another client may step thousands of times a second.
_REASONS = {
    "breakpoint": "breakpoint",
    "break": "breakpoint",
    "exception": "exception",
    "crash": "exception",
    "line": "step",
    "step": "step",
    "seek": "step",
}


class StopReporter:
    """Watches the game's state, and sends the editor an event for each change.

    It compares states, so that it does not matter which changes it has missed.
    """

    def __init__(self, session: EditorSession, game: Debuggee, timeline: TimelineRelay) -> None:
        self._session = session
        self._game = game
        self._timeline = timeline
        self._told: tuple[int, int] | None = None
        self._thread_ids = itertools.count(GAME_THREAD + 1)
        self._claims_tape = True

    async def follow(self) -> int | None:
        """Until the game has ended. Returns its exit status, if it has said."""
        session, since = self._session, None
        while True:
            try:
                installed = session.breakpoints.installed()
                state = await session.ask("changes", _POLL, since=since)
                if not state["seeking"]:  # On the way to a tick, the table is empty.
                    session.breakpoints.compare(installed, state["breaks"])
                self._note(state)
                is_done = session.is_configured and await self._tell(state)
                since = state["revision"] if is_done else None
            except DebugError as error:
                if error.code == "closed" or not self._game.client.is_open:
                    return error.data.get("exit_status")
                since = None
            await trio.sleep(_BREATH)

    def _note(self, state: State) -> None:
        session = self._session
        if state["frame"] and (has_tape := state["tape"] is not None) != self._claims_tape:
            self._claims_tape = has_tape
            session.editor.event(
                "capabilities", capabilities={"supportsStepBack": self._claims_tape}
            )
        # The owner is the same thread to the editor in every generation.
        now = {0 if each["owner"] else each["id"]: each["name"] for each in state["threads"]}
        for gone in session.threads.keys() - now.keys():
            session.editor.event("thread", reason="exited", threadId=session.threads.pop(gone)[0])
        for new in sorted(now.keys() - session.threads.keys()):
            session.threads[new] = next(self._thread_ids) if new else GAME_THREAD, now[new]
            session.editor.event("thread", reason="started", threadId=session.threads[new][0])

    async def _tell(self, state: State) -> bool:
        """False if it must be looked at again."""
        session, key = self._session, stop_key(state)
        is_new = key is not None and key != self._told and state["stop"]["reason"] != "entry"
        if not is_new and (key is not None or session.stop is None):
            return True
        stack = await self._await_halt() if is_new else None
        async with session.moving:
            if stop_key(state := await session.ask("changes")) != key:
                return False
            if session.stop is not None:
                session.went_on()
                session.editor.event("continued", threadId=GAME_THREAD, allThreadsContinued=True)
            if stack is not None:
                await self._timeline.catch_up()
                self._game.relay_output()
                self._note(state)
                self._announce(state, stack)
        return stack is not None or not is_new

    async def _await_halt(self) -> list[dict[str, Any]] | None:
        """A pause is answered at once, while its tick may still be running."""
        session = self._session
        try:
            return list((await session.ask("locals", _SECONDS_TO_HALT, limit=1))["stack"])
        except DebugError as error:
            if error.code != "timeout":
                raise
        if session.expected == "pause":
            session.expected = None
            try:
                await session.ask("pause", owned=True, at_line=True)
            except DebugError as error:
                session.editor.say(f"{error.message}\n", "important")
        return None

    def _announce(self, state: State, stack: list[dict[str, Any]]) -> None:
        session, facts, self._told = self._session, state["stop"], stop_key(state)
        reason = _REASONS.get(facts["reason"], "pause")
        hit = session.breakpoints.ids_of(facts.get("ids") or [facts.get("id", 0)])
        if facts.get("kind") == "function":
            reason = "function breakpoint"
        elif facts["reason"] == "break":
            reason = (
                "data breakpoint" if "new" in facts else "breakpoint" if "id" in facts else "pause"
            )
        elif reason == "step" and session.expected == "entry":
            reason = "entry"
        if not stack and "at" in facts:  # A syntax error has a place, but no frame.
            stack = [facts["at"] | {"stack_frame": None}]
        if "at" in facts and "returned" not in facts:
            session.passes.note(state["generation"], facts["tick"], place_of(stack, facts))
        event = {
            "reason": reason,
            "description": escape_control_chars(facts["message"]),
            "threadId": GAME_THREAD,
            "allThreadsStopped": state["held"] and len(state["threads"]) == 1,
            **({"hitBreakpointIds": hit} if hit else {}),
            **({"text": facts["type"]} if reason == "exception" else {}),
        }
        session.stop, session.expected = ReportedStop(facts, stack, self._told, event), None
        session.editor.event("stopped", **event)
