"""Which text of the game's own code this process has loaded."""

from __future__ import annotations

import ast
import contextlib
import sys
import warnings
import zlib
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from .._platform import source_texts
from .._platform.code_origin import main_script, own_file_test
from .._platform.patches import Patches, note_lasting
from .._protocol import syntax
from .tape import reloads
from .tape.reloads import is_same_text


class ProgramFiles:
    """The game's own source files, and the text that each had when it was loaded and has now."""

    def __init__(
        self, folder: Path, on_load: Callable[[str, int], None] = lambda module, digest: None
    ) -> None:
        self.folder = folder
        #: Whether a file is the game's own code.
        self.is_own = own_file_test(folder)
        #: The texts that were loaded, by file.
        self.loaded: dict[str, bytes] = {}
        #: The same after the reloads so far.
        self.running: dict[str, bytes] = {}
        #: By file, the name under which a tape knows it.
        self.module_of: dict[str, str] = {}
        #: The files that were loaded as a tape first had them, with the text that is yet to come.
        self.awaiting_reloads: dict[str, bytes] = {}
        #: Whether the reloads on a tape are played. They are not after one that the user has made.
        self.follows_reloads = True
        self._frozen: dict[str, bytes] = {}
        self._taped: dict[str, list[reloads.Revision]] = {}
        #: The names of the loaded modules, as they come.
        self.modules = {"__main__": None}
        self._on_load = on_load
        self._compiler: Callable[[bytes, str], CodeType] | None = None

    def compile_with(self, compiler: Callable[[bytes, str], CodeType]) -> None:
        """Before the game runs. `compiler` takes each text that is loaded, and its file."""
        self._compiler = compiler

    def compile(self, text: bytes, file: str) -> CodeType:
        if self._compiler is not None:
            return self._compiler(text, file)
        return compile(text, file, "exec", dont_inherit=True)

    def freeze(self, texts: dict[str, bytes]) -> None:
        """Load these texts, by file, instead of what is on disk now."""
        self._frozen = texts

    def expect_reloads(self, mutations: reloads.TapedMutations) -> None:
        """A file that is as these reloads left it is to be loaded as it was before them."""
        self._taped = reloads.by_module(mutations)

    def stop_following_reloads(self) -> None:
        self.follows_reloads = False

    def start_again(self, mutations: reloads.TapedMutations) -> None:
        """In a woken checkpoint, which is to replay a tape with these mutations."""
        self.expect_reloads(mutations)
        self.follows_reloads, self.awaiting_reloads, noted = True, {}, source_texts.by_file()
        for file, text in self.running.items():
            if file not in noted:  # It may have been edited since.
                source_texts.note(file, text)
            revisions = self._taped.get(self.module_of[file])
            if revisions and not is_same_text(revisions[-1].after, text):
                self.awaiting_reloads[file] = revisions[-1].after

    def note_reload(self, file: str, text: bytes) -> None:
        self.running[file] = text
        if is_same_text(self.awaiting_reloads.get(file, b""), text):
            self.awaiting_reloads.pop(file, None)

    def on_disk(self, file: str) -> bytes:
        """Never a frozen text, nor the sandbox's. Raises OSError."""
        return Path(file).read_bytes()

    def is_edited(self, mutations: reloads.TapedMutations) -> bool:
        """Whether a file on disk is not what a run with these mutations has at its end.

        After a reload that refused some of its edits, it is not. Any thread may ask.
        """
        revisions = reloads.by_module(mutations)
        try:
            return not all(
                reloads.leads_to(text, revisions.get(self.module_of[file], []), self.on_disk(file))
                for file, text in self.loaded.copy().items()
            )
        except OSError:
            return True

    def syntax_error(self) -> SyntaxError | None:
        """The first in a file that has been edited since it was loaded. Any thread may ask."""
        for file, text in self.loaded.copy().items():
            try:
                if (on_disk := self.on_disk(file)) != text:
                    syntax.parse(on_disk, file)
            except SyntaxError as error:
                return error
            except (OSError, ValueError):  # Whether the game misses it shows once it is run.
                continue
        return None

    def reloaded_and_edited(self) -> list[str]:
        """The files that have been reloaded, and that no later reload brings to their text now."""
        found = []
        for file, text in self.running.copy().items():
            if text != self.loaded[file] and file not in self.awaiting_reloads:
                with contextlib.suppress(OSError):
                    found += [file] * (not is_same_text(text, self.on_disk(file)))
        return found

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
            if self._compiler is not None:
                return self._compiler(text, loader.path)
            return (
                loader.source_to_code(text, loader.path) if from_source else original(loader, name)
            )

        patches.wrap(SourceFileLoader, "get_code", get_code)
        if from_source:
            sys.dont_write_bytecode = True
            note_lasting("sys.dont_write_bytecode")

    def load(self, module: str, file: str) -> bytes:
        if (text := self._frozen.get(file)) is None:
            on_disk = self.on_disk(file)
            if (text := self._before_reloads(module, on_disk)) is not on_disk:
                self.awaiting_reloads[file] = on_disk
                source_texts.note(file, text)
        else:
            source_texts.note(file, text)
        self.module_of.setdefault(file, module)
        self.running[file] = text
        self.loaded[file] = text
        self.modules[module] = None
        self._on_load(module, zlib.crc32(text.replace(b"\r\n", b"\n")))
        return text

    def _before_reloads(self, module: str, on_disk: bytes) -> bytes:
        if not (revisions := self._taped.get(module)):
            return on_disk
        first = revisions[0].before
        is_due = reloads.leads_to(first, revisions, on_disk) and _compiles_as_shown(first)
        return first if is_due else on_disk


def _compiles_as_shown(text: bytes) -> bool:
    """A user agrees to a tape's text as it is decoded, and the compiler decodes it for itself."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(syntax.parse(text)) == ast.dump(syntax.parse(decode_source(text)))
    except (SyntaxError, ValueError, LookupError):
        return False
