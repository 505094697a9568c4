"""Finds the edits to a module's and its classes' own statements, which a reload never runs."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .outline import Function, shape


class Statement(NamedTuple):
    """A statement that has been added, changed or removed."""

    #: What it assigns to or defines, with the classes around it. Empty if it has no such name.
    name: str
    #: In the new text, or in the old if it has been removed.
    line: int
    is_removed: bool


def edited(
    old: list[ast.stmt], new: list[ast.stmt], classes: tuple[str, ...] = ()
) -> Iterator[Statement]:
    before, after = list(filter(_does_something, old)), list(filter(_does_something, new))
    matcher = difflib.SequenceMatcher(None, [*map(_head, before)], [*map(_head, after)], False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        gone, come = before[start:end], after[new_start:new_end]
        if tag == "equal":
            for was, now in zip(gone, come, strict=True):
                if isinstance(was, ast.ClassDef) and isinstance(now, ast.ClassDef):
                    yield from edited(was.body, now.body, (*classes, now.name))
            continue
        names = [_name(x, classes) for x in come]
        yield from (Statement(name, x.lineno, False) for name, x in zip(names, come, strict=True))
        for each in gone:
            if (name := _name(each, classes)) in names:
                names.remove(name)  # It is the one that has changed.
            else:
                yield Statement(name, each.lineno, True)


def _does_something(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return not (is_docstring or isinstance(node, Function | ast.Pass))


def _head(node: ast.stmt) -> Hashable:
    if isinstance(node, ast.ClassDef):
        return shape([part for name, part in ast.iter_fields(node) if name != "body"])
    return shape(node)


def _name(node: ast.stmt, classes: tuple[str, ...]) -> str:
    match node:
        case (
            ast.ClassDef(name=name)
            | ast.Assign(targets=[ast.Name(id=name)])
            | ast.AnnAssign(target=ast.Name(id=name))
        ):
            return ".".join([*classes, name])
    return ""
