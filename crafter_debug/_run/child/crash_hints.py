"""What to try when a game has crashed for a reason that lies in how it was started."""

from __future__ import annotations

import os
import re
import sys

from ..._options.launch_context import LaunchContext
from ..._values.shapes import full_name
from . import program

_DEVICES = re.compile(r"(?i)mixer not init|audio|alsa|dsp|video (device|driver)|NoSuchDisplay")


def hint_for(error: BaseException, context: LaunchContext) -> str | None:
    options, kind = context.options, full_name(type(error))
    if isinstance(error, ModuleNotFoundError):
        return (
            f"The game ran under {sys.executable}. If its packages are in another environment, "
            "install crafter-debug there, and run it from there."
        )
    if isinstance(error, FileNotFoundError) and options.script is not None:
        folder = program.folder_of(options._replace(script=str(context.cwd / options.script)))
        # pygame's own has the name only in its text.
        name = re.search(r"'(.+?)'", str(error))
        if name and os.path.exists(folder / name[1]):  # noqa: PTH110
            return f"The game loads its files by relative paths. Run it from {folder}."
    is_engines = kind.startswith(("pygame.", "pyglet."))
    if is_engines and not options.headless and _DEVICES.search(f"{kind} {error}"):
        return "If this machine has no display or no sound card, add --headless."
    return None
