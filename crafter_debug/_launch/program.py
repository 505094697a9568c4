"""Runs a script or a module as `python` would."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from .options import Options


def run(options: Options, preloaded: set[str]) -> None:
    """`preloaded` are the modules that a plain `python` would have loaded too."""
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
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(main))


def _put_first(folder: str, preloaded: set[str]) -> None:
    sys.path.insert(0, folder)
    # The game must get its own `queue.py`, though we have imported the standard one.
    own = {module.name for module in pkgutil.iter_modules([folder])}
    hidden = own - preloaded - {*sys.builtin_module_names, "crafter_debug"}
    for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
        del sys.modules[name]
