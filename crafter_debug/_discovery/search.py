"""Lists the hosts that run, and picks the one that a user named."""

from __future__ import annotations

import os
from pathlib import Path

from .._protocol.errors import DebugError, did_you_mean, near_names
from .descriptor import Instance, has_pid, liveness, read
from .folder import descriptor_folder, is_ours
from .liveness import Liveness, nothing_listens

Selector = str | int | os.PathLike[str] | Instance | None


class NoHost(DebugError):
    """There is no such host, or there are several."""


def instances() -> list[Instance]:
    """List this user's running games that a client can connect to.

    It also removes the descriptor files of games that have certainly ended.
    """
    return survey()[0]


def survey() -> tuple[list[Instance], list[Instance]]:
    """The hosts that run; and those that may, but can be neither judged nor reached from here."""
    running: list[Instance] = []
    out_of_reach: list[Instance] = []
    for path in descriptor_folder().glob("*.json"):
        try:
            instance = read(path)
            if instance.id != path.stem or not is_ours(path.stat()):
                continue
            state = liveness(instance)
            if state is Liveness.DEAD:
                path.with_suffix(".vitals").unlink(missing_ok=True)
                path.unlink()
            elif state is Liveness.ALIVE or not nothing_listens(instance.port):
                running.append(instance)
            else:
                out_of_reach.append(instance)
        except (OSError, ValueError):
            continue
    return sorted(running, key=lambda instance: (instance.name, instance.pid)), out_of_reach


def locate(selector: Selector) -> Instance:
    """The host with that name, id, pid or descriptor path; for None, the only one."""
    if isinstance(selector, Instance):
        return _still_there(selector)
    if isinstance(selector, os.PathLike):
        return _at_path(Path(selector))
    running, out_of_reach = survey()
    wanted = "" if selector is None else str(selector)

    def is_wanted(host: Instance) -> bool:
        return wanted in ("", host.id, host.name) or has_pid(host, wanted)

    # Connecting to one that is out of reach says why it is.
    matches = [*filter(is_wanted, running)] or [*filter(is_wanted, out_of_reach)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise _no_host(
            f"{len(matches)} hosts {f'match {wanted!r}' if wanted else 'are running'}. "
            "Choose the instance by name, id or pid:",
            matches,
        )
    if wanted.endswith(".json"):
        return _at_path(Path(wanted).expanduser())
    if not running:
        raise _no_host(
            f"No host{f' {wanted!r}' if wanted else ''} is running: {descriptor_folder()} names "
            "none. Start a game with `crafter-debug run`, or one that opens a Session."
        )
    near = near_names(wanted, [host.name for host in running])
    raise _no_host(f"No host {wanted!r} is running.{did_you_mean(near)} These are:", running, near)


def _at_path(path: Path) -> Instance:
    if not path.exists():
        raise _no_host(f"{path} does not exist, so its host is gone. {_ADVICE}")
    try:
        return _still_there(read(path))
    except (OSError, ValueError) as error:
        raise _no_host(f"Cannot use {path}: {error}. {_ADVICE}") from None


def _still_there(instance: Instance) -> Instance:
    if liveness(instance) is Liveness.DEAD:
        raise gone(instance)
    return instance


def gone(instance: Instance) -> NoHost:
    return _no_host(f"{instance} is gone. {_ADVICE}")


_ADVICE = "`crafter-debug ls` lists the hosts that run."


def _no_host(
    message: str, hosts: list[Instance] | None = None, near: list[str] | None = None
) -> NoHost:
    listed = [{"id": host.id, "name": host.name, "pid": host.pid} for host in hosts or []]
    lines = "".join(f"\n  {host}" for host in hosts or [])
    return NoHost("not_found", message + lines, {"instances": listed, "near": near or []})
