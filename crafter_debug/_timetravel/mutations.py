"""Records the requests that change a game, and makes them again."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, Literal, Protocol

import msgspec

from .._core.core import Core, Handler
from .._core.gate import Stint
from .._core.requests.request import Request
from .._core.requests.tasks import Waiting
from .._platform import stack_frames
from .._protocol import operations as ops
from .._protocol.errors import DebugError, shorten
from .._protocol.escapes import from_request, to_wire
from .._protocol.requests import checked
from . import object_paths
from .tape.consent import describe_edit
from .tape.records import Edit, Stretch

_KINDS: dict[str, type[ops.Params]] = {"set": ops.Set, "exec": ops.Exec, "call": ops.Call}


class Deck(Protocol):
    """What edits need of the deck that holds them."""

    has_ended: bool
    stretch: Stretch

    def around_edit(self, moment: Literal["before", "after"]) -> None: ...

    def note_played(self, text: str) -> None: ...

    def branch(self, cause: str) -> str | None: ...

    def diverge(self, what: str) -> None: ...


class Edits:
    """Wraps their handlers. One that is refused before it does anything is no edit."""

    def __init__(self, core: Core, deck: Deck) -> None:
        self._core = core
        self._deck = deck
        self._numbers = itertools.count(1)
        self._at_hand: Edit | None = None
        self._request: Request | None = None  # that of the edit at hand
        self._is_playing = False
        self.is_editing = False
        self.has_any = False
        #: Commands from the tape that span frames, by their number there.
        self.unfinished: dict[int, tuple[Waiting[Any], str]] = {}
        #: Edits from the tape that were made at a line stop, which has yet to come.
        self.waiting: list[Edit] = []
        #: Asks for a call at each of some lines, from now on.
        self.probe: Callable[[dict[tuple[str, int], Callable[[FrameType], None]]], None]
        for kind in (ops.Set, ops.Exec):
            core.handlers[kind] = self._at_once(core.handlers[kind])
        core.handlers[ops.Call] = self._over_frames(core.handlers[ops.Call])

    def _at_once(self, handler: Handler) -> Handler:
        def run(core: Core, request: Request, params: ops.Params) -> Any:
            with self._turn(request, self._entry(params)):
                return handler(core, request, params)

        return run

    def _over_frames(self, handler: Handler) -> Handler:
        def run(core: Core, request: Request, params: ops.Params) -> Waiting[Any]:
            steps, edit = handler(core, request, params), self._entry(params)
            try:
                while True:
                    with self._turn(request, edit):
                        until = next(steps)
                    yield until
                    edit = Edit("resume", edit.number)
            except StopIteration as end:
                return end.value
            except GeneratorExit:
                with self._turn(request, Edit("drop", edit.number)):
                    steps.close()
                raise

        return run

    def _entry(self, params: Any) -> Edit:
        fields = msgspec.structs.asdict(params).items()
        given = {name: value for name, value in fields if value is not msgspec.UNSET}
        if given.get("stack_frame") is None:
            given.pop("stack_frame", None)
        return Edit(params.op, next(self._numbers), to_wire(given))

    @contextlib.contextmanager
    def _turn(self, request: Request, edit: Edit) -> Iterator[None]:
        self._request, self._at_hand = request, edit
        if not edit.params:
            self.begin()
        try:
            yield
        except DebugError:
            edit.failed = True
            raise
        finally:
            if self.is_editing:
                self._deck.around_edit("after")
            self._request, self._at_hand, self.is_editing = None, None, False

    def add_notice(self, text: str | None) -> None:
        """Tell the author of the edit at hand, if there is one."""
        if (request := self._request) is not None:
            request.add_notice(text)

    def begin(self) -> None:
        deck, edit = self._deck, self._at_hand
        if edit is None or deck.has_ended:
            return
        if not self._is_playing:
            self.add_notice(deck.branch(shorten(describe_edit(edit.op, edit.params))))
        code = edit.params.get("target") or edit.params.get("code") or ""
        edit.handles = object_paths.of_handles_in(code, self._core.names)
        if stopped := self._core.names.stopped:
            edit.at = object_paths.of_line(*next(iter(stopped.items())))
        edits = deck.stretch.edits
        if edits and edit.op == "resume" == edits[-1].op and edits[-1].number == edit.number:
            edit.times += edits.pop().times
        edits.append(edit)
        deck.around_edit("before")
        self.is_editing = self.has_any = True

    def play(self, taped: list[Edit] | None) -> None:
        """With None, the tape has been left, and its unfinished commands get a turn each."""
        if taped is None:
            taped = [Edit("resume", number, failed=True) for number in self.unfinished]
        if waiting := [edit for edit in taped if edit.at is not None]:
            self.waiting = waiting
            self._probe_for_waiting()
        self._play_all([edit for edit in taped if edit.at is None])

    def _probe_for_waiting(self) -> None:
        files = stack_frames.loaded_files()
        places = (edit.at for edit in self.waiting if edit.at is not None)
        self.probe({(files.get(module, ""), line): self.at_line for module, line, _ in places})

    def at_line(self, frame: FrameType) -> None:
        """The same line runs many times in a tick. Its variables say which time it was."""
        stack = stack_frames.stack_from(frame)
        while self.waiting and (at := self.waiting[0].at) and at[1] == frame.f_lineno:
            if at != object_paths.of_line(frame, frame.f_lineno):
                return
            with self._core.pump.inside(), self._core.names.stopped_at(stack, stack):
                self._play_all([self.waiting.pop(0)])
            self._probe_for_waiting()

    def miss_the_rest(self) -> None:
        edit, self.waiting = self.waiting[0], []
        self._probe_for_waiting()
        text = shorten(describe_edit(edit.op, edit.params))
        self._deck.diverge(f"the line stop at which `{text}` was done did not come again")

    def _play_all(self, taped: list[Edit]) -> None:
        self._core.names.note_pumping_module()
        self._is_playing = True
        try:
            for edit in taped:
                text = self.unfinished.get(edit.number, (None, ""))[1]
                text = text or shorten(describe_edit(edit.op, edit.params), 200)
                try:
                    self._play(edit, text)
                except DebugError as error:
                    if not edit.failed:
                        self._deck.diverge(f"the edit `{text}` failed: {error.message}")
                if edit.at is None:
                    self._deck.note_played(text)
        finally:
            self._is_playing = False

    def _play(self, edit: Edit, text: str) -> None:
        core = self._core
        if (kind := _KINDS.get(edit.op)) is not None:
            params = checked(from_request(edit.params), kind, "An edit")
            request = Request(None, None, params, None, Stint(), 0.0, math.inf, None)  # type: ignore[arg-type]
            with object_paths.bound(edit.handles, core.names):
                outcome = core.handlers[kind](core, request, params)
            if kind is not ops.Call:
                return
            self.unfinished[edit.number] = outcome, text
        if (entry := self.unfinished.pop(edit.number, None)) is None:
            return
        if edit.op == "drop":
            entry[0].close()
        elif all(next(entry[0], None) for _ in range(edit.times)):
            self.unfinished[edit.number] = entry
