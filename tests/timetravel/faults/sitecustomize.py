"""On a game's PYTHONPATH, this makes one step of a seek fail when a file in its folder asks for it.

The file `fault` holds the step's name, `before` or `after`, and `OSError`, `bug` or `kill`.
`TAPE_LIMIT` in the environment takes the place of the size cap.
"""

import errno
import functools
import os
import signal
import sys
from pathlib import Path
from pkgutil import resolve_name

FAULT = Path("fault")
SEEK, TAPE = "_timetravel.seek", "_timetravel.tape"
#: In the old generation, while it can still go on.
OLD_STEPS = [
    f"{SEEK}.saves:Saves.await_writes",
    "_timetravel.recording_policy:RecordingPolicy.tape_for_seek",
    f"{SEEK}.supervision:Supervision.for_next_generation",
    f"{SEEK}.next_generation:NextGeneration.send_plan",
    f"{SEEK}.next_generation:NextGeneration.listen",
    "_transport.server:Server.freeze",
    f"{SEEK}.carried_requests:CarriedRequests.withdraw",
    "_session.runtime:SessionRuntime.export_state",
    f"{SEEK}.link:GenerationLink.send_sockets",
    f"{SEEK}.next_generation:NextGeneration.hand_over",
]
#: In the new one.
NEW_STEPS = [
    f"{SEEK}.link:GenerationLink.expect",
    "_timetravel.interceptors:Interceptors.restore",
    f"{TAPE}.writer:TapeWriter.begin",
    "_timetravel.replayer:Replayer.next_segment",
    f"{SEEK}.link:GenerationLink.receive_sockets",
    "_transport.server:Server.adopt",
    "_session.runtime:SessionRuntime.take_over",
]
#: In the old one, once the session is the new one's.
LAST_STEPS = [
    f"{SEEK}.saves:Saves.finish_open_files",
    f"{SEEK}.saves:Saves.keep",
    f"{SEEK}.next_generation:NextGeneration.send_last",
    "_session.runtime:SessionRuntime.give_back_output",
    f"{SEEK}.supervision:execve",
]


def fail_if_asked(step, moment):
    asked = FAULT.read_text().split() if FAULT.exists() else []
    if asked[:2] == [step, moment]:
        if asked[2] == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.EIO, "injected") if asked[2] == "OSError" else RuntimeError("injected")


def wrap(step):
    owner, _, name = step.replace(":", ".").rpartition(".")
    real = getattr(owner := resolve_name(f"crafter_debug.{owner}"), name)

    def wrapper(*args, **named):
        fail_if_asked(step, "before")
        result = real(*args, **named)
        fail_if_asked(step, "after")
        return result

    setattr(owner, name, functools.wraps(real)(wrapper))


if "crafter_debug._run.child" in sys.orig_argv:
    for each in {*OLD_STEPS, *NEW_STEPS, *LAST_STEPS}:
        wrap(each)
    if "TAPE_LIMIT" in os.environ:
        tape_files = resolve_name("crafter_debug._timetravel.tape_files")
        tape_files.MAX_TAPE_BYTES = int(os.environ["TAPE_LIMIT"])
