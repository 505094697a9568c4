"""The C API."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import HERE, Row, duration, interleaved, row

from crafter_debug._capi import building


@row
def native_idle() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        building.build(folder := Path(name))
        compiling, linking = building.flags(folder)
        command = ["cc", "-O2", *compiling, HERE / "idle.c", *linking, "-o", folder / "idle"]
        subprocess.run(command, check=True)
        ours, closed = interleaved(
            lambda: float(subprocess.check_output([folder / "idle", "open"])),
            lambda: float(subprocess.check_output([folder / "idle"])),
            rounds=7,
        )
    work = "`crafter_debug_pump` + `crafter_debug_advance` from C, idle"
    figures = duration(ours), "no session", duration(closed), f"+{duration(ours - closed)}"
    yield Row(work, *figures, "at most 3 µs", ours <= 3e-6)
