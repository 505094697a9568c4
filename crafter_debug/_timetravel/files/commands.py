"""Puts on the tape the result of a command that is run for its output. A replay does not run it.

All the ways to run one come down to a `Popen` whose standard output is a pipe. What the game will
do with that is not known as it starts. So the command's `Result` goes on the tape at once, and is
filled in as the game reads. If the game uses the process in any other way, or is not done with it
by the next sync point, the result stays incomplete and the process counts as a side effect.
"""

from __future__ import annotations

import errno
import functools
import inspect
import os
import sys
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import Any, NamedTuple, NoReturn

import msgspec
from xxhash import xxh3_64_hexdigest

from ..._core.loop.tape_hooks import MISSING, Tape
from ..._engines.registry import MACHINE_PROBES
from ..._platform.code_origin import is_ours, is_probing_the_machine, outward
from ..._platform.patches import Patches
from ..tape.records import CommandResult
from .audit import SideEffect, describe_effect
from .callers import handling, is_games_call, unwatched
from .command_runs import CommandRun, RecordedRun, ReplayedRun, read_the_rest
from .paths import Anchors, locate

_EVENT = "subprocess.Popen"
# What we keep in a `Popen`'s own attributes.
_STREAMS, _RUN, _IS_SERVED = (f"_crafter_debug_{x}" for x in ("streams", "run", "is_served"))
_PIPE_ENDS = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")


class CommandHooks(NamedTuple):
    """What `Commands` needs of the run."""

    #: Raises PermissionError unless a process may really be started.
    allow: Callable[[SideEffect], None]
    #: Returns what to call if the process turns out to be a side effect of the present moment.
    defer: Callable[[SideEffect], Callable[[], None]]
    #: Told how a replay differs from its tape.
    diverge: Callable[[str], None]


class Commands:
    """The patches of `subprocess.Popen`."""

    def __init__(self, tape: Tape, anchors: Anchors, hooks: CommandHooks) -> None:
        self._tape = tape
        self._anchors = anchors
        self._hooks = hooks
        self._open: list[CommandRun] = []  # those of the present segment

    def patch(self, patches: Patches) -> None:
        patches.wrap(Popen, "_get_handles", _note_streams)
        patches.wrap(Popen, "_execute_child", self._start)
        for name in ("communicate", "wait", "poll", "send_signal", "terminate", "kill"):
            patches.wrap(Popen, name, functools.partial(_call, name))
        for name in ("pid", "stdin"):
            patches.set(Popen, name, self._watched_attribute(name))

    def _watched_attribute(self, name: str) -> property:
        """One that only `subprocess` itself needs, if all that the game wants is the output."""

        def read(process: object) -> Any:
            value, run = vars(process).get(name), vars(process).get(_RUN)
            if run is not None and value is not None:
                is_inside = (frame := sys._getframe(1)).f_globals.get("__name__") == "subprocess"
                is_a_look = is_ours(frame) and not self._tape.is_games()
                if not is_inside and not is_a_look:
                    run.note_other_use()
            return value

        return property(read, lambda process, value: vars(process).update({name: value}))

    def end_segment(self) -> None:
        """Call before a segment is sealed, and as the process ends."""
        while self._open:
            attributes = vars((run := self._open.pop(0)).process)
            attributes[_IS_SERVED] = run.finish()
            del attributes[_RUN]

    def _start(self, real: Any, process: Any, /, *args: Any) -> None:
        given = inspect.signature(real).bind(process, *args).arguments
        streams = vars(process).pop(_STREAMS, None)
        if not _may_be_for_output(given, streams) or not self._is_games():
            real(process, *args)
            return
        words = [*map(os.fsdecode, parts := _words_of(given["args"]))]
        effect = SideEffect(_EVENT, (), describe_effect(_EVENT, (None, words)))
        is_probe = is_probing_the_machine(sys._getframe())
        source = f"command {self._digest(words, given, streams)}"
        taped = self._tape.take(source)
        if (result := _complete_result(taped)) is not None:
            self._tape.note(source, result)
            replayed = ReplayedRun(process, result, functools.partial(self._refuse, effect))
            replayed.start(
                [*parts[:1], given["executable"], given["cwd"]],
                [given[name] for name in _PIPE_ENDS],
            )
            self._open.append(vars(process).setdefault(_RUN, replayed))
            return
        if not is_probe:
            self._allow(effect, is_new=taped is MISSING)
        recorded = RecordedRun(process, (lambda: None) if is_probe else self._hooks.defer(effect))
        self._tape.note(source, recorded.result)
        with handling(_EVENT, "os.posix_spawn"):
            recorded.start(lambda: real(process, *args))
        self._open.append(vars(process).setdefault(_RUN, recorded))

    def _is_games(self) -> bool:
        """What an engine finds out, such as where the fonts are, is a matter of this machine."""
        modules = (frame.f_globals.get("__name__") for frame in outward(sys._getframe()))
        is_engines = any(type(name) is str and name in MACHINE_PROBES for name in modules)
        return self._tape.is_games() and is_games_call() and not is_engines

    def _allow(self, effect: SideEffect, *, is_new: bool) -> None:
        try:
            with unwatched():
                self._hooks.allow(effect)
        except PermissionError:
            if is_new and self._tape.replaying:  # The game may well take it for a missing program.
                self._hooks.diverge(f"the game {effect.what}, which the tape does not have here")
            raise

    def _refuse(self, effect: SideEffect, how: str) -> NoReturn:
        what = f"the game {effect.what}, and {how}"
        if self._tape.replaying:
            self._hooks.diverge(what)
        raise PermissionError(errno.EACCES, f"crafter-debug has no result on the tape: {what}")

    def _digest(self, words: list[str], given: dict[str, Any], streams: object) -> str:
        """Of all that decides the output. It is the same if the game or Python lies elsewhere."""
        cwd, executable = os.fsdecode(given["cwd"] or "."), os.fsdecode(given["executable"] or "")
        env = {os.fsdecode(x): os.fsdecode(y) for x, y in (given["env"] or {}).items()}
        own_env = sorted(f"{x}={y}" for x, y in env.items() - os.environ.items())
        place = locate(os.path.join(os.getcwd(), cwd))  # noqa: PTH109, PTH118
        folder = place and self._anchors.split(place, by_cwd=not os.path.isabs(cwd))  # noqa: PTH117
        texts = [[*map(self._anchors.portable, x)] for x in (words, [executable], own_env)]
        return xxh3_64_hexdigest(ascii((texts, folder, bool(given["shell"]), streams)).encode())


def _note_streams(real: Any, process: object, /, *streams: object) -> Any:
    vars(process)[_STREAMS] = streams
    return real(process, *streams)


def _call(name: str, real: Any, process: object, /, *args: Any, **named: Any) -> Any:
    run: CommandRun | None = vars(process).get(_RUN)
    if name == "communicate" and vars(process).get(_IS_SERVED):
        return read_the_rest(process)
    if run is None or run.is_in_call:
        return real(process, *args, **named)
    given = inspect.signature(real).bind(process, *args, **named).arguments
    return run.call(name, lambda: real(process, *args, **named), given)


def _words_of(command: Any) -> list[Any]:
    return [*command] if isinstance(command, list | tuple) else [command]


def _may_be_for_output(given: dict[str, Any], streams: tuple[object, ...] | None) -> bool:
    """Whether its output comes to the game, and no file or code of the game's goes to it."""
    if streams is None or streams[1] != PIPE or given["preexec_fn"] or given["pass_fds"]:
        return False
    is_plain = all(isinstance(x, str | bytes | os.PathLike) for x in _words_of(given["args"]))
    return is_plain and all(x in (None, PIPE, STDOUT, DEVNULL) for x in streams)


def _complete_result(taped: object) -> CommandResult | None:
    try:
        result = msgspec.convert(taped, CommandResult)
    except msgspec.ValidationError:
        return None
    return result if result.is_complete else None
