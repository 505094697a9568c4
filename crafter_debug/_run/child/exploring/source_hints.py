"""Reads from a game's source which keys it may use, and whether it uses the mouse."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator

from ...._plans.keys import keys_of
from ...._protocol.errors import DebugError

_MOUSE = re.compile(
    r"MOUSE(BUTTON|MOTION)|mouse\.get_(pos|pressed|rel|just)|on_mouse_|(get|is)_mouse_|(Get|Is)Mouse"
)
_TEXT = re.compile(r"\.unicode\b|TEXTINPUT|on_text\b|get_char_pressed")
_TYPED = ("a", "1", "space", "backspace", "return")
_KEY_TABLES = ("key", "keys", "keyboard", "Key", "KeyboardKey")


def uses_mouse(text: str) -> bool:
    return _MOUSE.search(text) is not None


def keys_in(tree: ast.AST, text: str) -> list[str]:
    found = [*_TYPED] if _TEXT.search(text) else []
    for name in dict.fromkeys(x for node in ast.walk(tree) for x in _spellings(node)):
        with contextlib.suppress(DebugError):
            found += keys_of(name)
    return [*dict.fromkeys(found)]


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and for `a.c()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def key_named_by(node: ast.AST) -> str | None:
    """As in `K_LEFT`, `KEY_LEFT`, `key.LEFT` and `keyboard.left`."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    if re.match(r"(K|KEY|KMOD|MOD)_", name := last_name(node)):
        return name.partition("_")[2]
    return (
        name if isinstance(node, ast.Attribute) and last_name(node.value) in _KEY_TABLES else None
    )


def _spellings(node: ast.AST) -> Iterator[str]:
    if (name := key_named_by(node)) is not None:
        yield name
    is_typed = isinstance(node, ast.Compare) and re.search("unicode|text|char", ast.unparse(node))
    if is_typed or (isinstance(node, ast.Call) and last_name(node) in ("ord", "key_code")):
        constants = (x.value for x in ast.walk(node) if isinstance(x, ast.Constant))
        yield from (x for x in constants if type(x) is str and (len(x) == 1 or not is_typed))
