"""Removes the debugger's own files, which Windows refuses while they are in use or read-only."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import sys
from pathlib import Path

from .callers import unwatched
from .paths import open_files, plain


def let_go_of(place: Path) -> None:
    """On Windows, ends this process's use of a file or of all in a folder.

    Its descriptors there lead to the null device from now on, so their owners can still close them.
    """
    if sys.platform == "win32":
        import nt  # Unlike those in `os`, its functions are not led into the sandbox.

        with unwatched(), contextlib.suppress(OSError), Path(os.devnull).open("r+b") as nothing:
            place = place.resolve()
            for path, descriptor in open_files(for_writing=False):
                if path.is_relative_to(place):
                    os.dup2(nothing.fileno(), descriptor, inheritable=False)
            if plain(Path(nt.getcwd())).is_relative_to(place):
                nt.chdir(place.anchor)


def remove_folder(folder: Path) -> None:
    """With all that is in it, as far as that can be done."""
    let_go_of(folder)
    with unwatched():
        shutil.rmtree(folder, ignore_errors=True)
        if sys.platform == "win32" and folder.exists():
            for path in folder.rglob("*"):
                with contextlib.suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IWRITE)
            shutil.rmtree(folder, ignore_errors=True)
