"""Writes the files that are derived from others: `python tests/generate.py`.

- The tables of docs/protocol.md come from the table of operations and their results.
- docs/api.md comes from the public signatures and docstrings, by api_reference.py.
- crafter_debug/_client/async_methods.py comes from the methods of `Client`.
- crafter_debug/_inspector/page/results.d.ts comes from the result types.

Tests fail while one of them is out of date.
"""

import ast
import inspect
import itertools
import subprocess
import sys
import types
import typing

import api_reference
import msgspec
from support import ROOT

from crafter_debug._protocol import results as declared
from crafter_debug._protocol.operations import OPERATIONS

ADVICE = "run: python tests/generate.py"
PROTOCOL = ROOT / "docs/protocol.md"
API = ROOT / "docs/api.md"
CLIENT = ROOT / "crafter_debug/_client/client.py"
PAGE_TYPES = ROOT / "crafter_debug/_inspector/page/results.d.ts"
ASYNC_METHODS = CLIENT.with_name("async_methods.py")


# docs/protocol.md


def parameter(name, default):
    if default is inspect.Parameter.empty:
        return f"**`{name}`**"
    return f"`{name}`" if default in (None, msgspec.UNSET) else f"`{name}={default!r}`"


def doc_of(kind):
    return " ".join(inspect.getdoc(kind).split())


def operations():
    import surface  # Only now: it loads async_methods.py, which may have had to be written first.

    yield from [
        "| Operation | Parameters (bold: required) | Answered | Does |",
        "|---|---|---|---|",
    ]
    for name, kind in OPERATIONS.items():
        parameters = ", ".join(parameter(*each) for each in surface.defaults_of(kind).items())
        yield f"| `{name}` | {parameters} | {kind.lane.value} | {doc_of(kind)} |"


def in_words(hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        return f"[{hint.__name__}](#{hint.__name__.lower()})"
    if origin is typing.Literal:
        return ", ".join(f'`"{word}"`' for word in parts)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(in_words, parts))
    if origin in (list, dict):
        return f"{'list' if origin is list else 'map'} of {in_words(parts[-1])}"
    return {typing.Any: "any value", types.NoneType: "None"}.get(hint) or hint.__name__


def results():
    yield from ["| Operations | Result | Items |", "|---|---|---|"]
    alike = {}
    for name, kind in OPERATIONS.items():
        alike.setdefault((kind.result, kind.items), []).append(f"`{name}`")
    for hints, names in alike.items():
        result, items = ("" if hint is None else in_words(hint) for hint in hints)
        yield f"| {', '.join(names)} | {result} | {items} |"


def comments_on_keys():
    """The `#:` comment above each key, by class and key. A class has those of its bases too."""
    source = inspect.getsource(declared)
    lines, found = source.splitlines(), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef):
            found[node.name] = comments = dict(found.get(node.bases[0].id, {}))
            for key in node.body[1:] if ast.get_docstring(node) else node.body:
                above = (line.strip() for line in reversed(lines[: key.lineno - 1]))
                comment = [*itertools.takewhile(lambda line: line.startswith("#: "), above)]
                comments[key.target.id] = " ".join(line[3:] for line in reversed(comment))
    return found


def result_types():
    comments = comments_on_keys()
    for name in declared.__all__:
        kind = getattr(declared, name)
        yield from ["", f"### {name}", "", doc_of(kind), ""]
        yield from ["| Key | Type | Notes |", "|---|---|---|"]
        hints = typing.get_type_hints(kind)
        for key in sorted(hints, key=lambda key: key in kind.__optional_keys__):
            optional = " (optional)" * (key in kind.__optional_keys__)
            yield f"| `{key}`{optional} | {in_words(hints[key])} | {comments[name][key]} |"


def protocol_page():
    page = PROTOCOL.read_text()
    for table in (operations, results, result_types):
        before, start, rest = page.partition(f"<!-- {table.__name__} -->")
        page = "\n".join([before + start, *table(), rest[rest.index("<!-- end -->") :]])
    return page


# The result types, for the inspector's page

_IN_TYPESCRIPT = {int: "number", float: "number", str: "string", bool: "boolean"}
_IN_TYPESCRIPT |= {typing.Any: "unknown", types.NoneType: "null", bytes: "{ base64: string }"}


def in_typescript(hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return " | ".join(f'"{word}"' for word in parts)
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(in_typescript, parts))
    if origin in (list, dict):
        return f"{'Array<' if origin is list else 'Record<string, '}{in_typescript(parts[-1])}>"
    return _IN_TYPESCRIPT.get(hint) or hint.__name__


def page_types():
    lines = ["// Generated from results.py by `python tests/generate.py`. Do not edit."]
    for name in declared.__all__:
        kind = getattr(declared, name)
        lines += ["", f"interface {name} {{"]
        for key, hint in typing.get_type_hints(kind).items():
            lines.append(f"  {key}{'?' * (key in kind.__optional_keys__)}: {in_typescript(hint)};")
        lines.append("}")
    return "\n".join(lines) + "\n"


# AsyncClient's methods

_HEAD = '''"""The methods of `Client`, for `AsyncClient`.

Generated from client.py by `python tests/generate.py`. Do not edit.
"""

# mypy: disable-error-code="no-any-return"

{imports}
import abc
from collections.abc import AsyncGenerator

class AsyncMethods(abc.ABC):
    """One typed method for each operation, over four ways to reach the host."""

'''
#: What each client implements in its own way.
_AWAITED = ("request", "_ask", "_exchange")
_STREAM = "_stream"


class _Awaiting(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        is_request = ast.unparse(node.func) in [f"self.{name}" for name in _AWAITED]
        return ast.Await(node) if is_request else node


def as_async(method):
    """A method that returns an iterator returns an async generator, and any other is awaited."""
    if method.name in (*_AWAITED, _STREAM):
        method.decorator_list = [ast.parse("abc.abstractmethod", mode="eval").body]
        method.body = [ast.Expr(ast.Constant(...))]
    if ast.unparse(method.returns).startswith("Iterator["):
        item = ast.unparse(method.returns.slice)
        method.returns = ast.parse(f"AsyncGenerator[{item}, None]", mode="eval").body
        return method
    return ast.AsyncFunctionDef(**vars(_Awaiting().visit(method)))


def async_methods():
    """The module's source, not yet formatted, and with imports that it does not need."""
    body = ast.parse(CLIENT.read_text()).body
    imports = [ast.unparse(x) for x in body if isinstance(x, ast.Import | ast.ImportFrom)]
    head = _HEAD.format(imports="\n".join(imports))
    [client] = [x for x in body if isinstance(x, ast.ClassDef) and x.name == "Client"]
    client.body = [
        as_async(x)
        for x in client.body
        if isinstance(x, ast.FunctionDef) and x.name != "close" and not x.name.startswith("__")
    ]
    return head + ast.unparse(client).partition("\n")[2]


def write_async_methods():
    ASYNC_METHODS.write_text(async_methods())
    for words in (["check", "--fix-only", "--select", "F401,I"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *words, "--quiet", ASYNC_METHODS], check=True)


if __name__ == "__main__":
    write_async_methods()
    PROTOCOL.write_text(protocol_page())
    PAGE_TYPES.write_text(page_types())
    API.write_text(api_reference.page())
