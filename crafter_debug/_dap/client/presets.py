"""The adapters that are known by name: how each is started, and what it calls things."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._protocol.errors import DebugError, unknown


class Target(NamedTuple):
    """A program to launch, or a process to attach to."""

    program: str | None = None
    args: tuple[str, ...] = ()
    cwd: str | None = None
    env: dict[str, str] | None = None
    stop_on_entry: bool = False
    pid: int | None = None


class AdapterPreset(NamedTuple):
    """How to find and start one adapter, and its names for a few options."""

    name: str
    #: None if it is not installed.
    find: Callable[[], list[str] | None]
    how_to_install: str
    is_native: bool = False
    pid_key: str = "pid"
    entry_key: str = "stopOnEntry"

    def command(self) -> list[str]:
        if (command := self.find()) is None:
            raise DebugError("not_found", f"{self.name} is not installed. {self.how_to_install}")
        return command

    def configuration(self, target: Target) -> dict[str, Any]:
        if target.pid is not None:
            return {self.pid_key: target.pid}
        if target.program is None:
            return {}
        cwd = Path(target.cwd or ".").absolute()
        words = [_program(target.program, cwd), *target.args]
        if self.is_native and words[0].endswith(".py"):  # for a crash in an extension
            words.insert(0, sys.executable)
        launch = {"program": words[0], "args": words[1:], "cwd": str(cwd)}
        # gdb takes this for the whole environment, and the others for changes to it.
        env = {"env": os.environ | target.env} if target.env else {}
        return launch | env | {self.entry_key: target.stop_on_entry}


def _program(name: str, cwd: Path) -> str:
    return str(cwd / name) if (cwd / name).exists() else shutil.which(name) or str(cwd / name)


def _on_path(names: list[str], *args: str) -> Callable[[], list[str] | None]:
    return lambda: next(([found, *args] for x in names if (found := shutil.which(x))), None)


def _module(package: str, *args: str) -> Callable[[], list[str] | None]:
    return lambda: (
        [sys.executable, "-P", "-m", *args] if importlib.util.find_spec(package) else None
    )


_PRESETS = [
    AdapterPreset(
        "lldb-dap",
        _on_path(["lldb-dap", *(f"lldb-dap-{version}" for version in range(30, 17, -1))]),
        "Put LLVM's lldb on PATH, such as with `conda install -c conda-forge lldb`.",
        is_native=True,
    ),
    AdapterPreset(
        "gdb",
        _on_path(["gdb"], "--quiet", "--interpreter=dap"),
        "Install gdb 14 or later, such as with `conda install -c conda-forge gdb`.",
        is_native=True,
        entry_key="stopAtBeginningOfMainSubprogram",
    ),
    AdapterPreset(
        "debugpy",
        _module("debugpy", "debugpy.adapter"),
        "Run `pip install debugpy`.",
        pid_key="processId",
    ),
    AdapterPreset(
        "crafter-debug", _module("crafter_debug", "crafter_debug", "dap"), "", pid_key="instance"
    ),
]
PRESETS = {adapter.name: adapter for adapter in _PRESETS}


def adapter_for(name: str, command: list[str] | None) -> AdapterPreset:
    """With `command`, that is run in its place, and `name` says only how to speak to it."""
    if name not in PRESETS:
        raise unknown("adapter", name, PRESETS, "Use one of those, or give its `command`.")
    if not command:
        return PRESETS[name]
    found = _on_path(command[:1], *command[1:])
    return PRESETS[name]._replace(
        name=command[0], find=found, how_to_install="Give its whole path."
    )
