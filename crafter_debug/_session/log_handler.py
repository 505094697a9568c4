"""Joins the standard `logging` to the timeline."""

from __future__ import annotations

import bisect
import logging

from .._protocol.choices import SEVERITIES
from . import calls

_LEVELS = (logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL)
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class LogHandler(logging.Handler):
    """A `logging` handler that puts records on the timeline, with their `extra` as fields."""

    def emit(self, record: logging.LogRecord) -> None:
        """Put one record on the timeline. If no session is open, the record is dropped."""
        if (core := calls.current) is None:
            return
        try:
            severity = SEVERITIES[bisect.bisect(_LEVELS, record.levelno)]
            extra = {key: value for key, value in vars(record).items() if key not in _STANDARD}
            core.timeline.add("log", self.format(record), severity, {"logger": record.name} | extra)
        except Exception:
            self.handleError(record)
