"""A break at a line, in a function or on an exception: what it is, and whether it fires."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable
from pathlib import Path
from types import FrameType
from typing import Any

import msgspec

from .._core.evaluation.expressions import Expression, Scope
from .._core.gate import EVERYONE
from .._format.rendering import short_repr
from .._platform import source_texts
from .._protocol import operations as ops
from .._protocol.errors import DebugError, shorten
from .._values.shapes import ancestry, class_name, full_name
from .._values.snapshots import snapshot
from . import locations

_TESTS: dict[str, Callable[[int, int], bool]] = {
    "": operator.ge,
    ">=": operator.ge,
    ">": operator.gt,
    "==": operator.eq,
    "=": operator.eq,
    "%": lambda hits, every: hits % every == 0,
}
# Python raises these in the course of ordinary loops and exits.
_ROUTINE = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit)


class Breakpoint:
    """A breakpoint or log point at a line, on a function or on an exception, with its counts."""

    def __init__(
        self,
        params: ops.AddBreak,
        holder: Hashable,
        compile: Callable[[str], Expression],
        *,
        is_inherited: bool,
    ) -> None:
        self.id = 0
        self.params = params
        self.holder = holder
        self.hits = self.errors = 0
        self.error: str | None = None
        self.note: str | None = None
        self.file: str | None = None
        self.line: int | None = None
        self._source: source_texts.Lines | None = None  # the text in which `line` counts
        if params.at is not None:
            self.kind = "at"
            self._place(*(locations.locate_again if is_inherited else locations.locate)(params.at))
        else:
            self.kind = "function" if params.function is not None else "exception"
            self.text = (params.function or params.exception or "").strip().removesuffix("()")
            separators = r"\.|\s*,\s*" if self.kind == "exception" else r"\."
            if not all(part.isidentifier() for part in re.split(separators, self.text)):
                example = (
                    "Player.update" if self.kind == "function" else "KeyError, any or uncaught"
                )
                raise DebugError(
                    "bad_request", f"{shorten(self.text)!r} is no name. Give {example}."
                )
        self._condition = compile(params.condition) if params.condition else None
        self._is_due = _hit_test(params.hits)
        self._message = None if params.log is None else _template(params.log, compile)

    def _place(self, file: Path, line: int) -> None:
        self.file, self.line, self.text = str(file), line, f"{file.name}:{line}"
        self._source = locations.text_on_disk(self.file)
        # For the next generation, which may not have loaded the file yet.
        self.params = msgspec.structs.replace(self.params, at=f"{file}:{line}")

    def follow_edit(self) -> None:
        """After a reload: go where the line now is in the file."""
        if not (self.file and self.line and self._source and locations.noted_texts(self.file)):
            return
        if (edited := locations.text_on_disk(self.file)) and edited != self._source:
            if source_texts.same_line(self._source, self.line, edited) is None:
                self.note = f"It was on line {self.line}, which has been removed."
            line = source_texts.nearest_line(self._source, self.line, edited)
            self._place(*locations.locate_again(f"{self.file}:{line}"))

    def running_lines(self) -> set[int]:
        """The numbers that the game's code has for its line. Old code keeps its old ones."""
        texts = locations.noted_texts(self.file) if self.file else []
        lines = map(self._line_in, texts) if texts else [self.line]
        return {line for line in lines if line is not None}

    def is_at(self, frame: FrameType) -> bool:
        return self._line_in(source_texts.text_of(frame.f_code)) == frame.f_lineno

    def _line_in(self, text: source_texts.Lines | None) -> int | None:
        if text is None or self._source is None or self.line is None:
            return self.line
        return source_texts.same_line(self._source, self.line, text)

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "expr": self.text,
            "file": self.file,
            "line": self.line,
            "condition": self.params.condition,
            "hits": self.params.hits,
            "log": self.params.log,
            "hit_count": self.hits,
            "error_count": self.errors,
            "error": self.error,
            "note": self.note,
            "owned": self.holder is not EVERYONE,
        }

    def names_function(self, frame: FrameType) -> bool:
        qualified = frame.f_code.co_qualname.replace(".<locals>", "")
        return f".{frame.f_globals.get('__name__')}.{qualified}".endswith(f".{self.text}")

    def names_exception(self, error: BaseException) -> bool:
        if self.text == "any":
            return not issubclass(type(error), _ROUTINE)
        names = {name(cls) for cls in ancestry(type(error)) for name in (class_name, full_name)}
        return not names.isdisjoint(map(str.strip, self.text.split(",")))

    def fires(self, scope: Scope) -> bool:
        """Counts a hit, if the condition holds. One that cannot be evaluated fires once."""
        try:
            holds, self.error = self._condition is None or scope.holds(self._condition), None
        except DebugError as error:
            self.errors, self.error = self.errors + 1, error.message
            return self.errors == 1
        self.hits += holds
        return holds and self._is_due(self.hits)

    def message(self, scope: Scope) -> str | None:
        """A log point's."""
        if self._message is None:
            return None
        if self.error is not None:
            return f"break {self.id} cannot evaluate its condition: {self.error}"
        return "".join(x if isinstance(x, str) else _shown(scope, x) for x in self._message)


def _shown(scope: Scope, expression: Expression) -> str:
    try:
        value = snapshot(scope.run(expression.code))
    except DebugError as error:
        return f"<{error.message}>"
    return value if type(value) is str else short_repr(value, 500)


def _hit_test(hits: int | str | None) -> Callable[[int], bool]:
    parts = re.fullmatch(r"\s*(>=|>|==?|%|)\s*(\d{1,15})\s*", str(1 if hits is None else hits))
    if parts is None or (parts[1] != ">" and not int(parts[2])):
        message = "Hits are N (from the Nth on), ==N (that one alone) or %N (every Nth), from 1 up."
        raise DebugError("bad_request", message)
    test, number = _TESTS[parts[1]], int(parts[2])
    return lambda hits: test(hits, number)


def _template(text: str, compile: Callable[[str], Expression]) -> list[str | Expression]:
    """Expressions stand in braces, and `{{` is a brace."""
    parts: list[str | Expression] = []
    for brace, source, plain in re.findall(
        r"(\{\{|\}\})|\{((?:[^{}]|\{[^{}]*\})+)\}|([^{}]+|.)", text
    ):
        parts.append(compile(source) if source else brace[:1] + plain)
    return parts
