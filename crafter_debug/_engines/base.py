"""The interface between the debugger and one engine.

An engine's folder declares an `EngineSpec`. That leads to its `Adapter`, which patches the engine
to report each frame to a `Loop`. If its games can be recorded, the spec has a `ReplaySpec`, and the
adapter has a `Recording`.

The lowest layers and the CLI read the specs, so this file imports no other at run time.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from .._core.drawing.draw_log import DrawLog
    from .._core.loop.clock import GameClock, PlayTime
    from .._core.loop.inputs import Device
    from .._core.loop.tape_hooks import Tape
    from .._plans.builder import PlanBuilder
    from .._platform.patches import Patches
    from .devices import Devices

#: A key that is the debugger's while Ctrl is held.
Hotkey = Literal["F7", "F8", "F9", "F10"]
#: What a function does with the file that one of its arguments names. To "look" is to ask about it
#: without opening it, and to "move" is to rename or remove it, or to rename another onto it.
FileUse = Literal["read", "look", "write", "move"]
#: Reads the window's picture when it is called.
Picture = Callable[[], object]
#: Gives the short text of an engine's object, without running any of the game's code. It gets the
#: engine's class, the object, and a function that reads an object's attributes.
Summary = Callable[[Any, Any, Callable[[Any], dict[Any, Any]]], str | None]
#: Gives a digest of a picture's pixels, or None if it has more than a number of them. It gets the
#: engine's class, the picture, and that number.
PixelDigest = Callable[[Any, Any, float], int | None]
#: Gives the bytes that an object owns outside Python's heap, and the objects that it keeps alive
#: unseen by the garbage collector. It gets the engine's class and the object.
NativeData = Callable[[Any, Any], tuple[int, list[Any]]]


class EngineSpec(NamedTuple):
    """All that the debugger knows of one engine. It is read before the engine is imported."""

    #: The package whose import brings the adapter in. It is also the adapter's `name`.
    package: str
    #: What `Session(engine=...)` accepts for it. Messages list those that are also packages of its.
    names: tuple[str, ...]
    #: Imports the rest of the folder. Only a process that hosts a game calls it.
    load: Callable[[], EngineCode]
    #: Packages that are built on it. Their code counts as the engine's too.
    built_on_it: tuple[str, ...] = ()
    #: Those of them that need more than their name to be told from a game.
    frameworks: tuple[Framework, ...] = ()
    #: Environment variables that let it run with no display and no sound card.
    headless_environment: Mapping[str, str] = {}
    #: A pattern for the class and text of its errors that say that one of those is missing.
    missing_device_error: str | None = None
    #: The full names of its classes that are short sequences of numbers.
    vectors: frozenset[str] = frozenset()
    #: By full name, its classes that hold sprites. Of a class's bases, the nearest applies.
    sprite_holders: Mapping[str, SpriteHolder] = {}
    #: The C names of its cffi structs that stand for something outside them, as a texture does.
    c_handles: frozenset[str] = frozenset()
    #: By the full name of a class. Each applies to the subclasses too.
    summaries: Mapping[str, Summary] = {}
    #: For those of them that are pictures, so that `why` sees one change.
    pixel_digests: Mapping[str, PixelDigest] = {}
    #: By the full name of a class, for `memory`. Each applies to the subclasses too.
    native_data: Mapping[str, NativeData] = {}
    #: Likewise: the attributes in which a collection, such as a sprite group, keeps its items.
    item_attributes: Mapping[str, tuple[str, ...]] = {}
    #: None if its games cannot be recorded.
    replay: ReplaySpec | None = None


class EngineCode(NamedTuple):
    """The part of an engine's folder that runs in the game's process."""

    #: Called with the engine's package, once the game has imported that.
    adapter: Callable[[Loop, Any], Adapter]
    #: For a session that has no adapter: what reads the engine's display, if one is open.
    display_capture: Callable[[], Picture | None] = lambda: None
    #: Turns the engine's own type of image into `Pixels`, and returns anything else as it is.
    as_picture: Callable[[object], object] = lambda captured: captured


class SpriteHolder(NamedTuple):
    """How a class such as a group keeps its sprites, so that they can be shown as a list."""

    #: The attributes that may have them: the first that is there does. It holds a list, a dict
    #: whose keys they are, one sprite, or None.
    kept_in: tuple[str, ...]
    #: Its other public attributes that only the engine has a use for.
    internal: tuple[str, ...] = ()


class Framework(NamedTuple):
    """A package that runs a game's script on an engine, and may lend it a module's `__name__`."""

    #: Also what follows `-m` to run a script with it.
    package: str
    #: The command that runs a script with it, and the module that a script imports instead.
    command: str
    #: The module that is imported either way.
    runner: str
    #: The modules whose objects hold a game's state, once `runner` is imported.
    state_modules: tuple[str, ...]


class ReplaySpec(NamedTuple):
    """What recording and replay must know of an engine, apart from its adapter's `Recording`.

    Native code opens files unseen by Python, so the functions that do so are named, by module.
    """

    #: Functions that read the file that is their first argument, or their `file` or `filename`.
    file_readers: Mapping[str, tuple[str, ...]] = {}
    #: Classes whose constructor does so.
    file_reading_classes: Mapping[str, tuple[str, ...]] = {}
    #: Functions that write the file that is their second argument, or their `file`.
    file_writers: Mapping[str, tuple[str, ...]] = {}
    #: C functions that the game calls through cffi, each with the use of its arguments in order.
    c_file_functions: Mapping[str, Mapping[str, tuple[FileUse | None, ...]]] = {}
    #: Modules that start a program only to learn about the machine, which is no side effect.
    machine_probes: frozenset[str] = frozenset()
    #: Modules whose objects hold a game's state, which a replay checks like the game's own.
    state_modules: frozenset[str] = frozenset()
    #: The attributes of those objects that are not checked.
    bookkeeping: frozenset[str] = frozenset()
    #: By full name, the classes whose objects hold a game's state among much that differs between
    #: runs, as a window does. Each gives the attributes that are not checked, for any subclass.
    state_classes: Mapping[str, Callable[[type], frozenset[str]]] = {}
    #: For `export`. Without it, no plan can be made of the engine's tapes.
    input_reader: Callable[[PlanBuilder], InputReader] | None = None


class InputReader(Protocol):
    """Finds the player's input on a tape. It runs outside the game, and imports no engine."""

    def read(self, readings: Mapping[str, list[Any]]) -> None:
        """Tell the `PlanBuilder` of the input in the next segment."""


def is_version_1(tape: Tape | None) -> bool:
    """Whether the game must be given what it got when a tape of version 1 was recorded."""
    return tape is not None and tape.version == 1


class Recording(Protocol):
    """What a tape needs of an engine, whose adapter passes all its input through that tape."""

    #: Such as "pygame-ce 2.5.2".
    version: str

    @property
    def devices(self) -> Devices | None:
        """None if its games can have no checkpoints."""

    def fingerprint(self, tick: int) -> tuple[int, int] | None:
        """Digests of the picture's format and of its pixels, if they are cheap to read."""

    def is_constant(self, name: str, value: object) -> bool:
        """Whether a global is one of the engine's own, from `import *`."""


class Adapter(Protocol):
    """Drives one engine. Its constructor takes a `Loop`, and patches the engine to report to it."""

    name: str
    #: None if a tape cannot record it.
    recording: Recording | None

    @property
    def device(self) -> Device:
        """Takes injected keys and mouse input."""

    def size(self) -> tuple[int, int] | None:
        """The size of the picture, if a window is open."""

    def picture(self) -> Picture | None:
        """What reads the picture, if a window is open."""

    def is_picture_fleeting(self) -> bool:
        """Whether presenting the picture loses it, as it does in OpenGL."""

    def open_draw_log(self) -> DrawLog | None:
        """Begin to follow the game's draws. None if this engine's cannot be followed."""

    def keep_alive(self) -> bool:
        """Serve the window of a paused game. True if its user asks to close it."""

    def begin_frame(self) -> None:
        """The game is about to go on: hand it what has gathered."""

    def send_close(self) -> None:
        """Do what a click on the window's close button does."""

    def names(self) -> dict[str, Any]:
        """Objects of the engine's for expressions to use."""


class Loop(Protocol):
    """The session's side of the game loop, to which an adapter reports."""

    patches: Patches
    headless: bool
    #: The id of the game's thread.
    thread: int
    #: None where the game keeps its own time.
    clock: GameClock | None
    play_time: PlayTime | None
    #: Call once the engine is used for a window, and not only for sound, say.
    expect_frames: Callable[[], None]
    #: Call when a hotkey is pressed in the window. None if those keys are the game's.
    on_hotkey: Callable[[Hotkey], None] | None

    @property
    def tape(self) -> Tape | None:
        """None if the run is not recorded."""

    def present(self, adapter: Adapter, flip: Callable[[], object]) -> None:
        """The game has drawn a frame, which `flip` shows."""

    def polled(self, adapter: Adapter) -> None:
        """The game has polled for events."""

    def idle(self, adapter: Adapter) -> None:
        """The game has waited for events for one frame's time."""

    def keep_picture(self, adapter: Adapter) -> None:
        """The window is about to go."""

    def gates_itself(self) -> bool:
        """Whether the game makes its own calls to the gate."""

    def after_sync_points(self, callback: Callable[[], None]) -> None:
        """Call it whenever the game goes on from one. What it reads then is the game's."""
