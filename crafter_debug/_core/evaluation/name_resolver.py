"""Where the names in an expression are found, and how they are written."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FrameType
from typing import Any

from ..._platform.code_origin import app_frames, is_apps, is_ours, is_plumbing, main_script
from ..._platform.stack_frames import LOCALS_ARE_COPIED, Stack, set_local
from ..._values.shapes import Kind, class_name, shape_of
from ..registry import Registry, Root, Watch
from ..user_code import Failure, run_app
from .bindings import Binding, Bindings, from_loop_outward, place_of
from .handles import Handles
from .star_imports import bindings_of

#: In an expression, a map of the watches and roots, for one whose name is no identifier.
REGISTERED = "__registered__"

_Home = FrameType | dict[str, Any]


class _Registered:
    """The watches and exposed objects, as a map that an expression can index."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def __getitem__(self, name: str) -> Any:
        return self._read(name)


def _variables(home: _Home) -> dict[str, Any]:
    return home.f_locals if isinstance(home, FrameType) else home


def _class_in(home: _Home, name: str) -> str:
    return str(class_name(type(_variables(home)[name])))


def _declares(code: CodeType, name: str) -> bool:
    return name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars


def _has_attribute(value: object, name: str) -> bool:
    if type(value) is int:  # Most of an engine's constants.
        return False
    shape = shape_of(value)
    return shape.kind in (Kind.OBJECT, Kind.RECORD) and name in dict(shape.parts(value))


class NameResolver:
    """Finds the names in an expression: registered names, locals, globals, then the debugger's.

    Only the owning thread uses it.
    """

    def __init__(self, registry: Registry, offered: Callable[[], dict[str, Any]] = dict) -> None:
        self.registry = registry
        self.handles = Handles()
        #: Frames that stand in for the stack, as after a crash, with their lines.
        self.pinned: Stack = {}
        #: The app's stack while code is evaluated at a line, as at a line stop or for a
        #: breakpoint's condition. `pinned` is then the part of it that is the loop.
        self.line_stack: Stack = {}
        self._raised: Stack = {}  # at a stop for an exception, the frames that it came through
        #: Set while a tick ends in a poll for events, which the loop may leave to a helper.
        self.is_polling = False
        self._focus: list[FrameType] = []  # a chosen frame and its callers
        #: What the engine offers, such as its `window`.
        self.offered = offered
        self._own: dict[str, Any] = {}  # made by `exec`
        #: In a replay on the side: names that stand for one object each, before all else.
        self.given: dict[str, Callable[[], Any]] = {}
        #: Likewise: the bindings for an expression that has none of its own.
        self.usual_bindings: Bindings | None = None
        # Conditions also run from the gate, which may be called from another module.
        self._pump_globals: dict[str, Any] = {}
        self._locals_read: dict[int, CodeType] = {}

    def start_again(self) -> None:
        """In a woken checkpoint."""
        self.handles, self.given, self.usual_bindings = Handles(), {}, None

    def release(self) -> None:
        """Let go of all that is the app's."""
        self.registry.reset_to(Registry())
        self.handles = Handles()
        self.pinned, self.offered, self._own, self._pump_globals = {}, dict, {}, {}

    def give(self, given: dict[str, Callable[[], Any]]) -> None:
        self.given = given

    def bind_as_usual(self, bindings: Bindings | None) -> None:
        self.usual_bindings = bindings

    @contextlib.contextmanager
    def as_in_the_live_game(self) -> Iterator[None]:
        """In a replay on the side: within it, no name has the meaning that the question gave it."""
        earlier, self.given, self.usual_bindings = (self.given, self.usual_bindings), {}, None
        try:
            yield
        finally:
            self.given, self.usual_bindings = earlier

    def frame_of(self, name: str) -> FrameType | None:
        """The frame whose local variable `name` is, if it is one."""
        home = None if self._registered(name) else self._home(name, self.frames())
        return home if isinstance(home, FrameType) else None

    def frames(self) -> list[FrameType]:
        """Those whose locals are in sight, innermost first."""
        if self._focus:
            return self._focus
        if self.pinned:
            return list(filter(is_apps, self.pinned))
        return self.in_sight(app_frames(sys._getframe(1)))

    def in_sight(self, frames: list[FrameType]) -> list[FrameType]:
        """Those of the app's frames on the live stack that count as its loop."""
        return from_loop_outward(frames) if self.is_polling else frames

    def stack(self) -> list[FrameType]:
        """What a `stack_frame` counts in."""
        return list(self.line_stack) or self.frames()

    def traceback(self) -> Stack:
        """At a crash or a stop for an exception, whoever's frames are left. Otherwise none."""
        if not self.line_stack:
            return self.pinned
        return self._raised | self.line_stack if self._raised else {}

    @contextlib.contextmanager
    def raised_in(self, stack: Stack) -> Iterator[None]:
        earlier, self._raised = self._raised, stack
        try:
            yield
        finally:
            self._raised = earlier

    def library_frames(self) -> list[FrameType]:
        """Those of an engine or of Python's library in the `traceback`, innermost first.

        A `stack_frame` counts them after the app's, so that 0 is always the app's innermost.
        """
        frames = [frame for frame in self.traceback() if not is_ours(frame)]
        while frames and is_plumbing(frames[-1]):  # It only started the program.
            frames.pop()
        return [frame for frame in frames if not is_apps(frame)]

    def pin(self, stack: Stack) -> Stack:
        """Look for names in these frames from now on. Returns those that were pinned before."""
        earlier, self.pinned = self.pinned, stack
        return earlier

    def set_polling(self, is_polling: bool) -> None:
        self.is_polling = is_polling

    @contextlib.contextmanager
    def stopped_at(self, stack: Stack, loop: Stack) -> Iterator[None]:
        earlier, self.line_stack, self.pinned = (self.line_stack, self.pinned), stack, loop
        try:
            yield
        finally:
            # Python writes the copy back when a tracer returns, and a stale one would undo what a
            # call has done to a closure's variable.
            if LOCALS_ARE_COPIED and sys.gettrace() is not None:
                self._refresh(stack)
            self.line_stack, self.pinned = earlier

    def in_stack_frame(self, number: int | None) -> contextlib.AbstractContextManager[None]:
        """Within it, a name means what it does in that frame, if it means anything there."""
        stack = self.stack()
        if number is None or number < len(stack):
            return self._focused(stack[number or 0 :])
        every = stack + self.library_frames()
        if number < len(every):
            frames = [*self.traceback()]
            callers = frames[frames.index(every[number]) :]
            return self._focused([every[number], *filter(is_apps, callers)])
        if number:
            has = f"they count from 0 to {len(every) - 1}" if every else "there are none now"
            raise Failure("not_found", f"There is no stack frame {number}: {has}. See `stack`.")
        return self._focused([])

    def unfocused(self) -> contextlib.AbstractContextManager[None]:
        return self._focused([])

    @contextlib.contextmanager
    def _focused(self, focus: list[FrameType]) -> Iterator[None]:
        earlier, self._focus = self._focus, focus
        try:
            yield
        finally:
            self._focus = earlier

    def _nearest(self, name: str) -> FrameType | dict[str, Any] | None:
        """Where Python itself would find it, in the chosen frame."""
        frame = self._focus[0]
        if not frame.f_code.co_flags & inspect.CO_OPTIMIZED and name in frame.f_locals:
            return frame.f_locals
        # From 3.12 on, a comprehension at the top of a module has local variables there too.
        if _declares(frame.f_code, name) and name in frame.f_locals:
            self.note_locals_read(frame)
            return frame
        return frame.f_globals if name in frame.f_globals else None

    def _registered(self, name: str) -> Watch | Root | None:
        entry = self.registry.names.get(name)
        return None if entry is not None and self._focus and self._nearest(name) else entry

    def note_pumping_module(self) -> None:
        if not self.line_stack and (frames := self.frames()):
            self._pump_globals = frames[0].f_globals

    def read(
        self, name: str, frames: Callable[[], list[FrameType]], bindings: Bindings | None = None
    ) -> Any:
        """Raises KeyError, so that Python goes on to the built-ins.

        With `bindings`, a name stays where it was found before, and a new one is added to them.
        """
        if name in self.given:
            return self.given[name]()
        if (entry := self._registered(name)) is not None:
            return run_app(entry.read) if isinstance(entry, Watch) else entry.value
        home = self._home(name, frames())
        bindings = self.usual_bindings if bindings is None else bindings
        if bindings is not None and (bound := bindings.get(name)) is not None:
            if home is None or Binding(*place_of(home), _class_in(home, name)) != bound:
                home = self._bound_home(name, bound, frames(), home)
        elif home is None:
            return self._of_debugger(name, frames)
        elif bindings is not None:
            bindings[name] = Binding(*place_of(home), _class_in(home, name))
        return _variables(home)[name]

    def shortcut_to(self, name: str, bindings: Bindings) -> Callable[[], Any] | None:
        """What reads a name quickly, for as long as the frames in sight stay the same.

        None unless it is given, or bound to the variable that is nearest anyway.
        """
        if name in self.given:
            return self.given[name]
        home, bound = self._home(name, self.frames()), bindings.get(name)
        if self._registered(name) or home is None or bound is None or place_of(home) != bound[:2]:
            return None
        return lambda: _variables(home)[name]

    def _bound_home(
        self, name: str, bound: Binding, frames: list[FrameType], nearest: _Home | None
    ) -> _Home:
        homes: list[_Home] = [frame for frame in frames if place_of(frame) == bound[:2]]
        for frame in frames if homes else ():
            self.note_locals_read(frame)
        if not bound.file and (module := sys.modules.get(bound.owner)) is not None:
            homes.append(vars(module))
        homes = [home for home in homes if name in _variables(home)]
        # Scenes that inherit one loop run in one function, and only their class tells them apart.
        for home in homes:
            if _class_in(home, name) == bound.type:
                return home
        if homes and name != "self":
            return homes[0]
        if nearest is not None and _class_in(nearest, name) == bound.type:
            return nearest
        raise Failure(
            "not_found",
            f"{name!r} means the {bound.type} in {bound.owner}, and there is none at the end of "
            "this tick. Reach the value from a variable of the loop or from a global.",
            {"name": name, "near": []},
        )

    def _of_debugger(self, name: str, frames: Callable[[], list[FrameType]]) -> Any:
        """A handle, or a built-in that would otherwise show the names of the expression alone."""
        if name == REGISTERED:
            return _Registered(lambda each: self.read(each, frames))
        if name not in ("globals", "locals", "vars", "dir"):
            return self.handles.read(name)

        def of_game(*values: object) -> Any:
            if values:
                return getattr(builtins, name)(*values)
            if not (stack := frames()):
                variables = self._pump_globals or main_script.globals()
            elif name == "globals":
                variables = stack[0].f_globals
            else:
                self.note_locals_read(stack[0])
                variables = dict(stack[0].f_locals)
            return sorted(variables) if name == "dir" else variables

        return of_game

    def write(self, name: str, value: Any) -> None:
        entry = self._registered(name)
        if isinstance(entry, Root):
            raise Failure(
                "unsupported",
                f"{name!r} is an exposed object, so the app would not see a new one. "
                f"Set one of its attributes, or register watch({name!r}, ..., set=...).",
            )
        if entry is not None:
            if entry.write is None:
                raise Failure(
                    "unsupported",
                    f"The watch {name!r} is read-only. Set what it reads, "
                    f"or register it as watch({name!r}, ..., set=function).",
                )
            run_app(entry.write, value)
        elif isinstance(home := self._home(name, self.frames()), FrameType):
            set_local(home, name, value)
        else:
            for namespace in [self._own] if home is None else bindings_of(name, home):
                namespace[name] = value

    def forget(self, name: str) -> None:
        if self._home(name, self.frames()) is not self._own:
            raise Failure("unsupported", f"Only a name that `exec` made can be deleted: {name!r}.")
        del self._own[name]

    def known(self) -> set[str]:
        frames = self.frames()
        names = self._declared(frames).union(vars(builtins), *self._globals(frames))
        return {name for name in names if type(name) is str}

    def _declared(self, frames: list[FrameType]) -> set[str]:
        """The registered names, and those of local variables."""
        names = {*self.registry.names}
        for frame in frames:
            names.update(frame.f_code.co_varnames, frame.f_code.co_cellvars)
        return names

    def attributes_called(self, name: str) -> list[str]:
        """Such as `game.score` for `score`. No watch is read.

        A condition may lack a name on every tick, so globals are sifted before any is looked up.
        """
        frames, found = self.frames(), []
        holders = self._declared(frames)
        for home in self._globals(frames):
            holders.update(x for x, value in home.copy().items() if _has_attribute(value, name))
        for holder in sorted(x for x in holders - vars(builtins).keys() if type(x) is str):
            if not isinstance(self._registered(holder), Watch):
                with contextlib.suppress(KeyError):
                    if _has_attribute(self.read(holder, lambda: frames), name):
                        found.append(f"{holder}.{name}")
        return found[:3]

    def note_locals_read(self, frame: FrameType) -> None:
        self._locals_read[id(frame.f_code)] = frame.f_code

    def refresh_locals(self) -> None:
        """Lets go of dropped objects that an earlier read of a frame's locals still holds."""
        self._refresh(self.frames())

    def _refresh(self, frames: Iterable[FrameType]) -> None:
        for frame in frames:
            if id(frame.f_code) in self._locals_read:
                frame.f_locals  # noqa: B018

    def _home(self, name: str, frames: list[FrameType]) -> FrameType | dict[str, Any] | None:
        if self._focus and (nearest := self._nearest(name)) is not None:
            return nearest
        for frame in frames:
            code = frame.f_code
            # The code is asked first, since reading `f_locals` keeps all of its objects alive.
            if code.co_flags & inspect.CO_OPTIMIZED and _declares(code, name):
                self._locals_read[id(code)] = code
                if name in frame.f_locals:
                    return frame
        for home in self._globals(frames):
            if name in home:
                return home
        return None

    def _globals(self, frames: list[FrameType]) -> Iterator[dict[str, Any]]:
        yield self._pump_globals
        yield main_script.globals()
        for frame in frames:
            yield frame.f_globals
        yield self._own
        yield self.offered()
