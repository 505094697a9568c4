"""The `reload` operation, and the playing of a reload that is on a tape."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._core.core import Core
from ..._core.requests.request import Request
from ..._core.subscribers import Subscribers
from ..._format.rendering import count
from ..._platform.code_origin import main_script
from ..._platform.stderr import notice
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..mutations import Mutations
from ..program_files import ProgramFiles
from ..tape.reloads import Revision, as_params, is_same_text
from . import heap
from .outline import Outline
from .plan import Plan, SourceFile

_NOT_PYTHON = (SyntaxError, ValueError, LookupError)


class Reloader:
    """Swaps the edited functions of the game's own files into the game, on the game's thread."""

    def __init__(self, core: Core, files: ProgramFiles, mutations: Mutations | None) -> None:
        """Without `mutations`, the run is not recorded."""
        self._core = core
        self._files = files
        self._mutations = mutations
        self._sources: dict[str, SourceFile] = {}  # of the files that have been edited
        #: Called after each reload that has changed anything.
        self.reloaded: Subscribers[Callable[[], None]] = Subscribers()
        core.handlers.add(self._reload, ops.Reload)
        if mutations is not None:
            mutations.play_reloads_with(self._play)

    def _reload(self, request: Request, params: ops.Reload) -> dict[str, Any]:
        files, texts, left_out = self._files, {}, []
        for file in files.loaded.copy():
            try:
                text = files.on_disk(file)
            except OSError as error:
                reason = f"It cannot be read: {error.strerror}. Put it back, and reload again."
                left_out.append({"name": Path(file).name, "reason": reason})
                continue
            if file in self._sources or not is_same_text(text, files.running[file]):
                if self._source_of(file) is not None:
                    texts[file] = text
                else:
                    reason = "It did not compile when it was imported. Start the game again."
                    left_out.append({"name": Path(file).name, "reason": reason})
        plans = self._plan(texts)
        revisions = {
            files.module_of[file]: Revision(files.running[file], texts[file], not plan.refused())
            for file, plan in plans.items()
            if not plan.is_empty
        }
        result = _result_of(plans)
        if revisions:
            self._files.stop_following_reloads()  # The tape's later reloads would undo this one.
            self._apply(plans, texts, revisions, request)
        return result | {"refused": result["refused"] + left_out}

    def _play(self, taped: dict[str, Revision]) -> bool:
        """False if it is skipped, since other code is running than it was made for."""
        files = self._files
        texts = {
            file: taped[module].after
            for file, module in files.module_of.copy().items()
            if module in taped and is_same_text(taped[module].before, files.running[file])
        }
        if not (texts and self._files.follows_reloads):
            return False
        revisions = {files.module_of[file]: taped[files.module_of[file]] for file in texts}
        self._apply(self._plan(texts), texts, revisions, None)
        return True

    def note_tape_left(self) -> None:
        """The tape's later reloads will not come, which its user may not expect."""
        if self._files.follows_reloads and (files := self._files.awaiting_reloads.copy()):
            self._files.stop_following_reloads()
            names = ", ".join(Path(file).name for file in files)
            message = (
                f"The game runs {names} as it was before a reload on the tape that it has left."
            )
            message += " `reload` brings your edits in."
            self._core.timeline.add("tape", message, "warning")
            notice(message)

    def _plan(self, texts: dict[str, bytes]) -> dict[str, Plan]:
        sources = {file: source for file in texts if (source := self._source_of(file))}
        outlines = {file: _outline_of(source, texts[file]) for file, source in sources.items()}
        heaps, plans = heap.search(sources) if sources else {}, {}
        for file, source in sources.items():
            prefix = "" if file == main_script.file() else f"{self._files.module_of[file]}."
            plans[file] = Plan(source, outlines[file], heaps[file], prefix)
        return plans

    def _source_of(self, file: str) -> SourceFile | None:
        """None if the text that the game tried to load does not compile."""
        source, loaded = self._sources.get(file), self._files.loaded[file]
        if source is None or not is_same_text(source.loaded.source, loaded):
            try:
                source = self._sources[file] = SourceFile(file, loaded)
            except _NOT_PYTHON:
                return None
        return source

    def _apply(
        self,
        plans: dict[str, Plan],
        texts: dict[str, bytes],
        revisions: dict[str, Revision],
        request: Request | None,
    ) -> None:
        with contextlib.ExitStack() as stack:
            if self._mutations is not None:
                stack.enter_context(self._mutations.reloading(request, as_params(revisions)))
            for file, plan in plans.items():
                plan.apply()
                self._files.note_reload(file, texts[file])
        result = _result_of(plans)
        message = f"reloaded {shorten(', '.join(result['reloaded']), 500) or 'no function'}"
        if refused := result["refused"]:
            names = shorten(", ".join(each["name"] for each in refused), 500)
            message += f"; refused {count(len(refused), 'edit')}: {names}"
        self._core.timeline.add("reload", message, "warning" if refused else "info")
        for subscriber in self.reloaded.all:
            subscriber()
        self._core.note_mutation()


def _outline_of(source: SourceFile, text: bytes) -> Outline:
    if is_same_text(text, source.latest.source):
        return source.latest
    try:
        return Outline(source.file, text)
    except _NOT_PYTHON as error:
        raise _does_not_compile(source.file, text, error) from None


def _result_of(plans: dict[str, Plan]) -> dict[str, Any]:
    return {
        "reloaded": [name for plan in plans.values() for name in plan.reloaded()],
        "refused": [each for plan in plans.values() for each in plan.refused()],
    }


def _does_not_compile(file: str, text: bytes, error: Exception) -> DebugError:
    if isinstance(error, UnicodeDecodeError):
        line, cause = text.count(b"\n", 0, error.start) + 1, f"it is not {error.encoding}"
    else:
        line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", str(error))
    message = f"{Path(file).name}:{line} does not compile: {cause}. Nothing was reloaded."
    return DebugError(
        "failed", f"{message} Fix it, and reload again.", {"file": file, "line": line}
    )
