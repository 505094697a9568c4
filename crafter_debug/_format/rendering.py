"""Plain data as short text, for the timeline, error messages and the terminal."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from typing import Any

from .._protocol.errors import shorten
from .._protocol.escapes import Escape, int_text

# Control characters but for newline and tab, what reverses or breaks lines, and surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_chars(text: str) -> str:
    """`text` with nothing left that a terminal would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return escape_control_chars(text).replace("\n", "\\n").replace("\t", "\\t")


def file_word(text: str) -> str:
    """A host's name, made fit to be part of a file's."""
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:60] or "host"


def place(frame: dict[str, Any]) -> str:
    return f"{frame['file']}:{frame['line']} in {frame['function']}"


def tape_ending(tape: Mapping[str, Any]) -> str:
    """How a stored tape ends, in a word or two."""
    has_short_detail = tape["detail"] and tape["ending"] != "unreadable"
    return f"{tape['ending']} {tape['detail']}" if has_short_detail else str(tape["ending"])


def timeline_line(entry: Mapping[str, Any], *, aligned: bool = True) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(entry["time"]))
    label = entry["severity"] if entry["kind"] == "log" else entry["kind"]
    head = f"{entry['seq']:>5} {clock} frame {entry['frame']:<6} tick {entry['tick']:<6} {label:<8}"
    head = head if aligned else " ".join(head.split())
    head += " (abandoned)" * entry.get("abandoned", False)
    # Further lines are set in, so that none can pass for an entry.
    return f"{head} {entry_text(entry)}".replace("\n", "\n      | ")


def entry_text(entry: Mapping[str, Any]) -> str:
    """Its message, and the fields that the app logged with it."""
    fields = entry["fields"] if entry["kind"] == "log" else {}
    return " ".join([entry["message"], *(f"{key}={render(x)}" for key, x in fields.items())])


def render(value: Any, width: int | None = None) -> str:
    """`value` much as Python would write it. With `width`, large values take several lines."""
    return _render(value, width, "")


def short_repr(value: Any, limit: int = 80) -> str:
    return shorten(render(value), limit)


def summary_text(value: Any, limit: int = 80) -> str:
    """For a row that names the class already. An object too long for it is cut between fields."""
    if not _is_summary(value):
        return short_repr(value, limit)
    text: str = value["text"]
    is_whole = re.match(r"\w+=", text) and not text.endswith("...")
    if is_whole and len(whole := f"{value['type']}({text})") <= limit:
        return whole
    ends = [found.start() for found in re.finditer(r", \w+=", text) if found.start() <= limit - 5]
    return f"{text[: ends[-1]]}, ..." if len(text) > limit and ends else shorten(text, limit)


def is_shortened(value: Any) -> bool:
    """Whether the short form has left out any field of an object in `value`."""
    if _is_summary(value):
        return bool(value["text"].endswith("..."))
    if type(value) is Escape and "internal" in value:
        return True
    return any(is_shortened(part) for _, part in parts_of(value))


def _is_summary(value: Any) -> bool:
    return type(value) is Escape and value["$"] == "cut" and "text" in value


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def parts_of(value: Any) -> list[tuple[str, Any]]:
    """A container's parts, each with its key or its position."""
    parts = layout[1] if (layout := _layout(value)) else []
    return [(label.rstrip(":= ") or str(at), part) for at, (label, part) in enumerate(parts)]


def _render(value: Any, width: int | None, indent: str) -> str:
    if isinstance(value, str) and type(value) is not str:
        return value
    if (layout := _layout(value)) is None:
        return _leaf(value)
    opening, parts, closing = layout
    texts = [label + _render(part, width, indent + "  ") for label, part in parts]
    line = opening + ", ".join(texts) + closing
    if width is None or not parts or (len(indent) + len(line) <= width and "\n" not in line):
        return line
    if all(not label and _layout(part) is None for label, part in parts):
        texts = _fill(texts, width - len(indent) - 3)
    return opening + "".join(f"\n{indent}  {text}," for text in texts) + f"\n{indent}{closing}"


def _fill(texts: list[str], width: int) -> list[str]:
    lines = texts[:1]
    for text in texts[1:]:
        if len(lines[-1]) + len(text) + 2 <= width:
            lines[-1] += ", " + text
        else:
            lines.append(text)
    return lines


class _Verbatim(str):
    """Text that is shown without quotes."""


def _layout(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """A container's brackets, and the labelled parts between them."""
    if type(value) is Escape:
        kind = value["$"]
        if kind == "map":
            return "{", [(f"{render(key)}: ", part) for key, part in value["items"]], "}"
        if kind == "object" and (value["fields"] or "internal" in value):
            layout = _layout(value["fields"])
            assert layout is not None
            named = [(_field_label(label), part) for label, part in layout[1]]
            if "internal" in value:
                named.append(("", _Verbatim(f"... {value['internal']:,} internal")))
            return f"{value['type']}(", named, ")"
        if kind == "cut" and (layout := _layout(value.get("head"))):
            rest = _Verbatim(f"... {value['omitted']:,} more")
            return layout[0], [*layout[1], ("", rest)], layout[2]
        return None
    if isinstance(value, dict):
        return "{", [(f"{render(key)}: ", part) for key, part in value.items()], "}"
    if isinstance(value, list | tuple):
        opening, closing = "[]" if isinstance(value, list) else "()"
        return opening, [("", part) for part in value], closing
    return None


def _field_label(label: str) -> str:
    return label[1:-3] + "=" if label else ""


def _leaf(value: Any) -> str:
    if type(value) is not Escape:
        return int_text(value) if type(value) is int else repr(value)
    match value["$"]:
        case "cut" if "head" in value:
            return f"{value['head']!r}... {value['omitted']:,} more"
        case "cut" if "text" not in value:
            return f"<{value['type']} of {value['omitted']:,}>"
        case "cycle":
            return f"<cycle to {value['type']}>"
        case "error":
            return f"<{value['message']}>"
        case _:
            return f"<{' '.join(str(value[key]) for key in ('type', 'text') if key in value)}>"
