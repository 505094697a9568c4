"""The texts that a file's code came from, where that is not simply the file on disk.

A frame keeps its code, and so its line numbers, when a reload moves its lines. After a reload, code
from several texts of one file therefore runs side by side. Users are given the lines of the latest.
"""

from __future__ import annotations

import difflib
import functools
import io
import linecache
from collections.abc import Container
from importlib.util import decode_source
from types import CodeType
from typing import NamedTuple

Lines = tuple[str, ...]


class _Text(NamedTuple):
    """One text of a file."""

    lines: Lines
    #: All that it compiles to. The oldest text needs none: code that is in no other is its own.
    codes: Container[CodeType]


_texts: dict[str, list[_Text]] = {}  # by file, oldest first


def lines_in(source: bytes) -> Lines:
    """As Python counts them, to which a form feed is no line break."""
    return tuple(io.StringIO(decode_source(source)))


def note(file: str, source: bytes, codes: Container[CodeType] = ()) -> None:
    """From now on `source` is the text of `file`, whatever becomes of the file on disk."""
    lines = lines_in(source)
    _texts[file] = [*_texts.get(file, ()), _Text(lines, codes)]
    linecache.cache[file] = (len(source), None, list(lines), file)


def by_file() -> dict[str, list[Lines]]:
    """The texts that have been noted, oldest first."""
    return {file: [text.lines for text in texts] for file, texts in _texts.copy().items()}


def text_of(code: CodeType) -> Lines | None:
    """The text that the code's line numbers refer to, if its file has any that was noted."""
    if (texts := _texts.get(code.co_filename)) is None:
        return None
    return next((text for text in texts[:0:-1] if code in text.codes), texts[0]).lines


def current_line(code: CodeType, line: int) -> int:
    """Where a line of the code is in the latest text of its file."""
    if (lines := text_of(code)) is None:
        return line
    return nearest_line(lines, line, _texts[code.co_filename][-1].lines)


def nearest_line(old: Lines, line: int, new: Lines) -> int:
    """Where a line of `old` is in `new`, or where it was if it has been removed."""
    return line if old is new else _alignment(old, new).get(line, (line, False))[0]


def same_line(old: Lines, line: int, new: Lines) -> int | None:
    """Where a line of `old` is in `new`, perhaps edited. None if nothing stands for it there."""
    found, is_there = (line, True) if old is new else _alignment(old, new).get(line, (0, False))
    return found if is_there else None


@functools.lru_cache(maxsize=64)
def _alignment(old: Lines, new: Lines) -> dict[int, tuple[int, bool]]:
    """For each old line: a new one, and whether that is its counterpart and not merely near."""
    before, after = [x.strip() for x in old], [x.strip() for x in new]
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    found: dict[int, tuple[int, bool]] = {}
    arrived = [at for tag, _, _, start, end in blocks if tag != "equal" for at in range(start, end)]
    left = [at for tag, start, end, _, _ in blocks if tag != "equal" for at in range(start, end)]
    for _, start, end, new_start, new_end in blocks:
        for at, new_at in enumerate(range(new_start, new_start + end - start), start):
            nearest = max(min(new_at, max(new_end - 1, new_start), len(new) - 1), 0)
            found[at + 1] = nearest + 1, new_at < new_end
    # A diff sees a function that has changed places as removed and added.
    moved = difflib.SequenceMatcher(
        None, [before[at] for at in left], [after[at] for at in arrived], autojunk=False
    )
    for start, new_start, size in moved.get_matching_blocks():
        for at, new_at in zip(left[start : start + size], arrived[new_start:], strict=False):
            if before[at]:
                found[at + 1] = new_at + 1, True
    return found
