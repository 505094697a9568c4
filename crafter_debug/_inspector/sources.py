"""The game's own source, in colours. No other file reaches the page."""

from __future__ import annotations

from typing import Any

import trio
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from .._protocol.errors import DebugError, shorten
from .host_link import Asking

#: The first that a token is a kind of gives its colour.
_LOOKS = {
    Comment: "comment",
    String.Doc: "comment",
    String: "string",
    Number: "number",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "name",
    Name.Class: "name",
    Name.Decorator: "name",
    Name.Builtin: "builtin",
}


async def files(host: Asking) -> list[str]:
    return sorted({module["file"] for module in await host.ask("modules") if module["app"]})


async def source(host: Asking, file: str) -> list[list[list[str]]]:
    """Its lines, each as a list of pairs of a look and a text."""
    if file not in await files(host):
        message = f"{shorten(file, 200)} is not one of the game's own files, so it is not shown."
        raise DebugError("not_found", message)
    return await trio.to_thread.run_sync(coloured, await host.ask("source", file=file))


def coloured(text: str) -> list[list[list[str]]]:
    lines: list[list[list[str]]] = [[]]
    for _, token, words in PythonLexer().get_tokens_unprocessed(text):
        look = _look(token)
        for number, part in enumerate(words.split("\n")):
            lines += [[]] if number else []
            if lines[-1] and lines[-1][-1][0] == look:
                lines[-1][-1][1] += part
            elif part:
                lines[-1].append([look, part])
    return lines if lines[-1] else lines[:-1]


def _look(token: Any) -> str:
    return next((look for kind, look in _LOOKS.items() if token in kind), "")
