"""One text of a file, taken apart into its functions, and how two texts' functions correspond."""

from __future__ import annotations

import ast
import dis
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from importlib.util import decode_source
from types import CodeType

from ..._protocol import syntax

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
LAMBDA = "<lambda>"
_LOOPS = (ast.While, ast.For, ast.AsyncFor, ast.GeneratorExp)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def shape(node: object) -> Hashable:
    """What a piece of syntax says, wherever it stands. Of a function in it, only the name."""
    if isinstance(node, list):
        return tuple(map(shape, node))
    if isinstance(node, Function):
        return getattr(node, "name", LAMBDA)
    if isinstance(node, ast.AST):
        return type(node), *(shape(part) for _, part in ast.iter_fields(node))
    return repr(node)  # 1, 1.0 and True are equal, and are not the same.


@dataclass(eq=False)
class Definition:
    """A `def` or a `lambda`."""

    node: Function
    #: The function that it is in, if any, and the classes between the two.
    parent: Definition | None
    classes: tuple[str, ...]
    #: Tells it from others of its name: a `def`'s decorators, or the statement around a `lambda`.
    setting: Hashable
    #: Whether one run of the code around it may come to it again and again.
    is_repeated: bool
    #: Whether it stands directly in the module or its classes, and not under an `if`, say.
    is_plain: bool
    children: list[Definition] = field(default_factory=list)
    #: None if the compiler has found that it is never reached.
    code: CodeType | None = None

    def __post_init__(self) -> None:
        self.name: str = getattr(self.node, "name", LAMBDA)
        self.path: tuple[str, ...] = (
            *(self.parent.path if self.parent else ()),
            *self.classes,
            self.name,
        )
        self.decorators: list[ast.expr] = getattr(self.node, "decorator_list", [])
        self.line = min(x.lineno for x in [self.node, *self.decorators])
        #: All that it says, but for the functions in it.
        self.shape = shape([type(self.node), *(part for _, part in ast.iter_fields(self.node))])

    def walk(self) -> Iterator[Definition]:
        yield self
        for child in self.children:
            yield from child.walk()


class Outline:
    """The syntax, the code and the definitions of one text. Making one raises SyntaxError."""

    def __init__(self, file: str, source: bytes) -> None:
        self.source = source
        self.text = decode_source(source)
        with warnings.catch_warnings(action="ignore"):
            self.tree = syntax.parse(self.text, file)
            self.code = compile(self.text, file, "exec", dont_inherit=True)
        #: Those that are in no function.
        self.outermost: list[Definition] = []
        for statement in self.tree.body:
            self._collect(statement, None, (), statement, is_repeated=False, is_plain=True)
        self.definitions = [each for outer in self.outermost for each in outer.walk()]
        self.codes = set(codes_in(self.code))
        #: Code that is equal finds its definition here, whoever has compiled it.
        self.by_code: dict[CodeType, Definition] = {}
        self._find_codes()

    def _collect(
        self,
        node: ast.AST,
        parent: Definition | None,
        classes: tuple[str, ...],
        statement: ast.AST,
        *,
        is_repeated: bool,
        is_plain: bool,
    ) -> None:
        statement = node if isinstance(node, ast.stmt) else statement
        made = None
        if isinstance(node, Function):
            around = [x for name, x in ast.iter_fields(statement) if name not in _BLOCKS]
            setting = shape(getattr(node, "decorator_list", around))
            made = Definition(node, parent, classes, setting, is_repeated, is_plain)
            (parent.children if parent else self.outermost).append(made)
        is_repeated = is_repeated or isinstance(node, _LOOPS)
        for name, value in ast.iter_fields(node):
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, ast.AST):
                    continue
                if name == "body" and made is not None:
                    self._collect(part, made, (), statement, is_repeated=False, is_plain=False)
                    continue
                inner = (node.name,) if name == "body" and isinstance(node, ast.ClassDef) else ()
                self._collect(
                    part,
                    parent,
                    classes + inner,
                    statement,
                    is_repeated=is_repeated,
                    is_plain=is_plain and bool(inner),
                )

    def _find_codes(self) -> None:
        named = {(x.name, x.line): x for x in self.definitions if x.name != LAMBDA}
        lambdas = {(x.line, x.node.col_offset): x for x in self.definitions if x.name == LAMBDA}
        for code in codes_in(self.code):
            if (found := named.get((code.co_name, code.co_firstlineno))) is not None:
                found.code = code
            for place, made in _lambdas_made_by(code):
                if place in lambdas:
                    lambdas[place].code = made
        sharers = defaultdict(list)
        for each in self.definitions:
            if each.code is not None:
                sharers[each.code].append(each)
        # Like lambdas on one line may share their code, and then cannot be told apart.
        self.by_code = {code: found[0] for code, found in sharers.items() if len(found) == 1}


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """`code`, and all that is nested in it."""
    yield code
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from codes_in(part)


def _lambdas_made_by(code: CodeType) -> Iterator[tuple[tuple[int, int], CodeType]]:
    """Each with its line and column, which only the instruction that loads it knows."""
    if any(isinstance(x, CodeType) and x.co_name == LAMBDA for x in code.co_consts):
        for each in dis.get_instructions(code):
            made, at = each.argval, each.positions
            is_lambda = isinstance(made, CodeType) and made.co_name == LAMBDA
            if is_lambda and at and at.lineno and at.col_offset is not None:
                yield (at.lineno, at.col_offset), made


def successors(old: list[Definition], new: list[Definition]) -> dict[Definition, Definition]:
    """What each old definition, and each in it, has become. One that is in doubt is left out."""
    found: dict[Definition, Definition] = {}
    likenesses: list[Callable[[Definition], Hashable]] = [
        lambda x: x.setting,
        lambda x: x.shape,
        lambda x: x if x.name == LAMBDA else None,
    ]
    for likeness in likenesses:
        groups: dict[Hashable, tuple[list[Definition], ...]] = defaultdict(lambda: ([], []))
        for side, definitions in enumerate((old, new)):
            for each in definitions:
                groups[each.path, likeness(each)][side].append(each)
        for before, after in groups.values():
            if len(before) == len(after):
                found.update(zip(before, after, strict=True))
        taken = set(found.values())
        old, new = [x for x in old if x not in found], [x for x in new if x not in taken]
    for was, now in list(found.items()):
        found |= successors(was.children, now.children)
    return found
