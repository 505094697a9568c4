"""Records the requests that change a game, and makes them again."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, Literal, Protocol

from .._core.core import Core
from .._core.gate import RunEpoch
from .._core.handler_table import Handler
from .._core.requests.request import Request
from .._core.requests.tasks import Waiting
from .._platform import code_origin, stack_frames
from .._protocol import operations as ops
from .._protocol.errors import DebugError, shorten
from .._protocol.escapes import from_request
from .._protocol.requests import checked, params_as_sent
from . import object_paths
from .recorder import Recorder
from .tape.consent import describe_edit
from .tape.records import Mutation
from .tape.reloads import Revision, revisions_in

_KINDS: dict[str, type[ops.Params]] = {"set": ops.Set, "exec": ops.Exec, "call": ops.Call}


#: Asks for a call at each of some lines, from now on.
Probe = Callable[[dict[tuple[str, int], Callable[[FrameType], None]]], None]


class _TapePort(Protocol):
    """What mutations need of the `GameTape` that holds them."""

    def around_mutation(self, moment: Literal["before", "after"]) -> None: ...

    def note_played(self, text: str) -> None: ...

    def branch(self, cause: str) -> str | None: ...

    def branch_with_input(self, cause: str) -> str | None: ...

    def diverge(self, what: str) -> None: ...


class Mutations:
    """The `set`, `exec` and `call` requests of a run, whose handlers it wraps, and its reloads.

    A request that is refused before it does anything is no mutation.
    """

    def __init__(self, core: Core, recorder: Recorder, tape: _TapePort, probe: Probe) -> None:
        self._core = core
        self._recorder = recorder
        self._tape = tape
        self._probe = probe
        self._may_probe = True
        self._numbers = itertools.count(1)
        self._at_hand: Mutation | None = None
        self._request: Request | None = None  # that of the mutation at hand
        self._is_playing = False
        self._play_reload: Callable[[dict[str, Revision]], bool] = lambda revisions: False
        self.is_mutating = False
        self.has_any = False
        #: Commands from the tape that span frames, by their number there.
        self.unfinished: dict[int, tuple[Waiting[Any], str]] = {}
        #: Mutations from the tape that were made at a line stop, which has yet to come.
        self.waiting: list[Mutation] = []
        core.handlers.wrap(self._at_once, ops.Set, ops.Exec)
        core.handlers.wrap(self._over_frames, ops.Call)

    def _at_once(self, handler: Handler) -> Handler:
        def run(request: Request, params: ops.Params) -> Any:
            with self._turn(request, self._entry(params)):
                return handler(request, params)

        return run

    def _over_frames(self, handler: Handler) -> Handler:
        def run(request: Request, params: ops.Params) -> Waiting[Any]:
            steps, mutation = handler(request, params), self._entry(params)
            try:
                while True:
                    with self._turn(request, mutation):
                        until = next(steps)
                    yield until
                    mutation = Mutation("resume", mutation.number)
            except StopIteration as end:
                return end.value
            except GeneratorExit:
                with self._turn(request, Mutation("drop", mutation.number)):
                    steps.close()
                raise

        return run

    def play_reloads_with(self, play: Callable[[dict[str, Revision]], bool]) -> None:
        """`play` makes a reload that is on the tape, and returns False if it skips it."""
        self._play_reload = play

    @contextlib.contextmanager
    def reloading(self, request: Request | None, params: dict[str, Any]) -> Iterator[None]:
        """Records the reload that is made within it."""
        with self._turn(request, Mutation("reload", next(self._numbers), params)):
            self.begin()
            yield

    def _entry(self, params: Any) -> Mutation:
        given = params_as_sent(params)
        given.pop("short", None)  # It shapes only the reply.
        if given.get("stack_frame") is None:
            given.pop("stack_frame", None)
        return Mutation(params.op, next(self._numbers), given)

    @contextlib.contextmanager
    def _turn(self, request: Request | None, mutation: Mutation) -> Iterator[None]:
        self._request, self._at_hand = request, mutation
        if not mutation.params:
            self.begin()
        try:
            yield
        except DebugError:
            mutation.failed = True
            raise
        finally:
            if self.is_mutating:
                self._tape.around_mutation("after")
            self._request, self._at_hand, self.is_mutating = None, None, False

    def add_notice(self, text: str | None) -> None:
        """Tell the author of the mutation at hand, if there is one."""
        if (request := self._request) is not None:
            request.add_notice(text)

    def begin(self) -> None:
        recorder, mutation = self._recorder, self._at_hand
        if mutation is None or recorder.has_ended:
            return
        if not self._is_playing:
            # New code is there to be tried on the same input.
            branch = self._tape.branch_with_input if mutation.op == "reload" else self._tape.branch
            self.add_notice(branch(shorten(describe_edit(mutation.op, mutation.params))))
        code = mutation.params.get("target") or mutation.params.get("code") or ""
        mutation.handles = object_paths.of_handles_in(code, self._core.names)
        if stopped := self._core.names.line_stack:
            mutation.at = object_paths.of_line(*next(iter(stopped.items())))
        mutations = recorder.segment.mutations
        if (
            mutations
            and mutation.op == "resume" == mutations[-1].op
            and mutations[-1].number == mutation.number
        ):
            mutation.times += mutations.pop().times
        mutations.append(mutation)
        self._tape.around_mutation("before")
        self.is_mutating = self.has_any = True

    def play(self, taped: list[Mutation] | None) -> None:
        """With None, the tape has been left, and its unfinished commands get a turn each."""
        if taped is None:
            taped = [Mutation("resume", number, failed=True) for number in self.unfinished]
        if waiting := [mutation for mutation in taped if mutation.at is not None]:
            self.waiting = waiting
            self._probe_for_waiting()
        self._play_all([mutation for mutation in taped if mutation.at is None])

    def suspend_probes(self) -> None:
        """Until `resume_probes`, the caller traces the game's lines, and calls `at_line` itself."""
        self._may_probe = False
        self._probe({})

    def resume_probes(self) -> None:
        self._may_probe = True

    def _probe_for_waiting(self) -> None:
        if not self._may_probe:
            return
        files = code_origin.loaded_files()
        places = (mutation.at for mutation in self.waiting if mutation.at is not None)
        self._probe({(files.get(module, ""), line): self.at_line for module, line, _ in places})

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
        mutation, self.waiting = self.waiting[0], []
        self._probe_for_waiting()
        text = shorten(describe_edit(mutation.op, mutation.params))
        self._tape.diverge(f"the line stop at which `{text}` was done did not come again")

    def _play_all(self, taped: list[Mutation]) -> None:
        self._core.names.note_pumping_module()
        self._is_playing = True
        try:
            for mutation in taped:
                text = self.unfinished.get(mutation.number, (None, ""))[1]
                text = text or shorten(describe_edit(mutation.op, mutation.params), 200)
                try:
                    if mutation.op != "reload":
                        with self._core.names.as_in_the_live_game():
                            self._play(mutation, text)
                    elif not self._play_reload(revisions_in(mutation.params)):
                        continue
                except DebugError as error:
                    if not mutation.failed:
                        self._tape.diverge(f"the edit `{text}` failed: {error.message}")
                if mutation.at is None:
                    self._tape.note_played(text)
        finally:
            self._is_playing = False

    def _play(self, mutation: Mutation, text: str) -> None:
        core = self._core
        if (kind := _KINDS.get(mutation.op)) is not None:
            params = checked(from_request(mutation.params), kind, "An edit")
            request = Request(None, None, params, None, RunEpoch(), 0.0, math.inf, None)  # type: ignore[arg-type]
            with object_paths.bound(mutation.handles, core.names):
                outcome = core.handlers[kind](request, params)
            if kind is not ops.Call:
                return
            self.unfinished[mutation.number] = outcome, text
        if (entry := self.unfinished.pop(mutation.number, None)) is None:
            return
        if mutation.op == "drop":
            entry[0].close()
        elif all(next(entry[0], None) for _ in range(mutation.times)):
            self.unfinished[mutation.number] = entry
