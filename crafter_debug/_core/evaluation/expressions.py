"""Compiles and evaluates the Python that clients send. Only the owning thread does."""

from __future__ import annotations

import ast
import builtins
import dis
import functools
import re
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..._platform.code_origin import EXPRESSION_FILE
from ..._protocol import syntax
from ..._protocol.errors import DebugError, did_you_mean, near_names, shorten
from ..._values.shapes import Kind, class_attributes, shape_of
from ..._values.snapshots import error_value, snapshot
from ..user_code import Failure, failure_of, is_from_signal, run_app
from .bindings import Bindings
from .name_resolver import NameResolver
from .unknown_names import unknown_name, with_paths


class Expression(NamedTuple):
    text: str
    tree: ast.expr
    code: CodeType


def parse(text: str, mode: str, advice: str = "") -> Any:
    try:
        tree: Any = syntax.parse(text, EXPRESSION_FILE, mode)
        compile(tree, EXPRESSION_FILE, mode)  # Some syntax errors only show here.
    except SyntaxError as error:
        line = shorten((error.text or text).strip())
        raise Failure("bad_request", f"Cannot read {line!r}: {error.msg}.{advice}") from None
    except (ValueError, RecursionError, MemoryError):
        raise Failure(
            "bad_request", f"Cannot read {shorten(text)!r}: it nests too deeply or is not text."
        ) from None
    return tree


def compile_tree(tree: ast.expr) -> CodeType:
    whole = ast.fix_missing_locations(ast.Expression(tree))
    return compile(whole, EXPRESSION_FILE, "eval", dont_inherit=True)


@functools.lru_cache(maxsize=512)
def _compile(text: str, source: str) -> Expression:
    assigns = re.search(r"(?<![=<>!:])=(?!=)", source)
    advice = " Compare with ==; assign with `set`." if assigns else " Give one Python expression."
    tree = parse(source, "eval", advice).body
    return Expression(text, tree, compile_tree(tree))


def compile_expression(text: str, names: NameResolver) -> Expression:
    source = text.strip()
    if source in names.registry.names:
        # A watch may be called "frame time" or "player.x", which no parser takes for one name.
        return _named(text, source)
    return _compile(text, source)


@functools.lru_cache(maxsize=512)
def _named(text: str, name: str) -> Expression:
    tree = ast.Name(name, ast.Load())
    return Expression(text, tree, compile_tree(tree))


class Batch:
    """Several expressions as one function of the names in them, which is as fast as Python gets."""

    def __init__(self, expressions: list[Expression]) -> None:
        body = ast.Tuple([each.tree for each in expressions], ast.Load())
        self.names = sorted(_globals_in(_function([], body).__code__))
        #: It takes the values of `names`.
        self.function = _function(self.names, body)

    def values(self, scope: Scope) -> tuple[Any, ...]:
        """Raises if any of them does. `Scope.run` can say why."""
        arguments = map(scope.value_of, self.names)
        values: tuple[Any, ...] = run_app(lambda: self.function(*arguments))
        return values


def _function(parameters: list[str], body: ast.expr) -> Any:
    signature = ast.arguments([], [*map(ast.arg, parameters)], None, [], [], None, [])
    return eval(compile_tree(ast.Lambda(signature, body)), {})


def _globals_in(code: CodeType) -> set[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    return names.union(*(_globals_in(each) for each in code.co_consts if type(each) is CodeType))


class Scope(dict[str, Any]):
    """The names as they stand at one moment. Each is looked up once, when first used.

    It serves as the globals, not the locals, or a generator expression could not see it.
    """

    def __init__(self, names: NameResolver, bindings: Bindings | None = None) -> None:
        dict.__setitem__(self, "__builtins__", builtins)
        self._names = names
        self._bindings = bindings
        self._bound_before = len(bindings) if bindings else 0
        self._frames: list[FrameType] | None = None
        self._missing: str | None = None

    def bound_by(self, bindings: Bindings) -> Scope:
        """The same moment, for an expression whose names keep their meaning between ticks."""
        scope = Scope(self._names, bindings)
        scope._frames = self._stack()
        return scope

    def __missing__(self, name: str) -> Any:
        value = self[name] = self._look_up(name)
        return value

    def value_of(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            return getattr(builtins, name)

    def _look_up(self, name: str) -> Any:
        try:
            return self._names.read(name, self._stack, self._bindings)
        except KeyError:
            self._missing = name
            raise

    def _stack(self) -> list[FrameType]:
        if self._frames is None:
            self._frames = self._names.frames()
        return self._frames

    def run(self, code: CodeType) -> Any:
        try:
            return eval(code, self)
        except BaseException as error:
            self._unbind(code)
            if type(error) is Failure or is_from_signal(error):
                raise
            raise self._explain(error) from None

    def _unbind(self, code: CodeType) -> None:
        """A name is bound once its expression has worked: `self.hp` may be for a later scene."""
        if self._bindings:
            for name in [*self._bindings][self._bound_before :]:
                if name in code.co_names:
                    del self._bindings[name]

    def holds(self, condition: Expression) -> bool:
        return run_app(bool, self.run(condition.code))

    def look(
        self, expressions: list[Expression], copy: Callable[[object], Any] = snapshot
    ) -> tuple[dict[str, Any], DebugError | None]:
        """Each one's value, with an `error` in place of any that raised; and the first error."""
        values, first = {}, None
        for expression in expressions:
            try:
                values[expression.text] = copy(self.run(expression.code))
            except DebugError as error:
                values[expression.text] = error_value(error)
                first = first or about(expression, error)
        return values, first

    def with_paths(self, error: DebugError) -> DebugError:
        """For an unknown name, searches the game's objects. That is too slow for every tick."""
        return with_paths(error, self._names)

    def _explain(self, error: BaseException) -> Failure:
        if type(error) is NameError and error.name is not None and error.name == self._missing:
            return unknown_name(error.name, self._names)
        if type(error) is AttributeError and type(error.name) is str:
            near = near_names(error.name, _attributes(error.obj))
            return failure_of(error, "." + did_you_mean(near) if near else "")
        return failure_of(error)


def is_missing_name(error: DebugError) -> bool:
    """Whether an expression failed for want of a variable, which a later tick may bring."""
    return error.code == "not_found" and "name" in error.data


def about(expression: Expression, error: DebugError, **data: Any) -> DebugError:
    """`error`, saying which expression it came from."""
    message = f"{shorten(expression.text)}: {error.message}"
    return DebugError(error.code, message, {**error.data, "expr": expression.text, **data})


def _attributes(value: object) -> list[str]:
    shape = shape_of(value)
    named = shape.kind in (Kind.OBJECT, Kind.RECORD, Kind.NAMESPACE)
    names = [*class_attributes(type(value)), *(dict(shape.parts(value)) if named else ())]
    return [name for name in names if type(name) is str and not name.startswith("__")]


class _BuiltinsThenNames(dict[str, Any]):
    """The built-ins, with the game's names behind them.

    A class body reads its globals past `__missing__`, but asks the built-ins properly.
    """

    def __init__(self, look_up: Callable[[str], Any]) -> None:
        super().__init__(vars(builtins), __name__="__main__")
        self._look_up = look_up

    def __missing__(self, name: str) -> Any:
        return self._look_up(name)


class WritingScope(Scope):
    """A scope for statements: each read is fresh, and an assignment goes where the name lives."""

    def __init__(self, names: NameResolver) -> None:
        super().__init__(names)
        dict.__setitem__(self, "__builtins__", _BuiltinsThenNames(self._look_up))

    def __missing__(self, name: str) -> Any:
        return self._look_up(name)

    def _stack(self) -> list[FrameType]:
        return self._names.frames()  # A function made here may outlive this stack.

    def __setitem__(self, name: str, value: Any) -> None:
        self._names.write(name, value)
        self.pop(name, None)

    def __delitem__(self, name: str) -> None:
        self._names.forget(name)

    def run(self, code: CodeType) -> Any:
        before = set(self)
        try:
            return super().run(code)
        finally:
            for name in set(self) - before:  # A `global` statement writes past __setitem__.
                self[name] = dict.__getitem__(self, name)
