"""Queries about the past, as they are answered inside a replay on the side."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from time import monotonic
from typing import Any, BinaryIO, NoReturn

from msgspec import Struct
from xxhash import xxh3_64

from ..._core.core import Core
from ..._core.evaluation.bindings import Bindings, place_of
from ..._core.evaluation.expressions import Expression, Scope, about, is_missing_name
from ..._core.evaluation.sampler import Sampler
from ..._format.rendering import count, short_repr
from ..._protocol.errors import DebugError, shorten
from ..._protocol.escapes import from_wire, to_wire
from ..._protocol.framing import pack
from ..._protocol.limits import PROGRESS_PERIOD
from ..._protocol.messages import error_map
from ..._values.shapes import class_name, is_opaque
from ..._values.snapshots import comparable, error_value, same, snapshot
from ..game_tape import TapeListener
from ..interceptors import UNKNOWN_CAUSE, Interceptors
from ..replayer import Divergence
from ..tape.snapshot import TapeSnapshot
from .changed_files import ChangedFiles
from .taped_values import TapedValues
from .write_tracer import WriteTracer, code_key

_UNSET: Any = object()


class QuerySpec(Struct, array_like=True):
    """A query, with all that a replay on the side needs to answer it."""

    tape: TapeSnapshot
    #: The game's code, as the live process loaded it.
    sources: dict[str, bytes]
    allows_effects: bool
    ticks: int
    #: When the live game began to run, in seconds since the epoch.
    began_at: float
    #: Expressions with the values that the live game has at the tape's end, in the wire's form.
    live_values: dict[str, Any] = {}
    #: What their names mean in the live game, if that is known.
    bindings: Bindings | None = None
    kind: str = ""
    query: dict[str, Any] = {}


def condition_of(expr: str, became: str) -> str:
    """`<= 0` and `0` are taken to be about `expr`."""
    operand = expr if re.fullmatch(r"[\w.]+", expr) else f"({expr})"
    if re.match(r"\s*([<>]|[=!]=|(is|in|not\s+in)\b)", became):
        return f"{operand} {became.strip()}"
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        ast.literal_eval(became.strip())
        return f"{operand} == {became.strip()}"
    return became


def value_to_compare(value: object) -> Any:
    """As much of it as can be compared between the live game and a replay."""
    try:
        return comparable(value, pixels=False)  # Their format depends on the window.
    except DebugError:
        return snapshot(value)


def _visible(value: object) -> Any:
    """A copy in which a change would show, or else an error."""
    if is_opaque(value):
        name = class_name(type(value))
        message = (
            f"What a {name} holds cannot be seen, so a change would be missed. Ask about one of "
            "its attributes, or whether it `is` some other object."
        )
        raise DebugError("unsupported", message, {"opaque": name})
    return comparable(value)


class ReplayQuery(TapeListener):
    """A query in a replay: it observes each sync point, answers down `pipe`, and exits.

    What is asked about may lie where the tape's checks do not look, and differ unnoticed. So unless
    the tape holds each value that was taken, the replay goes on to the present and is compared with
    the live game, and its answer says that a second replay must agree with it.
    """

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        self._core = core
        self._interceptors = interceptors
        self._asked = spec.query
        self._ticks = spec.ticks
        self._live_values = from_wire(spec.live_values) if spec.live_values else {}
        self._bindings = spec.bindings
        self._taped = TapedValues(interceptors.tape, spec.bindings or {})
        self._is_on_tape = True
        assert interceptors.overlay is not None
        self._changed_files = ChangedFiles(spec.began_at, interceptors.overlay)
        self._pipe = pipe
        self._due = 0.0
        #: How many segments have run.
        self._segments = 0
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
        self._evaluate(None)
        self._segments += 1
        self.report()

    def mutated(self, text: str) -> None:
        self._evaluate(text)

    def _evaluate(self, edit: str | None) -> None:
        with self._core.pump.inside():
            self._core.names.note_pumping_module()
            try:
                self.observe(self._core.scope(self._bindings), edit)
            except DebugError as error:
                self._fail(error)
        self._core.pump.note_client_code()

    def _check_against_tape(self, scope: Scope, expressions: list[Expression]) -> None:
        if self._is_on_tape:
            self._is_on_tape = all(self._taped.holds(scope, each) for each in expressions)

    def _answer_if_sure(self) -> None:
        if self._is_on_tape or not self._live_values:
            self._live_values = {}
            self.answer()

    def report(self) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + PROGRESS_PERIOD
            self._send(item={"ticks": self._core.gate.tick, "of": self._ticks})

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
        try:
            result = self.conclude()
            self._compare_with_the_present()
            self._require_same_files()
            self._send_last(result=result | {"is_on_tape": self._is_on_tape})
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

    def _compare_with_the_present(self) -> None:
        core = self._core
        for text, live in self._live_values.items():
            try:
                with core.pump.inside():
                    value = value_to_compare(
                        core.scope(self._bindings).run(core.compile(text).code)
                    )
            except DebugError as error:
                value = error_value(error)
            if not same(from_wire(to_wire(value)), live):
                there, here = short_repr(value), short_repr(live)
                what = f"{text} is {there} in the replay, and {here} in the game"
                message = f"The replay differs by tick {core.gate.tick}: {what}. {UNKNOWN_CAUSE}"
                raise DebugError("diverged", message, {"tick": core.gate.tick, "what": what})

    def _send(self, **message: Any) -> None:
        self._pipe.write(pack(to_wire(message)))
        self._pipe.flush()

    def _fail(self, error: DebugError) -> NoReturn:
        self._send_last(error=error_map(error))

    def _send_last(self, **message: Any) -> NoReturn:
        self._send(**message)
        os._exit(0)


class SampleHistory(ReplayQuery):
    """Takes the values of some expressions over a span of ticks."""

    _sampler: Sampler | None = None
    _sampled = -1

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, asked = self._core, self._asked
        tick = core.gate.tick
        if edit is not None or tick == self._sampled or not asked["start"] <= tick <= asked["end"]:
            return
        expressions = [*map(core.compile, dict.fromkeys(asked["exprs"]))]
        if self._sampler is None:
            self._sampler = Sampler(core.gate, expressions, asked["end"] - tick + 1, self._bindings)
        self._sampler(scope)
        self._sampled = tick
        self._check_against_tape(scope, expressions)
        if tick == asked["end"]:
            self._answer_if_sure()

    def so_far(self) -> dict[str, Any]:
        return self._sampler.result("diverged") if self._sampler else {}

    def conclude(self) -> dict[str, Any]:
        if self._sampler is None:
            raise DebugError("unmet", f"The game ended before tick {self._asked['start']}.")
        self._sampler.require_known()
        return self._sampler.result("count")


class FindChangeTick(ReplayQuery):
    """Finds the segment, or the mutation, in which a value changed."""

    _value = _UNSET
    _found: dict[str, Any] | None = None
    #: Why it could not be evaluated at the latest sync point, if so.
    _error: DebugError | None = None
    _last_seen: int | None = None

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._course = xxh3_64()  # of every value that it has had, and when

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, became = self._core, self._asked["became"]
        if became and self._found is not None:
            return
        expressions = [*map(core.compile, filter(None, [self._asked["expr"], became]))]
        expression = expressions[0]
        try:
            old, self._value = self._value, _visible(scope.run(expression.code))
            has_changed = not same(old, self._value)
            is_it = scope.holds(expression := expressions[1]) if became else has_changed
        except DebugError as error:
            self._note_error(expression, error)
            return
        self._error, self._last_seen = None, core.gate.tick
        if has_changed or is_it:
            self._course.update(ascii((self._segments, self._value)).encode())
        if edit is None:
            self._check_against_tape(scope, expressions)
        if is_it:
            self._note_change(old, edit)
            if became:
                self._answer_if_sure()

    def _note_error(self, expression: Expression, error: DebugError) -> None:
        self._error = about(expression, error)
        if error.code == "too_large" or "opaque" in error.data:
            raise self._error from None
        # A variable may be out of sight on another screen. Any other error means that the value
        # is gone, and one that comes later is a new one.
        if expression.text == self._asked["expr"] and not is_missing_name(error):
            self._value = _UNSET
            self._is_on_tape &= self._last_seen is None

    def _note_change(self, old: Any, edit: str | None) -> None:
        core = self._core
        locator = {"segment": self._segments, "codes": [code_key(x) for x in core.names.frames()]}
        self._found = {
            "tick": core.gate.tick - (edit is not None and core.gate.engine_frame_seen()),
            "old": None if old is _UNSET else snapshot(old),
            "new": snapshot(self._value),
            "initial": old is _UNSET,
            "edit": edit,
            **WriteTracer.nothing(),
            "locator": locator,
        }

    def game_ended(self) -> NoReturn:
        was_seen = self._last_seen is not None
        self._evaluate(None)
        if self._found is not None and not was_seen and (name := self._passing_argument()):
            message = (
                f"{name!r} is an argument of a call that the game ended in, so it has no past "
                "under that name. Reach the object from a variable of the loop or from a global."
            )
            self._fail(DebugError("unsupported", message))
        # Its function may have returned with the program, and what that last did cannot be seen.
        has_just_gone = self._last_seen == self._core.gate.tick - 1
        if self._found and self._error and is_missing_name(self._error) and has_just_gone:
            self._error, self._found["unfinished"] = None, self._core.gate.tick
        self.answer()

    def _passing_argument(self) -> str | None:
        for frame in self._core.names.frames():
            code = frame.f_code
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                if (bound := (self._bindings or {}).get(name)) and bound[:2] == place_of(frame):
                    return name
        return None

    def conclude(self) -> dict[str, Any]:
        became, error = self._asked["became"], self._error
        if self._found is not None and (became or error is None):
            return self._found | {"course": self._course.hexdigest()}
        if error is None:
            ticks = count(self._core.gate.tick, "tick")
            raise DebugError("unmet", f"{shorten(became)} has not held in {ticks}. See `history`.")
        if self._last_seen is None:
            raise error
        advice = f"It last had a value at tick {self._last_seen}: `seek` there, and ask again."
        message = f"{error.message.rstrip('.')}. {advice}"
        raise DebugError(error.code, message, error.data | {"last_seen": self._last_seen})


class FindWritingLine(FindChangeTick):
    """Traces that segment line by line.

    It also searches again, so that two replays can be compared where the tape cannot tell.
    """

    _tracer: WriteTracer | None = None
    _lines: dict[str, Any] | None = None

    def going_on(self) -> None:
        if self._segments == self._asked["segment"] and not self._asked["is_edit"]:
            mutations = self._interceptors.tape.mutations
            mutations.suspend_probes()  # There is one tracer, so it serves both.
            is_own = self._interceptors.files.is_own
            self._tracer = WriteTracer(
                self._core, self._asked, self._bindings, is_own, self.report, mutations
            )
            self._tracer.start(sys._getframe())

    def observe(self, scope: Scope, edit: str | None) -> None:
        if self._tracer is not None:
            self._lines, self._tracer = self._tracer.stop(), None
            self._interceptors.tape.mutations.resume_probes()
            if self._asked["is_on_tape"]:
                self._send_last(result=self._lines)
        if not self._asked["is_on_tape"]:
            super().observe(scope, edit)

    def conclude(self) -> dict[str, Any]:
        return (self._lines or {}) | {"course": self._course.hexdigest()}


QUERIES: dict[str, type[ReplayQuery]] = {
    "history": SampleHistory,
    "search": FindChangeTick,
    "blame": FindWritingLine,
}
