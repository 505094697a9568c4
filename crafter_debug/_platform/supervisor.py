"""The supervisor: the process that stays while each seek replaces the game's.

Whoever started the game waits for one process, and sends signals to it. That process passes the
signals on to whichever generation is the game now, and ends as the last one did. On Windows it is
there from the start. Elsewhere a game runs without one until its first seek has arrived, and then
its own process turns into one.

Except on Windows, it runs as a script and imports only the standard library, so that it starts
quickly and stays small.

It shares one socket with all generations. On that, a generation says `next PID` when it has
handed over and `exit STATUS` when it ends the run. The supervisor sends one byte when the process
of the earlier generation is gone.
"""

import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable

#: In the environment of a generation: the supervisor's pid, and the number of the socket.
VARIABLE = "CRAFTER_DEBUG_SUPERVISOR"
_PR_SET_CHILD_SUBREAPER = 36
_POLL = 0.02
_SECONDS_TO_END = 5.0  # for a game to finish its files once its supervisor is gone


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-P", "-S", __file__, *map(str, arguments)]


def supervised(game: list[str]) -> list[str]:
    """The command that starts `game`, under a supervisor where that is there from the start."""
    return [sys.executable, "-P", "-m", __name__, *game] if sys.platform == "win32" else game


def telling(pid: int, number: int) -> dict[str, str]:
    """What a generation has in its environment."""
    return {VARIABLE: f"{pid} {number}"}


class _Generations:
    """The generations of one run, of which `pid` is the game now."""

    def __init__(self, link: socket.socket, pid: int) -> None:
        link.setblocking(False)
        self._link = link
        self.pid = pid

    def await_last(self, on_next: Callable[[int], None] = lambda pid: None) -> int:
        """Returns its exit status, or the negative of the signal that ended it."""
        while True:
            on_next(self.pid)
            status = _await_process(self.pid, self._let_it_serve)
            said = self._said()
            if b"next" not in said:
                return int(said.get(b"exit", 1)) if status is None else status
            self.pid = int(said[b"next"])

    def _let_it_serve(self) -> None:
        try:
            self._link.send(b".")
        except OSError:  # It has ended already.
            pass

    def _said(self) -> dict[bytes, bytes]:
        try:
            words = self._link.recv(4096).split()
        except OSError:
            words = []
        return dict(zip(words[::2], words[1::2], strict=False))


if sys.platform == "win32":
    import _winapi

    from .inheritance import start_python

    _SYNCHRONIZE_AND_QUERY = 0x00100000 | 0x1000

    def _await_process(pid: int, once_watched: Callable[[], None]) -> int | None:
        try:
            handle = _winapi.OpenProcess(_SYNCHRONIZE_AND_QUERY, False, pid)
        except OSError:
            return None
        once_watched()
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
        status: int = _winapi.GetExitCodeProcess(handle)
        _winapi.CloseHandle(handle)
        return status

    def run(game: list[str], environment: dict[str, str]) -> int:
        """Start the game, and return the status that its last generation ends with."""
        for number in (signal.SIGINT, signal.SIGBREAK):  # The console gives these to the game too.
            signal.signal(number, lambda *caught: None)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            first = start_python(
                lambda numbers: (game, environment | telling(os.getpid(), numbers[0])),
                [],
                [theirs],
                stdout=1,  # With one of the three named, the child is given them all.
            )
            status = _Generations(ours, first.pid).await_last()
        first.poll()
        return status - 2**32 * (status >= 2**31)  # As `sys.exit` takes it.

    def main(arguments: list[str]) -> None:
        sys.exit(run(arguments, dict(os.environ)))

else:
    #: Those that stop and continue a job are not among them. The terminal sends those to all.
    FORWARDED = {
        *(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGABRT),
        *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGWINCH),
    }

    def _await_process(pid: int, once_watched: Callable[[], None]) -> int | None:
        """None if it is not our child, since only its parent is told its status."""
        once_watched()
        try:
            ended, status = os.waitpid(pid, os.WNOHANG)
        except ChildProcessError:
            _await_end(pid, math.inf)
            return None
        while ended != pid:
            ended, status = os.wait()  # The game's orphans come here too.
        return os.waitstatus_to_exitcode(status)

    def _await_end(pid: int, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while (is_there := _send(pid, 0)) and time.monotonic() < deadline:
            time.sleep(_POLL)
        return not is_there

    def _send(pid: int, number: int) -> bool:
        try:
            os.kill(pid, number)
        except OSError:
            return False
        return True

    class _Monitor:
        """A second process in the group, for what the supervisor cannot do itself.

        It tells whether a signal was sent to the whole group, as Ctrl-C is. The game has had such
        a signal already, and must not get it twice. And if the supervisor is killed, it kills a
        game that cannot end by itself, as one that is stopped or stuck in native code.
        """

        def __init__(self) -> None:
            self._ours, theirs = socket.socketpair()
            self._pid = os.fork()
            if not self._pid:
                try:
                    _close_all_but({theirs.fileno()})
                    self._serve(theirs)
                finally:
                    os._exit(0)
            theirs.close()

        @staticmethod
        def _serve(link: socket.socket) -> None:
            game = 0
            for question, number in map(bytes.split, link.makefile("rb")):
                if question == b"game":
                    game = int(number)
                elif int(number) in signal.sigpending():
                    signal.sigwait([int(number)])
                    link.send(b"y")
                else:
                    link.send(b"n")
            if game and not _await_end(game, _SECONDS_TO_END):
                _send(game, signal.SIGKILL)

        def _tell(self, line: str) -> bool:
            try:
                self._ours.sendall(f"{line}\n".encode())
            except OSError:
                return False
            return True

        def note_game(self, pid: int) -> None:
            self._tell(f"game {pid}")

        def has_had(self, number: int) -> bool:
            try:
                return self._tell(f"signal {number}") and self._ours.recv(1) == b"y"
            except OSError:
                return False

        def end(self) -> None:
            self.note_game(0)
            try:
                self._ours.shutdown(socket.SHUT_RDWR)
                os.waitpid(self._pid, 0)
            except OSError:
                pass

    def _close_all_but(kept: set[int]) -> None:
        start = 0
        for descriptor in [*sorted(kept), os.sysconf("SC_OPEN_MAX")]:
            if start < descriptor:
                os.closerange(start, descriptor)
            start = descriptor + 1

    def adopt_orphans(adopts: bool = True) -> None:
        """Where that can be done. Each generation is started by the one before, and outlives it."""
        try:
            import ctypes
        except ImportError:
            return
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(
                _PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (adopts, 0, 0, 0))
            )

    def supervise(link: socket.socket, pid: int) -> None:
        """It ends this process as the last generation ends. `FORWARDED` must be blocked."""
        generations, monitor = _Generations(link, pid), _Monitor()

        def forward() -> None:
            while True:
                if not monitor.has_had(number := signal.sigwait(FORWARDED)):
                    _send(generations.pid, number)

        threading.Thread(target=forward, daemon=True).start()
        status = generations.await_last(monitor.note_game)
        monitor.end()
        try:
            if status < 0:
                _end_by(-status)
        finally:
            os._exit(status if status >= 0 else 128 - status)

    def _end_by(number: int) -> None:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # It would replace the game's core file.
        if number != signal.SIGKILL:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.raise_signal(number)

    def main(arguments: list[str]) -> None:
        """The game's process has just become this one. It holds the vitals page open for good."""
        link, pid, page = map(int, arguments)
        for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF):
            signal.setitimer(timer, 0)
        _close_all_but({0, 1, 2, link, page})  # C libraries leave theirs open, as the sound card's.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        adopt_orphans()
        supervise(socket.socket(fileno=link), pid)


if __name__ == "__main__":
    main(sys.argv[1:])
