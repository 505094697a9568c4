"""Finds the program that a tape was recorded on. The tape has only its name and a digest."""

from __future__ import annotations

import itertools
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._engines.registry import ENGINE_PACKAGES
from .._options.options import Options
from .._protocol.errors import DebugError, shorten
from .._timetravel.tape.reader import is_file_name
from .._timetravel.tape.records import FileRead
from .._timetravel.tape.summary import TapeSummary

_MOST_FOLDERS = 2_000
_SKIPPED = ("node_modules", "site-packages", "__pycache__")
_ADVICE = "Name it with --script FILE or -m MODULE (script=, module=)."


def launch_arguments(
    summary: TapeSummary, tape: Path, script: Path | None, module: str | None, cwd: Path | None
) -> dict[str, Any]:
    """Those of `launch` that say what to run. With both, `module` is the launcher of `script`."""
    if script is None and module is None:
        script, module, folder = _find(summary, tape)
        cwd = cwd or folder
    Options(str(script) if script else None, None if script else module, []).check(Path())
    if cwd is None:
        cwd = _working_folder(summary, script) if script else Path.cwd()
    elif not cwd.is_dir():
        raise DebugError("not_found", f"There is no folder {str(cwd)!r} to run it in.")
    args = summary.start.args
    if script is not None and module is not None:
        args = [os.path.relpath(script, cwd), *args]
    program = {"script": script.absolute()} if script and not module else {"module": module}
    return {**program, **({"args": args} if args else {}), "cwd": cwd.absolute()}


def _find(summary: TapeSummary, tape: Path) -> tuple[Path | None, str | None, Path | None]:
    """A script, or a module and its folder. A tape cannot name just any installed module."""
    name, homes = summary.start.program, [*dict.fromkeys([Path.cwd(), tape.resolve().parent])]
    if not is_file_name(name):
        raise DebugError("not_found", f"The tape does not name its program. {_ADVICE}")
    if not name.endswith((".py", ".pyw")):
        package, *rest = name.split(".")
        if package in ENGINE_PACKAGES and rest[:1] == ["examples"]:
            return None, name, None
        for home in homes:
            path = home.joinpath(package, *rest)
            if (path / "__main__.py").is_file() or Path(f"{path}.py").is_file():
                return None, name, home
    digest = summary.sources.get("__main__")
    near = [home / name for home in homes if os.path.isfile(home / name)]  # noqa: PTH113
    if same := [path for path in near if _digest(path) == digest]:
        return same[0], None, None
    below = [*dict.fromkeys(path for home in homes for path in _files_named(name, home))]
    found = [path for path in below if _digest(path) == digest] or below
    if len(found) == 1:
        return found[0], None, None
    what = f"The tape is of {shorten(name)!r}"
    if found:
        raise DebugError("not_found", f"{what}: {' or '.join(map(str, found[:3]))}? {_ADVICE}")
    raise DebugError(
        "not_found", f"{what}, which is not under this folder or the tape's. {_ADVICE}"
    )


def _files_named(name: str, home: Path) -> Iterator[Path]:
    for folder, folders, files in itertools.islice(os.walk(home), _MOST_FOLDERS):
        is_deep = len(Path(folder).relative_to(home).parts) >= 3
        folders[:] = sorted(x for x in folders if not (is_deep or x[0] == "." or x in _SKIPPED))
        if name in files:
            yield Path(folder, name)


def _digest(path: Path) -> int:
    try:
        return zlib.crc32(path.read_bytes().replace(b"\r\n", b"\n")) if path.is_file() else -1
    except OSError:
        return -1


def _working_folder(summary: TapeSummary, script: Path) -> Path:
    """The script's own, unless more of the files that the game opened are found from another."""
    opened = [
        read.parts
        for read in summary.reads
        if isinstance(read, FileRead) and read.anchor == "cwd" and read.size is not None
    ]
    own = script.absolute().parent
    return max(
        [own, Path.cwd(), *own.parents],
        key=lambda folder: sum(os.path.exists(folder.joinpath(*x)) for x in opened),  # noqa: PTH110
    )
