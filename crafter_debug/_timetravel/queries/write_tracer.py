"""Finds the lines of the game's own code that change a value, by evaluating it after each one."""

from __future__ import annotations

import builtins
import contextlib
import operator
from collections import deque
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ..._core.core import Core
from ..._core.evaluation.bindings import Bindings
from ..._core.evaluation.expressions import Batch, Scope
from ..._linedebug.trace_owner import trace_owner
from ..._platform.code_origin import outward
from ..._platform.stack_frames import describe
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_WRITES
from ..._values.snapshots import comparable, same, snapshot
from ..mutations import Mutations

_UNSET: Any = object()
_MOST_FRAMES = 30
_PLAIN = (int, float, bool, str, type(None))


def code_key(frame: FrameType) -> str:
    """Names a function across processes."""
    return f"{frame.f_code.co_filename}:{frame.f_code.co_firstlineno}:{frame.f_code.co_qualname}"


def _builtin(name: str, scope: Scope) -> Callable[[], Any] | None:
    value = getattr(builtins, name, None)
    return (lambda: value) if value is not None and scope.value_of(name) is value else None


class WriteTracer:
    """Traces the game from `start` to `stop`, and notes each line that changes an expression.

    Only the game's frames are traced, so a library's change falls on the line that called.
    """

    def __init__(
        self,
        core: Core,
        asked: dict[str, Any],
        bindings: Bindings | None,
        is_own: Callable[[str], bool],
        report: Callable[[], None],
        mutations: Mutations,
    ) -> None:
        self._core = core
        self._bindings = bindings
        self._is_own = is_own
        self._report = report
        self._mutations = mutations
        self._expression = core.compile(asked["expr"])
        self._condition = asked["became"] and core.compile(asked["became"])
        # Names mean what they do at the sync point, not in the function that happens to be running.
        # These are the functions that will be on the stack then, each with its latest frame.
        self._scopes: dict[str, FrameType | None] = dict.fromkeys(asked["codes"])
        self._functions = {key.rpartition(":")[2] for key in self._scopes}
        self._pinned: dict[FrameType, int] = {}
        self._at: tuple[FrameType, int] | None = None  # the line that has just run
        self._value = _UNSET
        self._writes: deque[dict[str, Any]] = deque(maxlen=MAX_WRITES)
        self._decisive: dict[str, Any] | None = None
        self._batch = Batch([*filter(None, [self._expression, self._condition])])
        #: What reads each of its names, and what it gave then, while that is plain values only.
        self._shortcuts: list[Callable[[], Any]] | None = None
        self._plain: tuple[Any, ...] = ()

    @staticmethod
    def nothing() -> dict[str, Any]:
        return dict.fromkeys(["file", "line", "function", "source"]) | {"stack": [], "writes": []}

    def start(self, here: FrameType) -> None:
        running = list(self._own(here))
        for frame in reversed(running):
            self._enter(frame)
        self._check_value()
        self._at = (running[0], running[0].f_lineno) if running else None
        trace_owner.borrow(self._on_call, running, self._trace)

    def stop(self) -> dict[str, Any]:
        trace_owner.give_back()
        self._check_value()
        if not self._writes:
            return self.nothing()
        write = self._decisive or self._writes[-1]
        place = {key: part for key, part in write.items() if key not in ("old", "new")}
        return place | {"writes": list(self._writes)}

    def _own(self, frame: FrameType | None) -> Iterator[FrameType]:
        return (each for each in outward(frame) if self._is_own(each.f_code.co_filename))

    def _enter(self, frame: FrameType) -> None:
        if frame.f_code.co_qualname in self._functions and (key := code_key(frame)) in self._scopes:
            self._scopes[key], self._shortcuts = frame, None
            self._pinned = {each: 0 for each in self._scopes.values() if each is not None}

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        if not self._is_own(frame.f_code.co_filename) or self._core.pump.is_inside():
            return None
        self._check_value()
        self._enter(frame)
        self._at = frame, frame.f_lineno  # A generator goes on in the middle of a line.
        return self._trace

    def _trace(self, frame: FrameType, event: str, arg: object) -> Any:
        self._check_value()
        if event == "line":
            self._at = frame, frame.f_lineno
            if waiting := len(self._mutations.waiting):
                self._mutations.at_line(frame)
                if len(self._mutations.waiting) < waiting:
                    self._check_value(edit="an edit while it was stopped at this line")
        elif event == "return":
            caller = frame.f_back
            while caller is not None and not self._is_own(caller.f_code.co_filename):
                caller = caller.f_back
            self._at = (caller, caller.f_lineno) if caller else self._at
        return self._trace

    def _is_unchanged(self) -> bool:
        """The quick way to tell, for a number or a text. A tick may have a million lines."""
        if self._shortcuts is None:
            return False
        try:
            now = self._core.pump.call_inside(
                self._batch.function, map(operator.call, self._shortcuts)
            )
        except Exception:
            return False
        return bool(
            all(map(operator.is_, map(type, now), map(type, self._plain))) and now == self._plain
        )

    def _find_shortcuts(self, scope: Scope) -> None:
        names, bindings = self._core.names, self._bindings or {}
        self._plain = self._batch.values(scope)
        if all(type(value) in _PLAIN for value in self._plain):
            shortcuts = [
                names.shortcut_to(name, bindings) or _builtin(name, scope)
                for name in self._batch.names
            ]
            self._shortcuts = None if None in shortcuts else [*filter(None, shortcuts)]

    def _check_value(self, **cause: str) -> None:
        self._report()
        if not self._is_unchanged():
            self._evaluate(cause)

    def _evaluate(self, cause: dict[str, str]) -> None:
        core, self._shortcuts = self._core, None
        names, pump = core.names, core.pump
        earlier = names.pin(self._pinned)
        try:  # Not through `Scope.run`: explaining an error on each of a million lines is slow.
            scope = Scope(names, self._bindings and self._bindings.copy())
            with pump.inside():
                old, self._value = self._value, comparable(eval(self._expression.code, scope))
                condition = None if self._decisive else self._condition
                decides = condition and eval(condition.code, scope)
                if type(self._value) in _PLAIN:
                    with contextlib.suppress(DebugError):
                        self._find_shortcuts(scope)
        except Exception:
            return
        finally:
            names.pin(earlier)
        if self._at is not None and (decides or not same(old, self._value)):
            frame, line = self._at
            stack = [describe(frame, line), *map(describe, self._own(frame.f_back))]
            values = {"old": None if old is _UNSET else snapshot(old), "new": snapshot(self._value)}
            self._writes.append(
                write := stack[0] | values | cause | {"stack": stack[:_MOST_FRAMES]}
            )
            self._decisive = write if decides else self._decisive
