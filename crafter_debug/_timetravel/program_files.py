"""Which code is the game's own, and which text of it this process has loaded."""

from __future__ import annotations

import functools
import linecache
import site
import sys
import sysconfig
import zlib
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from .._platform.patches import Patches
from .._platform.stack_frames import main_script

_OURS = Path(__file__).parent.parent


class ProgramFiles:
    """The game's own files are those beside its main module, and all that are not installed."""

    def __init__(
        self, folder: Path, on_load: Callable[[str, int], None] = lambda module, digest: None
    ) -> None:
        self.folder = folder
        names = ("stdlib", "platstdlib", "purelib", "platlib")
        installed = [*map(sysconfig.get_path, names), *site.getsitepackages()]
        self._installed = [*map(Path, [*installed, site.getusersitepackages()])]
        self.is_own: Callable[[str], bool] = functools.cache(self._is_own)
        #: By file.
        self.loaded: dict[str, bytes] = {}
        #: The texts to load instead of what is on disk now.
        self.frozen: dict[str, bytes] = {}
        #: The names of the loaded modules, as they come.
        self.modules = {"__main__": None}
        self._on_load = on_load

    def globals_of(self, module: str) -> dict[str, Any] | None:
        """Of one of `modules`."""
        if main_script.is_launched and module == "__main__":
            return main_script.launched_globals
        return getattr(sys.modules.get(module), "__dict__", None)

    def _is_own(self, file: str) -> bool:
        if file.startswith("<") or (path := Path(file)).is_relative_to(_OURS):
            return False
        if path.parent.name == "pgzero" and path.parent != self.folder:
            return False  # It is an engine, wherever it is installed.
        if (home := next(filter(path.is_relative_to, self._installed), None)) is None:
            return True
        # An installed game. A virtual environment may also lie inside a game's folder.
        return self.folder.is_relative_to(home) and path.is_relative_to(self.folder)

    def watch(self, patches: Patches, *, from_source: bool) -> None:
        """A cached module is taken as current if it was edited within the same second."""

        def get_code(original: Any, loader: SourceFileLoader, name: str) -> CodeType:
            if not self.is_own(loader.path):
                code: CodeType = original(loader, name)
                return code
            text = self.load(name, loader.path)
            return (
                loader.source_to_code(text, loader.path) if from_source else original(loader, name)
            )

        patches.wrap(SourceFileLoader, "get_code", get_code)
        sys.dont_write_bytecode |= from_source

    def load(self, module: str, file: str) -> bytes:
        if (text := self.frozen.get(file)) is None:
            text = Path(file).read_bytes()
        else:
            linecache.cache[file] = (len(text), None, decode_source(text).splitlines(True), file)
        self.loaded[file] = text
        self.modules[module] = None
        self._on_load(module, zlib.crc32(text.replace(b"\r\n", b"\n")))
        return text
