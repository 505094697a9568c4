"""Waits for a result that the app delivers over several frames."""

from __future__ import annotations

import sys
from collections.abc import Coroutine, Generator
from types import CoroutineType, GeneratorType
from typing import Any

from ..._protocol.errors import DebugError
from ..._values.shapes import Kind, class_attributes, shape_of
from ..user_code import run_app
from .tasks import WaitFor, Waiting


def outcome(returned: Any, *, drive_generator: bool) -> Waiting[Any]:
    """The final value of what a command or a capture function returned."""
    if drive_generator and type(returned) is GeneratorType:
        return (yield from _drive(returned))
    if type(returned) is CoroutineType:
        task = _as_task(returned)
        try:
            return (yield from _await(task))
        finally:
            if not task.done() and not task.get_loop().is_closed():
                task.cancel()
    if _is_future(returned):
        return (yield from _await(returned))
    return returned


def _drive(generator: Generator[Any, None, Any]) -> Waiting[Any]:
    def step() -> StopIteration | None:
        try:
            next(generator)
        except StopIteration as stop:
            return stop
        return None

    try:
        while (stop := run_app(step)) is None:
            yield WaitFor.NEXT_FRAME
        return stop.value
    finally:
        run_app(generator.close)


def _await(future: Any) -> Waiting[Any]:
    while not run_app(lambda: bool(future.done())):
        yield WaitFor.NEXT_FRAME
    return run_app(future.result)


def _is_future(value: object) -> bool:
    if (shape := shape_of(value)).kind not in (Kind.OBJECT, Kind.RECORD):
        return False
    attributes = class_attributes(type(value)) | dict(shape.parts(value))
    return callable(attributes.get("done")) and callable(attributes.get("result"))


def _as_task(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        return sys.modules["asyncio"].get_running_loop().create_task(coroutine)
    except (KeyError, RuntimeError):
        coroutine.close()
        raise DebugError(
            "unsupported",
            "An `async def` needs a host that calls pump() inside asyncio. "
            "Here, write a generator function instead: each `yield` waits one frame.",
        ) from None
