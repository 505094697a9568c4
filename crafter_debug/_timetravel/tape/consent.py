"""What a user must agree to before a tape is played."""

from __future__ import annotations

import difflib
from typing import Any

from ..._format.rendering import count, one_line, render
from ..._platform.source_texts import lines_in
from ..._protocol.errors import DebugError
from .records import Effect
from .reloads import revisions_in
from .summary import TapeSummary

_MOST_EFFECTS = 5


def require_no_edits(summary: TapeSummary) -> None:
    """All of each is shown, or the code that matters could hide in what is left out."""
    files = [
        (0, "file", {"name": each.parts[-1], "code": each.content.decode(errors="replace")})
        for each in summary.originals
        if each.content and each.parts[-1].lower().endswith(".py")
    ]
    if not (edits := [*files, *summary.mutations]):
        return
    lines = [
        "\n    ".join(map(one_line, [f"tick {tick}: {describe_edit(op, x)}", *_diff(op, x)]))
        for tick, op, x in edits
    ]
    raise DebugError(
        "unauthorized",
        f"The tape holds {count(len(lines), 'edit')}, which would run as code in the game:\n  "
        + "\n  ".join(lines)
        + "\nIf you trust all of that, add --allow-edits (allow_edits=True).",
        {"edits": lines},
    )


def _diff(op: str, params: dict[str, Any]) -> list[str]:
    """Of a reload. Its texts run only if a row of such diffs joins them to the user's own file."""
    lines: list[str] = []
    for module, revision in revisions_in(params).items() if op == "reload" else ():
        before, after = _shown(revision.before), _shown(revision.after)
        names = f"{module}, which runs before the reload", f"{module}, which runs after it"
        lines += difflib.unified_diff(before, after, *names, n=2, lineterm="")
    return lines


def _shown(text: bytes) -> list[str]:
    try:
        return [line.removesuffix("\n").expandtabs() for line in lines_in(text)]
    except (SyntaxError, ValueError, LookupError):
        return [repr(text)]


def describe_edit(op: str, params: dict[str, Any]) -> str:
    if op == "reload":
        return f"reload {', '.join(revisions_in(params))}"
    if op == "exec" and len(params) == 1:
        return f"exec {params.get('code')}"
    if op == "set" and len(params) == 2 and "target" in params:
        return f"set {params['target']} = {params.get('text') or render(params.get('value'))}"
    return " ".join([op, *(f"{key}={render(part)}" for key, part in params.items() if part)])


def require_no_effects(effects: list[Effect]) -> None:
    if not effects:
        return
    lines = [f"tick {effect.tick}: {one_line(effect.what)}" for effect in effects]
    shown = lines[:_MOST_EFFECTS] + ["and more"] * (len(lines) > _MOST_EFFECTS)
    raise DebugError(
        "unsupported",
        "The recorded run did things that cannot be contained, and running it again would do "
        "them for real:\n  " + "\n  ".join(shown) + "\nIf that is harmless, add "
        "--allow-side-effects (allow_side_effects=True).",
        {"effects": lines},
    )
