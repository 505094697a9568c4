"""Says whether a tape itself shows the value that an expression has in a replay of it."""

from __future__ import annotations

import ast
from types import CodeType

from ..._core.evaluation.bindings import Bindings
from ..._core.evaluation.expressions import Expression, Scope, compile_tree, is_missing_name
from ..._engines.registry import RECORDED_PACKAGES
from ..._protocol.errors import DebugError
from ..._values.shapes import full_name, is_vector
from ..checks.sample import path_of_global
from ..game_tape import GameTape


class TapedValues:
    """The values that a tape shows: a checked variable, its length or part, or a comparison."""

    def __init__(self, tape: GameTape, bindings: Bindings) -> None:
        self._tape = tape
        self._bindings = bindings
        self._parts: dict[ast.expr, CodeType] = {}

    def holds(self, scope: Scope, expression: Expression) -> bool:
        """Ask at a sync point. A variable that the game has yet to make counts as shown."""
        try:
            return self._holds(scope, expression.tree)
        except DebugError as error:
            return is_missing_name(error)

    def _holds(self, scope: Scope, tree: ast.expr) -> bool:
        match tree:
            case ast.Compare(left, _, [ast.Constant() | ast.UnaryOp(_, ast.Constant())]):
                return self._holds(scope, left)
            case ast.Call(ast.Name("len"), [sized], []) if path := self._path_of(sized):
                path = f"len({path})"
                return self._tape.is_on_tape(path, self._value(scope, tree)) or self._holds(
                    scope, sized
                )
        if (path := self._path_of(tree)) is None:
            return False
        if self._tape.is_on_tape(path, self._value(scope, tree)):
            return True
        if isinstance(tree, ast.Attribute):
            cls = type(self._value(scope, tree.value))
            if not (is_vector(cls) and full_name(cls).startswith(RECORDED_PACKAGES)):
                return False
        return isinstance(tree, ast.Attribute | ast.Subscript) and self._holds(scope, tree.value)

    def _path_of(self, tree: ast.expr) -> str | None:
        """As a check would name it, if it is a variable or a fixed way into one."""
        match tree:
            case ast.Name(name):
                bound = self._bindings.get(name)
                return path_of_global(bound.owner, name) if bound and not bound.file else name
            case ast.Attribute(owner, name) if path := self._path_of(owner):
                return f"{path}.{name}"
            case ast.Subscript(owner, ast.Constant(key)) if path := self._path_of(owner):
                return f"{path}[{key!r}]"
        return None

    def _value(self, scope: Scope, tree: ast.expr) -> object:
        if (code := self._parts.get(tree)) is None:
            code = self._parts[tree] = compile_tree(tree)
        return scope.run(code)
