"""One command that the game runs for its output: as it is recorded, and as it is replayed."""

from __future__ import annotations

import abc
import contextlib
import functools
import os
import select
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from xxhash import xxh3_64_intdigest

from ..._protocol.limits import MAX_COMMAND_OUTPUT
from ..tape.records import CommandResult, Timeout

_NO_PID = 2**31 - 2  # A signal to it reaches no process.
_SECONDS_TO_EXIT = 2.0  # for a process whose output has ended
_SECONDS_TO_FINISH = 0.05  # for one of whose output the game has read only a part
_END = b""  # the chunk that a stream gives at its end
_READS = ("readinto", "readall", "read")


def _raw(stream: Any) -> Any:
    """The `FileIO` at its bottom, which all its reads go through."""
    stream = getattr(stream, "buffer", stream)
    return getattr(stream, "raw", stream)


def _digest(input: Any) -> int:
    if not input:
        return 0
    return xxh3_64_intdigest(input.encode(errors="surrogatepass") if type(input) is str else input)


def _serve(stream: Any, chunks: deque[bytes], check: Callable[[bool], object] = bool) -> None:
    """From now on its reads get `chunks`. `check` is told first whether there are any left."""

    def take(size: int) -> bytes:
        check(bool(chunks))
        if not chunks:
            return _END
        taken, rest = chunks[0][:size], chunks[0][size:]
        if rest:
            chunks[0] = rest
        elif taken:
            chunks.popleft()
        return taken

    def read(size: int | None = -1) -> bytes:
        if size is not None and size >= 0:
            return take(size)
        return b"".join(iter(lambda: take(sys.maxsize), _END))

    def readinto(buffer: Any) -> int:
        data = take(len(view := memoryview(buffer).cast("B")))
        view[: len(data)] = data
        return len(data)

    vars(_raw(stream)).update(read=read, readall=read, readinto=readinto)


def read_the_rest(process: Any) -> tuple[Any, Any]:
    """Stands in for `communicate`, where the streams are served from memory."""
    if stdin := vars(process)["stdin"]:
        stdin.close()
    found = []
    for stream in (process.stdout, process.stderr):
        with stream or contextlib.nullcontext():
            found.append(stream and stream.read())
    return found[0], found[1]


def _has_no_writer(stream: Any) -> bool:
    """Whether a pipe can be read to its end without waiting."""
    if sys.platform == "win32":
        return False
    (pipe := select.poll()).register(stream, select.POLLIN)
    return any(events & select.POLLHUP for _, events in pipe.poll(0))


class CommandRun(abc.ABC):
    """What stands between the game and a `Popen`, until the segment ends."""

    def __init__(self, process: Any, result: CommandResult) -> None:
        self.process = process
        self.result = result
        #: Whether one of the process's methods is running, which may call the others.
        self.is_in_call = False

    def _outputs(self) -> list[tuple[Any, list[bytes]]]:
        """Each pipe from the process, with its chunks in the result."""
        process, result = self.process, self.result
        pairs = (process.stdout, result.stdout), (process.stderr, result.stderr)
        return [(stream, chunks) for stream, chunks in pairs if stream is not None]

    @abc.abstractmethod
    def call(self, name: str, real: Callable[[], Any], given: dict[str, Any]) -> Any:
        """The game has called that method, with the arguments `given`."""

    @abc.abstractmethod
    def note_other_use(self) -> None:
        """The game treats it as a process, and not as a source of output."""

    @abc.abstractmethod
    def finish(self) -> bool:
        """The segment ends. Returns whether there is output left, which is now in memory."""


class RecordedRun(CommandRun):
    """A real process. What the game gets from it goes into the result."""

    def __init__(self, process: Any, on_other_use: Callable[[], None]) -> None:
        super().__init__(process, CommandResult())
        self._on_other_use = on_other_use
        self._is_recording = True
        self._size = 0
        self._was_read = self._has_communicated = False

    def start(self, real: Callable[[], None]) -> None:
        try:
            real()
        except OSError as error:
            file = None if error.filename is None else os.fsdecode(error.filename)
            self.result.error = error.errno, error.strerror, file, getattr(error, "winerror", None)
            self.result.is_complete = True
            raise
        except BaseException:
            self.note_other_use()
            raise
        for stream, chunks in self._outputs():
            raw = _raw(stream)
            hooks = {x: functools.partial(self._read, getattr(raw, x), chunks) for x in _READS}
            vars(raw).update(hooks, fileno=functools.partial(self._fileno, raw.fileno))

    def _stop_recording(self) -> None:
        self._is_recording = False
        for stream, _ in self._outputs():
            for name in (*_READS, "fileno"):
                vars(_raw(stream)).pop(name, None)

    def note_other_use(self) -> None:
        if self._is_recording:
            self._stop_recording()
            self.result.is_complete, self.result.stdout, self.result.stderr = False, [], []
            self._on_other_use()

    def _fileno(self, real: Callable[[], int]) -> int:
        if not self.is_in_call:
            self.note_other_use()
        return real()

    def _read(self, real: Any, chunks: list[bytes], *args: Any) -> Any:
        if not self.is_in_call:
            self._was_read = True
        got = real(*args)
        if type(got) is int:
            self._add(chunks, bytes(memoryview(args[0]).cast("B")[:got]))
        elif got is not None and args != (0,):
            is_all = not args or args[0] is None or args[0] < 0
            self._add(chunks, got, *[_END] * is_all)
        return got

    def _add(self, chunks: list[bytes], *more: bytes) -> None:
        if self._is_recording:
            chunks += more
            self._size += sum(map(len, more))
            self._update()

    def _update(self) -> None:
        """At once, since the program may end before the segment does."""
        # `communicate` may read past the buffer of a stream, and a replay's does not.
        if self._size > MAX_COMMAND_OUTPUT or (self._was_read and self._has_communicated):
            self.note_other_use()
        elif self._is_recording:
            result, is_used = self.result, self._was_read or self._has_communicated
            result.status = self.process.returncode
            result.is_complete = is_used and (
                _END in result.stdout[-1:] or self.process.stdout.closed
            )

    def call(self, name: str, real: Callable[[], Any], given: dict[str, Any]) -> Any:
        result = self.result
        if not self._is_recording:
            return real()
        if name == "communicate":
            result.input = result.input or _digest(given.get("input"))
            self._has_communicated = True
        elif name not in ("wait", "poll") and not (result.timeouts or result.is_complete):
            self.note_other_use()
        with self._calling(given.get("timeout")):
            answer = real()
        if name == "poll" and answer is None:
            self.note_other_use()
        return answer

    @contextlib.contextmanager
    def _calling(self, timeout: float | None) -> Iterator[None]:
        self.is_in_call = True
        try:
            yield
        except subprocess.TimeoutExpired as error:
            sizes = [None if x is None else len(x) for x in (error.output, error.stderr)]
            self.result.timeouts.append(Timeout(float(timeout or 0), error.timeout, *sizes))
            raise
        finally:
            self._take_what_communicate_read()
            self.is_in_call = False
            self._update()

    def _take_what_communicate_read(self) -> None:
        """Where there is `select` for pipes, it reads their descriptors, and keeps the chunks."""
        read = getattr(self.process, "_fileobj2output", {})
        for stream, chunks in self._outputs():
            self._add(chunks, *read.get(stream, [])[len(chunks) :])

    def finish(self) -> bool:
        process, result = self.process, self.result
        if not self._is_recording:
            return False
        self.is_in_call = True
        if self._was_read or self._has_communicated:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_EXIT if result.is_complete else _SECONDS_TO_FINISH)
        unread = [
            (x, read) for x, read in self._outputs() if not x.closed and _END not in read[-1:]
        ]
        may_be_left = self._was_read and all(_has_no_writer(stream) for stream, _ in unread)
        if process.returncode is None or (unread and not may_be_left):
            self.note_other_use()
            return False
        rests = [(stream, _raw(stream).readall()) for stream, _ in unread]
        self._update()
        if not result.is_complete:
            self.note_other_use()
        self._stop_recording()
        for stream, rest in rests:
            _serve(stream, deque([rest, _END]))
        return bool(rests)


class ReplayedRun(CommandRun):
    """A `Popen` with no process. The game gets what the result holds, if it asks as it did then."""

    def __init__(
        self, process: Any, result: CommandResult, refuse: Callable[[str], NoReturn]
    ) -> None:
        super().__init__(process, result)
        self._refuse = refuse
        self._timeouts = deque(result.timeouts)
        self._input: int | None = 0
        self._served: list[tuple[Any, deque[bytes]]] = []
        self._communicated: tuple[Any, Any] | None = None

    def start(self, paths: list[Any], pipe_ends: list[Any]) -> None:
        """`paths` are those that an error may name, as the game has given them."""
        if self.result.error is not None:
            code, text, file, windows_code = self.result.error
            named = next((x for x in paths if x is not None and os.fsdecode(x) == file), file)
            raise OSError(code, text, named, windows_code)
        self.process._close_pipe_fds(*pipe_ends)
        self.process.pid = _NO_PID
        self._served = [(stream, deque(chunks)) for stream, chunks in self._outputs()]
        for stream, chunks in self._served:
            _serve(stream, chunks, self._check_read)

    def note_other_use(self) -> None:
        self._input = None

    def _check_read(self, has_more: bool) -> None:
        self._check_use()
        if not has_more:
            self._refuse("read more of its output than the tape has")

    def _check_use(self) -> None:
        if self._input != self.result.input:
            self._refuse("gave it other input than on the tape")
        if self._timeouts:
            self._refuse("waited longer for it than on the tape")

    def call(self, name: str, real: Callable[[], Any], given: dict[str, Any]) -> Any:
        if name not in ("communicate", "wait", "poll"):
            return None  # The status says what became of it.
        if name == "communicate" and self._input == 0:
            self._input = _digest(given.get("input"))
        is_same = self._input == self.result.input
        if is_same and self._timeouts and self._timeouts[0].asked == given.get("timeout"):
            raise self._as_error(self._timeouts.popleft())
        self._check_use()
        if name == "communicate" and self._communicated is None:
            self._communicated = read_the_rest(self.process)
        if self.result.status is None:
            self._refuse("asked for its status, which the tape does not have")
        self.process.returncode = self.result.status
        return self._communicated if name == "communicate" else self.result.status

    def _as_error(self, timeout: Timeout) -> subprocess.TimeoutExpired:
        sizes = (timeout.stdout, self.result.stdout), (timeout.stderr, self.result.stderr)
        stdout, stderr = (None if size is None else b"".join(x)[:size] for size, x in sizes)
        return subprocess.TimeoutExpired(
            self.process.args, timeout.reported, output=stdout, stderr=stderr
        )

    def finish(self) -> bool:
        self.process.returncode = self.result.status
        for stream, chunks in self._served:
            _serve(stream, chunks)  # Without a reference to the process, which can be freed then.
        return any(not stream.closed and any(chunks) for stream, chunks in self._served)
