"""The names by which sqlite is told to open a file: paths, URIs, and those inside statements."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote_to_bytes

_URI = re.compile(r"file:(?://(?:localhost)?(?=/))?([^?#]*)(?:\?([^#]*))?")
_MAY_OPEN = re.compile("attach|vacuum", re.IGNORECASE)
_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
    | ( (?:'[^']*')+ | (?:"[^"]*")+ | `[^`]*` | \[[^]]*] | [?:@$]?\w+ | \S )""",
    re.VERBOSE | re.DOTALL,
)


class DatabaseName(NamedTuple):
    """What the name of a database says."""

    #: Empty for one that lies in memory, or in a temporary file of sqlite's.
    file: str
    #: What follows the `?` of a URI. None if the name is a path.
    query: str | None = None

    @classmethod
    def parse(cls, name: str, *, may_be_uri: bool) -> DatabaseName:
        if not may_be_uri or (uri := _URI.match(name)) is None:
            return cls("" if name == ":memory:" else name)
        found = cls(os.fsdecode(unquote_to_bytes(os.fsencode(uri[1]))), uri[2] or "")
        if found.file == ":memory:" or found._has("mode", "memory") or found._has("vfs", "memdb"):
            return cls("")
        has_drive = sys.platform == "win32" and re.match("/[A-Za-z]:", found.file)
        return found._replace(file=found.file[1:]) if has_drive else found

    def _has(self, option: str, value: str) -> bool:
        return dict(parse_qsl(self.query or "")).get(option) == value

    def is_read_only(self) -> bool:
        return self._has("mode", "ro") or self._has("immutable", "1")

    def at(self, path: Path) -> str:
        """The name that opens `path` in the same way."""
        return str(path) if self.query is None else f"{path.as_uri()}?{self.query}"


class Operand(NamedTuple):
    """The part of an `ATTACH` or a `VACUUM INTO` that names the file."""

    start: int
    end: int
    #: If it is one quoted text: what that says.
    text: str | None = None
    #: If it is one parameter: its name, or its number as text.
    parameter: str | None = None


def operands_in(sql: str) -> Iterator[Operand]:
    """Of each statement in `sql` that opens a file."""
    for tokens in _statements(sql) if _MAY_OPEN.search(sql) else ():
        words = [token[0].lower() for token in tokens]
        if words[:1] == ["attach"] and "as" in words:
            operand = tokens[2 if words[1] == "database" else 1 : words.index("as")]
        elif words[:1] == ["vacuum"] and "into" in words:
            operand = tokens[words.index("into") + 1 :]
        else:
            continue
        if operand:
            yield _operand(sql, operand)


def _statements(sql: str) -> Iterator[list[re.Match[str]]]:
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(sql):
        if token[0] == ";":
            yield tokens
            tokens = []
        elif token[1]:
            tokens.append(token)
    yield tokens


def _operand(sql: str, tokens: list[re.Match[str]]) -> Operand:
    start, end = tokens[0].start(), tokens[-1].end()
    if len(tokens) == 1 and (mark := sql[start]) in "'\"":
        return Operand(start, end, text=sql[start + 1 : end - 1].replace(mark * 2, mark))
    if len(tokens) == 1 and sql[start] in "?:@$":
        return Operand(start, end, parameter=sql[start + 1 : end] or "1")
    return Operand(start, end)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
