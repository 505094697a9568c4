"""Sees, through Python's audit events, what a game does to the disk and to the world."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from ..._core.frames import outward
from ..._engines.patches import Patches
from ..._protocol.errors import shorten
from .places import WRITING, is_games_call, locate, unwatched

#: Takes a path, whether it was relative, and whether a folder there would change too.
OnChange = Callable[..., None]

# By event: where among its arguments each changed path is, and that path's `dir_fd`.
_CHANGES: dict[str, list[tuple[int, int | None]]] = {
    "open": [(0, None)],
    "os.truncate": [(0, None)],
    "os.remove": [(0, 1)],
    "os.mkdir": [(0, 2)],
    "os.rmdir": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
}
# By event: what it is, and the argument that says more.
_EFFECTS: dict[str, tuple[str, int | None]] = {
    "socket.connect": ("connected a socket to", 1),
    "socket.bind": ("bound a socket to", 1),
    "socket.sendto": ("sent a datagram to", 1),
    "socket.sendmsg": ("sent on a socket to", 1),
    "sqlite3.connect": ("opened the sqlite database", 0),
    "dbm.open": ("opened the dbm database", 0),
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
    "winreg.SetValue": ("wrote to the registry", 1),
}
# These start a program, or pair two sockets, only to learn about the machine.
_INQUIRERS = {"pygame.sysfont", "ctypes.util", "platform", "uuid", "_osx_support"}
_WATCHED = frozenset(_CHANGES | _EFFECTS)


def watch(patches: Patches, on_change: OnChange, on_effect: Callable[[str], None]) -> None:
    """Either may raise, which stops the operation. An audit hook lasts as long as its process."""
    pid = os.getpid()

    def notice(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and (isinstance(args[0], int) or not args[2] & WRITING):
            return
        if os.getpid() != pid or not is_games_call():
            return
        with unwatched():
            if event in _CHANGES:
                _report_change(event, args, on_change)
            elif what := _describe_effect(event, args):
                on_effect(what)

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _WATCHED:  # Even `id()` comes through here.
            notice(event, args)

    def announce(event: str, at: int, real: Any, *args: Any, **named: Any) -> Any:
        """For what raises no audit event of its own."""
        if event != "open" or (args[at:] and isinstance(args[at], str | bytes | os.PathLike)):
            notice(event, (*args[at : at + 1], "w", WRITING))
        return real(*args, **named)

    def patch(module: str, owner: Callable[[Any], Any], name: str, event: str, at: int) -> None:
        wrapper = functools.partial(announce, event, at)
        patches.after_import(module, lambda found: patches.wrap(owner(found), name, wrapper))

    for module in ("_dbm", "_gdbm"):
        patch(module, lambda found: found, "open", "dbm.open", 0)
    patch("multiprocessing.process", lambda x: x.BaseProcess, "start", "multiprocessing.start", 0)
    for name in ("save", "save_extended"):
        patch("pygame.image", lambda found: found, name, "open", 1)
    sys.addaudithook(hook)


def _report_change(event: str, args: tuple[Any, ...], on_change: OnChange) -> None:
    raiser = next((x for x in outward(sys._getframe()) if x.f_globals is not globals()), None)
    if raiser and raiser.f_code.co_filename == "<frozen importlib._bootstrap_external>":
        return  # It is writing a cached module.
    for at, folder_at in _CHANGES[event]:
        if isinstance(path := args[at], int):
            continue
        dir_fd = None if folder_at is None else args[folder_at]
        if (place := locate(path, dir_fd, follow=folder_at is None)) is not None:
            by_cwd = not os.path.isabs(path)  # noqa: PTH117
            on_change(place, by_cwd=by_cwd, folders=event in ("os.rename", "os.rmdir"))


def _describe_effect(event: str, args: tuple[Any, ...]) -> str | None:
    for frame in outward(sys._getframe()):
        module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
        if module in _INQUIRERS or (module == "socket" and function.endswith("socketpair")):
            return None
    verb, at = _EFFECTS[event]
    subject = "" if at is None else args[at]
    if isinstance(subject, list):
        subject = " ".join(map(str, subject))
    if event == "sqlite3.connect" and (
        subject in ("", ":memory:") or "mode=memory" in str(subject)
    ):
        return None
    return f"{verb} {shorten(str(subject), 120)}".strip()
