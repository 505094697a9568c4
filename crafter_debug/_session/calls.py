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
    """Let the debugger answer its clients. A loop that embeds a session calls this once a frame.

    Call it after drawing, on the thread that runs the game's loop.

    With `wait`, a paused game that has no step to take stays here and answers requests for up to
    that many seconds. The call returns sooner if the game may tick, is asked to quit, or must run a
    frame for a request.
    """
    if (core := current) is not None:
        core.loop_api.pump(wait)


def advance() -> bool:
    """Return whether the game may run its next tick: `if advance(): update()`.

    It is always true while the game runs. While the game is paused, it is true once for each tick
    of a step.
    """
    if (core := current) is None:
        return True
    if core.gate.gated_by != "host":
        core.gate.note_host_call()
    return core.loop_api.advance()


def paused() -> bool:
    """Return whether the debugger has paused the game."""
    return (core := current) is not None and core.loop_api.paused()


def take_steps() -> int:
    """Return how many ticks a paused game should run now, for a loop that runs ticks in batches.

    Call it again after running them, until it returns 0.
    """
    return 0 if (core := current) is None else core.loop_api.take_steps()


def stepping() -> bool:
    """Return whether a client waits for a step, so that the loop may skip its frame limiter."""
    return (core := current) is not None and core.loop_api.stepping()


def quit_requested() -> bool:
    """Return whether a client has asked the game to end."""
    return (core := current) is not None and core.loop_api.quit_requested()


def recorded(name: str, fn: Callable[[], T]) -> T:
    """Return `fn()`, and record the value so that a replay gets the same one.

    Use it for input that the debugger cannot see, such as a sensor's. A recorded run puts the value
    on its tape under `name`, or the exception if `fn` raises one. A replay gives that back, and
    does not call `fn`. In any other run, this only calls `fn`.
    """
    if (core := current) is None or core.tape is None:
        return fn()
    return core.tape.call(name, fn)


def pause(reason: str = "") -> None:
    """Pause the game after this tick, from the game's own code. `status` shows the `reason`."""
    if (core := current) is not None:
        core.stop_for_host(str(reason))


def log(message: str, /, *, severity: str = "info", **fields: object) -> None:
    """Add a line to the timeline, which clients read with `log`. Any thread may call this.

    `severity` is "debug", "info", "warning", "error" or "critical". Other keyword arguments are
    kept with the line, as its `fields`.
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
    """Register a function as a command, which clients can run with `call`. It is a decorator.

    The function's type hints convert the arguments, and its docstring is its help. `name` replaces
    the function's own name.
    """
    if fn is None:
        return lambda fn: command(fn, name=name)
    for each in _registries():
        each.add_command(fn, name)
    return fn


def watch(
    name: str, fn: Callable[[], object], *, set: Callable[[Any], object] | None = None
) -> None:
    """Register a watch: a named value that clients can read, and use in expressions.

    `fn()` gives the value. With `set`, clients can also assign to `name`, which calls `set(value)`.
    """
    for each in _registries():
        each.add_watch(name, fn, set)


def expose(**roots: object) -> None:
    """Give objects names that expressions can use, as in `expose(world=world)`."""
    for each in _registries():
        each.add_roots(roots)


def set_capture(fn: Callable[[], object] | None) -> None:
    """Register the function that takes the game's screenshots.

    `fn()` returns the bytes of a PNG file, a Pillow image or `Pixels`.
    """
    for each in _registries():
        each.set_capture(fn)
