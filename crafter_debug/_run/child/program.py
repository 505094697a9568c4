"""Runs a script or a module as `python` would."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
import threading
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ..._engines.registry import ENGINE_PACKAGES
from ..._options.options import Options
from ..._platform import source_texts, stack_frames
from ..._platform.code_origin import main_script
from ..._session.runtime import name_of
from ..._timetravel.program_files import ProgramFiles
from ..._timetravel.tape.records import Ending
from ..._values.shapes import class_name
from . import launchers


def run(options: Options, preloaded: set[str], files: ProgramFiles | None) -> None:
    """`preloaded` are the modules that a plain `python` would have loaded too."""
    try:
        _run(options, preloaded, files)
    except Exception as error:
        if source_texts.by_file():
            stack_frames.renumber(error)
        raise


def _run(options: Options, preloaded: set[str], files: ProgramFiles | None) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    sys.argv = [options.script or "-m", *options.args]
    if options.script is None:
        _put_first(os.getcwd(), preloaded)  # noqa: PTH109
        runpy._run_module_as_main(options.module)  # type: ignore[attr-defined]
        return
    path = Path(options.script).absolute()
    if pkgutil.get_importer(str(path)) is not None:  # a folder or a zip file
        _put_first(str(path), preloaded)
        runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
        return
    _put_first(str(path.resolve().parent), preloaded)
    main.__file__, main.__loader__ = str(path), SourceFileLoader("__main__", str(path))
    vars(main)["__cached__"] = None
    if files is None or main_script.is_launched:
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    else:
        code = files.compile(files.load("__main__", str(path)), str(path))
    exec(code, vars(main))


def default_name(options: Options) -> str:
    """What clients choose the program by, if the user gave it no name."""
    options = launchers.as_script(options)
    return name_of(Path(options.script or (options.module or "").replace(".", "/")))


def folder_of(options: Options) -> Path:
    """Where the program lies. Nothing is imported to find out."""
    if options.script is not None:
        return path if (path := Path(options.script).resolve()).is_dir() else path.parent
    folder, places = Path.cwd(), [str(Path.cwd()), *sys.path]
    names = (options.module or "").split(".")
    # An engine's examples are programs, but the engine is no part of them.
    for name in names if names[0] in ENGINE_PACKAGES else names[:1]:
        spec = PathFinder.find_spec(name, places)
        if spec is None or not spec.submodule_search_locations:
            break
        folder = Path((places := list(spec.submodule_search_locations))[0])
    return folder


class End(NamedTuple):
    """How a program ended: as its tape has it, and as its exit status."""

    ending: Ending
    detail: str
    status: int


def end_of(error: BaseException | None) -> End:
    """`error` is what came out of the program, if anything did."""
    if isinstance(error, KeyboardInterrupt):
        return End("cut", "", 130)
    if error is not None and not isinstance(error, SystemExit):
        return End("crash", class_name(type(error)), 1)
    code = error and error.code
    status = int(code) if isinstance(code, int) else int(code is not None)
    return End("exit", str(status), status)


def other_threads() -> list[threading.Thread]:
    """Those that Python waits for before it exits."""
    return [
        x for x in threading.enumerate() if not x.daemon and x is not threading.current_thread()
    ]


def _put_first(folder: str, preloaded: set[str]) -> None:
    sys.path.insert(0, folder)
    # The game must get its own `queue.py`, though we have imported the standard one.
    own = {module.name for module in pkgutil.iter_modules([folder])}
    hidden = own - preloaded - {*sys.builtin_module_names, "crafter_debug"}
    for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
        del sys.modules[name]
