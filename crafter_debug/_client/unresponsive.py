"""What a client can say about a host that does not answer, from its vitals alone."""

from __future__ import annotations

from .._discovery.descriptor import Instance, vitals_of
from .._discovery.liveness import is_suspended
from .._protocol.framing import Message

#: How long a host may neither pump nor answer before its `status` is answered for it.
SILENCE = 0.35


def cause_of_silence(instance: Instance | None) -> str | None:
    """None while the host pumps, or if that cannot be known."""
    vitals = vitals_of(instance) if instance else None
    if instance is None or vitals is None or vitals.since_pump < SILENCE:
        return None
    why = "Its process is suspended" if is_suspended(instance.pid) else "Native code holds the GIL"
    return f"{why}: it has not pumped for {vitals.since_pump:.1f} s, and does not answer."


def status_from_vitals(instance: Instance | None, request_id: int) -> Message | None:
    """The reply that a silent host cannot give. What only it could know is None."""
    if not (instance and (cause := cause_of_silence(instance)) and (vitals := vitals_of(instance))):
        return None
    stamp = {"frame": vitals.frame, "tick": vitals.tick, "paused": vitals.paused}
    stamp["generation"] = vitals.generation
    unknown = [
        "engine",
        "stop",
        "speed",
        "tape",
        "checkpoints",
        "at",
        "queued",
        "pending",
        "overrunning",
        "break_count",
    ]
    result = {key: getattr(instance, key) for key in ("id", "name", "pid", "port", "protocol")}
    result |= dict.fromkeys([*unknown, "quit_requested"]) | vitals.as_status() | stamp
    result |= {"state": "stalled", "fps": 0.0, "responding": False, "notice": cause}
    return {"id": request_id, "ok": True, "result": result, **stamp}
