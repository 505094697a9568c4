"""`history` and `why`: each is put to a headless replay in a process of its own."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from time import time as real_time  # Taken before the game's clock is put in its place.
from typing import IO, Any

from msgspec.structs import replace

from ..._core.core import Core
from ..._core.requests.request import Request
from ..._core.requests.tasks import DEFERRED
from ..._discovery.folder import create_private
from ..._discovery.vitals import STALLED_AFTER
from ..._engines.registry import HEADLESS_ENVIRONMENT
from ..._options.launch_context import LaunchContext
from ..._platform.exits import describe_exit, last_lines
from ..._platform.inheritance import passing
from ..._platform.processes import UTF8_OUTPUT, await_exit, end_group, kill_group, start_group
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire
from ..._protocol.framing import FrameReader, unpack
from ..._protocol.limits import MAX_QUERIES, SECONDS_TO_LOAD
from ..._values.snapshots import same
from ..files.removal import remove_folder
from ..interceptors import UNKNOWN_CAUSE
from ..recording_policy import RecordingPolicy
from ..tape.packing import pack
from .live_state import LiveStateReader
from .replay_queries import QuerySpec, condition_of

#: Puts a query of some kind to a new replay. With True, that is held to the live game's values.
Ask = Callable[[str, dict[str, Any], bool], dict[str, Any]]


class QueryService:
    """The handlers of `history` and `why`, which start a replay process for each query."""

    def __init__(self, core: Core, context: LaunchContext, policy: RecordingPolicy) -> None:
        self._core = core
        self._context = context
        self._policy = policy
        self._live_state = LiveStateReader(core, policy.recorder)
        self._began_at = real_time()
        self._room = threading.Semaphore(MAX_QUERIES)
        self._processes: set[subprocess.Popen[bytes]] = set()
        core.handlers.add(self._history, ops.History)
        core.handlers.add(self._why, ops.Why)

    def end_all(self) -> None:
        for process in self._processes.copy():
            end_group(process)

    def _history(self, request: Request, params: ops.History) -> object:
        core, policy = self._core, self._policy
        policy.require_tape(params.op)
        now = policy.last_recorded_tick()
        # The ticks that it has yet to follow are a past too, unless it is known to differ.
        last = now if policy.tape.divergence else max(now, policy.last_tick())
        end = now if params.to_tick is None else params.to_tick
        start = min(1, end) if params.from_tick is None else params.from_tick
        if max(start, end) > last:
            message = policy.describe_gap() or f"The past ends at tick {last}."
            advice = "Ask for no more, or `trace` what is to come."
            raise DebugError("bad_request", f"{message} {advice}", {"last_tick": last})
        if params.to_tick is None:
            request.add_notice(policy.describe_gap())
        if start > end:
            raise DebugError(
                "bad_request", f"It would begin at tick {start}, after its end, {end}."
            )
        for text in params.exprs:
            core.compile(text)
        query = {"exprs": params.exprs, "start": start, "end": end}

        def sample(ask: Ask) -> dict[str, Any]:
            found = ask("history", query, True)
            if not found.pop("is_on_tape"):
                _require_same_values(found, ask("history", query, False))
            return found

        return self._begin(request, params, end, params.exprs, sample)

    def _why(self, request: Request, params: ops.Why) -> object:
        core = self._core
        self._policy.require_tape(params.op)
        if gap := self._policy.describe_gap():
            advice = "The last change may have come since. To ask about that tick, `seek` to it."
            raise DebugError("unsupported", f"{gap} {advice}")
        became = None if params.became is None else condition_of(params.expr, params.became)
        for text in filter(None, (params.expr, became)):
            core.compile(text)
        query = {"expr": params.expr, "became": became}
        last, tick = self._policy.recorder.last_tick, core.gate.tick
        is_stuck = core.run_state.is_at_line() or core.diagnosis.since_pump() > STALLED_AFTER
        left_out: dict[str, Any] = {"unfinished": tick if is_stuck and tick > last else None}

        def find(ask: Ask) -> dict[str, Any]:
            change = left_out | ask("search", query, True)
            locator = change.pop("locator") | {"is_edit": bool(change["edit"])}
            locator["is_on_tape"], course = change.pop("is_on_tape"), change.pop("course")
            if locator["is_edit"] and locator["is_on_tape"]:
                return query | change
            lines = ask("blame", query | locator, False)
            lines.pop("is_on_tape", None)
            if lines.pop("course", course) != course and not locator["is_on_tape"]:
                raise _replays_differ(params.expr, last)
            return query | change | lines

        return self._begin(request, params, last, [*filter(None, [params.expr, became])], find)

    def _begin(
        self,
        request: Request,
        params: ops.Rerun,
        ticks: int,
        exprs: list[str],
        work: Callable[[Ask], object],
    ) -> object:
        policy, requests = self._policy, self._core.requests
        if policy.recorder.writer.path is None:
            raise DebugError("unmet", "The game has not got as far as pygame. Fix it, and `seek`.")
        allows_effects = policy.require_consent(params.allow_side_effects)
        scratch = policy.tape_files.scratch()
        if not self._room.acquire(blocking=False):
            message = f"{MAX_QUERIES} replays are under way, which is the limit. Wait for one."
            raise DebugError("busy", message)

        def run() -> None:
            try:
                spec = self._as_of_now(ticks, exprs, allows_effects)
                answer = work(lambda *what: self._ask(request, params, scratch, spec, *what))
                requests.succeed(request, answer)
            except OSError as error:
                requests.fail(request, DebugError("failed", f"Cannot start a replay: {error}."))
            except Exception as error:
                requests.fail(request, self._core.faults.as_error(error, "asking about the past"))
            finally:
                self._room.release()

        request.when_overdue = lambda: DebugError(
            "overrun", "The replay was stopped at its deadline. Allow more time.", {"started": True}
        )
        _start(run)
        return DEFERRED

    def _as_of_now(self, ticks: int, exprs: list[str], allows_effects: bool) -> QuerySpec:
        policy = self._policy
        replayed, (tape, bindings, values) = (
            policy.tape_files.replayed,
            self._live_state.read(exprs),
        )
        if replayed is not None and (tape is None or ticks > tape.summary.last_tick):
            tape, values = replayed, {}
        elif tape is not None and policy.recorder.abort_cause is None:
            ticks = tape.summary.last_tick
        elif tape is not None and ticks <= tape.summary.last_tick:
            values = {}  # The game has gone on since.
        else:
            raise DebugError("failed", f"The past cannot be had: {policy.recorder.abort_cause}.")
        tape.require_intact()
        sources = policy.interceptors.files.loaded.copy()
        return QuerySpec(tape, sources, allows_effects, ticks, self._began_at, values, bindings)

    def _ask(
        self,
        request: Request,
        params: ops.Rerun,
        scratch: Path,
        spec: QuerySpec,
        kind: str,
        query: dict[str, Any],
        against_live: bool,
    ) -> dict[str, Any]:
        spec = spec if against_live else replace(spec, live_values={})
        with contextlib.ExitStack() as stack:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            stack.callback(remove_folder, folder)
            with create_private(path := folder / "query") as file:
                file.write(pack(replace(spec, kind=kind, query=query)))
            process = start_group(
                self._context.command(query_file=str(path), headless=True, owner=os.getpid()),
                cwd=self._context.cwd,
                env=self._context.environment | HEADLESS_ENVIRONMENT | UTF8_OUTPUT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((folder / "log").open("wb")),
                **passing([spec.tape.file.descriptor]),
            )
            self._processes.add(stack.enter_context(process))
            stack.callback(self._processes.discard, process)
            stack.callback(end_group, process)
            _start(lambda: _end_with(request, process))
            assert process.stdout is not None
            if (answer := self._listen(request, params, process.stdout)) is None:
                cause, facts = describe_exit(await_exit(process) or 0, last_lines(folder / "log"))
                raise DebugError("failed", f"The replay gave no answer. {cause}", facts)
            return dict(answer)

    def _listen(self, request: Request, params: ops.Rerun, pipe: IO[bytes]) -> Any:
        frames, heard, loaded_by = FrameReader(), [0], time.monotonic() + SECONDS_TO_LOAD
        request.track(lambda: heard[0] or min(time.monotonic(), loaded_by))
        while data := os.read(pipe.fileno(), 2**18):
            frames.feed(data)
            while (body := frames.next_body()) is not None:
                message = from_wire(unpack(body))
                heard[0] += 1
                if "error" in message:
                    raise DebugError(**message["error"])
                if "result" in message:
                    return message["result"]
                if params.progress:
                    self._core.requests.stream(request, message["item"])
        return None


def _require_same_values(first: dict[str, Any], second: dict[str, Any]) -> None:
    for row, tick in enumerate(first["ticks"]):
        for text, values in first["values"].items():
            if not same(values[row : row + 1], second["values"][text][row : row + 1]):
                raise _replays_differ(text, tick)


def _replays_differ(text: str, tick: int) -> DebugError:
    what = f"{text} is not the same in two replays"
    message = f"The past cannot be had: by tick {tick}, {what}. {UNKNOWN_CAUSE}"
    return DebugError("diverged", message, {"tick": tick, "what": what})


def _start(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="crafter-debug query", daemon=True).start()


def _end_with(request: Request, process: subprocess.Popen[bytes]) -> None:
    """A request may be cancelled or overdue while its replay says nothing."""
    while request.is_open() and process.returncode is None:
        time.sleep(0.05)
    if process.returncode is None:
        kill_group(process)
