"""The file `<id>.json` in which a host announces itself."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._protocol.limits import PROTOCOL
from . import vitals
from .folder import create_private, descriptor_folder, private_folder, when_unshared
from .liveness import Liveness, judge, pid_space, start_time


@dataclass(frozen=True, kw_only=True)
class Instance:
    """A running game, as `instances()` lists it. `connect` takes its `name`, `id` or `pid`."""

    id: str
    name: str
    pid: int
    port: int
    token: str
    protocol: int
    descriptor_path: Path
    _started: float | None
    _pid_space: str | None
    _vitals: Path | None
    #: The process that stays while seeks replace the game's. Without one, it is the game's own.
    _first_pid: int

    def __repr__(self) -> str:  # Without the token: reprs end up in logs.
        return f"Instance(name={self.name!r}, id={self.id!r}, pid={self.pid}, port={self.port})"

    def __str__(self) -> str:
        return f"{self.name} (id {self.id}, pid {self.pid})"


_REQUIRED = {"id": str, "name": str, "pid": int, "port": int, "token": str, "protocol": int}


def liveness(instance: Instance) -> Liveness:
    # This is the usual case, and saves a command the import of psutil.
    if instance._vitals and vitals.is_held_by(instance._vitals, instance._first_pid, instance.id):
        return Liveness.ALIVE
    return judge(instance._first_pid, instance._started, instance._pid_space)


def has_pid(instance: Instance, pid: str) -> bool:
    """Whether that is the game's process, or the one that was started for it."""
    return pid in (str(instance.pid), str(instance._first_pid))


def vitals_of(instance: Instance) -> vitals.Vitals | None:
    """Read without the host's help. From another machine or container, they cannot be."""
    page = instance._vitals
    return vitals.read(page) if page and instance._pid_space == pid_space() else None


def announce(
    *, id: str, name: str, port: int, token: str, page: Path, supervisor: int | None
) -> Path:
    """Write this process's descriptor, whole or not at all, and return its path."""
    pid = os.getpid()
    fields = {"protocol": PROTOCOL, "id": id, "name": name, "pid": pid, "port": port}
    fields |= {"token": token, "started": start_time(pid), "pid_space": pid_space()}
    if supervisor is not None:
        fields |= {"supervisor": supervisor, "supervisor_started": start_time(supervisor)}
    path = private_folder() / f"{id}.json"
    _write_whole(path, json.dumps(fields | {"vitals": str(page)}, indent=2) + "\n")
    return path


def withdraw(path: Path) -> None:
    """Remove what `announce` wrote, if it is still there."""
    with contextlib.suppress(OSError):
        when_unshared(path.unlink)
        path.with_suffix(".vitals").unlink(missing_ok=True)


@contextlib.contextmanager
def explaining_failure() -> Iterator[None]:
    """Around whatever writes to the descriptor folder."""
    try:
        yield
    except OSError as error:
        raise type(error)(
            f"Cannot announce the session in {descriptor_folder()}: {error.strerror or error}. "
            "Set CRAFTER_DEBUG_DIR to a folder of your own, or pass listen=False."
        ) from error


def _write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(".tmp")
    try:
        with create_private(draft) as file:
            file.write(text.encode())
        when_unshared(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> Instance:
    """Raises OSError or ValueError if `path` holds no descriptor."""
    if not path.is_file() or path.stat().st_size > 2**16:
        raise ValueError("it is not a descriptor")
    try:
        fields = json.loads(when_unshared(path.read_bytes))
    except RecursionError:
        raise ValueError("it is not a descriptor") from None
    for key, kind in _REQUIRED.items():
        if not isinstance(fields, dict) or type(fields.get(key)) is not kind:
            raise ValueError(f"it has no {key!r}")
    if fields["pid"] <= 0 or not 0 < fields["port"] < 2**16:
        raise ValueError("its pid or port is out of range")
    is_supervised = type(fields.get("supervisor")) is int and fields["supervisor"] > 0
    return Instance(
        **{key: fields[key] for key in _REQUIRED},
        descriptor_path=path,
        _first_pid=fields["supervisor" if is_supervised else "pid"],
        _started=fields.get("supervisor_started" if is_supervised else "started"),
        _pid_space=fields.get("pid_space"),
        _vitals=Path(page) if type(page := fields.get("vitals")) is str else None,
    )
