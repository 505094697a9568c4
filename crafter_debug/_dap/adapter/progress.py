"""Shows an editor how far a long request has got, and lets it cancel the request from there."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator

import trio

from ..._format.progress import Estimate
from .editor import Editor, cancelled_by_editor

ShowProgress = Callable[[Estimate], None]


class ProgressBars:
    """The bars of the requests that are under way. One appears with its first estimate."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._numbers = itertools.count(1)
        #: Of the bars that the editor shows, by their ids.
        self._scopes: dict[str, trio.CancelScope] = {}

    @contextlib.contextmanager
    def open(self, title: str) -> Iterator[ShowProgress]:
        """Cancelling the bar cancels the block, which then raises `cancelled`."""
        name, scope = str(next(self._numbers)), trio.CancelScope()

        def show(estimate: Estimate) -> None:
            facts = {"progressId": name, "message": estimate.text, "percentage": estimate.percent()}
            if name in self._scopes:
                self._editor.event("progressUpdate", **facts)
            elif self._editor.shows_progress:
                self._scopes[name] = scope
                self._editor.event("progressStart", title=title, cancellable=True, **facts)

        try:
            with scope:
                yield show
        finally:
            if self._scopes.pop(name, None) is not None:
                self._editor.event("progressEnd", progressId=name)
        if scope.cancelled_caught:
            raise cancelled_by_editor()

    def cancel(self, name: object) -> None:
        if isinstance(name, str) and name in self._scopes:
            self._scopes[name].cancel()
