"""Sees, through Python's audit events, what a game does to the disk and to the world."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._engines.registry import FILE_WRITERS
from ..._platform.code_origin import is_caching_a_module, is_probing_the_machine
from ..._platform.forking import after_games_fork
from ..._platform.patches import Patches, note_lasting
from ..._protocol.errors import shorten
from . import c_functions
from .callers import is_handled, is_our_work, note_collection, unwatched
from .open_writes import native_write
from .paths import WRITING, locate
from .sqlite_names import DatabaseName

# By event: where among its arguments each changed path is, and that path's `dir_fd`.
_CONTENT_CHANGES: dict[str, list[tuple[int, int | None]]] = {
    "open": [(0, None)],
    "os.truncate": [(0, None)],
    "os.remove": [(0, 1)],
    "os.mkdir": [(0, 2)],
    "os.rmdir": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
}
_CHANGES: dict[str, list[tuple[int, int | None]]] = {
    **_CONTENT_CHANGES,
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.utime": [(0, 3)],
    "os.chflags": [(0, None)],
    "os.setxattr": [(0, None)],
    "os.removexattr": [(0, None)],
}
# By event: what it is, and the argument that says more.
_EFFECTS: dict[str, tuple[str, int | None]] = {
    "socket.connect": ("connected a socket to", 1),
    "socket.bind": ("bound a socket to", 1),
    "socket.sendto": ("sent a datagram to", 1),
    "socket.sendmsg": ("sent on a socket to", 1),
    "sqlite3.connect": ("opened the sqlite database", 0),  # by another module than Python's own
    "subprocess.Popen": ("started the subprocess", 1),
    "os.system": ("started the subprocess", 0),
    "os.posix_spawn": ("started the subprocess", 1),
    "os.spawn": ("started the subprocess", 2),
    "os.startfile": ("started the subprocess", 0),
    "os.exec": ("replaced itself with", 1),
    "os.fork": ("forked a subprocess", None),
    "os.forkpty": ("forked a subprocess", None),
    "multiprocessing.start": ("started a subprocess", None),
    "os.link": ("made the link", 1),
    "os.symlink": ("made the link", 1),
    "_winapi.CreateJunction": ("made the link", 1),
    **{
        f"winreg.{change}": ("wrote to the registry", 1)
        for change in ("SetValue", "DeleteValue", "CreateKey", "DeleteKey")
    },
}


class FileChange(NamedTuple):
    """What the game is about to do to one path."""

    path: Path
    #: Whether the game named it relative to its working folder.
    by_cwd: bool
    #: Whether a folder there would change too. Other operations fail on one.
    folders: bool
    #: Those of `os.open`, or 0 if it is not being opened.
    flags: int
    #: False for a change of its mode or its times, and for Python's cache of a module.
    is_content: bool


class SideEffect(NamedTuple):
    """What the game is about to do to the world."""

    #: The audit event, and its arguments.
    event: str
    args: tuple[Any, ...]
    what: str


def watch(
    patches: Patches,
    on_read: Callable[[object], None],
    on_change: Callable[[FileChange], None],
    on_effect: Callable[[SideEffect], None],
) -> Callable[[], None]:
    """The last two may raise, which stops the operation. Returns what ends the watch."""
    watched = {*_CHANGES, *_EFFECTS}
    after_games_fork(watched.clear)

    def notice(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and (isinstance(args[0], int) or not args[2] & WRITING):
            on_read(args[0])
            return
        if is_our_work():
            return
        with unwatched():
            if event in _CHANGES:
                _report_change(event, args, on_change)
            elif not is_handled(event) and not _is_harmless(event, args):
                on_effect(SideEffect(event, args, describe_effect(event, args)))

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in watched:  # Even `id()` comes through here.
            notice(event, args)

    def start_process(real: Any, process: object) -> Any:
        hook("multiprocessing.start", ())
        return real(process)

    def write_natively(real: Any, *args: Any, **named: Any) -> Any:
        file = args[1] if args[1:] else named.get("file")
        if not isinstance(file, str | bytes | os.PathLike):
            return real(*args, **named)
        hook("open", (file, "w", os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        with unwatched():
            place = locate(file)
        with native_write(place):
            return real(*args, **named)

    def connect_on_windows(real: Any, proactor: object, conn: object, address: object) -> Any:
        hook("socket.connect", (conn, address))
        return real(proactor, conn, address)

    def send_on_windows(
        real: Any, proactor: object, conn: object, buf: object, flags: int = 0, addr: object = None
    ) -> Any:
        hook("socket.sendto", (conn, addr))
        return real(proactor, conn, buf, flags, addr)

    def watch_proactor(events: Any) -> None:
        patches.wrap(events.IocpProactor, "connect", connect_on_windows)
        patches.wrap(events.IocpProactor, "sendto", send_on_windows)

    def write_history(real: Any, *args: Any) -> Any:
        named = args[-1] if args and isinstance(args[-1], str | bytes | os.PathLike) else None
        hook("open", (named or Path.home() / ".history", "w", os.O_WRONLY | os.O_CREAT))
        return real(*args)

    def wrap(module: str, name: str, wrapper: Callable[..., Any]) -> None:
        patches.after_import(module, lambda found: patches.wrap(found, name, wrapper))

    # These raise no audit event of their own.
    for name in ("write_history_file", "append_history_file"):
        wrap("readline", name, write_history)
    for module, names in FILE_WRITERS.items():
        for name in names:
            wrap(module, name, write_natively)
    c_functions.watch(patches, hook)
    if sys.platform == "win32":
        wrap("_winapi", "CopyFile2", write_natively)  # `shutil.copy2`, from Python 3.12 on
        patches.after_import("asyncio.windows_events", watch_proactor)
    patches.after_import(
        "multiprocessing.process", lambda x: patches.wrap(x.BaseProcess, "start", start_process)
    )
    gc.callbacks.append(note_collection)
    sys.addaudithook(hook)
    note_lasting("gc.callbacks")
    note_lasting("sys.addaudithook()")

    def stop() -> None:
        watched.clear()  # An audit hook cannot be removed.
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(note_collection)

    return stop


def _report_change(
    event: str, args: tuple[Any, ...], on_change: Callable[[FileChange], None]
) -> None:
    is_content = event in _CONTENT_CHANGES and not is_caching_a_module(sys._getframe())
    folders, flags = event in ("os.rename", "os.rmdir"), args[2] if event == "open" else 0
    for at, folder_at in _CHANGES[event]:
        path, dir_fd = args[at], None if folder_at is None else args[folder_at]
        follow = folder_at is None or event not in _CONTENT_CHANGES
        if (place := locate(path, dir_fd, follow=follow)) is not None:
            by_cwd = not isinstance(path, int) and not os.path.isabs(path)  # noqa: PTH117
            on_change(FileChange(place, by_cwd, folders, flags, is_content))


def _is_harmless(event: str, args: tuple[Any, ...]) -> bool:
    if event == "sqlite3.connect":
        return not DatabaseName.parse(str(args[0]), may_be_uri=True).file
    return is_probing_the_machine(sys._getframe())


def describe_effect(event: str, args: tuple[Any, ...]) -> str:
    verb, at = _EFFECTS[event]
    subject = "" if at is None else args[at]
    if isinstance(subject, list):
        subject = " ".join(map(str, subject))
    return f"{verb} {shorten(str(subject), 120)}".strip()
