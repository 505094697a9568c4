"""Parts a checkpoint from the game's open files, pipes and sockets, and gives a copy its own.

A forked process shares all of them, with their positions and locks. Objects of the game's and of C
libraries still hold the numbers, so none is closed: each is made to lead somewhere else.
"""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import re
import select
import socket
import stat
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..._protocol.limits import MAX_KEPT_FILE
from ..files.connections import CannotReopenError, Reopening
from ..files.sandbox import Sandbox
from ..files.sqlite_files import HEADER_SIZE, is_in_wal_mode, is_sqlite
from ..interceptors import Interceptors
from ..tape.file import TapeFile
from ..tape.store import is_scratch
from .obstacles import Obstacle, is_drivers

_STANDARD = (0, 1, 2)
_HARMLESS = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_WATCHED = re.compile(r"tfd: +(\d+) events: +(\w+)")
# What a thread of ours may be reading about another process. It will never close that in a copy.
_ABOUT_A_PROCESS = re.compile(r"/proc/(\d+)/(smaps_rollup|comm|stat)( \(deleted\))?")
_KEPT_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK


class _OpenFile(NamedTuple):
    """A file or a folder that is open."""

    number: int
    #: As the game knows it.
    path: Path
    flags: int
    position: int
    #: Of one that is open for writing, and has no name.
    content: bytes | None = None

    def is_written(self) -> bool:
        return self.flags & os.O_ACCMODE != os.O_RDONLY

    def open_again(self, real: Path | str) -> None:
        descriptor = os.open(real, self.flags & _KEPT_FLAGS)
        os.lseek(descriptor, self.position, os.SEEK_SET)
        _move(descriptor, self.number)


@dataclass
class Opened:
    """What the game had open at a checkpoint."""

    cwd: Path
    files: list[_OpenFile] = field(default_factory=list)
    #: The numbers that lead where standard output or error does.
    outputs: dict[int, int] = field(default_factory=dict)
    #: The numbers that share a position with an earlier one, as after `os.dup`.
    duplicates: dict[int, int] = field(default_factory=dict)
    connections: list[Reopening] = field(default_factory=list)
    # The checkpoint's own process fills in the rest.
    #: Of each pipe, the numbers of its ends, with their flags.
    pipes: list[dict[int, int]] = field(default_factory=list)
    #: By the number of an epoll object: the events that it waits for, by number.
    epolls: dict[int, dict[int, int]] = field(default_factory=dict)
    #: Those that nothing uses any more.
    abandoned: list[int] = field(default_factory=list)


def _targets() -> dict[int, str]:
    """Where each open descriptor leads."""
    found = {}
    for name in os.listdir("/proc/self/fd"):  # noqa: PTH208
        with contextlib.suppress(OSError):
            found[int(name)] = os.readlink(f"/proc/self/fd/{name}")  # noqa: PTH115
    return found


def _move(descriptor: int, number: int) -> None:
    os.dup2(descriptor, number, inheritable=os.get_inheritable(number))
    os.close(descriptor)


def _is_shared(file: _OpenFile, other: int) -> bool:
    """Descriptors of one open file share its flags. This one means nothing to a file on disk."""
    fcntl.fcntl(file.number, fcntl.F_SETFL, file.flags ^ os.O_NONBLOCK)
    is_shared = fcntl.fcntl(other, fcntl.F_GETFL) != file.flags
    fcntl.fcntl(file.number, fcntl.F_SETFL, file.flags)
    return is_shared


class Descriptors:
    """The descriptors of the game's process. Call its methods while `unwatched`."""

    def __init__(self, interceptors: Interceptors) -> None:
        self._interceptors = interceptors
        self._inherited = set(_targets().values())
        self._disposable: set[tuple[int, str]] = set()

    @contextlib.contextmanager
    def disposable(self) -> Iterator[None]:
        """What is opened within it is closed in later copies, or each rewind would add some."""
        before = _targets().items()
        yield
        self._disposable |= _targets().items() - before

    # In the game, before the fork

    def survey(self) -> Opened:
        sandbox, cwd, targets = self._interceptors.sandbox, Path.cwd(), _targets()
        opened = Opened(sandbox.as_seen(cwd) if sandbox else cwd)
        sockets = {f"socket:[{inode}]" for inode in self._interceptors.effects.sockets}
        outputs = {targets.get(2): 2, targets.get(1): 1}
        try:
            opened.connections = self._interceptors.databases.reopenings()
            for number in self._numbers_of(opened.connections, targets):
                del targets[number]
        except CannotReopenError as error:
            raise Obstacle(str(error)) from None
        for number, target in targets.items():
            if number in _STANDARD or number in TapeFile.open_ones or target in _HARMLESS:
                continue
            if target in sockets:
                raise Obstacle("the game has a connection open, which a copy cannot share")
            if target in outputs:
                opened.outputs[number] = outputs[target]
            elif target.startswith("/"):
                with contextlib.suppress(OSError):  # A thread of ours has just closed it.
                    opened.files += filter(None, [self._file_at(number, target)])
        for first, second in itertools.combinations(opened.files, 2):
            if first[1:] == second[1:] and _is_shared(first, second.number):
                opened.duplicates.setdefault(second.number, first.number)
        return opened

    def _numbers_of(self, connections: list[Reopening], targets: dict[int, str]) -> set[int]:
        """Their descriptors. Raises CannotReopenError unless a copy can safely close them."""
        sandbox, found = self._interceptors.sandbox, set[int]()
        for file, count in Counter(each.file for each in connections).items():
            real = str(sandbox.to_read(file) if sandbox else file)
            if len(numbers := [x for x, target in targets.items() if target == real]) != count:
                raise CannotReopenError(file, "has moved it, or opened it in another way too")
            if is_in_wal_mode(os.pread(numbers[0], HEADER_SIZE, 0)):
                raise CannotReopenError(file, "in WAL mode a copy would share its log")
            if any("\nlock:" in Path(f"/proc/self/fdinfo/{x}").read_text() for x in numbers):
                raise CannotReopenError(file, "has not fetched all the rows of a query")
            found.update(numbers)
        return found

    def _file_at(self, number: int, target: str) -> _OpenFile | None:
        """None if it is not the game's."""
        interceptors, status, path = self._interceptors, os.fstat(number), Path(target)
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
            return None
        sandbox, flags = interceptors.sandbox, fcntl.fcntl(number, fcntl.F_GETFL)
        seen = sandbox.as_seen(path) if sandbox else path
        file = _OpenFile(number, seen, flags, os.lseek(number, 0, os.SEEK_CUR))
        if is_scratch(seen) or target.startswith("/proc/"):
            return None
        if self._is_database(path, seen, number):
            raise Obstacle(f"the game has the database {seen} open, which a copy cannot share")
        if not file.is_written():
            return file
        if not status.st_nlink and not is_drivers(target) and status.st_size <= MAX_KEPT_FILE:
            return file._replace(content=Path(f"/proc/self/fd/{number}").read_bytes())
        if status.st_nlink and interceptors.writes.has_opened(path):
            return file
        of_devices = interceptors.devices.files() if interceptors.devices else set()
        if is_drivers(target) or target in self._inherited | of_devices:
            return None
        raise Obstacle(f"{target} is open for writing, in a way that a copy cannot follow")

    def _is_database(self, real: Path, seen: Path, number: int) -> bool:
        """Its library has the real name, and a copy would make and remove a journal beside that."""
        if not (databases := self._interceptors.databases).has_any():
            return False
        # It may have been renamed. To close a descriptor would drop its file's locks.
        with contextlib.suppress(OSError):
            if is_sqlite(os.pread(number, HEADER_SIZE, 0)):
                return True
        is_unknown = not self._interceptors.writes.has_opened(real)
        is_empty = not os.fstat(number).st_size and fcntl.fcntl(number, fcntl.F_GETFL) & os.O_RDWR
        return seen in databases.files or bool(is_empty and is_unknown)

    # In the checkpoint

    def detach(self, opened: Opened, kept: int) -> None:
        """Afterwards it shares no descriptor with the game, but for `kept`."""
        for connection in opened.connections:
            connection.let_go()
        targets, pipes = _targets(), defaultdict[str, dict[int, int]](dict)
        read = {file.number: file for file in opened.files if not file.is_written()}
        opened.abandoned = [number for number, _ in targets.items() & self._disposable]
        about = {number: _ABOUT_A_PROCESS.fullmatch(x) for number, x in targets.items()}
        opened.abandoned += [
            number for number, x in about.items() if x and int(x[1]) != os.getppid()
        ]
        self._disposable = set()
        nothing = os.open(os.devnull, os.O_RDWR)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as silent:
            for number, target in targets.items():
                if number == kept or target in _HARMLESS:
                    continue
                if number in read:
                    read[number].open_again(f"/proc/self/fd/{number}")
                    continue
                if target.startswith("pipe:") and number not in _STANDARD:
                    pipes[target][number] = fcntl.fcntl(number, fcntl.F_GETFL)
                elif target == "anon_inode:[eventpoll]":
                    watched = _WATCHED.findall(Path(f"/proc/self/fdinfo/{number}").read_text())
                    opened.epolls[number] = {int(x): int(events, 16) for x, events in watched}
                is_socket = target.startswith("socket:") and number not in _STANDARD
                stand_in = silent.fileno() if is_socket else nothing
                os.dup2(stand_in, number, inheritable=os.get_inheritable(number))
        os.close(nothing)
        opened.pipes = [
            x for x in pipes.values() if len({y & os.O_ACCMODE for y in x.values()}) > 1
        ]

    # In a copy

    def attach(self, opened: Opened, standard: list[int]) -> None:
        """First of all. `standard` become its standard streams."""
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(Exception):
                if stream and stream.fileno() in (1, 2, *opened.outputs):
                    stream.flush()  # To nowhere, since the game has written it too.
        for number, descriptor in zip(_STANDARD, standard, strict=True):
            os.dup2(descriptor, number)
            os.close(descriptor)
        for number, output in opened.outputs.items():
            _move(os.dup(output), number)
        for file in opened.files:
            if file.content is not None:
                with tempfile.TemporaryFile() as copy:
                    os.write(copy.fileno(), file.content)
                    file.open_again(f"/proc/self/fd/{copy.fileno()}")
            elif not file.is_written():
                file.open_again(f"/proc/self/fd/{file.number}")
        _connect_again(opened)

    def lead_into(self, sandbox: Sandbox, opened: Opened) -> None:
        """Once the sandbox holds the files as they were."""
        for file in opened.files:
            if file.content is None and file.is_written():
                file.open_again(sandbox.to_write(file.path))
            elif file.content is None and (real := sandbox.to_read(file.path)) != file.path:
                with contextlib.suppress(FileNotFoundError):  # It was open when it was removed.
                    file.open_again(real)
        for number, first in opened.duplicates.items():
            _move(os.dup(first), number)
        while opened.connections:  # None is kept, or the game could not drop it.
            self._interceptors.databases.reopen(opened.connections.pop(), sandbox)
        os.chdir(sandbox.to_read(opened.cwd))

    def close_abandoned(self, opened: Opened) -> None:
        for number in opened.abandoned:
            os.close(number)


def _connect_again(opened: Opened) -> None:
    """What led from the process to itself."""
    for ends in opened.pipes:
        outlet, inlet = os.pipe()
        for number, flags in ends.items():
            _move(os.dup(outlet if flags & os.O_ACCMODE == os.O_RDONLY else inlet), number)
            os.set_blocking(number, not flags & os.O_NONBLOCK)
        os.close(outlet)
        os.close(inlet)
    events = sys.modules.get("asyncio.events")
    if (loop := events and events._get_running_loop()) and hasattr(loop, "_ssock"):
        pair = socket.socketpair(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        for old, new in zip((loop._ssock, loop._csock), pair, strict=True):  # It wakes the loop.
            _move(new.detach(), old.fileno())
    for number, watched in opened.epolls.items():
        with select.epoll() as epoll:
            for each, wanted in watched.items():
                with contextlib.suppress(OSError):
                    epoll.register(each, wanted)
            _move(os.dup(epoll.fileno()), number)
