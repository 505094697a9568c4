"""The calls that a game makes. With no session open, each does next to nothing.

`import crafter_debug` loads this file, so it imports only the registry.
"""

from __future__ import annotations

from .._core.registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar, overload

    from .._core.core import Core

    F = TypeVar("F", bound=Callable[..., Any])
    T = TypeVar("T")

#: What was registered at module level. Each session starts with a copy.
registry = Registry()
#: The open session's core. Any thread may clear it, so each call reads it once.
current: Core | None = None


def pump(wait: float = 0.0) -> None:
    """Serve the debugger. Call it once a frame, after drawing, on the thread that owns the app.

    With `wait`, a paused host with no step to take serves requests for up to that many
    seconds, and returns as soon as it may tick, must quit, or owes a slow result a frame.
    """
    if (core := current) is not None:
        core.loop_api.pump(wait)


def advance() -> bool:
    """Whether the next tick may run: always while running, and once per step while paused."""
    if (core := current) is None:
        return True
    if core.gate.gated_by != "host":
        core.gate.note_host_call()
    return core.loop_api.advance()


def paused() -> bool:
    """Whether ticks wait for steps."""
    return (core := current) is not None and core.loop_api.paused()


def take_steps() -> int:
    """How many ticks to run now while paused. Call it until it returns 0."""
    return 0 if (core := current) is None else core.loop_api.take_steps()


def stepping() -> bool:
    """Whether a client is waiting on steps, so that the loop may skip its frame limiter."""
    return (core := current) is not None and core.loop_api.stepping()


def quit_requested() -> bool:
    """Whether a client has asked the loop to end."""
    return (core := current) is not None and core.loop_api.quit_requested()


def recorded(name: str, fn: Callable[[], T]) -> T:
    """What `fn()` returns, for input that the debugger cannot see, such as a sensor's.

    A run that is recorded puts the value on its tape under `name`, or the exception if `fn` raises.
    A replay gives that back, and does not call `fn`. Anywhere else, this only calls `fn`.
    """
    if (core := current) is None or core.tape is None:
        return fn()
    return core.tape.call(name, fn)


def pause(reason: str = "") -> None:
    """Stop after this tick, as a break condition would."""
    if (core := current) is not None:
        core.stop_for_host(str(reason))


def log(message: str, /, *, severity: str = "info", **fields: object) -> None:
    """Put a line on the timeline, from any thread.

    `severity` is debug, info, warning, error or critical.
    """
    if (core := current) is not None:
        core.timeline.add("log", str(message), severity, fields)


def _registries() -> list[Registry]:
    return [registry] if (core := current) is None else [registry, core.registry]


if TYPE_CHECKING:

    @overload
    def command(fn: F, /, *, name: str | None = None) -> F: ...
    @overload
    def command(*, name: str | None = None) -> Callable[[F], F]: ...


def command(fn: Any = None, /, *, name: str | None = None) -> Any:
    """Let clients call `fn`. Its type hints convert their arguments; its docstring is the help."""
    if fn is None:
        return lambda fn: command(fn, name=name)
    for each in _registries():
        each.add_command(fn, name)
    return fn


def watch(
    name: str, fn: Callable[[], object], *, set: Callable[[Any], object] | None = None
) -> None:
    """Make `name` mean `fn()` in expressions. With `set`, clients may assign to it."""
    for each in _registries():
        each.add_watch(name, fn, set)


def expose(**roots: object) -> None:
    """Give objects names to be reached by in expressions."""
    for each in _registries():
        each.add_roots(roots)


def set_capture(fn: Callable[[], object] | None) -> None:
    """Take screenshots with `fn`, which returns PNG bytes, a Pillow image or `Pixels`."""
    for each in _registries():
        each.set_capture(fn)
