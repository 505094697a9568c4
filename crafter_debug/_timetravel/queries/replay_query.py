"""A query about the past, as it is answered inside a replay on the side."""

from __future__ import annotations

import os
from time import monotonic
from typing import Any, BinaryIO, NoReturn

import msgspec
from msgspec import Struct

from ..._core.core import Core
from ..._core.evaluation.bindings import Bindings
from ..._core.evaluation.expressions import Expression, Scope
from ..._protocol.errors import DebugError
from ..._protocol.escapes import to_wire
from ..._protocol.framing import pack
from ..._protocol.limits import PROGRESS_PERIOD
from ..._protocol.messages import error_map
from ..._values.snapshots import comparable, error_value, snapshot
from ..checkpoints.messages import CheckpointInfo
from ..game_tape import TapeListener
from ..interceptors import Interceptors
from ..replayer import Divergence
from ..tape.snapshot import TapeSnapshot
from . import changed_files
from .objects import Follower, Origin
from .taped_values import TapedValues


class QuerySpec(Struct, array_like=True):
    """A query, with all that a replay on the side needs to answer it."""

    tape: TapeSnapshot
    #: The game's code, as the live process loaded it.
    sources: dict[str, bytes]
    #: The modules that are not as they were when the tape was recorded.
    changed_modules: list[str]
    allows_effects: bool
    #: When the live game began to run, in seconds since the epoch.
    began_at: float
    #: What the names mean in the live game, if that is known.
    bindings: Bindings | None = None
    kind: str = ""
    query: dict[str, Any] = {}
    #: The number of segments after which its span ends. None for the tape's end.
    end: int | None = None
    #: The expressions whose values at the span's end are wanted, unless the tape vouches for all.
    compared: list[str] = []
    #: By name: the objects that are followed.
    origins: dict[str, Origin] = {}
    #: A tick near which a copy is to leave checkpoints, and the replay that those are of.
    visited: int | None = None
    replay: int = 0


def value_to_compare(value: object) -> Any:
    """As much of it as can be compared between the live game and a replay."""
    try:
        return comparable(value, pixels=False)  # Their format depends on the window.
    except DebugError:
        return snapshot(value)


class ReplayQuery(TapeListener):
    """A query in a replay: it observes each sync point of a span, answers down `pipe`, and exits.

    What is asked about may lie where the tape's checks do not look, and differ unnoticed. So unless
    the tape holds each value that was taken, the replay goes on to the span's end. Its answer gives
    the values there, for comparing with the real ones, and says that a second replay must agree.
    """

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        self._core = core
        self._interceptors = interceptors
        self._asked = spec.query
        self._end, self._compared = spec.end, spec.compared
        self._bindings = spec.bindings
        self._taped = TapedValues(interceptors.tape, spec.bindings or {})
        self._is_on_tape = not spec.origins
        self._changed_files = changed_files.watch(spec.began_at, interceptors.files)
        self._pipe = pipe
        self._due = monotonic() + PROGRESS_PERIOD
        #: Whether it begins at a checkpoint, whose sync point is the first that it observes.
        self._is_continued = bool(interceptors.tape.recorder.segments)
        #: How many segments had run before the one that has just ended.
        self._segments = interceptors.tape.recorder.segments - self._is_continued
        self._follower = Follower(core, interceptors, spec.origins)
        interceptors.tape.add_listener(self)
        core.run_state.begin_fast_forward()
        interceptors.tape.recorder.writer.abandon()
        interceptors.files.freeze(spec.sources)

    def observe(self, scope: Scope, edit: str | None) -> None:
        raise NotImplementedError

    def conclude(self) -> dict[str, Any]:
        raise NotImplementedError

    def so_far(self) -> dict[str, Any]:
        return {}

    def synced(self) -> None:
        self._follower.at_sync_point()
        self._evaluate(None)
        self._segments += 1
        if self._segments == self._end:
            self.answer()
        self.report()

    def mutated(self, text: str) -> None:
        self._evaluate(text)

    def _evaluate(self, edit: str | None) -> None:
        with self._core.pump.inside():
            self._core.names.note_pumping_module()
            try:
                self.observe(self._core.scope(self._bindings), edit)
            except Exception as error:  # One of ours must not pass for a crash of the game.
                self._fail(self._core.faults.as_error(error, "asking about the past"))
        self._core.pump.note_client_code()
        if not self._is_on_tape:
            self._interceptors.tape.require_agreement()

    def _check_against_tape(self, scope: Scope, expressions: list[Expression]) -> None:
        if self._is_on_tape:
            self._is_on_tape = all(self._taped.holds(scope, each) for each in expressions)

    def _answer_if_sure(self) -> None:
        if self._is_on_tape or not self._compared:
            self._compared = []
            self.answer()

    def report(self) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + PROGRESS_PERIOD
            self._send(tick=self._core.gate.tick)

    def report_checkpoint(self, info: CheckpointInfo) -> None:
        self._send(checkpoint=msgspec.to_builtins(info))

    def ran_out(self) -> None:
        self.answer()

    def game_ended(self) -> NoReturn:
        """Its frames are pinned, if it crashed."""
        self._evaluate(None)
        self.answer()

    def aborted(self, cause: str) -> None:
        self._fail(DebugError("unsupported", f"Cannot replay: {cause}."))

    def diverged(self, divergence: Divergence) -> None:
        message = f"{self._interceptors.explain()} So the past from that tick on cannot be had."
        error = DebugError("diverged", message, self.so_far() | divergence._asdict())
        self._fail(error)

    def answer(self) -> NoReturn:
        self._interceptors.tape.require_agreement()
        try:
            result = self.conclude()
            self._require_same_files()
            checks = {"is_on_tape": self._is_on_tape, "end_tick": self._core.gate.tick}
            self._send_last(result=result | checks | {"at_end": self._values_at_end()})
        except DebugError as error:
            self._fail(error)

    def _require_same_files(self) -> None:
        if not self._is_on_tape and (path := self._changed_files.first):
            what = f"{path} has changed since the game began"
            message = (
                f"The past cannot be had: {what}, and the tape does not hold the values that you "
                "ask about. `restart` runs the game on the file as it is now."
            )
            raise DebugError("diverged", message, {"tick": 0, "what": what})

    def _values_at_end(self) -> dict[str, Any]:
        core, values = self._core, {}
        for text in self._compared:
            try:
                with core.pump.inside():
                    value = core.scope(self._bindings).run(core.compile(text).code)
                    values[text] = value_to_compare(value)
            except DebugError as error:
                values[text] = error_value(error)
        return values

    def _send(self, **message: Any) -> None:
        self._pipe.write(pack(to_wire(message)))
        self._pipe.flush()

    def _fail(self, error: DebugError) -> NoReturn:
        self._send_last(error=error_map(error))

    def _send_last(self, **message: Any) -> NoReturn:
        self._send(**message)
        os._exit(0)
