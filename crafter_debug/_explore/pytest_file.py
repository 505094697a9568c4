"""Writes a pytest file that launches a game and plays a plan."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._format.rendering import escape_control_chars

_WIDTH = 96


def identifier(text: str) -> str:
    """A part of a test's name, or of its file's."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:60] or "game"


def source(
    test: Path,
    about: Sequence[str],
    launch: Mapping[str, Any],
    plan: str,
    steps: Sequence[str],
) -> str:
    """The text of the file `test`, whose one test has that file's name.

    `about` are the lines of its comment. `launch` are the arguments of `launch_game`, of which a
    `Path` is written from the file's own folder. `steps` follow, and may use `game` and `PLAN`.
    """
    lines = [f"# {line}".rstrip() for text in about for line in _lines(text)]
    lines += ["", "from pathlib import Path", "", "HERE = Path(__file__).parent"]
    if plan:
        lines += ["", f'PLAN = """\n{plan}"""' if _is_plain(plan) else f"PLAN = {plan!r}"]
    arguments = [
        f"{'' if name == 'script' else f'{name}='}{_literal(value, test.absolute().parent)}"
        for name, value in launch.items()
    ]
    call = f"    game = launch_game({', '.join(arguments)})"
    if len(call) > _WIDTH:
        call = "\n".join(
            ["    game = launch_game(", *(f"        {x}," for x in arguments), "    )"]
        )
    name = f"test_{identifier(test.stem.removeprefix('test_'))}"
    lines += ["", "", f"def {name}(launch_game):", call, *(f"    {step}" for step in steps)]
    return "\n".join(lines) + "\n"


def _lines(text: str) -> list[str]:
    """The game's text must not end the comment, nor declare the file's encoding."""
    safe = re.sub(r"(?<=coding)(?=[:=])", " ", text.encode(errors="backslashreplace").decode())
    return [escape_control_chars(line) for line in safe.splitlines() or [""]]


def _is_plain(plan: str) -> bool:
    return "\\" not in plan and '"""' not in plan and plan.replace("\n", "").isprintable()


def literal(value: object) -> str:
    """As `repr`, but in double quotes, as formatters write it."""
    text = repr(value)
    return text if "\\" in text or '"' in text else text.replace("'", '"')


def _literal(value: object, folder: Path) -> str:
    if not isinstance(value, Path):
        return literal(value)
    try:
        way = Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return literal(str(value.resolve()))
    return "HERE" if way == "." else f"HERE / {literal(way)}"
