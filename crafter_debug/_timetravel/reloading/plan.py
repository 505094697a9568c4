"""Works out what a reload of one file swaps, adds and refuses.

Each live function is compared with the text that its own code came from, and the module's
statements with the text that was loaded. So an edit that is refused is refused again by every
later reload, until the file and the game agree.
"""

from __future__ import annotations

import builtins
import dis
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..._platform import source_texts
from . import functions, statements
from .functions import Change, Refusal
from .heap import Heap
from .outline import LAMBDA, Definition, Outline, codes_in, successors

_START_AGAIN = "To bring it in, start the game again, as `rewind 0` does."


class SourceFile:
    """One of the game's files, with each text of it from which the game may have code."""

    def __init__(self, file: str, loaded: bytes) -> None:
        self.file = file
        self.loaded = self.latest = Outline(file, loaded)
        # By identity, since code is equal whatever its defaults and decorators are.
        self._reloaded: dict[int, tuple[Outline, Definition]] = {}

    def origin_of(self, code: CodeType) -> tuple[Outline, Definition] | None:
        if (known := self._reloaded.get(id(code))) is not None:
            return known
        return (self.loaded, found) if (found := self.loaded.by_code.get(code)) else None

    def take(self, outline: Outline) -> None:
        if outline is self.latest:
            return
        if self.latest is self.loaded:
            source_texts.note(self.file, self.loaded.source)
        source_texts.note(self.file, outline.source, outline.codes)
        self._reloaded |= {id(code): (outline, x) for code, x in outline.by_code.items()}
        self.latest = outline


class Plan:
    """The reload of one file. Nothing changes before `apply`."""

    def __init__(self, source: SourceFile, new: Outline, heap: Heap, prefix: str) -> None:
        """`prefix` goes before each name in the result."""
        self._source = source
        self._new = new
        self._prefix = prefix
        self._successors: dict[Outline, dict[Definition, Definition]] = {}
        self._changes: list[Change] = []
        self._edited: set[Definition] = set()
        self._refusals: dict[Definition, str] = {}
        self._others: dict[str, str] = {}  # reasons by name, for what is no definition
        self._live: set[Definition] = set()  # the new ones from which the game has a function
        self._namespaces = list(heap.namespaces.values())
        self._added: set[str] = set()
        self._compare_statements()
        origins = [(x, source.origin_of(x.__code__)) for x in heap.functions]
        for _, origin in origins:
            if origin and (successor := self._successor(*origin)):
                self._live.add(successor)
        self._add_new_functions()
        for function, origin in origins:
            if origin is None:
                self._check_unknown(function.__code__)
            else:
                self._swap(function, *origin)
        self._check_those_without_a_function()
        for frame, is_waiting in heap.frames.items():
            self._check_frame(frame, is_waiting)

    @property
    def is_empty(self) -> bool:
        return self._new is self._source.latest and not self._changes

    def reloaded(self) -> list[str]:
        brought = (
            x for x in self._new.definitions if x in self._edited and x not in self._refusals
        )
        return list(dict.fromkeys(map(self._name, brought)))

    def refused(self) -> list[dict[str, str]]:
        in_order = sorted(self._refusals.items(), key=lambda pair: pair[0].line)
        reasons = {self._name(x): reason for x, reason in in_order} | self._others
        return [{"name": name, "reason": reason} for name, reason in reasons.items()]

    def apply(self) -> None:
        self._source.take(self._new)
        for change in self._changes:
            change()

    def _name(self, definition: Definition) -> str:
        line = f":{definition.line}" if definition.name == LAMBDA else ""
        return f"{self._prefix}{'.'.join(definition.path)}{line}"

    def _refuse(self, definition: Definition, cause: object) -> None:
        self._refusals.setdefault(definition, f"{cause} {_START_AGAIN}")

    def _successor(self, outline: Outline, old: Definition) -> Definition | None:
        if outline not in self._successors:
            self._successors[outline] = successors(outline.outermost, self._new.outermost)
        return self._successors[outline].get(old)

    def _edits_in(self, outline: Outline, old: Definition) -> Iterator[Definition]:
        """What `old` and the functions in it have become, where that differs."""
        for each in old.walk():
            if (new := self._successor(outline, each)) is not None and new.shape != each.shape:
                yield new

    def _compare_statements(self) -> None:
        file = Path(self._source.file).name
        for name, line, is_removed in statements.edited(
            self._source.loaded.tree.body, self._new.tree.body
        ):
            if is_removed:
                cause = f"The statement that was on line {line} is gone, but it has already run."
            else:
                cause = f"The statement on line {line} is outside any function, so it is not run."
            advice = f"{_START_AGAIN} `set` and `exec` change a value at once." if name else None
            label = f"{self._prefix}{name}" if name else f"{file}:{line}"
            self._others.setdefault(label, f"{cause} {advice or _START_AGAIN}")

    def _add_new_functions(self) -> None:
        loaded = self._source.loaded
        known = self._live | {self._successor(loaded, x) for x in loaded.outermost}
        fresh = [x for x in self._new.outermost if x not in known and x.name != LAMBDA]
        names = [x.path for x in self._new.outermost]
        changes: dict[Definition, list[Change]] = {}
        for new in fresh:
            try:
                if names.count(new.path) > 1:
                    raise Refusal("It is new, and the file has another definition of that name.")
                changes[new] = [functions.define(new, x) for x in self._namespaces]
            except Refusal as refusal:
                self._refuse(new, refusal)
        while True:  # One that is refused may be what another calls.
            self._added = {x.name for x in changes if not x.classes}
            lacking = {
                new: cause
                for new in changes
                for namespace in self._namespaces
                if (cause := self._lack(new, None, namespace))
            }
            if not lacking:
                break
            for new, cause in lacking.items():
                self._refuse(new, cause)
                del changes[new]
        self._edited.update(changes)
        self._changes += [change for each in changes.values() for change in each]

    def _lack(self, new: Definition, old: CodeType | None, namespace: dict[str, Any]) -> str | None:
        """A cause to refuse a body that would raise NameError, since a statement is not run."""
        if new.code is None:
            return None
        names = _globals_read_by(new.code) - (_globals_read_by(old) if old else set())
        missing = names - namespace.keys() - vars(builtins).keys() - self._added
        if ("*",) not in self._new.code.co_consts:
            missing &= {*self._new.code.co_names}
        if not missing:
            return None
        return f"It uses `{min(missing)}`, which the game does not have. Define that with `exec`."

    def _swap(self, function: FunctionType, outline: Outline, old: Definition) -> None:
        if outline is self._new:
            return
        if (new := self._successor(outline, old)) is None:
            self._refuse(old, "It is no longer in the file, and the game still has it.")
            return
        edits = list(self._edits_in(outline, old))
        try:
            change = functions.swap(function, old, new)
            if edits and (cause := self._lack(new, function.__code__, function.__globals__)):
                raise Refusal(cause)
        except Refusal as refusal:
            self._refuse(new, refusal)
        else:
            self._changes.append(change)
            self._edited.update(edits)

    def _check_unknown(self, code: CodeType) -> None:
        """Code that no definition is known to have made: a decorator may have rewritten it."""
        loaded, path = self._source.loaded, code.co_qualname.replace(".<locals>", "")
        for old in loaded.definitions:
            if ".".join(old.path) == path and old.line == code.co_firstlineno:
                new = self._successor(loaded, old)
                if new is None or any(self._edits_in(loaded, old)):
                    self._refuse(new or old, "The game's code cannot be traced to its definition.")

    def _check_those_without_a_function(self) -> None:
        loaded = self._source.loaded
        for old in loaded.outermost:
            if (new := self._successor(loaded, old)) is None:
                if old.name != LAMBDA:  # Its statement has changed, and is refused.
                    self._refuse(old, "It is no longer in the file, and the game still has it.")
            elif new not in self._live and any(self._edits_in(loaded, old)):
                self._refuse(new, "The game holds no function that was made from it.")

    def _check_frame(self, frame: FrameType, is_waiting: bool) -> None:
        """A frame keeps its code, and makes the functions in it from that code too."""
        code, loaded = frame.f_code, self._source.loaded
        if code.co_name == "<module>":
            outline, inner = loaded, loaded.outermost
        elif (origin := self._source.origin_of(code)) is not None:
            (outline, old), inner = origin, origin[1].children
            if (new := self._successor(outline, old)) is None or new.shape != old.shape:
                what = "generator or coroutine that it has made" if is_waiting else "call of it"
                state = "is suspended" if is_waiting else "is running"
                cause = f"A {what} {state}, and keeps the old body."
                self._refuse(new or old, cause + " Later calls get the new one." * bool(new))
        else:
            return
        for each in inner:
            if each.is_repeated or each.line > (frame.f_lineno or 0):
                for edit in self._edits_in(outline, each):
                    self._refuse(edit, "Code that is running will define it as it was.")


def _globals_read_by(code: CodeType) -> set[str]:
    instructions = [x for each in codes_in(code) for x in dis.get_instructions(each)]
    written = {x.argval for x in instructions if x.opname == "STORE_GLOBAL"}
    return {x.argval for x in instructions if x.opname == "LOAD_GLOBAL"} - written
