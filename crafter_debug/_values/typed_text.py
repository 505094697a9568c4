"""Reads values as people type them in a shell. Each function raises ValueError to refuse."""

from __future__ import annotations

import json
import re
from typing import Any

from .._protocol import syntax

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(
    r"""(?:^|(?<=[\s,(\[{:]))(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|[^,()\[\]{}\s:]+|.""",
    re.DOTALL,
)


def number(text: str) -> int | float:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    for base in (10, 0):
        try:
            return int(text, base)
        except ValueError:
            continue
    return float(text)


def truth(text: str) -> bool:
    if (word := text.strip().lower()) not in _TRUTHS:
        raise ValueError(text)
    return _TRUTHS[word]


def is_none(text: str) -> bool:
    return text.strip().lower() in ("none", "null")


def literal(text: str) -> Any:
    """What `text` spells in Python or JSON; or, if it spells nothing, the text."""
    source = text.strip().replace("\N{MINUS SIGN}", "-", text.strip().startswith("\N{MINUS SIGN}"))
    if source.lower() in _WORDS:
        return _WORDS[source.lower()]
    if not re.fullmatch(r"""[-+.\d][-+.,\s\da-fA-F_xob]*|[(\[{"'].*""", source, re.DOTALL):
        return text
    for read in (json.loads, syntax.literal):
        try:
            value = read(source)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return text if value is ... else value
    return text


def is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\""


def items(text: str) -> list[str]:
    """The items of `a,b`, `[a, b]` or `(a, b)`, each still as typed."""
    text = text.strip()
    parts = _split(text)
    if len(parts) == 1 and text[0] in _BRACKETS and text[-1] == _BRACKETS[text[0]]:
        return _split(text[1:-1])
    return parts


def _split(text: str) -> list[str]:
    parts: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token in _BRACKETS) - (token in _BRACKETS.values())
        if token == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    if depth:
        raise ValueError(text)
    texts = ["".join(part).strip() for part in parts]
    return texts if texts[-1] else texts[:-1]
