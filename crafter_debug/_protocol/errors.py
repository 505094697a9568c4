"""The one exception, and the codes that it carries."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, Literal

Code = Literal[
    "timeout",
    "overrun",
    "no_reply",
    "unmet",
    "failed",
    "diverged",
    "bad_request",
    "unauthorized",
    "not_found",
    "unsupported",
    "busy",
    "too_large",
    "cancelled",
    "closed",
]


class DebugError(Exception):
    """The exception that a request raises when it fails.

    `code` names the kind of failure for programs, such as "timeout" or "not_found". `message`
    explains it to people, and `data` is a dict of whatever else is known.
    """

    def __init__(self, code: Code, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data or {}

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def near_names(name: str, known: Iterable[str], closeness: float = 0.6) -> list[str]:
    """The known names that `name` may have been meant as, best first."""
    return list(_near_names(name, frozenset(known), closeness))


@functools.lru_cache(maxsize=16)  # An expression may fail in the same way on every tick.
def _near_names(name: str, known: frozenset[str], closeness: float) -> list[str]:
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    hits = difflib.get_close_matches(name[:100].casefold(), by_folded, cutoff=closeness)
    hits.sort(key=lambda hit: sorted(hit) != sorted(name[:100].casefold()))  # swapped letters
    return [by_folded[hit] for hit in hits]


def did_you_mean(near: list[str]) -> str:
    return f" Did you mean {' or '.join(near)}?" if near else ""


def unknown(
    kind: str, name: str, known: Iterable[str], advice: str, code: Code = "not_found"
) -> DebugError:
    """The error for a name that does not exist, with the names that come close."""
    near = near_names(name, known)
    message = f"There is no {kind} {shorten(name)!r}.{did_you_mean(near)} {advice}"
    return DebugError(code, message, {"name": shorten(name), "near": near})
