"""Which text of the game's own code this process has loaded."""

from __future__ import annotations

import linecache
import sys
import zlib
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from .._platform.code_origin import main_script, own_file_test
from .._platform.patches import Patches, note_lasting


class ProgramFiles:
    """The game's own source files, and the text that each had when it was loaded."""

    def __init__(
        self, folder: Path, on_load: Callable[[str, int], None] = lambda module, digest: None
    ) -> None:
        self.folder = folder
        #: Whether a file is the game's own code.
        self.is_own = own_file_test(folder)
        #: The texts that were loaded, by file.
        self.loaded: dict[str, bytes] = {}
        self._frozen: dict[str, bytes] = {}
        #: The names of the loaded modules, as they come.
        self.modules = {"__main__": None}
        self._on_load = on_load

    def freeze(self, texts: dict[str, bytes]) -> None:
        """Load these texts, by file, instead of what is on disk now."""
        self._frozen = texts

    def globals_of(self, module: str) -> dict[str, Any] | None:
        """The globals of one of `modules`."""
        if main_script.is_launched and module == "__main__":
            return main_script.launched_globals
        return getattr(sys.modules.get(module), "__dict__", None)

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
        if from_source:
            sys.dont_write_bytecode = True
            note_lasting("sys.dont_write_bytecode")

    def load(self, module: str, file: str) -> bytes:
        if (text := self._frozen.get(file)) is None:
            text = Path(file).read_bytes()
        else:
            linecache.cache[file] = (len(text), None, decode_source(text).splitlines(True), file)
        self.loaded[file] = text
        self.modules[module] = None
        self._on_load(module, zlib.crc32(text.replace(b"\r\n", b"\n")))
        return text
