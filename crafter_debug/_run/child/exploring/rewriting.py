"""Rewrites a game's code so that it tells what it reaches. Its lines keep their numbers.

    if hp < 0:          if (compare(7, hp, 0) if open[7] else hp < 0):
        die()               reached[12] = 1
                            die()

That costs a fraction of a trace function, and works in the same way on every version of Python.
"""

from __future__ import annotations

import ast
import copy
import operator
import re
from collections.abc import Callable
from typing import Any

from .source_hints import key_named_by, last_name

#: The built-in names through which rewritten code reaches `Probes`.
REACHED, OPEN = "__crafter_debug_reached__", "__crafter_debug_open__"
COMPARE, KEYS = "__crafter_debug_compare__", "__crafter_debug_keys__"
TARGET = "__crafter_debug_target__"

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_BRANCHING = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.TryStar, ast.With, ast.Match)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_A_KEY = re.compile(r"(?i)_?(key|symbol|key_?code)")
_KEY_STATES = re.compile(r"(?i)key|press|held")
_KEY_QUERY = re.compile(r"(?i)is_?key_?(down|up|pressed|released)")


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), [*arguments], []), arguments[-1])


def _item(name: str, number: int, context: ast.expr_context) -> ast.Subscript:
    return ast.Subscript(ast.Name(name, ast.Load()), ast.Constant(number), context)


def _is_key(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and bool(_A_KEY.fullmatch(last_name(node)))


def _noting_keys(node: ast.expr) -> ast.expr:
    is_plain = key_named_by(node) or isinstance(node, ast.Slice | ast.Tuple | ast.Starred)
    return node if is_plain else _call(KEYS, node)


def _is_preamble(statement: ast.stmt) -> bool:
    """A docstring and an import from `__future__` must come first."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


class Rewriter(ast.NodeTransformer):
    """Rewrites one file. Its blocks and comparisons are numbered on from those of earlier files."""

    def __init__(self, first_block: int, first_comparison: int) -> None:
        self._first_block, self._first_comparison = first_block, first_comparison
        self._names: list[str] = []
        self._scope_lines = [0]
        self.blocks: list[list[int]] = []
        self.scopes: list[int] = []
        self.operators: list[Callable[[Any, Any], Any]] = []
        self.functions: list[tuple[str, int, int]] = []

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _SCOPES):
            self._names.append(node.name)
            self._scope_lines.append(node.lineno)
        super().generic_visit(node)
        if isinstance(node, ast.If | ast.While | ast.IfExp | ast.Assert):
            node.test = self.measuring(node.test)
        first = len(self.blocks)
        for field, statements in ast.iter_fields(node):
            if type(statements) is list and statements and isinstance(statements[0], ast.stmt):
                setattr(node, field, self._marking(statements))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and len(self.blocks) > first:
            self.functions.append((".".join(self._names), node.lineno, first))
        if isinstance(node, _SCOPES):
            self._names.pop()
            self._scope_lines.pop()
        return node

    def _marking(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        marked: list[ast.stmt] = []
        is_in_block = False
        for statement in statements:
            if not is_in_block and not _is_preamble(statement):
                place = _item(REACHED, self._first_block + len(self.blocks), ast.Store())
                marked.append(ast.copy_location(ast.Assign([place], ast.Constant(1)), statement))
                self.blocks.append([])
                self.scopes.append(self._scope_lines[-1])
                is_in_block = True
            if is_in_block:
                self.blocks[-1].append(statement.lineno)
            marked.append(statement)
            is_in_block &= not isinstance(statement, _BRANCHING)
        return marked

    def measuring(self, test: ast.expr) -> ast.expr:
        """The test, whose comparisons tell how near they are to their other outcome."""
        match test:
            case ast.BoolOp(op, values):
                return ast.copy_location(ast.BoolOp(op, [*map(self.measuring, values)]), test)
            case ast.UnaryOp(op=ast.Not()):
                test.operand = self.measuring(test.operand)
            case ast.Compare(ops=[first, second], comparators=[ast.Name() as middle, last]):
                halves: list[ast.expr] = [
                    ast.copy_location(ast.Compare(test.left, [first], [middle]), test),
                    ast.copy_location(ast.Compare(middle, [second], [last]), test),
                ]
                return self.measuring(ast.copy_location(ast.BoolOp(ast.And(), halves), test))
            case ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
                is_text = any(type(getattr(x, "value", 0)) is str for x in (left, right))
                if not (is_text or _is_key(left) or _is_key(right) or last_name(left) == "type"):
                    number = self._first_comparison + len(self.operators)
                    self.operators.append(_OPERATORS[type(sign)])
                    measured = _call(COMPARE, ast.Constant(number), *copy.deepcopy((left, right)))
                    is_open = _item(OPEN, number, ast.Load())
                    return ast.copy_location(ast.IfExp(is_open, measured, test), test)
        return test

    # A game whose keys come from a file names none in its source. It shows them as it runs.

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if _is_key(node.left):
            node.comparators[0] = _noting_keys(node.comparators[0])
        elif _is_key(node.comparators[0]):
            noting = ast.Compare(_noting_keys(node.left), node.ops, node.comparators)
            return ast.copy_location(noting, node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if _KEY_STATES.search(last_name(node.value)):
            node.slice = _noting_keys(node.slice)
        if _is_key(node.slice):
            node.value = _noting_keys(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name, first = last_name(node), node.args[0] if node.args else None
        if first is not None and _KEY_QUERY.fullmatch(name):
            node.args[0] = _noting_keys(first)
        elif first is not None and isinstance(node.func, ast.Attribute):
            if name == "get" and _is_key(first):
                node.func.value = _noting_keys(node.func.value)
            elif name == "collidepoint":
                node.func.value = _call(TARGET, node.func.value)
        return node
