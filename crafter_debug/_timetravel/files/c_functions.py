"""Follows the files that an engine's C functions use, where the game calls those directly.

`ReplaySpec.c_file_functions` says what each does with its arguments. They are all positional, a
path is bytes or a `char *`, and a function that fails says so by its result.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._engines.registry import C_FILE_FUNCTIONS, FileUse
from ..._platform.patches import Patches, patches_for_caller
from ..._values.c_data import text_at
from .callers import is_games_call, unwatched
from .open_writes import native_write
from .paths import locate
from .sandbox import Sandbox

_Uses = tuple[FileUse | None, ...]
_NOWHERE = b""  # No file can be made there.


@patches_for_caller
def _wrap_all(patches: Patches, wrapper: Callable[..., Any]) -> None:
    def wrap(functions: dict[str, _Uses], module: Any) -> None:
        for name, uses in functions.items():
            patches.wrap(module, name, functools.partial(wrapper, uses))

    for module, functions in C_FILE_FUNCTIONS.items():
        patches.after_import(module, functools.partial(wrap, dict(functions)))


def _paths(uses: _Uses, args: tuple[Any, ...]) -> list[tuple[int, FileUse, str]]:
    """Each path among the arguments, with its position and its use."""
    return [
        (at, use, os.fsdecode(text))
        for at, (use, given) in enumerate(zip(uses, args, strict=False))
        if use is not None and (text := text_at(given))
    ]


def watch(patches: Patches, hook: Callable[[str, tuple[Any, ...]], None]) -> None:
    """Gives `hook` the audit events that Python's own functions would raise."""

    def call(uses: _Uses, real: Callable[..., Any], /, *args: Any) -> Any:
        with contextlib.ExitStack() as writing:
            for _, use, path in _paths(uses, args):
                if use == "read":
                    hook("open", (path, "r", os.O_RDONLY))
                elif use == "move":
                    hook("os.rename", (path, path, None, None))
                elif use == "write":
                    hook("open", (path, "w", os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
                    with unwatched():
                        writing.enter_context(native_write(locate(path)))
            return real(*args)

    _wrap_all(patches, call)


def redirect(patches: Patches, sandbox: Sandbox, to_load: Callable[[str], str]) -> None:
    """Leads those functions into `sandbox`. `to_load` gives the path for one that only reads."""

    def to_change(path: str, use: FileUse) -> str | bytes | Path:
        with unwatched():
            if (place := locate(path, follow=use == "write")) is None:
                return path
            try:
                mapper = sandbox.to_write if use == "write" else sandbox.to_move
                return mapper(sandbox.as_seen(place))
            except OSError:  # Its folder is missing, say. The function must fail in its own way.
                return _NOWHERE

    def call(uses: _Uses, real: Callable[..., Any], /, *args: Any) -> Any:
        mapped = list(args)
        for at, use, path in _paths(uses, args) if is_games_call() else ():
            is_read = use in ("read", "look")
            mapped[at] = os.fsencode(to_load(path) if is_read else to_change(path, use))
        return real(*mapped)

    _wrap_all(patches, call)
