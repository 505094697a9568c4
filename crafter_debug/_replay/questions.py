"""Questions about the past, as they are answered inside a replay on the side."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from time import monotonic
from typing import Any, BinaryIO, NamedTuple, NoReturn

import msgpack
import msgspec

from .._core.core import Core
from .._core.expressions import Scope, about
from .._core.sampler import Sampler
from .._protocol.errors import DebugError, shorten
from .._protocol.escapes import from_wire, to_wire
from .._protocol.framing import pack
from .._protocol.limits import PROGRESS_PERIOD
from .._protocol.messages import error_map
from .._protocol.rendering import brief, count
from .._tape import writer
from .._tape.records import Stretch
from .._values.snapshots import comparable, same, snapshot
from .blame import Blame, code_key
from .deck import Divergence, Listener
from .rig import UNKNOWN_CAUSE, Rig

_UNSET: Any = object()


class Inquiry(NamedTuple):
    tape: str
    #: How much of that file there was, and what had not reached it.
    size: int | None
    tail: Stretch | None
    #: The game's code, as the live process loaded it.
    sources: dict[str, bytes]
    allows_effects: bool
    ticks: int
    #: Expressions with the values that the live game has at the tape's end, in the wire's form.
    present: dict[str, Any] = {}  # noqa: RUF012
    kind: str = ""
    question: dict[str, Any] = {}  # noqa: RUF012

    def pack(self) -> bytes:
        return writer.pack(tuple(self))

    @classmethod
    def unpack(cls, data: bytes) -> Inquiry:
        made = cls(*msgpack.unpackb(data, strict_map_key=False, unicode_errors="surrogatepass"))
        return made._replace(tail=msgspec.convert(made.tail, Stretch | None))


def condition_of(expr: str, became: str) -> str:
    """`<= 0` and `0` are taken to be about `expr`."""
    operand = expr if re.fullmatch(r"[\w.]+", expr) else f"({expr})"
    if re.match(r"\s*([<>]|[=!]=|(is|in|not\s+in)\b)", became):
        return f"{operand} {became.strip()}"
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        ast.literal_eval(became.strip())
        return f"{operand} == {became.strip()}"
    return became


class Question(Listener):
    """Looks at the game at each stop, sends its answer down `pipe`, and ends the process."""

    def __init__(self, core: Core, rig: Rig, inquiry: Inquiry, pipe: BinaryIO) -> None:
        self._core = core
        self._rig = rig
        self._asked = inquiry.question
        self._ticks = inquiry.ticks
        self._witnesses = from_wire(inquiry.present) if inquiry.kind != "blame" else {}
        self._pipe = pipe
        self._due = 0.0
        #: How many stretches have run.
        self._stops = 0
        rig.deck.listener = self
        rig.deck.hurrying = True
        rig.deck.writer.abandon()
        rig.files.frozen = inquiry.sources

    def look(self, scope: Scope, edit: str | None) -> None:
        raise NotImplementedError

    def conclude(self) -> dict[str, Any]:
        raise NotImplementedError

    def so_far(self) -> dict[str, Any]:
        return {}

    def stopped(self) -> None:
        self._look(None)
        self._stops += 1
        self.report()

    def edited(self, text: str) -> None:
        self._look(text)

    def _look(self, edit: str | None) -> None:
        with self._core.pump.inside():
            self._core.names.note_pumping_module()
            try:
                self.look(self._core.scope(), edit)
            except DebugError as error:
                self._fail(error)
        self._core.pump.errands += 1

    def report(self) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + PROGRESS_PERIOD
            self._send(item={"ticks": self._core.gate.tick, "of": self._ticks})

    def ran_out(self) -> None:
        self.answer()

    def game_ended(self) -> NoReturn:
        """Its frames are pinned, if it crashed."""
        self._look(None)
        self.answer()

    def gave_up(self, cause: str) -> None:
        self._fail(DebugError("unsupported", f"Cannot replay: {cause}."))

    def diverged(self, divergence: Divergence) -> None:
        message = f"{self._rig.explain()} So the past from that tick on cannot be had."
        error = DebugError("diverged", message, self.so_far() | divergence._asdict())
        self._fail(error)

    def answer(self) -> NoReturn:
        try:
            result = self.conclude()
            self._compare_with_the_present()
            self._send_last(result=result)
        except DebugError as error:
            self._fail(error)

    def _compare_with_the_present(self) -> None:
        """What was asked about may lie where the checks do not look."""
        core = self._core
        with core.pump.inside():
            values, _ = core.scope().look([*map(core.compile, self._witnesses)])
        for text, live in self._witnesses.items():
            if not same(values[text], live):
                what = (
                    f"{text} is {brief(values[text])} in the replay, and {brief(live)} in the game"
                )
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


class History(Question):
    _sampler: Sampler | None = None
    _sampled = -1

    def look(self, scope: Scope, edit: str | None) -> None:
        core, asked = self._core, self._asked
        if edit is not None or (tick := core.gate.tick) == self._sampled or tick < asked["start"]:
            return
        if self._sampler is None:
            expressions = [*map(core.compile, dict.fromkeys(asked["exprs"]))]
            self._sampler = Sampler(core.gate, expressions, asked["end"] - tick + 1)
        self._sampler(scope)
        self._sampled = tick
        if tick >= asked["end"] and not self._witnesses:
            self.answer()

    def so_far(self) -> dict[str, Any]:
        return self._sampler.result("diverged") if self._sampler else {}

    def conclude(self) -> dict[str, Any]:
        if self._sampler is None:
            raise DebugError("unmet", f"The game ended before tick {self._asked['start']}.")
        self._sampler.require_known()
        return self._sampler.result("count")


class Search(Question):
    """Finds the stretch, or the edit, in which a value changed."""

    _value = _UNSET
    _found: dict[str, Any] | None = None
    _error: DebugError | None = None

    def look(self, scope: Scope, edit: str | None) -> None:
        core, became = self._core, self._asked["became"]
        if became and self._found is not None:
            return
        expression = core.compile(self._asked["expr"])
        try:
            old, self._value = self._value, comparable(scope.run(expression.code))
            expression = core.compile(became) if became else expression
            is_it = scope.holds(expression) if became else not same(old, self._value)
        except DebugError as error:
            # What it names may not exist yet, or be out of sight on another screen.
            self._error = about(expression, error)
            if error.code == "too_large":
                raise self._error from None
            return
        self._error = None
        if is_it:
            clues = {"stretch": self._stops, "codes": [code_key(x) for x in core.names.frames()]}
            self._found = {
                "tick": core.gate.tick - (edit is not None and core.gate.has_hook()),
                "old": None if old is _UNSET else snapshot(old),
                "new": snapshot(self._value),
                "initial": old is _UNSET,
                "edit": edit,
                **Blame.nothing(),
                "clues": clues,
            }
            if became and not self._witnesses:
                self.answer()

    def conclude(self) -> dict[str, Any]:
        if self._found is not None:
            return self._found
        if self._error is not None:
            raise self._error
        condition, ticks = shorten(self._asked["became"]), count(self._core.gate.tick, "tick")
        raise DebugError("unmet", f"{condition} has not held in {ticks}. See `history`.")


class Lines(Question):
    """Follows that stretch line by line."""

    _blame: Blame | None = None

    def going_on(self) -> None:
        if self._stops == self._asked["stretch"]:
            edits = self._rig.deck.edits
            edits.probe({})  # There is one tracer, so it serves both.
            edits.probe = lambda probes: None
            is_own = self._rig.files.is_own
            self._blame = Blame(self._core, self._asked, is_own, self.report, edits)
            self._blame.start(sys._getframe())

    def look(self, scope: Scope, edit: str | None) -> None:
        if self._blame is not None:
            self.answer()

    def conclude(self) -> dict[str, Any]:
        return self._blame.stop() if self._blame else Blame.nothing()


QUESTIONS: dict[str, type[Question]] = {"history": History, "search": Search, "blame": Lines}
