"""The queries that find the tick and the line at which a value changed, within one span."""

from __future__ import annotations

import sys
from typing import Any, BinaryIO, NoReturn

from xxhash import xxh3_64

from ..._core.core import Core
from ..._core.evaluation.bindings import place_of
from ..._core.evaluation.expressions import Expression, Scope, about, is_missing_name
from ..._protocol.errors import DebugError
from ..._protocol.messages import error_map
from ..._values.shapes import is_opaque, name_of_type
from ..._values.snapshots import comparable, same, snapshot
from ..interceptors import Interceptors
from .replay_query import QuerySpec, ReplayQuery
from .write_tracer import WriteTracer, code_key

_UNSET: Any = object()


def _visible(value: object) -> Any:
    """A copy in which a change would show, or else an error."""
    if is_opaque(value):
        name = name_of_type(value)
        message = (
            f"What a {name} holds cannot be seen, so a change would be missed. Ask about one of "
            "its attributes, or whether it `is` some other object."
        )
        raise DebugError("unsupported", message, {"opaque": name})
    return comparable(value)


class FindChangeTick(ReplayQuery):
    """Finds the segment, or the mutation, in which a value changed.

    In a span that begins at a checkpoint, the first value is no change: the span before has it.
    """

    _value = _UNSET
    _found: dict[str, Any] | None = None
    #: Why it could not be evaluated at the latest sync point, if so.
    _error: DebugError | None = None
    _last_seen: int | None = None
    _unfinished: int | None = None

    def __init__(
        self, core: Core, interceptors: Interceptors, spec: QuerySpec, pipe: BinaryIO
    ) -> None:
        super().__init__(core, interceptors, spec, pipe)
        self._course = xxh3_64()  # of every value that it has had, and when
        self._is_at_checkpoint = self._is_continued
        #: Whether a value that comes into sight may be one that it had before the span.
        self._lacks_earlier = self._is_continued and not self._asked["is_passing"]

    def observe(self, scope: Scope, edit: str | None) -> None:
        core, became = self._core, self._asked["became"]
        is_at_checkpoint, self._is_at_checkpoint = self._is_at_checkpoint, False
        if became and self._found is not None:
            return
        if (before := self._asked["before"]) is not None and self._tick_of(edit) >= before:
            self._answer_if_sure()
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
        lacks_earlier, self._lacks_earlier = self._lacks_earlier, False
        if is_it and not is_at_checkpoint:
            self._note_change(old, edit, lacks_earlier)
            if became:
                self._answer_if_sure()

    def _tick_of(self, edit: str | None) -> int:
        """The gate has admitted the next tick by the time that a replay makes an edit."""
        gate = self._core.gate
        return gate.tick - (edit is not None and gate.engine_frame_seen())

    def _note_error(self, expression: Expression, error: DebugError) -> None:
        self._error = about(expression, error)
        if error.code == "too_large" or "opaque" in error.data:
            raise self._error from None
        # A variable may be out of sight on another screen. Any other error means that the value
        # is gone, and one that comes later is a new one.
        if expression.text == self._asked["expr"] and not is_missing_name(error):
            self._value, self._lacks_earlier = _UNSET, False
            self._is_on_tape &= self._last_seen is None

    def _note_change(self, old: Any, edit: str | None, lacks_earlier: bool) -> None:
        core = self._core
        locator = {"segment": self._segments, "codes": [code_key(x) for x in core.names.frames()]}
        self._found = {
            "tick": self._tick_of(edit),
            "old": None if old is _UNSET else snapshot(old),
            "new": snapshot(self._value),
            "initial": old is _UNSET,
            "edit": edit,
            **WriteTracer.nothing(),
            "locator": locator,
            "lacks_earlier": lacks_earlier,
            "course": self._course.hexdigest(),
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
        if self._error and is_missing_name(self._error) and has_just_gone:
            self._error, self._unfinished = None, self._core.gate.tick
        self.answer()

    def _passing_argument(self) -> str | None:
        for frame in self._core.names.frames():
            code = frame.f_code
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                bound = None if name in self._core.names.given else (self._bindings or {}).get(name)
                if bound and bound[:2] == place_of(frame):
                    return name
        return None

    def conclude(self) -> dict[str, Any]:
        return {
            "change": self._found,
            "error": self._error and error_map(self._error),
            "last_seen": self._last_seen,
            "unfinished": self._unfinished,
        }


class FindWritingLine(FindChangeTick):
    """Traces that segment line by line.

    It also searches again up to there, so that two replays can be compared where no tape can tell.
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
            self._interceptors.tape.require_agreement()
            if self._asked["is_on_tape"]:
                self._send_last(result={"lines": self._lines})
        if not self._asked["is_on_tape"]:
            super().observe(scope, edit)
            if self._course.hexdigest() == self._asked["course"] and self._has_traced():
                self.answer()

    def _has_traced(self) -> bool:
        return self._lines is not None or self._asked["is_edit"]

    def conclude(self) -> dict[str, Any]:
        return {"lines": self._lines or {}, "course": self._course.hexdigest()}
