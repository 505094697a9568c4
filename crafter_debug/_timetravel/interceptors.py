"""Puts a tape between a game and the world: its engine and its files."""

from __future__ import annotations

import contextlib
import errno
import platform
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import get_ident
from typing import NamedTuple

from .._core.subscribers import Subscribers
from .._engines.base import Adapter, Recording
from .._engines.devices import Devices
from .._engines.no_engine import NoEngine
from .._platform.forking import after_games_fork
from .._platform.patches import Patches
from .._session.runtime import SessionRuntime
from .causes import Causes
from .files import audit
from .files.callers import unwatched
from .files.commands import CommandHooks, Commands
from .files.databases import DatabaseHooks, Databases
from .files.listings import Listings
from .files.open_writes import OpenWrites
from .files.originals import Originals
from .files.paths import Anchors
from .files.reads import ReadFiles
from .files.redirect import Redirect
from .files.sandbox import Sandbox, SavedFile
from .files.sockets import SocketReads
from .game_tape import GameTape
from .noted_reads import NotedReads
from .program_files import ProgramFiles
from .replayer import Divergence, Replayer
from .side_effects import SideEffects
from .tape.records import Effect, Original, Start
from .tape.snapshot import TapeSnapshot
from .tape.store import is_scratch

_MOST_SANDBOXED = 20


class ReplaySource(NamedTuple):
    """How a game is run that may change no file, and the tape that it replays, if any."""

    tape: TapeSnapshot | None
    #: Where the game's changes to the disk go.
    scratch: Path
    allows_effects: bool


class Differences(NamedTuple):
    """How a run has differed from the tape that it follows, up to a checkpoint."""

    changed_modules: list[str]
    divergence: Divergence | None


class Interceptors:
    """A run's `GameTape`, with the patches that lead the game's files and inputs through it.

    In a replay they also keep the game's changes to the disk in a sandbox.
    """

    def __init__(
        self, runtime: SessionRuntime, folder: Path, start: Start, source: ReplaySource | None
    ) -> None:
        """`folder` is the program's. With a `source`, the seeds are the tape's, not `start`'s."""
        core, driver = runtime.core, runtime.driver
        self._core = core
        self._driver = driver
        self._runtime = runtime
        self.files: ProgramFiles = ProgramFiles(folder, lambda *loaded: tape.note_source(*loaded))
        #: Called before each side effect that is allowed, on the thread that is to have it.
        self.before_effect: Subscribers[Callable[[], None]] = Subscribers()
        self.writes = OpenWrites(lambda: driver.thread, lambda: self.databases.has_any())
        #: The first files that the game changed after leaving its tape.
        self.sandboxed: list[str] = []
        self._refuses_effects = source is not None and not source.allows_effects
        self._harmless_thread: int | None = None
        self._anchors = Anchors(folder)
        self.sandbox: Sandbox | None = None
        replayer = None
        if source is not None and source.tape is not None:
            summary, records = source.tape.summary, source.tape.records()
            replayer = Replayer(records, summary, same_arguments=summary.start.args == start.args)
            start.seed, start.hash_seed = summary.start.seed, summary.start.hash_seed
        self.start = start
        probe = runtime.line_debugger.probe
        self.tape = tape = GameTape(core, self.files, replayer, driver, probe)
        self._writer = tape.recorder.writer
        self._writer.add(start)
        self.effects = SideEffects(self._writer.add)
        #: The engine's, once the recording has begun.
        self.devices: Devices | None = None
        driver.attached.add(self._attach)
        core.tick_events.subscribe_to_sync(self._at_sync_point, self._after_sync_point)
        core.use_tape(tape)
        self._noted = noted = NotedReads(self._anchors, lambda: core.gate.tick, self._writer.add)
        self.causes = Causes(tape, start, self._anchors, noted)
        self._originals = Originals(self._anchors, self._writer.add, self._warn, noted.note_file)
        if source is not None:
            self.sandbox = Sandbox(source.scratch, self._on_sandboxed)
        if replayer is not None:
            self.restore(replayer.summary.originals)
            for effect in replayer.summary.effects:
                self.effects.add(effect)
        patches = driver.patches
        self.files.watch(patches, from_source=source is not None)
        # These outlast the session, since the game's threads and finalizers do.
        self._on_files = on_files = Patches(lasting=True)
        after_games_fork(on_files.undo)
        self.reads = ReadFiles(on_files, self._on_first_read)
        self.stop_watching = audit.watch(
            on_files, self.reads.note, self._on_change, self._on_effect
        )
        if self.sandbox is not None:
            Redirect(self.sandbox, on_files, self.reads.note)
        for_listings = patches if self.sandbox is None else on_files
        self._listings = Listings(
            tape, for_listings, self._anchors, self.files.is_own, self.sandbox
        )
        self._socket_reads = SocketReads(patches, self._on_socket_read)
        # On a tape of version 1, databases and commands are side effects.
        self.databases: Databases = Databases(
            on_files,
            DatabaseHooks(
                lambda: self.sandbox, self._keep_database, self.reads.note, self._on_effect
            ),
            contains=tape.version > 1,
        )
        self.causes.more_causes.append(self._sql_not_on_tape)
        self._commands = Commands(
            tape, self._anchors, CommandHooks(self._allow_effect, self._defer_effect, tape.diverge)
        )
        if tape.version > 1:
            self._commands.patch(patches)
        runtime.call_before_exit(self._commands.end_segment)

    def _attach(self, adapter: Adapter) -> None:
        if adapter.recording is not None:
            self._begin(adapter.recording)

    def _begin(self, recording: Recording) -> None:
        clock, play_time = self._driver.clock, self._driver.play_time
        assert clock is not None and play_time is not None
        self.devices = recording.devices
        self.tape.begin(recording, (clock, play_time))

    def _at_sync_point(self, has_picture: bool) -> None:
        driver = self._driver
        self._commands.end_segment()
        if self.tape.has_ended:
            return
        if driver.clock is None:
            driver.begin_without_engine()
            self._begin(NoEngine())
        elif driver.adapter is not None and driver.adapter.recording is None:
            # Its input would not be on the tape, so its replay would be wrong.
            cause = f"this one uses {driver.adapter.name}, whose games cannot be recorded"
            self.tape.recorder.abort_recording(cause)
        elif (recording := driver.adapter and driver.adapter.recording) and (
            recording.devices is not self.devices
        ):
            self._begin(recording)  # Of two engines, it is the one that draws, not the last loaded.

    def _after_sync_point(self) -> None:
        if (clock := self._driver.clock) is not None:
            clock.begin_turn()

    def restore(self, originals: list[Original]) -> None:
        """In a replay: let the game see these files as they were at first. Raises OSError."""
        assert self.sandbox is not None
        for original in originals:
            self._writer.add(original)
            with unwatched():
                self.sandbox.restore(self._anchors.join(original.anchor, original.parts), original)

    def changed_by_game(self) -> set[Path]:
        """The paths that the game has changed, or will on its tape. Any thread may ask."""
        return {self._anchors.join(x.anchor, x.parts) for x in self._writer.originals.copy()}

    def changed_so_far(self) -> set[Path]:
        """Without a sandbox: where the real disk is no longer as the game found it."""
        return self._originals.settled

    def has_changed(self, real: Path) -> bool:
        """Whether the game has written a file so far, on the disk or in its sandbox."""
        if self.sandbox is not None:
            return self.sandbox.holds(real)
        return not self._originals.settled.isdisjoint((real, *real.parents))

    def first_edited_data(self) -> str | None:
        """A file that the game has read, and someone else has changed. Any thread may ask."""
        with unwatched():
            modules = {Path(file).resolve() for file in self.files.loaded.copy()}
        return self.reads.first_edited(self.changed_by_game() | modules)

    def replay_from_here(
        self, source: ReplaySource, files: list[SavedFile], so_far: Differences
    ) -> None:
        """In a woken checkpoint. `files` are those that the game had changed, as they were."""
        if source.tape is None:
            self._go_on_in(source.scratch, files, [])
            return
        tape, summary = self.tape, source.tape.summary
        segments = source.tape.segments_after(tape.recorder.segments - 1)
        replayer = Replayer(segments, summary, same_arguments=summary.start.args == self.start.args)
        replayer.changed_modules += so_far.changed_modules
        tape.replay_from_here(replayer, so_far.divergence)
        self._refuses_effects, self.sandboxed = not source.allows_effects, []
        self.causes.start_again()
        self._runtime.call_before_exit(self._commands.end_segment)
        self.files.start_again(summary.mutations)
        self.before_effect.clear()
        self._go_on_in(source.scratch, files, summary.originals)

    def _go_on_in(self, folder: Path, files: list[SavedFile], originals: list[Original]) -> None:
        seen = self.sandbox.as_seen if self.sandbox else lambda path: path
        with unwatched(), self.writes.moving(seen, lambda path: sandbox.to_read(path)):
            covered = set() if self.sandbox else self._originals.settled
            sandbox: Sandbox = self.sandbox or self._begin_sandbox(folder)
            sandbox.rebuild(folder, files, covered)
            paths = [(self._anchors.join(x.anchor, x.parts), x) for x in originals]
            for path, original in [x for x in paths if not sandbox.is_covered(x[0])]:
                sandbox.restore(path, original)

    def _begin_sandbox(self, folder: Path) -> Sandbox:
        """In the middle of a run, so the game may have bound a function that is now wrapped."""
        self.sandbox = Sandbox(folder, self._on_sandboxed)
        self._listings.use(self.sandbox)
        self.files.watch(self._driver.patches, from_source=True)
        namespaces = filter(None, map(self.files.globals_of, self.files.modules))
        with self._on_files.also_in(namespaces):
            Redirect(self.sandbox, self._on_files, self.reads.note)
        return self.sandbox

    def record_from_here(self, past: TapeSnapshot, tape: TapeSnapshot) -> None:
        """After `replay_from_here`: begin a recording that holds `past` up to the checkpoint."""
        self._writer.begin_like(past, self.tape.recorder.segments)
        known = {(x.anchor, *x.parts) for x in self._writer.originals}
        for original in tape.summary.originals:
            if (original.anchor, *original.parts) not in known:
                self._writer.add(original)
        for effect in tape.summary.effects:
            self.effects.add(effect)

    def edited(self) -> list[str]:
        return self.causes.edited()

    def explain(self) -> str:
        return self.causes.explain()

    def _sql_not_on_tape(self, divergence: Divergence) -> str | None:
        words = self.databases.not_on_tape
        return words and f"The game's SQL has {words}, whose value is not on the tape."

    def _warn(self, message: str) -> None:
        self._core.timeline.add("tape", message, "warning")

    @contextlib.contextmanager
    def refusing_changes(self) -> Iterator[None]:
        """For a question about the past: within it, this thread can change no file."""
        self._harmless_thread = get_ident()
        try:
            yield
        finally:
            self._harmless_thread = None

    def _require_leave_to_change(self) -> None:
        if self._harmless_thread == get_ident():
            raise PermissionError(errno.EACCES, "A question about the past changes nothing")

    def _on_change(self, change: audit.FileChange) -> None:
        self._require_leave_to_change()
        path = change.path
        if self.sandbox is not None and not self.sandbox.holds(path):
            message = "crafter-debug cannot lead this write into the replay's sandbox; use open()"
            self.causes.note_refusal(f"A write to {path} could not be contained, and was refused.")
            raise PermissionError(errno.EACCES, message, str(path))
        if change.is_content:
            with self._core.faults.contained("noting a change to a file"):
                self.writes.note(path, self._core.gate.tick, change.flags)
                if self._keeps_original_of(path):
                    self._originals.keep(path, by_cwd=change.by_cwd, folders=change.folders)

    def _keep_database(self, files: list[Path], by_cwd: bool) -> None:
        with self._core.faults.contained("noting a change to a database"):
            if self._keeps_original_of(files[0]):
                self._originals.keep_together(files, by_cwd=by_cwd)

    def _keeps_original_of(self, path: Path) -> bool:
        has_past = self.tape.abort_cause is None or self._writer.last_tick() is not None
        return self.sandbox is None and has_past and not is_scratch(path)

    def _on_first_read(self, path: Path, by_cwd: bool) -> None:
        is_changed = self.sandbox.is_covered(path) if self.sandbox else self.has_changed(path)
        is_data = path.suffix != ".py" and self.files.is_own(str(path))
        if is_data and not is_changed and self._notes_reads():
            self._noted.note_file(path, by_cwd=by_cwd)

    def _on_socket_read(self, socket: str) -> None:
        if self._notes_reads():
            self._noted.note_socket(socket)

    def _notes_reads(self) -> bool:
        tape = self.tape
        return tape.version > 1 and not tape.has_ended and not tape.is_in_recorded_call()

    def _on_sandboxed(self, path: Path) -> None:
        if self.tape.replayer is None:  # It began in a sandbox. The user may change the file later.
            self._originals.keep(path, by_cwd=False, folders=False)
            return
        is_news = str(path) not in self.sandboxed and len(self.sandboxed) < _MOST_SANDBOXED
        if is_news and not self.tape.replaying:
            self.sandboxed.append(str(path))
            message = f"{path} was changed only in the sandbox, since the game has been run again."
            message += " It is kept beside the tape when the game ends or goes back."
            self._warn(message)
            self.tape.mutations.add_notice(message)

    def _on_effect(self, effect: audit.SideEffect) -> None:
        if self.tape.is_in_recorded_call() and not self.tape.replaying:
            self.effects.note_what_it_opens(effect)  # No replay makes that call.
            return
        self._allow_effect(effect)
        self._defer_effect(effect)()
        if effect.event.startswith("socket."):
            self._socket_reads.watch()

    def _allow_effect(self, effect: audit.SideEffect) -> None:
        self._require_leave_to_change()
        if self._refuses_effects:
            self.causes.note_refusal(f"The game {effect.what}, which needs --allow-side-effects.")
            raise PermissionError(
                errno.EACCES,
                f"The game {effect.what}, or tried to, in a replay or a sandbox. That "
                "cannot be contained. If it is harmless, add --allow-side-effects",
            )
        for subscriber in self.before_effect.all:
            subscriber()

    def _defer_effect(self, effect: audit.SideEffect) -> Callable[[], None]:
        """Returns what enters it as a side effect of the present moment."""
        tick, segment = self._core.gate.tick, self.tape.recorder.segments
        self.effects.note_what_it_opens(effect)

        def enter() -> None:
            is_new = self.effects.note(Effect(tick, effect.what), segment)
            if is_new and not self.tape.has_ended and self.sandbox is None:
                advice = "Running that tick again needs --allow-side-effects."
                self._warn(f"The game {effect.what}. {advice}")

        return enter


def start_of(program: str, args: list[str], seed: int, hash_seed: int) -> Start:
    return Start(
        str(seed), hash_seed, f"{platform.python_version()} on {sys.platform}", program, args
    )
