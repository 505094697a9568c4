"""Leads Python's file operations into a sandbox."""

from __future__ import annotations

import contextlib
import functools
import glob
import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import _bootstrap_external
from pathlib import Path
from typing import Any

from ..._engines.registry import FILE_READERS, FILE_READING_CLASSES, FILE_WRITERS
from ..._platform.code_origin import is_called_by_import
from ..._platform.constructors import wrap_constructor
from ..._platform.patches import Patches, note_lasting, patches_for_caller
from . import c_functions
from .callers import is_games_call, unwatched
from .paths import WRITING, locate, plain
from .sandbox import Sandbox

Mapper = Callable[[Path], Path]


@patches_for_caller
def rebind(patches: Patches, name: str, wrapper: Callable[..., Any]) -> None:
    """Wraps a function of `os`, also where the standard library has taken hold of it."""
    if (original := getattr(os, name, None)) is None:
        return
    patches.wrap(os, name, wrapper)
    for capable in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in capable:
            capable.add(getattr(os, name))
            note_lasting("os.supports_*")
    globber = vars(glob).get("_StringGlobber")  # what `Path.glob` uses, from Python 3.13 on
    if getattr(globber, name, None) is original:
        patches.set(globber, name, staticmethod(getattr(os, name)))


@contextlib.contextmanager
def _naming(*paths: Any) -> Iterator[None]:
    """The game's errors name its own paths, not the sandbox's."""
    try:
        with unwatched():
            yield
    except OSError as error:
        names = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in paths]
        if error.errno is None:
            raise
        code = getattr(error, "winerror", None)
        raise OSError(error.errno, error.strerror, names[0], code, *names[1:]) from None


class Redirect:
    """Patches the file functions of Python and of the engines, so that the game uses a sandbox."""

    def __init__(
        self,
        sandbox: Sandbox,
        patches: Patches,
        on_read: Callable[[object], None] = lambda file: None,
    ) -> None:
        """`on_read` hears of the files that are opened for reading, which raise no audit event."""
        self._sandbox = sandbox
        self._on_read = on_read
        self._patches = patches
        #: Windows keeps the working folder as the game has spelled it.
        self._spelled_cwd: str | None = None
        self._open_descriptor, unlink = os.open, os.unlink
        for name in ("fchmod", "fchown"):
            rebind(
                patches, name, functools.partial(self._on_descriptor, getattr(os, name[1:], None))
            )
        read, write = sandbox.to_read, sandbox.to_write
        metadata = ["chmod", "chown", "utime", "chflags", "setxattr", "removexattr"]
        table: dict[str, tuple[Mapper, bool]] = {
            **dict.fromkeys(["stat", "access", "chdir", "listxattr", "getxattr"], (read, True)),
            **dict.fromkeys(["lstat", "readlink"], (read, False)),
            **dict.fromkeys(["truncate", *metadata], (write, True)),
            **dict.fromkeys(["mkdir", "mkfifo", "mknod", "lchmod", "lchown"], (write, False)),
            **dict.fromkeys(["remove", "unlink"], (functools.partial(write, keep=False), False)),
            "rmdir": (sandbox.to_remove_folder, False),
        }
        for name, (mapper, follow) in table.items():
            rebind(patches, name, functools.partial(self._on_path, mapper, follow))
        for name in metadata:
            rebind(patches, name, self._on_path_or_descriptor)
        for name in ("rename", "replace"):
            rebind(patches, name, self._rename)
        # These have bound it as a default.
        for method in vars(vars(tempfile)["_TemporaryFileCloser"]).values():
            if unlink in (defaults := getattr(method, "__defaults__", None) or ()):
                method.__defaults__ = tuple(os.unlink if x is unlink else x for x in defaults)
                note_lasting(f"tempfile.{method.__qualname__}.__defaults__")
        rebind(patches, "open", self._os_open)
        wrap_constructor(patches, io.FileIO, self._open_file)  # Each `open` makes one.
        patches.set(_bootstrap_external, "_write_atomic", _write_module)
        if sys.platform == "win32":
            self._patch_windows()
        self._patch_engines()
        patches.wrap(os, "getcwd", self._getcwd)

    def _getcwd(self, real: Callable[[], str]) -> str:
        return self._spelled_cwd or str(self._sandbox.as_seen(Path(real())))

    def _locate(self, path: Any, dir_fd: int | None, follow: bool) -> Path | None:
        if not isinstance(path, str | bytes | os.PathLike) or not is_games_call():
            return None
        with unwatched():
            found = locate(path, dir_fd, follow=follow)
        return found and self._sandbox.as_seen(found)

    def _on_path(self, mapper: Mapper, follow: bool, real: Any, *args: Any, **named: Any) -> Any:
        path, *more = args or [named.pop("path", None)]
        follow = named.get("follow_symlinks", follow)
        if (place := self._locate(path, named.get("dir_fd"), follow)) is None:
            return real(path, *more, **named)
        with _naming(path):
            return real(mapper(place), *more, **{k: v for k, v in named.items() if k != "dir_fd"})

    def _real_file_of(self, descriptor: object) -> Path | None:
        """What the game has open for reading is the real file, unless it had changed it before."""
        if not isinstance(descriptor, int) or not is_games_call():
            return None
        with unwatched():
            place = locate(descriptor)
        return None if place is None or self._sandbox.holds(place) else place

    def _on_descriptor(self, by_path: Any, real: Any, fd: int, *more: Any, **named: Any) -> Any:
        if by_path is None or (place := self._real_file_of(fd)) is None:
            return real(fd, *more, **named)
        return self._on_path(self._sandbox.to_write, True, by_path, place, *more, **named)

    def _on_path_or_descriptor(self, on_path: Any, *args: Any, **named: Any) -> Any:
        path, *more = args or [named.pop("path", None)]
        return on_path(self._real_file_of(path) or path, *more, **named)

    def _rename(self, real: Any, src: Any, dst: Any, **named: Any) -> None:
        source = self._locate(src, named.get("src_dir_fd"), False)
        target = self._locate(dst, named.get("dst_dir_fd"), False)
        if source is None or target is None:
            real(src, dst, **named)
            return
        with _naming(src, dst):
            real(self._sandbox.to_move(source), self._sandbox.to_move(target))

    def _os_open(self, real: Any, path: Any, flags: int, *more: Any, **named: Any) -> Any:
        if not flags & WRITING:
            self._on_read(path)
            mapper: Mapper = self._sandbox.to_read
        else:
            empties = flags & (os.O_TRUNC | os.O_EXCL) == os.O_TRUNC
            mapper = functools.partial(self._sandbox.to_write, keep=not empties)
        return self._on_path(mapper, True, real, path, flags, *more, **named)

    def _open_file(
        self,
        real: Any,
        made: Any,
        file: Any,
        mode: str = "r",
        closefd: Any = True,
        opener: Any = None,
    ) -> None:
        if not isinstance(file, str | bytes | os.PathLike) or _is_import() or not is_games_call():
            real(made, file, mode, closefd, opener)
            return

        def open_descriptor(stand_in: object, flags: int) -> Any:
            with unwatched(False):
                if opener is not None:
                    return opener(file, flags)
                return self._os_open(self._open_descriptor, file, flags, 0o666)

        # Given the game's own name, it would raise an audit event for a write to the real file.
        with _naming(file):
            real(made, os.devnull, mode, closefd, open_descriptor)
        made.name = file

    # Windows, where Python has calls of its own for what goes through the above elsewhere

    def _patch_windows(self) -> None:
        patches, read = self._patches, self._sandbox.to_read
        for name in ("exists", "isfile", "isdir"):
            patches.wrap(os.path, name, functools.partial(self._on_path, read, True))
        for name in ("lexists", "islink", "isjunction"):
            patches.wrap(os.path, name, functools.partial(self._on_path, read, False))
        patches.wrap(os, "chdir", self._chdir)
        patches.wrap(os.path, "_getfullpathname", self._full_name)  # for `abspath`
        patches.wrap(os.path, "_getfinalpathname", self._final_name)  # for `realpath`
        patches.wrap(sys.modules["_winapi"], "CopyFile2", self._copy_file)

    def _chdir(self, real: Any, path: Any) -> None:
        spelled = os.fsdecode(os.path.abspath(path))  # noqa: PTH100
        real(path)
        self._spelled_cwd = spelled

    def _full_name(self, real: Any, path: Any) -> Any:
        found = real(path)
        if self._spelled_cwd is None or os.fsdecode(found).startswith("\\\\.\\"):  # a device
            return found
        folder: Any = os.fsencode(self._spelled_cwd) if type(found) is bytes else self._spelled_cwd
        return real(os.path.join(folder, path))  # noqa: PTH118

    def _final_name(self, real: Any, path: Any) -> Any:
        if not is_games_call():
            return real(path)
        found = self._on_path(self._sandbox.to_read, True, real, path)
        if self._sandbox.holds(place := plain(Path(os.fsdecode(found)))):
            found = str(self._sandbox.as_seen(place))
        return os.fsencode(found) if isinstance(path, bytes) else found

    def _copy_file(self, real: Any, src: str, dst: str, *more: Any) -> None:
        if not is_games_call():
            real(src, dst, *more)
            return
        source, target = self._locate(src, None, True), self._locate(dst, None, True)
        with _naming(src):
            written = dst if target is None else str(self._sandbox.to_write(target))
            real(src if source is None else str(self._sandbox.to_read(source)), written, *more)

    # Engines, which read and write files in native code

    def _patch_engines(self) -> None:
        patches = self._patches

        def wrap(wrapper: Callable[..., Any], names: tuple[str, ...], module: Any) -> None:
            for name in names:
                patches.wrap(module, name, wrapper)

        def wrap_classes(names: tuple[str, ...], module: Any) -> None:
            for name in names:
                wrap_constructor(patches, getattr(module, name), self._load_into)

        for wrapper, table in ((self._load, FILE_READERS), (self._save, FILE_WRITERS)):
            for module, names in table.items():
                patches.after_import(module, functools.partial(wrap, wrapper, names))
        for module, names in FILE_READING_CLASSES.items():
            patches.after_import(module, functools.partial(wrap_classes, names))
        c_functions.redirect(patches, self._sandbox, self._to_load)

    def _to_load(self, file: Any) -> Any:
        """For native code to read. It is left as it was given, if it is not in the sandbox."""
        if (place := self._locate(file, None, True)) is None:
            return file
        with unwatched():
            mapped = self._sandbox.to_read(place)
            is_same = mapped == place and os.path.exists(file) == place.exists()  # noqa: PTH110
        return file if is_same else str(mapped)

    def _load(self, real: Any, /, *args: Any, **named: Any) -> Any:
        named |= {key: self._to_load(named[key]) for key in named.keys() & {"file", "filename"}}
        return real(*map(self._to_load, args[:1]), *args[1:], **named)

    def _load_into(self, real: Any, made: object, /, *args: Any, **named: Any) -> None:
        self._load(functools.partial(real, made), *args, **named)

    def _save(self, real: Any, /, *args: Any, **named: Any) -> Any:
        def save_to(file: Any) -> Any:
            if args[1:]:
                return real(args[0], file, *args[2:], **named)
            return real(*args, **named | {"file": file})

        if (file := args[1] if args[1:] else named.get("file")) is None:
            return real(*args, **named)
        return self._on_path(self._sandbox.to_write, True, save_to, file)


def _is_import() -> bool:
    """Imports never see the sandbox, or a tape from someone else could choose the game's code."""
    return is_called_by_import(sys._getframe(1))


def _write_module(path: str, data: bytes, mode: int = 0o666) -> None:
    """Stands in for what `py_compile` writes with, which calls past `os`."""
    Path(path).write_bytes(data)
