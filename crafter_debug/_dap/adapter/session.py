"""The one owner of the adapter's state."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any, NamedTuple

import trio

from ..._client.async_client import request_with_progress
from ..._format.progress import ProgressMeter
from ..._protocol.errors import DebugError
from ..._protocol.messages import drop_none
from .breakpoints import EditorBreakpoints
from .console import ParseVerb
from .editor import Editor
from .game import Debuggee
from .passes import Passes
from .progress import ProgressBars, ShowProgress
from .references import References

#: The id of the thread that owns the app.
GAME_THREAD = 1
_SECONDS_TO_OWN = 1.5  # A game that is starting again takes a while to answer.


class ReportedStop(NamedTuple):
    """One that the editor has been told of."""

    facts: dict[str, Any]
    stack: list[dict[str, Any]]
    #: Its `stop_key`, and the body of its `stopped` event.
    key: tuple[int, int] | None
    event: dict[str, Any]


def stop_key(state: dict[str, Any]) -> tuple[int, int] | None:
    """What tells one stop from another, in an answer to `changes`."""
    return (state["generation"], state["stop_count"]) if state["stop"] else None


class EditorSession:
    """One editor's debug session: its game, its breakpoints, and the stop it was last told of."""

    def __init__(self, editor: Editor, nursery: trio.Nursery, parse_verb: ParseVerb) -> None:
        self.editor = editor
        self.nursery = nursery
        self.parse_verb = parse_verb
        self.is_initialized = False
        self.is_configured = False
        self.game: Debuggee | None = None
        self.breakpoints = EditorBreakpoints(editor, lambda: self.game is not None)
        self.references = References()
        self.stop: ReportedStop | None = None
        self.passes = Passes()
        self.bars = ProgressBars(editor)
        #: Held by a request that moves the game, until it is answered, and to tell of a move.
        self.moving = trio.StrictFIFOLock()
        #: What the editor has asked for, which the next stop is put down to.
        self.expected: str | None = None
        #: By the host's id: ours, and the name.
        self.threads: dict[int, tuple[int, str]] = {}

    def require_game(self) -> Debuggee:
        if self.game is None:
            raise DebugError("unsupported", "No game is being debugged. Launch one, or attach.")
        return self.game

    def require_stop(self) -> ReportedStop:
        self.require_game()
        if self.stop is None:
            raise DebugError("bad_request", "The game is running. Pause it first.")
        return self.stop

    async def ask(self, op: str, /, timeout: float | None = None, **params: Any) -> Any:
        return await self.require_game().client.request(op, drop_none(params), timeout=timeout)

    async def ask_with_progress(
        self, op: str, take: Callable[[dict[str, int]], None], /, **params: Any
    ) -> Any:
        """`take` gets the progress items, if the editor can show them."""
        if not self.editor.shows_progress:
            return await self.ask(op, **params)

        async def on_item(item: dict[str, int]) -> None:
            take(item)

        return await request_with_progress(self.require_game().client, op, params, None, on_item)

    async def seek(self, op: str, show: ShowProgress, /, **params: Any) -> Any:
        meter = ProgressMeter.of_request(op, params)
        return await self.ask_with_progress(op, lambda item: show(meter.take(item)), **params)

    async def go_back(self, op: str, title: str) -> str | None:
        """Returns what the user should know, if it has arrived but the run differs or crashed."""
        tick = (await self.ask("status"))["tick"]
        try:
            with self.bars.open(title) as show:
                try:
                    difference = (await self.seek(op, show))["diverged"]
                except trio.Cancelled:
                    await self.tell_of_cancelled_seek(tick)
                    raise
        except DebugError as error:
            if error.code != "diverged" and "crashed" not in error.data:
                raise
            return error.message
        return str(difference["message"]) if difference else None

    @contextlib.asynccontextmanager
    async def replaying(self) -> AsyncIterator[None]:
        """Within it, what log points say again is kept from the editor."""
        timeline = self.require_game().timeline
        assert timeline is not None
        await timeline.catch_up()
        timeline.shows_log_points = False
        try:
            yield
        finally:
            with trio.move_on_after(1, shield=True), contextlib.suppress(DebugError):
                await timeline.catch_up()
            timeline.shows_log_points = True

    async def repeat_stop(self) -> None:
        """Tells the editor again of the stop that the game has not left."""
        async with self.moving:
            with contextlib.suppress(DebugError):
                if (stop := self.stop) and stop_key(await self.ask("changes")) == stop.key:
                    self.editor.event("stopped", **stop.event)

    async def own_the_pause(self) -> None:
        """So that it does not outlast the editor, whoever made it."""
        await self.ask("pause", owned=True, take_over=True)

    async def tell_of_cancelled_seek(self, origin: int) -> None:
        """It may leave the game paused where it has got to, and that pause is then the editor's."""
        warning = f"Going back was cancelled on the way. `:seek {origin}` returns to its tick.\n"
        self.editor.say(warning, "important")
        with trio.move_on_after(_SECONDS_TO_OWN, shield=True), contextlib.suppress(DebugError):
            if (await self.ask("status"))["paused"]:
                await self.own_the_pause()

    def went_on(self, expecting: str | None = None) -> None:
        self.stop, self.expected = None, expecting
        self.references.clear()
