"""Programs that run the script that is their argument, as in `-m pgzero game.py`.

The game is then that script. They are known by name, since a game's name and folder are needed
before it runs, and another program may take a `.py` file for any other purpose.
"""

# No `from __future__` here: code that `exec` compiles for a launcher would inherit it.

import builtins
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

from ..._engines.registry import FRAMEWORKS
from ..._options.options import Options
from ..._platform.code_origin import main_script
from ..._platform.patches import Patches
from ..._timetravel.program_files import ProgramFiles

_MODULES = ("cProfile", "profile", *(framework.package for framework in FRAMEWORKS))
_COMMANDS = tuple(x.command + suffix for x in FRAMEWORKS for suffix in ("", ".exe"))


def as_script(options: Options) -> Options:
    """The options with the launcher left out. The very same, if there is none."""
    if options.module in _MODULES or Path(options.script or "").name in _COMMANDS:
        for at, word in enumerate(options.args):
            if word == "-m":
                break
            if word.endswith((".py", ".pyw")) and Path(word).is_file():
                return options._replace(module=None, script=word, args=options.args[at + 1 :])
    return options


def check_framework_state(files: ProgramFiles, patches: Patches) -> None:
    """Has a replay check a framework's objects, also if the game imports the framework itself."""

    def add(modules: tuple[str, ...], runner: object) -> None:
        files.modules.update(dict.fromkeys(modules))

    for framework in FRAMEWORKS:
        patches.after_import(framework.runner, functools.partial(add, framework.state_modules))


class LaunchedScript:
    """Finds the code and the globals of a script that a launcher runs.

    It patches `compile` and then `exec`, each only until the launcher has called it for the script.
    """

    def __init__(self, script: str, files: ProgramFiles, patches: Patches) -> None:
        self._names = {script, os.path.basename(script)}  # noqa: PTH119
        self._file = str(Path(script).absolute())
        main_script.note_launcher()
        self._files = files
        self._code: CodeType | None = None
        self._patches = patches
        self._watch = Patches()
        patches.on_undo(self._watch.undo)
        self._watch.wrap(builtins, "compile", self._compile)

    def _compile(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if len(args) < 3 or type(args[1]) is not str or args[1] not in self._names:
            return original(*args, **kwargs)
        self._watch.undo()
        source = self._files.load("__main__", self._file)
        # By its whole path, as `python` would, or its lines could not be found from another folder.
        self._code = self._files.compile(source, self._file)
        self._watch.wrap(builtins, "exec", self._exec)
        return self._code

    def _exec(self, original: Any, code: Any, /, *scopes: Any, **kwargs: Any) -> Any:
        if not scopes or scopes[0] is None:
            caller = sys._getframe(1)
            has_locals = len(scopes) > 1 and scopes[1] is not None
            scopes = caller.f_globals, scopes[1] if has_locals else caller.f_locals
        if code is self._code:
            self._watch.undo()
            self._patches.set(main_script, "launched_globals", scopes[0])
        return original(code, *scopes, **kwargs)
