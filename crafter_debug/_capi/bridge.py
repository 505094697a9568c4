"""Python's end of each function in `crafter_debug.h`. `native/bridge.h` lists them."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

import psutil

from .._core.pixels import Pixels
from .._core.registry import Watch
from .._core.user_code import Failure
from .._protocol.limits import MAX_PICTURE_PIXELS
from .._session import calls
from .._session.session import Session
from .building import interface
from .callbacks import Callbacks, from_json
from .watches import C_TYPES, Watches, number_at

_kept: list[object] = []  # The host holds the only other references to these.


def connect(ffi: Any, table: Any, built_for: int) -> bool:
    """Fills in the table of functions."""
    if built_for != interface():
        return False
    bridge = _Bridge(ffi)
    for name, field in ffi.typeof("cd_bridge").fields:
        function = getattr(bridge, name, None) or getattr(calls, name)
        # Whatever goes wrong, the game is let through.
        default = {"error": True} if name == "advance" else {}
        on_error = functools.partial(bridge.report, name)
        _kept.append(ffi.callback(field.type, function, onerror=on_error, **default))
        setattr(table, name, _kept[-1])
    return True


class _Bridge:
    """A C host's session, with a method for each C function that needs its arguments translated.

    The calls of the loop need no translation, and come straight from `calls`.
    """

    def __init__(self, ffi: Any) -> None:
        self._ffi = ffi
        self._callbacks = Callbacks(ffi)
        self._reported: set[str] = set()
        self._tell: Callable[[bytes], None]
        self._session: Session
        self._watches: Watches

    def report(self, name: str, kind: object, error: BaseException, traceback: object) -> None:
        """Once each, since a loop makes the same call on every frame."""
        if (message := f"crafter_debug_{name}: {error}") not in self._reported:
            self._reported.add(message)
            self._tell(message.encode(errors="replace"))

    def _text(self, pointer: Any) -> str | None:
        return self._ffi.string(pointer).decode(errors="replace") if pointer else None

    def _name(self, pointer: Any, **needed: Any) -> str:
        if not (name := self._text(pointer)):
            raise ValueError("Give a name.")
        if missing := [what for what, given in needed.items() if not given]:
            raise ValueError(f"{name!r} needs a valid `{missing[0]}`.")
        return name

    def open(self, options: Any, tell: Callable[[bytes], None]) -> bool:
        self._tell = tell
        self._reported.clear()
        on_quit = functools.partial(options.on_quit, options.user) if options.on_quit else None
        self._session = Session(
            self._text(options.name) or psutil.Process().name(),
            port=options.port,
            capture_stdio=options.capture_stdio,
            on_quit=on_quit,
            start_paused=options.start_paused,
        )
        assert calls.current is not None
        self._watches = Watches(calls.current.registry)
        return True

    def close(self) -> None:
        self._session.close()

    def pause(self, reason: Any) -> None:
        calls.pause(self._text(reason) or "")

    def log(self, severity: Any, message: Any) -> None:
        calls.log(self._text(message) or "", severity=self._text(severity) or "info")

    # Answers

    def give(self, call: int, json: Any) -> None:
        self._callbacks.answer(call, lambda: from_json(self._text(json)))

    def fail(self, call: int, message: Any) -> None:
        def refuse() -> None:
            raise Failure("failed", self._text(message) or "The host gave no reason.")

        self._callbacks.answer(call, refuse)

    def give_pixels(self, call: int, pixels: Any) -> None:
        def copy() -> Pixels:
            layout, size = self._text(pixels.format) or "RGB", (pixels.width, pixels.height)
            row, count = pixels.width * len(layout), pixels.width * pixels.height
            stride = pixels.stride or row
            if not pixels.data or min(size) < 1 or stride < row or count > MAX_PICTURE_PIXELS:
                facts = "a `size`, `data`, a `width` and `height`, and a `stride` of a row or more"
                raise Failure("failed", f"The host's pixels need {facts}.")
            # The last row's padding may lie outside the host's buffer.
            data = self._ffi.buffer(pixels.data, stride * (pixels.height - 1) + row)[:]
            return Pixels(data + bytes(stride - row), size, layout, stride, pixels.bottom_up)

        self._callbacks.answer(call, copy)

    # Commands

    def command(self, name: Any, parameters: Any, doc: Any, run: Any, user: Any) -> bool:
        title, written = self._name(name, run=run), self._text(parameters)
        signature, hints = _signature(title, "**arguments" if written is None else written)

        def call(*args: Any, **kwargs: Any) -> Any:
            (bound := signature.bind(*args, **kwargs)).apply_defaults()
            arguments = dict(bound.arguments)
            for parameter in signature.parameters.values():
                if parameter.kind is parameter.VAR_KEYWORD:
                    arguments |= arguments.pop(parameter.name)
            return self._callbacks.start(run, user, arguments)

        vars(call)["__signature__"] = signature
        call.__annotations__, call.__doc__ = hints, self._text(doc)
        self._session.command(call, name=title)
        return True

    def _argument(self, call: int, name: Any) -> Any:
        found = self._callbacks.open.get(call)
        return found.arguments.get(self._text(name) or "") if found else None

    def number(self, call: int, name: Any) -> float:
        return float(x) if isinstance(x := self._argument(call, name), int | float) else 0.0

    def text(self, call: int, name: Any) -> Any:
        if type(value := self._argument(call, name)) is not str:
            return self._ffi.NULL
        text = self._ffi.new("char[]", value.encode(errors="replace"))
        self._callbacks.open[call].texts.append(text)
        return text

    # Watches and pictures

    def watch_number(self, name: Any, kind: int, address: Any) -> bool:
        title = self._name(name, type=kind in C_TYPES, address=address)
        self._watches.put(title, number_at(self._ffi, C_TYPES[kind], address))
        return True

    def watch(self, name: Any, get: Any, set: Any, user: Any) -> bool:
        run = self._callbacks.run
        write = (lambda value: run(set, user, value)) if set else None
        self._watches.put(self._name(name, get=get), Watch(lambda: run(get, user), write))
        return True

    def unwatch(self, name: Any) -> None:
        self._watches.put(self._name(name), None)

    def set_capture(self, capture: Any, user: Any) -> bool:
        self._session.set_capture(
            (lambda: self._callbacks.start(capture, user)) if capture else None
        )
        return True


def _signature(name: str, parameters: str) -> tuple[inspect.Signature, dict[str, Any]]:
    namespace = dict(vars(typing))
    try:
        exec(compile(f"def f({parameters}): pass", name, "exec", dont_inherit=True), namespace)
    except Exception as error:
        example = '"kind: str, x: float = 0"'
        raise ValueError(
            f"Cannot read the parameters of {name!r}: {error}. Write {example}."
        ) from None
    return inspect.signature(namespace["f"]), namespace["f"].__annotations__
