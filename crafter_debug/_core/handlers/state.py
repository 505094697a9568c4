"""Operations that report on the session. They run on the caller's thread."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import psutil

from ..._discovery.vitals import STALLED_AFTER, Vitals
from ..._platform import code_origin, stack_frames
from ..._protocol import operations as ops
from ..._protocol.limits import MAX_MESSAGE, PROTOCOL
from ..._values.commands import Command
from ..evaluation.name_resolver import NameResolver
from ..gate import Gate
from ..handler_table import HandlerTable
from ..loop.breaks import BreakTable
from ..loop.clock import GameClock
from ..loop.diagnosis import Diagnosis
from ..loop.frame_times import FrameTimes
from ..loop.pump import Pump
from ..registry import Registry, Root, Watch
from ..requests.log_subscribers import LogSubscribers
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.tasks import DEFERRED, Tasks
from ..timeline import RANKS, Timeline
from .injected_input import speed_of

_MAX_STACK_FRAMES = 200
_MAX_LOG_TEXT = MAX_MESSAGE // 8  # characters of up to four bytes, with room for the fields


class ReportParts(NamedTuple):
    """What an operation reads of the session to report on it."""

    gate: Gate
    pump: Pump
    requests: PendingRequests
    tasks: Tasks
    breaks: BreakTable
    frame_times: FrameTimes
    diagnosis: Diagnosis
    identity: Callable[[], dict[str, Any]]
    clock: Callable[[], GameClock | None]
    describe_tape: Callable[[], dict[str, Any] | None]


def status(parts: ReportParts, request: Request, params: ops.Status) -> dict[str, Any]:
    clock, fps = parts.clock(), _fps(parts)
    with parts.gate.lock:
        stamp, stop = parts.gate.stamp(), parts.gate.run_state.stop
        vitals = Vitals.of(parts.gate.run_state.page, fps).as_status()
    is_away = vitals["state"] in ("starting", "stalled")
    return {
        **parts.identity(),
        "protocol": PROTOCOL,
        "responding": True,
        **vitals,
        "fps": fps,
        **stamp,
        "stop": stop,
        "speed": speed_of(clock) if clock else None,
        "tape": parts.describe_tape(),
        "checkpoints": {"count": 0, "bytes": 0, "reason": "the run is not recorded"},
        "at": stamp.get("at") or (parts.diagnosis.position() if is_away else None),
        "queued": len(parts.requests.mailbox) + len(parts.requests.deferred_steps),
        "pending": len(parts.requests.pending) - 1,
        "overrunning": len(parts.tasks.overrunning()),
        "break_count": len(parts.breaks.table),
        "quit_requested": parts.pump.quit_requested,
    }


def _fps(parts: ReportParts) -> float:
    return 0.0 if parts.diagnosis.since_pump() > STALLED_AFTER else parts.frame_times.fps()


def describe(
    registry: Registry,
    command: Callable[[str], Command],
    handlers: HandlerTable,
    request: Request,
    params: ops.Describe,
) -> dict[str, Any]:
    registered = registry.names.copy()
    return {
        "commands": [command(name).describe() for name in sorted(registry.commands)],
        "watches": [
            {"name": name, "writable": entry.write is not None}
            for name, entry in registered.items()
            if isinstance(entry, Watch)
        ],
        "roots": registry.names_of(Root),
        "operations": [
            _describe_operation(kind) for kind in ops.OPERATIONS.values() if kind in handlers
        ],
    }


@functools.cache
def _describe_operation(kind: type[ops.Params]) -> dict[str, Any]:
    return {
        "name": kind.op,
        "answered": kind.lane.value,
        "doc": inspect.getdoc(kind),
        "schema": msgspec.json.schema(kind)["$defs"][kind.__name__],
    }


def metrics(parts: ReportParts, request: Request, params: ops.Metrics) -> dict[str, Any]:
    frame_times = parts.frame_times.seconds()
    return {
        "fps": _fps(parts),
        "frames": len(frame_times),
        "frame_ms": _percentiles(frame_times),
        "pump_ms": _percentiles(list(parts.pump.costs)),
        "memory_bytes": psutil.Process().memory_info().rss,
    }


def _percentiles(seconds: list[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    ranked = sorted(seconds)
    shares = {"p50": 0.5, "p95": 0.95, "p99": 0.99, "max": 1.0}
    return {
        name: round(1000 * ranked[math.ceil(share * len(ranked)) - 1], 4)
        for name, share in shares.items()
    }


def stack(
    resolver: NameResolver, diagnosis: Diagnosis, request: Request, params: ops.Stack
) -> dict[str, Any]:
    names = {thread.ident: thread.name for thread in threading.enumerate()}
    owner, threads = diagnosis.owning_thread(), []
    for ident, innermost in sys._current_frames().items():
        pinned = (resolver.traceback() or resolver.line_stack) if ident == owner else {}
        chain = list(pinned or code_origin.outward(innermost))
        of_app = [*filter(code_origin.is_apps, chain)]
        is_seen = [*resolver.line_stack] or (of_app if pinned else resolver.in_sight(of_app))
        numbered = [*is_seen, *resolver.library_frames()] if ident == owner else []
        numbers = {frame: number for number, frame in enumerate(numbered)}
        name = names.get(ident, f"thread {ident}")
        threads.append(
            {
                "id": ident,
                "name": name,
                "owner": ident == owner,
                "debugger": code_origin.is_our_thread(name),
                "frames": [
                    stack_frames.describe(frame, pinned.get(frame))
                    | {"debugger": code_origin.is_ours(frame), "stack_frame": numbers.get(frame)}
                    for frame in chain[:_MAX_STACK_FRAMES]
                ],
                "omitted": max(0, len(chain) - _MAX_STACK_FRAMES),
            }
        )
    return {"threads": sorted(threads, key=lambda each: (not each["owner"], each["debugger"]))}


def log(timeline: Timeline, subscribers: LogSubscribers, request: Request, params: ops.Log) -> Any:
    entries, dropped = timeline.after(params.since)
    last_seq = entries[-1]["seq"] if entries else min(params.since, timeline.last_seq)
    entries = [entry for entry in entries if RANKS[entry["severity"]] >= RANKS[params.severity]]
    since = min(params.since, last_seq)
    if params.last is not None and len(entries) > params.last:
        since, dropped = entries[-params.last - 1]["seq"], 0
        entries = entries[len(entries) - params.last :]
    if not params.follow:
        sizes = itertools.accumulate(len(entry["message"]) for entry in reversed(entries))
        excess = sum(size > _MAX_LOG_TEXT for size in sizes)
        return {"entries": entries[excess:], "dropped": dropped + excess, "last_seq": last_seq}
    request.track(object)  # Always new: a quiet log is no lack of progress.
    subscribers.add(request, since, params.severity)
    return DEFERRED
