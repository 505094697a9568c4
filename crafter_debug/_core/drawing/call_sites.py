"""Reads from a drawing call's source which variables may lead to the object that it draws."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from ..._platform import source_texts
from ..._protocol import syntax

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.Module)
_NOT_POSITIONS = ("source", "surface", "color", "special_flags")
_MOST_SUBSTITUTIONS = 3


class Path(NamedTuple):
    """A variable, and the attributes and items after it, as in `level.enemies[i].rect`."""

    variable: str
    #: An attribute's name, or what stands between brackets.
    steps: tuple[str | ast.expr, ...] = ()


class Mention(NamedTuple):
    """A path in the arguments that say where to draw."""

    path: Path
    #: Whether a coordinate begins with it, as with `enemy.x` in `enemy.x - camera.x`.
    is_first: bool
    #: Whether its variable is that of the loop around the call.
    is_looped: bool
    #: Whether its variable is given a new value on the way to each call.
    is_temporary: bool


class CallSite(NamedTuple):
    """One call in a function's source."""

    positions: tuple[Mention, ...] = ()
    #: The variables of the loop around it.
    looped: tuple[Path, ...] = ()
    #: The paths in its other arguments, such as `sprite.image`.
    others: tuple[Path, ...] = ()
    #: Whether the position comes from the function's own caller.
    is_passed_on: bool = False
    #: All that the function loops over.
    collections: tuple[Path, ...] = ()


class _Source(NamedTuple):
    """A file's syntax tree, as far as it is needed."""

    #: By the line and the column at which each ends, which no two share.
    calls: dict[tuple[int | None, int | None], ast.Call]
    parents: dict[ast.AST, ast.AST]


_sites: dict[tuple[int, int, int], tuple[CodeType, CallSite]] = {}  # Hashing code is slow.


def site_at(code: CodeType, instruction: int, first_position: int) -> CallSite:
    """`first_position` is the number of the first argument that says where to draw."""
    if (known := _sites.get(key := (id(code), instruction, first_position))) is None:
        _, line, _, column = next(itertools.islice(code.co_positions(), instruction // 2, None))
        source = _parse("".join(source_texts.text_of(code) or linecache.getlines(code.co_filename)))
        call = source.calls.get((line, column))
        site = CallSite() if call is None else _Reader(source, call).site(first_position)
        known = _sites[key] = code, site
    return known[1]


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> _Source:
    try:
        nodes = [*ast.walk(syntax.parse(text))]
    except (SyntaxError, ValueError):  # It has been edited since it was loaded.
        nodes = []
    calls = {(x.end_lineno, x.end_col_offset): x for x in nodes if isinstance(x, ast.Call)}
    return _Source(calls, {part: x for x in nodes for part in ast.iter_child_nodes(x)})


def path_of(node: ast.AST) -> Path | None:
    match node:
        case ast.Name(id=name):
            return Path(name)
        case ast.Attribute(value=base, attr=step) | ast.Subscript(value=base, slice=step):
            return (path := path_of(base)) and Path(path.variable, (*path.steps, step))
    return None


def _names_in(nodes: list[ast.expr]) -> list[str]:
    return [x.id for node in nodes for x in ast.walk(node) if isinstance(x, ast.Name)]


def _paths_in(node: ast.AST, is_first: bool = True) -> Iterator[tuple[Path, bool]]:
    """Each with whether a coordinate begins with it."""
    if (path := path_of(node)) is not None:
        yield path, is_first
        return
    parts = [*ast.iter_child_nodes(node)]
    leading = parts
    if isinstance(node, ast.BinOp):
        leading = [node.right if isinstance(node.left, ast.Constant) else node.left]
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        # The position is the sprite's in `sprite.rect.move(by)` and `sprite.place()`, and also in
        # `camera.apply(sprite)`.
        receiver = node.func.value
        is_moved = not node.args or "rect" in ast.unparse(receiver).lower().rpartition(".")[2]
        parts = [receiver, *node.args, *node.keywords]
        leading = parts[:1] if is_moved and not node.keywords else parts[1:]
    for part in parts:
        yield from _paths_in(part, is_first and part in leading)


class _Reader:
    """Reads one call, with the function and the loop around it."""

    def __init__(self, source: _Source, call: ast.Call) -> None:
        self._call = call
        around: list[ast.AST] = [call]
        while not isinstance(around[-1], _FUNCTIONS):
            around.append(source.parents[around[-1]])
        self._function = function = around[-1]
        loop = next((x for x in around if isinstance(x, (ast.For, *_COMPREHENSIONS))), None)
        if isinstance(loop, ast.For):
            self._looped = _names_in([loop.target])
        else:
            self._looped = _names_in([x.target for x in getattr(loop, "generators", [])][::-1])
        repeated = next((x for x in around if isinstance(x, ast.For | ast.While)), function)
        self._assigned = dict(self._assignments_in(repeated))
        signature = getattr(function, "args", None)
        arguments = ast.walk(signature) if signature else ()
        self._parameters = {x.arg for x in arguments if isinstance(x, ast.arg)} - {"self"}

    def _assignments_in(self, block: ast.AST) -> Iterator[tuple[str, ast.expr]]:
        """Those before the call, in the order of their lines."""
        found = [x for x in ast.walk(block) if isinstance(x, ast.Assign | ast.AnnAssign)]
        for node in sorted(found, key=lambda x: x.lineno):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                parts = target.elts if isinstance(target, ast.Tuple) else [target]
                if node.value is not None and node.lineno <= self._call.lineno:
                    yield from ((x.id, node.value) for x in parts if isinstance(x, ast.Name))

    def _mentions(self, node: ast.AST, is_first: bool, depth: int = 0) -> Iterator[Mention]:
        for path, leads in _paths_in(node, is_first):
            value = self._assigned.get(path.variable)
            yield Mention(path, leads, path.variable in self._looped, value is not None)
            if value is not None and depth < _MOST_SUBSTITUTIONS:
                yield from self._mentions(value, leads, depth + 1)

    def site(self, first_position: int) -> CallSite:
        call = self._call
        named = [x.value for x in call.keywords if x.arg not in _NOT_POSITIONS]
        where = [*call.args[first_position:], *named]
        positions = [mention for node in where for mention in self._mentions(node, True)]
        others = [x for x in [*call.args, *(x.value for x in call.keywords)] if x not in where]
        loops = [x for x in ast.walk(self._function) if isinstance(x, ast.For | ast.comprehension)]
        return CallSite(
            tuple(positions),
            tuple(map(Path, self._looped)),
            tuple(path for node in others for path, _ in _paths_in(node)),
            any(x.is_first and x.path.variable in self._parameters for x in positions),
            tuple(path for loop in loops for path, _ in _paths_in(loop.iter)),
        )
