"""What the app registered: commands, watches, roots and the capture function.

`import crafter_debug` loads this file, so it imports nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_TAKES_ANY = 0x04  # inspect.CO_VARARGS


class Watch:
    """A named value that is computed each time it is read."""

    def __init__(self, read: Callable[[], object], write: Callable[[Any], object] | None) -> None:
        self.read = read
        self.write = write


class Root:
    """A named object."""

    def __init__(self, value: object) -> None:
        self.value = value


class Registry:
    """The commands, watches, roots and capture function that the app has registered.

    Any thread may use it: each change is one dict operation.
    """

    def __init__(self) -> None:
        self.commands: dict[str, Callable[..., Any]] = {}
        self.names: dict[str, Watch | Root] = {}
        self.capture: Callable[[], object] | None = None

    def copy(self) -> Registry:
        (twin := Registry()).reset_to(self)
        return twin

    def reset_to(self, other: Registry) -> None:
        self.commands, self.names = other.commands.copy(), other.names.copy()
        self.capture = other.capture

    def add_command(self, fn: Callable[..., Any], name: str | None) -> None:
        _need_function(fn, "command(spawn) or command(spawn, name='add')")
        name = name or getattr(fn, "__name__", None)
        if not isinstance(name, str) or name == "<lambda>":
            raise TypeError("This command has no name. Give it one: command(fn, name='spawn').")
        self.commands[name] = fn

    def add_watch(
        self, name: str, fn: Callable[[], object], write: Callable[[Any], object] | None
    ) -> None:
        example = "watch('score', lambda: world.score)"
        if not isinstance(name, str):
            raise TypeError(f"A watch starts with its name, as in {example}.")
        _need_function(fn, example)
        if write is not None:
            _need_function(write, "watch('score', get_score, set=set_score)")
        self.names[name] = Watch(fn, write)

    def add_roots(self, roots: dict[str, object]) -> None:
        self.names.update({name: Root(value) for name, value in roots.items()})

    def set_capture(self, fn: Callable[[], object] | None) -> None:
        if fn is not None:
            _need_function(fn, "set_capture(lambda: image)")
        self.capture = fn

    def names_of(self, kind: type[Watch | Root]) -> list[str]:
        return [name for name, entry in self.names.copy().items() if type(entry) is kind]


def _need_function(fn: object, example: str) -> None:
    if (method := _unbound_method(fn)) is not None:
        owner, name = method.split(".")[-2:]
        call = example.partition("(")[0]
        raise TypeError(
            f"{owner}.{name} is a method, and there is no object to call it on. Give {call}() "
            f"the bound method instead, once the object exists: self.{name} in __init__, or "
            f"{owner}.{name} after the class if it is a class method."
        )
    if not callable(fn):
        raise TypeError(f"Expected a function but got a {type(fn).__name__}. Write {example}.")


def _unbound_method(fn: Any) -> str | None:
    """The qualified name of `fn`, if it is defined in a class and still needs `self` or `cls`."""
    for _ in range(20):  # Through decorators, which may go round in a circle.
        if hasattr(fn, "__self__") or hasattr(fn, "func"):  # Bound, or a partial.
            return None
        if (code := getattr(fn, "__code__", None)) is not None and code.co_argcount:
            *outer, _name = code.co_qualname.split(".")
            if code.co_varnames[0] not in ("self", "cls"):
                return None
            if outer and outer[-1] != "<locals>":
                return str(code.co_qualname)
        elif code is not None and not code.co_flags & _TAKES_ANY:
            return None
        if (fn := getattr(fn, "__wrapped__", None)) is None:
            return None
    return None
