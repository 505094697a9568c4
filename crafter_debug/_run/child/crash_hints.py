"""What to try when a game has crashed for a reason that lies in how it was started."""

from __future__ import annotations

import os
import re
import sys

from ..._engines.registry import ENGINES
from ..._options.launch_context import LaunchContext
from ..._values.shapes import full_name
from . import program


def hint_for(error: BaseException, context: LaunchContext) -> str | None:
    options = context.options
    if isinstance(error, ModuleNotFoundError):
        return (
            f"The game ran under {sys.executable}. If its packages are in another environment, "
            "install crafter-debug there, and run it from there."
        )
    if isinstance(error, FileNotFoundError) and options.script is not None:
        folder = program.folder_of(options._replace(script=str(context.cwd / options.script)))
        # An engine's own may have the name only in its text.
        name = re.search(r"'(.+?)'", str(error))
        if name and os.path.exists(folder / name[1]):  # noqa: PTH110
            return f"The game loads its files by relative paths. Run it from {folder}."
    if not options.headless and _is_about_a_device(error):
        return "If this machine has no display or no sound card, add --headless."
    return None


def _is_about_a_device(error: BaseException) -> bool:
    kind = full_name(type(error))
    return any(
        re.search(engine.missing_device_error, f"{kind} {error}", re.IGNORECASE)
        for engine in ENGINES
        if engine.missing_device_error and kind.startswith(f"{engine.package}.")
    )
