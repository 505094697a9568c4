"""Decides whose code a frame, a module or a file is. No other module does.

Code has one of three roles:

- *plumbing*: this package ("ours"), the standard library, and what runs the app without being it,
  such as pytest;
- *engine*: a registered engine, a framework on it, or a launcher such as `cProfile`;
- *app*: all else, including any library that is not known here.

Several questions are asked of that, and they differ on purpose. A library reads the game's clock,
but a step does not enter it, and a replay does not check its variables:

    is_game_or_client   all but plumbing, and a client's expression: who gets game time
    is_apps             the app and its libraries: whose variables an expression sees
    is_apps_own         the app without its libraries: where a step may end
    own_file_test       the same by path alone: what a tape checks, and `why` traces

A tape holds only the calls that these answers give to the game. A change to one of them changes
which tapes still replay.
"""

from __future__ import annotations

import enum
import functools
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from .._engines.registry import ENGINE_PACKAGES, FRAMEWORKS, MACHINE_PROBES

#: The file name under which clients' expressions and statements are compiled.
EXPRESSION_FILE = "<crafter-debug>"
OUR_FOLDER = Path(__file__).parent.parent

_LIBRARY = __name__.partition(".")[0]
_STDLIB_FOLDER = os.path.normcase(sysconfig.get_path("stdlib"))
_PACKAGES_FOLDER = os.path.normcase(sysconfig.get_path("purelib"))
# These call the app without being it. Their `self` or `item` must not hide the app's names.
_SCAFFOLDING = {"trio", "outcome", "_pytest", "pytest", "pluggy"}
_SCAFFOLDING |= {"xdist", "execnet", "__channelexec__"}
_FRAMEWORKS = {framework.package for framework in FRAMEWORKS}
_FRAMEWORK_COMMANDS = {framework.command for framework in FRAMEWORKS}
_IMPORTERS = ("<frozen importlib", "<frozen zipimport", "<frozen runpy")
# These start a program, or pair two sockets, only to learn about the machine.
_MACHINE_PROBES = {*MACHINE_PROBES, "ctypes.util", "platform", "uuid", "_osx_support"}

#: The starts of the names of our modules that make file operations on their caller's behalf.
STAND_IN_MODULES = tuple(
    f"{_LIBRARY}.{module}"
    for module in ("_timetravel.files", "_engines", "_platform.patches", "_platform.constructors")
)
#: Likewise, of those that work on our own files, sockets and processes. None of them may hold an
#: object of the game's or call one, or that object's writes would pass for ours.
OWN_WORK_MODULES = tuple(
    f"{_LIBRARY}.{module}"
    for module in (
        *("_discovery", "_platform.processes", "_run.parent", "_transport"),
        *("_timetravel.tape.", "_timetravel.tape_files", "_timetravel.program_files"),
        *("_timetravel.queries.service", "_timetravel.seek.next_generation"),
        *("_timetravel.seek.link", "_timetravel.seek.supervision", "_platform.supervisor"),
        *("_platform.inheritance", "_platform.forking", "_platform.native_globals"),
        "_engines.pygame.speaker_pipe",
        *("_timetravel.checkpoints.", "_timetravel.queries.replays"),
        "_run.child.exploring.player",
    )
)


class MainScript:
    """The game's main script, where `sys.modules["__main__"]` does not say or says wrong."""

    #: The globals in which a launcher runs the script.
    launched_globals: dict[str, Any] | None = None
    known_file: str | None = None
    is_launched = False

    def note_file(self, file: str) -> None:
        self.known_file = file

    def note_launcher(self) -> None:
        self.is_launched = True

    def is_launchers(self, file: str) -> bool:
        """Whether code in `file` that calls itself `__main__` only runs the game's script."""
        return self.is_launched and file != self.known_file and not file.startswith("<")

    def globals(self) -> dict[str, Any]:
        if self.launched_globals is not None:
            return self.launched_globals
        return getattr(sys.modules.get("__main__"), "__dict__", {})

    def file(self) -> Any:
        return self.known_file or self.globals().get("__file__")


main_script = MainScript()


# Roles


class _Role(enum.Enum):
    """Whose code a file holds. The module's docstring defines the three."""

    PLUMBING = enum.auto()
    ENGINE = enum.auto()
    APP = enum.auto()


_PLUMBING, _APP = _Role.PLUMBING, _Role.APP
_roles = {EXPRESSION_FILE: _PLUMBING}  # by file


def _module(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def _role(frame: FrameType) -> _Role:
    file = frame.f_code.co_filename
    return _roles.get(file) or _role_of(_module(frame), file)


def _role_of(module: str, file: str) -> _Role:
    package, _, rest = module.partition(".")
    # The name is not enough: a game may well have a `code.py` or a `queue.py`.
    is_pythons = os.path.normcase(file).startswith((_STDLIB_FOLDER, "<frozen"))
    standard = package in sys.stdlib_module_names and is_pythons
    if standard or package == _LIBRARY or package in _SCAFFOLDING:
        role = _PLUMBING
    elif (
        (package in ENGINE_PACKAGES and not rest.startswith("examples."))
        or module in _FRAMEWORK_COMMANDS
        # By file, since a framework may give a game the `__name__` of one of its modules.
        or (package in _FRAMEWORKS and f"{package}{os.sep}{rest}.py" in file)
        or (module == "__main__" and main_script.is_launchers(file))
    ):
        role = _Role.ENGINE
    else:
        role = _APP
    if standard or not file.startswith("<"):  # Any module may run a "<string>".
        _roles[file] = role
    return role


# One frame


def is_ours(frame: FrameType) -> bool:
    """Whether it is this package's code, or a client's expression."""
    package = _module(frame).partition(".")[0]
    return package == _LIBRARY or frame.f_code.co_filename == EXPRESSION_FILE


def is_our_package(frame: FrameType) -> bool:
    """Like `is_ours`, without clients' expressions."""
    return is_ours(frame) and frame.f_code.co_filename != EXPRESSION_FILE


def is_plumbing(frame: FrameType) -> bool:
    """Whether it belongs to us, the standard library, or what runs the app without being it."""
    return _role(frame) is _PLUMBING


def is_game_or_client(frame: FrameType) -> bool:
    """Whether it is the app's, an engine's, or a client's expression."""
    return _role(frame) is not _PLUMBING or frame.f_code.co_filename == EXPRESSION_FILE


def is_apps(frame: FrameType) -> bool:
    """Whether it is neither plumbing nor an engine's."""
    return _role(frame) is _APP


def is_apps_own(frame: FrameType) -> bool:
    """Like `is_apps`, without libraries, and without generated code, which has no source."""
    file = frame.f_code.co_filename
    return not file.startswith("<") and is_apps(frame) and is_apps_module(_module(frame), file)


def acts_for_itself(frame: FrameType) -> bool:
    """Whether a file operation under it is its own, and not one that it makes for its caller."""
    return is_game_or_client(frame) or (
        is_ours(frame)
        and (not _module(frame).startswith(STAND_IN_MODULES) or does_our_own_work(frame))
    )


def does_our_own_work(frame: FrameType) -> bool:
    """Whether it works on the debugger's own files, sockets or processes."""
    return _module(frame).startswith(OWN_WORK_MODULES)


# A frame and its callers


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    """`frame`, and then each of its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def app_frames(frame: FrameType | None) -> list[FrameType]:
    """The app's among `frame` and its callers. This runs on each tick that is watched."""
    found = []
    while frame is not None:
        if (_roles.get(frame.f_code.co_filename) or _role(frame)) is _APP:
            found.append(frame)
        frame = frame.f_back
    return found


def is_our_doing(frame: FrameType) -> bool:
    """Whether it is ours, or the standard library's or generated code that we have called."""
    for each in outward(frame):
        if is_ours(each) or not (is_plumbing(each) or each.f_code.co_filename.startswith("<")):
            return is_ours(each)
    return False


def is_called_by_game(frame: FrameType, through: ModuleType) -> bool:
    """Whether the app or an engine has called, with only our code and `through` in between."""
    for each in outward(frame):
        if not is_ours(each) and each.f_globals is not vars(through):
            return not is_plumbing(each)
    return False


def caller_beyond(frame: FrameType, *modules: ModuleType) -> FrameType:
    """`frame`, or its nearest caller that is in none of those modules."""
    while frame.f_back and any(frame.f_globals is vars(module) for module in modules):
        frame = frame.f_back
    return frame


def is_called_by_import(frame: FrameType) -> bool:
    """Whether Python's import system has called, with only our code in between."""
    caller = next((each for each in outward(frame) if not is_ours(each)), None)
    return caller is not None and caller.f_code.co_filename.startswith(_IMPORTERS)


def is_caching_a_module(frame: FrameType) -> bool:
    """Whether the import system is writing a `.pyc`. Frames of `frame`'s own module are skipped."""
    for code in (each.f_code for each in outward(frame) if each.f_globals is not frame.f_globals):
        if code.co_name == "set_data" or not code.co_filename.startswith("<frozen importlib"):
            return code.co_filename.startswith("<frozen importlib")
    return False


def is_probing_the_machine(frame: FrameType) -> bool:
    """Whether a program or a socket that is opened under `frame` has no effect on the world."""
    return any(
        _module(each) in _MACHINE_PROBES
        or (_module(each) == "socket" and each.f_code.co_name.endswith("socketpair"))
        for each in outward(frame)
    )


# Modules, files, classes and threads


def is_apps_module(module: str, file: str) -> bool:
    """Stricter than `is_apps`, which takes a library that it does not know for the app."""
    if module == "__main__" or _role_of(module, file) is not _APP:
        return module == "__main__"
    main_package = getattr(sys.modules.get("__main__"), "__package__", None) or ""
    is_installed = os.path.normcase(file).startswith((_STDLIB_FOLDER, _PACKAGES_FOLDER))
    return not is_installed or module.partition(".")[0] == main_package.partition(".")[0]


def is_our_file(file: str) -> bool:
    """Like `is_ours`, by the name of a code object's file."""
    return file == EXPRESSION_FILE or file.startswith(f"{OUR_FOLDER}{os.sep}")


def is_standard_file(file: str) -> bool:
    """Whether it is the standard library's. Installed packages may lie in that folder too."""
    file = os.path.normcase(file)
    return file.startswith((_STDLIB_FOLDER, "<frozen")) and "site-packages" not in file


def own_file_test(folder: Path) -> Callable[[str], bool]:
    """Makes the test of whether a file is the own code of the game that lies in `folder`.

    The game's own files are those beside its main module, and all that are not installed.
    """
    homes = map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib"))
    installed = [*map(Path, [*homes, *site.getsitepackages(), site.getusersitepackages()])]

    @functools.cache
    def is_own(file: str) -> bool:
        if file.startswith("<") or (path := Path(file)).is_relative_to(OUR_FOLDER):
            return False
        if path.parent.name in _FRAMEWORKS and path.parent != folder:
            return False  # It is an engine, wherever it is installed.
        if (home := next(filter(path.is_relative_to, installed), None)) is None:
            return True
        # An installed game. A virtual environment may also lie inside a game's folder.
        return folder.is_relative_to(home) and path.is_relative_to(folder)

    return is_own


def loaded_files() -> dict[str, str]:
    """The source files of the loaded modules, by module, but for our own."""
    modules = ((name, x) for name, x in sys.modules.copy().items() if type(x) is ModuleType)
    files = {name: vars(x).get("__file__") for name, x in modules}
    return {
        name: file
        for name, file in files.items()
        if type(file) is str and file.endswith(".py") and name.partition(".")[0] != _LIBRARY
    }


def is_our_class(full_name: str) -> bool:
    """Whether this package defines the class with that module and name."""
    return full_name.partition(".")[0] == _LIBRARY


def is_our_thread(name: str) -> bool:
    return name.startswith("crafter-debug ")


def games_other_threads() -> list[threading.Thread]:
    """Those that are alive, but for ours and the caller."""
    others = (x for x in threading.enumerate() if x is not threading.current_thread())
    return [thread for thread in others if not is_our_thread(thread.name)]
