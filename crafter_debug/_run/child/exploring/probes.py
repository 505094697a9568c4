"""Compiles the game's code as `rewriting` says, and keeps what that code tells."""

from __future__ import annotations

import ast
import bisect
import builtins
import contextlib
import math
import re
from collections.abc import Callable
from importlib.util import decode_source
from types import CodeType
from typing import Any, NamedTuple

from ...._platform.code_origin import EXPRESSION_FILE
from ...._platform.patches import Patches
from ...._protocol import syntax
from ...._values.shapes import is_vector
from ...trial_messages import BOTH_OUTCOMES, Approach, Known, Loaded
from . import rewriting, source_hints

_NUMBERS = (int, float)
_MOST_MEASURES = 5_000  # of one comparison in a trial, so that an inner loop stays quick
_MOST_KEYS = _MOST_TARGETS = 200


class _File(NamedTuple):
    """A file that has been rewritten, and the numbers that its parts have in this process."""

    loaded: Loaded
    first_block: int
    first_comparison: int


class Probes:
    """What the game's code has reached, and how near it has come to more."""

    def __init__(self, tell: Callable[[Loaded], None]) -> None:
        self._tell = tell
        self._files: list[_File] = []
        self._compiled: dict[tuple[str, bytes], CodeType] = {}
        self._known: dict[str, Known] = {}
        self._reached, self._seen = bytearray(), b""
        # By comparison. It is *open* while its distance is wanted.
        self._open, self._outcomes = bytearray(), bytearray()
        self._operators: list[Callable[[Any, Any], Any]] = []
        self._distances: list[float] = []
        self._measures: list[int] = []
        self._approaches: dict[int, list[Any]] = {}  # its first distance, and the tick of its least
        #: The tick that is under way.
        self.tick = 0
        self.key_codes: set[int] = set()
        self.targets: set[tuple[int, int, int, int]] = set()
        self.names = {
            rewriting.REACHED: self._reached,
            rewriting.OPEN: self._open,
            rewriting.COMPARE: self._compare,
            rewriting.KEYS: self._note_keys,
            rewriting.TARGET: self._note_target,
        }
        patches = Patches(lasting=True)  # A child that the game forks runs the same code.
        for name, value in self.names.items():
            patches.set(builtins, name, value)

    # Compiling

    def compile(self, source: bytes, file: str) -> CodeType:
        if (code := self._compiled.get((file, source))) is None:
            tree, text, rewriter = (
                syntax.parse(source, file),
                decode_source(source),
                self._rewriter(),
            )
            hints = source_hints.keys_in(tree, text), source_hints.uses_mouse(text)
            tree = ast.fix_missing_locations(rewriter.visit(tree))
            code = self._compiled[file, source] = compile(tree, file, "exec", dont_inherit=True)
            self._add(file, rewriter, *hints)
        return code

    def compile_condition(self, tree: ast.expr, name: str) -> CodeType:
        rewriter = self._rewriter()
        whole = ast.fix_missing_locations(ast.Expression(rewriter.measuring(tree)))
        self._add(name, rewriter, [], False)
        return compile(whole, EXPRESSION_FILE, "eval", dont_inherit=True)

    def _rewriter(self) -> rewriting.Rewriter:
        return rewriting.Rewriter(len(self._reached), len(self._open))

    def _add(
        self, name: str, rewriter: rewriting.Rewriter, keys: list[str], uses_mouse: bool
    ) -> None:
        parts = rewriter.blocks, rewriter.scopes, len(rewriter.operators), rewriter.functions
        loaded = Loaded(name, *parts, keys, uses_mouse)
        self._files.append(file := _File(loaded, len(self._reached), len(self._open)))
        self._operators += rewriter.operators
        if name not in self._known:
            self._tell(loaded)
        self._take_blocks(file)
        self._take_comparisons(file)
        self._seen += self._reached[len(self._seen) :]

    # A trial

    def begin(self, known: dict[str, Known]) -> None:
        """From now on, only what goes beyond `known` is news."""
        self._known = known
        for file in self._files:
            self._take_blocks(file)
        self._seen = bytes(self._reached)
        self.measure_from_here()

    def measure_from_here(self) -> None:
        """So a trial tells the same, whether its old ticks were played or a checkpoint's."""
        self._approaches = {}
        self.key_codes.clear()
        self.targets.clear()
        for file in self._files:
            self._take_comparisons(file)

    def _known_of(self, file: _File) -> Known:
        blocks, count = len(file.loaded.blocks), file.loaded.comparisons
        known = self._known.get(file.loaded.file)
        if known is None or (len(known.reached), len(known.outcomes)) != (blocks, count):
            return Known(bytes(blocks), bytes(count), [math.inf] * count)
        return known

    def _take_blocks(self, file: _File) -> None:
        reached = self._known_of(file).reached
        self._reached[file.first_block : file.first_block + len(reached)] = reached

    def _take_comparisons(self, file: _File) -> None:
        known, count = self._known_of(file), file.loaded.comparisons
        span = slice(file.first_comparison, file.first_comparison + count)
        self._outcomes[span], self._distances[span] = known.outcomes, known.distances
        self._open[span] = bytes(x != BOTH_OUTCOMES for x in known.outcomes)
        self._measures[span] = [0] * count

    def new_blocks(self) -> list[tuple[str, int]]:
        """Those that have run since this was last asked, and never before."""
        if self._reached == self._seen:
            return []
        changes = int.from_bytes(self._reached) ^ int.from_bytes(self._seen)
        self._seen = bytes(self._reached)
        firsts = [file.first_block for file in self._files]
        found = []
        for change in re.finditer(b"\x01", changes.to_bytes(len(self._seen))):
            file = self._files[bisect.bisect_right(firsts, change.start()) - 1]
            found.append((file.loaded.file, change.start() - file.first_block))
        return found

    def approaches(self) -> list[Approach]:
        firsts, found = [file.first_comparison for file in self._files], []
        for number, (first, tick) in self._approaches.copy().items():
            file = self._files[bisect.bisect_right(firsts, number) - 1]
            facts = self._outcomes[number], first, self._distances[number], tick
            found.append(Approach(file.loaded.file, number - file.first_comparison, *facts))
        return found

    # What rewritten code calls

    def _compare(self, number: int, left: Any, right: Any) -> Any:
        result = self._operators[number](left, right)
        self._measures[number] += 1
        if self._measures[number] > _MOST_MEASURES:
            self._open[number] = 0
        elif type(left) in _NUMBERS and type(right) in _NUMBERS:
            outcomes = self._outcomes[number] | 1 << result
            if outcomes == BOTH_OUTCOMES:
                self._open[number] = 0
            # Python's integers may be too large for a float.
            distance = min(abs(left - right), 1e300) if abs(left) < 1e300 > abs(right) else 1e300
            if distance < self._distances[number] or outcomes != self._outcomes[number]:
                self._outcomes[number], self._distances[number] = outcomes, float(distance)
                self._approaches.setdefault(number, [float(distance), 0])[1] = self.tick
        return result

    def _note_keys(self, value: Any) -> Any:
        if type(value) is int:
            self.key_codes.add(value)
        elif type(value) in (tuple, list, set, frozenset, dict) and len(value) <= _MOST_KEYS:
            self.key_codes.update(x for x in value if type(x) is int)
        return value

    def _note_target(self, rect: Any) -> Any:
        if len(self.targets) < _MOST_TARGETS and is_vector(type(rect)):
            with contextlib.suppress(ValueError, OverflowError):  # It may hold an infinity.
                x, y, width, height = map(int, rect)
                self.targets.add((x, y, width, height))
        return rect
