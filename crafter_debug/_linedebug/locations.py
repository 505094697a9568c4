"""Finds the file and the line that a user means."""

from __future__ import annotations

import contextlib
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from .._platform import source_texts
from .._platform.code_origin import OUR_FOLDER, is_apps_module, loaded_files, main_script
from .._protocol.errors import DebugError, shorten, unknown
from .hook import real_file

_OURS = OUR_FOLDER.resolve()


def locate(at: str) -> tuple[Path, int]:
    """The file, and the first line from the given one on that has code."""
    if (parts := re.fullmatch(r"(?s)\s*(.+?)\s*:\s*(\d{1,9})(:\d+)?\s*", at)) is None:
        raise DebugError("bad_request", f"{shorten(at)!r} is not FILE:LINE, such as game.py:42.")
    if parts[1].endswith((".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")):
        advice = "Use a native debugger; under MCP, `native_start` attaches one."
        raise DebugError("unsupported", f"These breakpoints are for Python. {advice}")
    try:
        file = _file(parts[1])
        if file.is_relative_to(_OURS):
            raise DebugError("unsupported", "That is crafter-debug's own code. Name the game's.")
        with warnings.catch_warnings(action="ignore"):
            module = compile(file.read_bytes(), str(file), "exec", dont_inherit=True)
    except SyntaxError as error:
        message = f"{parts[1]} does not compile: {error.msg} on line {error.lineno}. Fix it first."
        raise DebugError("bad_request", message) from None
    except (OSError, ValueError) as error:
        raise DebugError("not_found", f"Cannot read {shorten(parts[1])!r}: {error}.") from None
    lines, wanted = set(_lines_in(module)), int(parts[2])
    if not wanted or (line := min((x for x in lines if x >= wanted), default=None)) is None:
        where = f"its last is on line {max(lines)}" if lines else "it has none"
        raise DebugError(
            "not_found", f"{file.name} has no code on line {wanted} or after; {where}."
        )
    return file, line


def locate_again(at: str) -> tuple[Path, int]:
    """For what `locate` found in an earlier generation. A passing typo must not lose it."""
    try:
        return locate(at)
    except DebugError:
        file, _, line = at.rpartition(":")
        return Path(file), int(line)


def text_on_disk(file: str) -> source_texts.Lines | None:
    try:
        return source_texts.lines_in(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None


def noted_texts(file: str) -> list[source_texts.Lines]:
    """Those from which the game may run code of `file`, if it has been reloaded."""
    noted = source_texts.by_file().items()
    return [text for name, texts in noted if real_file(name) == real_file(file) for text in texts]


def _lines_in(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from _lines_in(part)


def _file(name: str) -> Path:
    """A path, or the end of one: of a file that is loaded, or that lies beside the program."""
    if (named := Path(name).expanduser()).is_absolute():
        tiers = [[named]]
    else:
        loaded = [Path(file) for file in loaded_files().values()]
        main = Path(main_script.file() or "-").absolute().parent
        ending = [file for file in loaded if file.parts[-len(named.parts) :] == named.parts]
        installed = (sys.prefix, sys.base_prefix)
        tiers = [
            [main / named],
            [Path.cwd() / named],
            [file for file in ending if not any(map(file.is_relative_to, installed))],
            [file.parent / named for file in loaded if file.is_relative_to(main)],
            ending,
        ]
    for tier in tiers:
        found = sorted(map(str, {file.resolve() for file in tier if file.is_file()}))
        if len(found) == 1:
            return Path(found[0])
        if found:
            listed = "".join(f"\n  {file}" for file in found[:10])
            message = f"{len(found)} files end in {name!r}. Give more of the path:{listed}"
            raise DebugError("bad_request", message, {"near": found[:10]})
    names = (Path(file).name for file in loaded_files().values())
    raise unknown("file", name, names, "Give its whole path.")


def defines(function: str) -> bool:
    """Whether one of the app's loaded files has a `def` with the last part of that name."""
    definition = re.compile(rb"\bdef\s+%b\b" % re.escape(function.rpartition(".")[2].encode()))
    for module, file in loaded_files().items():
        with contextlib.suppress(OSError):
            if is_apps_module(module, file) and definition.search(Path(file).read_bytes()):
                return True
    return False
