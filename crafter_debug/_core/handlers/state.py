"""Operations that report on the session. They run on the caller's thread."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import sys
import threading
from typing import Any

import msgspec
import psutil

from ..._discovery.vitals import STALLED_AFTER, Vitals
from ..._platform import code_origin, stack_frames
from ..._protocol import operations as ops
from ..._protocol.limits import MAX_MESSAGE, PROTOCOL
from ..core import Core
from ..evaluation.name_resolver import NameResolver
from ..loop.diagnosis import Diagnosis
from ..registry import Root, Watch
from ..requests.log_subscribers import LogSubscribers
from ..requests.request import Request
from ..requests.tasks import DEFERRED
from ..timeline import RANKS, Timeline
from .injected_input import speed_of

_MAX_STACK_FRAMES = 200
_MAX_LOG_TEXT = MAX_MESSAGE // 8  # characters of up to four bytes, with room for the fields


def status(core: Core, request: Request, params: ops.Status) -> dict[str, Any]:
    clock = core.engine and core.engine.clock
    with core.gate.lock:
        stamp, stop = core.gate.stamp(), core.run_state.stop
        vitals = Vitals.of(core.run_state.page).as_status()
    is_away = vitals["state"] in ("starting", "stalled")
    return {
        **core.host.identity(),
        "protocol": PROTOCOL,
        "responding": True,
        **vitals,
        "fps": _fps(core),
        **stamp,
        "stop": stop,
        "speed": speed_of(clock) if clock else None,
        "tape": core.tape and core.tape.describe(),
        "at": stamp.get("at") or (core.diagnosis.position() if is_away else None),
        "queued": len(core.requests.mailbox) + len(core.requests.deferred_steps),
        "pending": len(core.requests.pending) - 1,
        "overrunning": len(core.tasks.overrunning()),
        "break_count": len(core.breaks.table),
        "quit_requested": core.pump.quit_requested,
    }


def _fps(core: Core) -> float:
    return 0.0 if core.diagnosis.since_pump() > STALLED_AFTER else core.frame_times.fps()


def describe(core: Core, request: Request, params: ops.Describe) -> dict[str, Any]:
    registered = core.registry.names.copy()
    return {
        "commands": [core.command(name).describe() for name in sorted(core.registry.commands)],
        "watches": [
            {"name": name, "writable": entry.write is not None}
            for name, entry in registered.items()
            if isinstance(entry, Watch)
        ],
        "roots": core.registry.names_of(Root),
        "operations": [
            _describe_operation(kind) for kind in ops.OPERATIONS.values() if kind in core.handlers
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


def metrics(core: Core, request: Request, params: ops.Metrics) -> dict[str, Any]:
    frame_times = core.frame_times.seconds()
    return {
        "fps": _fps(core),
        "frames": len(frame_times),
        "frame_ms": _percentiles(frame_times),
        "pump_ms": _percentiles(list(core.pump.costs)),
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
        pinned = (resolver.stopped or resolver.pinned) if ident == owner else {}
        chain = list(pinned or code_origin.outward(innermost))
        of_app = [*filter(code_origin.is_apps, chain)]
        is_seen = chain if resolver.stopped else of_app if pinned else resolver.in_sight(of_app)
        numbers = {frame: number for number, frame in enumerate(is_seen) if ident == owner}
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
