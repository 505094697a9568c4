"""The result of `export` as text."""

from __future__ import annotations

from .._protocol.export_result import ExportResult
from .rendering import count


def export_text(result: ExportResult) -> str:
    files = " and ".join(filter(None, [result["test"], result["plan"]]))
    return "\n".join([f"wrote {files}: {count(result['ticks'], 'tick')}", *result["notes"]])
