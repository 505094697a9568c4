"""Leads Python's file operations into an overlay."""

from __future__ import annotations

import builtins
import contextlib
import functools
import glob
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..._engines.patches import Patches
from .overlay import Overlay
from .places import WRITING, is_games_call, locate, unwatched

Mapper = Callable[[Path], Path]


def rebind(patches: Patches, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Like `Patches.wrap`, and also where a loaded module has bound it under another name."""
    if (original := getattr(owner, name, None)) is None:
        return
    patches.wrap(owner, name, wrapper)
    for capable in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in capable:
            capable.add(getattr(owner, name))
    for module, alias in (("bz2", "_builtin_open"), ("tarfile", "bltn_open"), ("io", "open")):
        if getattr(sys.modules.get(module), alias, None) is original:
            patches.set(sys.modules[module], alias, getattr(owner, name))
    globber = vars(glob).get("_StringGlobber")  # what `Path.glob` uses, from Python 3.13 on
    if getattr(globber, name, None) is original:
        patches.set(globber, name, staticmethod(getattr(owner, name)))


@contextlib.contextmanager
def _naming(*paths: Any) -> Iterator[None]:
    """The game's errors name its own paths, not the overlay's."""
    try:
        with unwatched():
            yield
    except OSError as error:
        names = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in paths]
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, names[0], None, *names[1:]) from None


class Redirect:
    def __init__(self, overlay: Overlay, patches: Patches) -> None:
        self._overlay = overlay
        self._open_descriptor, unlink = os.open, os.unlink
        read, write = overlay.to_read, overlay.to_write
        table: dict[str, tuple[Mapper, bool]] = {
            **dict.fromkeys(["stat", "access", "chdir", "listxattr", "getxattr"], (read, True)),
            **dict.fromkeys(["lstat", "readlink"], (read, False)),
            **dict.fromkeys(["truncate", "chmod", "chown", "utime", "setxattr"], (write, True)),
            **dict.fromkeys(["remove", "unlink"], (functools.partial(write, keep=False), False)),
            "mkdir": (write, False),
            "rmdir": (overlay.to_remove_folder, False),
        }
        for name, (mapper, follow) in table.items():
            rebind(patches, os, name, functools.partial(self._on_path, mapper, follow))
        for name in ("rename", "replace"):
            rebind(patches, os, name, self._rename)
        # These have bound it as a default.
        for method in vars(vars(tempfile)["_TemporaryFileCloser"]).values():
            if unlink in (defaults := getattr(method, "__defaults__", None) or ()):
                method.__defaults__ = tuple(os.unlink if x is unlink else x for x in defaults)
        rebind(patches, os, "open", self._os_open)
        rebind(patches, builtins, "open", self._open)
        if sys.platform == "win32":  # There, these do not go through `stat`.
            for name in ("exists", "isfile", "isdir"):
                patches.wrap(os.path, name, functools.partial(self._on_path, read, True))
        patches.after_import("pygame", lambda pygame: self._patch_pygame(patches, pygame))
        patches.wrap(os, "getcwd", self._getcwd)

    def _getcwd(self, real: Callable[[], str]) -> str:
        return str(self._overlay.as_seen(Path(real())))

    def _to_load(self, file: Any) -> Any:
        """For native code to read. It is left as it was given, if it is not in the overlay."""
        if (place := self._locate(file, None, True)) is None:
            return file
        with unwatched():
            mapped = self._overlay.to_read(place)
            is_same = mapped == place and os.path.exists(file) == place.exists()  # noqa: PTH110
        return file if is_same else str(mapped)

    def _patch_pygame(self, patches: Patches, pygame: Any) -> None:
        def save(original: Any, surface: Any, file: Any, *more: Any, **named: Any) -> Any:
            call = functools.partial(original, surface)
            return self._on_path(self._overlay.to_write, True, call, file, *more, **named)

        def load(original: Any, *args: Any, **named: Any) -> Any:
            return original(*map(self._to_load, args[:1]), *args[1:], **named)

        def loading(cls: Any) -> type:
            def begin(made: object, *args: Any, **named: Any) -> None:
                load(functools.partial(cls.__init__, made), *args, **named)

            return type(cls.__name__, (cls,), {"__init__": begin, "__module__": cls.__module__})

        for suffix in ("", "_extended"):
            patches.wrap(pygame.image, f"save{suffix}", save)
            patches.wrap(pygame.image, f"load{suffix}", load)
        for name in ("load", "queue"):
            patches.wrap(sys.modules.get("pygame.mixer_music"), name, load)
        for module, name in (("pygame.mixer", "Sound"), ("pygame.font", "Font")):
            if (cls := getattr(sys.modules.get(module), name, None)) is not None:
                patches.set(sys.modules[module], name, stand_in := loading(cls))
                if hasattr(pygame, name):
                    patches.set(pygame, name, stand_in)

    def _locate(self, path: Any, dir_fd: int | None, follow: bool) -> Path | None:
        if not isinstance(path, str | bytes | os.PathLike) or not is_games_call():
            return None
        with unwatched():
            found = locate(path, dir_fd, follow=follow)
        return found and self._overlay.as_seen(found)

    def _on_path(self, mapper: Mapper, follow: bool, real: Any, *args: Any, **named: Any) -> Any:
        path, *more = args or [named.pop("path", None)]
        follow = named.get("follow_symlinks", follow)
        if (place := self._locate(path, named.get("dir_fd"), follow)) is None:
            return real(path, *more, **named)
        with _naming(path):
            return real(mapper(place), *more, **{k: v for k, v in named.items() if k != "dir_fd"})

    def _rename(self, real: Any, src: Any, dst: Any, **named: Any) -> None:
        source = self._locate(src, named.get("src_dir_fd"), False)
        target = self._locate(dst, named.get("dst_dir_fd"), False)
        if source is None or target is None:
            real(src, dst, **named)
            return
        with _naming(src, dst):
            real(self._overlay.to_move(source), self._overlay.to_move(target))

    def _os_open(self, real: Any, path: Any, flags: int, *more: Any, **named: Any) -> Any:
        if not flags & WRITING:
            mapper: Mapper = self._overlay.to_read
        else:
            empties = flags & (os.O_TRUNC | os.O_EXCL) == os.O_TRUNC
            mapper = functools.partial(self._overlay.to_write, keep=not empties)
        return self._on_path(mapper, True, real, path, flags, *more, **named)

    def _open(self, real: Any, file: Any, *args: Any, opener: Any = None, **named: Any) -> Any:
        if isinstance(file, int) or not is_games_call():
            return real(file, *args, opener=opener, **named)

        def open_descriptor(path: Any, flags: int) -> int:
            with unwatched(False):
                if opener is not None:
                    return int(opener(path, flags))
                return int(self._os_open(self._open_descriptor, path, flags, 0o666))

        # Through an opener, the file keeps the name that the game gave.
        with unwatched():
            return real(file, *args, opener=open_descriptor, **named)
