"""The files that verbs write."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Any

import click

from .._protocol.errors import DebugError


class OutputFile(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """An argument that names a file to write.

    It is checked before the request is sent: the ticks that it runs cannot be had again.
    """

    name = "file"

    def __init__(self, *suffixes: str, folder_ok: bool = False) -> None:
        self._suffixes = suffixes
        self._folder_ok = folder_ok

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(os.path.expanduser(value))  # noqa: PTH111
        try:
            if problem := self._problem(path):
                self.fail(problem, param, ctx)
        except OSError as error:
            self.fail(f"{error.strerror}. Choose another name.", param, ctx)
        return path

    def _problem(self, path: Path) -> str | None:
        if path.is_dir():
            return None if self._folder_ok else f"{str(path)!r} is a folder. Name a file."
        if self._suffixes and path.suffix.lower() not in ("", *self._suffixes):
            return f"End the name with {' or '.join(self._suffixes)}, which is what it will hold."
        if not path.parent.is_dir():
            return f"There is no folder {str(path.parent)!r}. Make it, or choose another."
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            return f"{str(path)!r} cannot be written. Choose another place."
        return None


def unused(folder: Path, stem: str, suffix: str) -> Path:
    names = (f"{stem}{'' if n == 1 else f'-{n}'}{suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Choose another place."
        raise DebugError("failed", message) from None
