"""Puts on the tape what the standard library tells a game, apart from the time and the files."""

from __future__ import annotations

import builtins
import os
import random
import secrets
import sys
import tempfile
from typing import Any

from ..._core.loop.tape_hooks import Tape
from ..._platform.code_origin import caller_beyond, is_apps_own, is_game_or_client
from ..._platform.patches import Patches
from ..tape.reader import is_file_name


def record_standard_library(tape: Tape, patches: Patches) -> None:
    def read_line(real: Any, prompt: object = "") -> str:
        return str(tape.read("input", lambda: real(prompt)))

    def temporary_name(real: Any, names: object) -> str:
        name = tape.read("tempfile", lambda: real(names))
        return str(name if is_file_name(name) else real(names))

    def uuid4(real: Any) -> Any:
        made = real()
        return type(made)(bytes=tape.read("uuid4", lambda: made.bytes))

    def other_uuid(real: Any, *args: Any, **named: Any) -> Any:
        made = real(*args, **named)
        return type(made)(bytes=tape.read("uuid", lambda: made.bytes), is_safe=made.is_safe)

    def entropy(real: Any, *args: Any, **named: Any) -> Any:
        """A library's stays off the tape, since it may be a key."""
        made = real(*args, **named)
        if not tape.is_games() or not is_apps_own(caller_beyond(sys._getframe(1), random, secrets)):
            return made
        taped = tape.read("urandom", lambda: made)
        return taped if type(taped) is bytes and len(taped) == len(made) else made

    def usage(real: Any, *args: Any) -> Any:
        """`os.times` and `resource.getrusage`, which are clocks too."""
        made = real(*args)
        if not tape.is_games() or not is_game_or_client(sys._getframe(1)):
            return made
        return type(made)(tape.read(f"real {real.__name__}", lambda: [*made], sticky=True))

    def patch_uuid(uuid: Any) -> None:
        patches.wrap(uuid, "uuid4", uuid4)
        for name in ("uuid1", "uuid7") if tape.version > 1 else ():
            patches.wrap(uuid, name, other_uuid)

    patches.wrap(builtins, "input", read_line)
    patches.wrap(vars(tempfile)["_RandomNameSequence"], "__next__", temporary_name)
    patches.after_import("uuid", patch_uuid)
    if tape.version > 1:
        for owner, name in ((os, "urandom"), (os, "getrandom"), (random, "_urandom")):
            patches.wrap(owner, name, entropy)
        patches.wrap(os, "times", usage)
        patches.after_import("resource", lambda module: patches.wrap(module, "getrusage", usage))
