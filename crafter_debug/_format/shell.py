"""Command lines, quoted as this platform's shells do it."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable


def split(line: str) -> list[str]:
    """Quotes of either kind make one word. On Windows a backslash is a character like any other.

    Raises ValueError if a quote is not closed.
    """
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""
    return list(reader)


def join(words: Iterable[str]) -> str:
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """Backslashes are doubled only before a quote, which includes the closing one."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    doubled = re.sub(r'\\+(?="|\Z)', lambda found: 2 * found[0], word)
    return '"' + doubled.replace('"', '""') + '"'
