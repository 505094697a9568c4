"""Finds what a live game has made from its source files."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import (
    AsyncGeneratorType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
)
from typing import Any

from ..._platform.code_origin import outward

_FRAME_OF = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}


@dataclass
class Heap:
    """The live objects that come from one file."""

    functions: list[FunctionType] = field(default_factory=list)
    #: Frames that have yet to end, each with whether it is a generator's or coroutine's that waits.
    frames: dict[FrameType, bool] = field(default_factory=dict)
    #: The globals of its module, by their id. A script that is also imported has two.
    namespaces: dict[int, dict[str, Any]] = field(default_factory=dict)


def search(files: Iterable[str]) -> dict[str, Heap]:
    """Runs none of the game's code."""
    heaps = {file: Heap() for file in files}
    frame_names = {id(kind): name for kind, name in _FRAME_OF.items()}  # A metaclass may not hash.
    frames: dict[FrameType, bool] = {}
    gc.unfreeze()  # The collector does not list what is frozen.
    for each in gc.get_objects():
        if (kind := type(each)) is FunctionType:
            if heap := heaps.get(each.__code__.co_filename):
                heap.functions.append(each)
                heap.namespaces[id(each.__globals__)] = each.__globals__
        elif kind is ModuleType:
            if type(file := vars(each).get("__file__")) is str and (heap := heaps.get(file)):
                heap.namespaces[id(vars(each))] = vars(each)
        elif (name := frame_names.get(id(kind))) and (frame := getattr(each, name)):
            frames[frame] = True
    for innermost in list(sys._current_frames().values()):
        frames |= dict.fromkeys(
            (x for x in outward(innermost) if x.f_code.co_filename in heaps), False
        )
    for frame, is_waiting in frames.items():
        if heap := heaps.get(frame.f_code.co_filename):
            heap.frames[frame] = is_waiting
            heap.namespaces[id(frame.f_globals)] = frame.f_globals
    return heaps
