"""A trace as CSV."""

from __future__ import annotations

import csv
import io
import math
from typing import Any

from .._protocol.rendering import harmless, render
from .._views.series import Series


def as_csv(ticks: list[int], frames: list[int], series: list[Series]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["tick", "frame", *(_text(each.name) for each in series)])
    for row in zip(ticks, frames, *(each.values for each in series), strict=True):
        writer.writerow(map(_cell, row))
    return text.getvalue().encode()


def _cell(value: Any) -> object:
    if value is None or type(value) is bool or (type(value) is float and math.isfinite(value)):
        return value
    if type(value) is int and abs(value) < 10**15:  # Spreadsheets keep 15 digits.
        return value
    return _text(value if type(value) is str else render(value))


def _text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula, number, date or truth."""
    text = harmless(text)
    # Where the list separator is a semicolon or a tab, what follows one starts a cell too.
    for separator in ";\t":
        for sign in "=+-@":
            text = text.replace(separator + sign, f"{separator}'{sign}")
    plain = not text or text[0].isalpha() or text[0] in "_[{<"
    return text if plain and text.lower() not in ("true", "false") else f"'{text}"
