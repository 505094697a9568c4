"""A trace as CSV."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
import unicodedata
from typing import Any

from .rendering import escape_control_chars, render
from .series import Series

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_TRUTHS = """
    true false wahr falsch vrai faux verdadero falso vero verdadeiro waar onwaar
"""
_DATE_WORDS = """
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    januar jänner februar märz mrz mai juni juli oktober dezember
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
    janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
    januari februari maart mrt mei augustus
"""
# An amount after a currency's code or sign, or a time after its half of the day.
_MONEY = re.compile(r"([A-Z]{3} |[A-Z]{1,3}[$£¥] ?|(kr|Kr|Fr|Rs|Rp|R|AM|PM)\.? ?)-?\d[\d.,:' ]*")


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
    # Where the list separator is a semicolon or a tab, what follows one starts a cell too. So
    # does a new line there, since the quotes no longer enclose a whole cell.
    text = escape_control_chars(text)
    guarded = re.sub(r"[^;\t\n]+", lambda cell: "'" * _is_converted(cell[0]) + cell[0], text)
    return f"'{guarded}" if text.startswith((";", "\t", "\n")) else guarded


def _is_converted(text: str) -> bool:
    """Whether a spreadsheet may read it as something other than text."""
    if not (text := text.strip()) or text[0] in "_[{<":
        return False
    if not text[0].isalpha() or text.casefold() in _TRUTHS.split() or _MONEY.fullmatch(text):
        return True
    if not any(map(str.isdigit, text)):
        return False
    word = "".join(itertools.takewhile(str.isalpha, text)).casefold()
    is_latin = unicodedata.name(text[0], "").startswith("LATIN")
    # The names of months and eras in other scripts are not listed.
    return not is_latin or (len(word) >= 3 and any(x.startswith(word) for x in _DATE_WORDS.split()))
