"""An input plan as text, a line a move. docs/plans.md is its grammar."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterator

from .._protocol.errors import DebugError, did_you_mean, near_names, shorten
from .._protocol.limits import DEFAULT_DRAG_TICKS, MAX_INPUT_TICKS, MAX_PLAN_TICKS
from .keys import keys_of, keys_to_type
from .moves import BUTTONS, Move, Plan, length, tidied

_FORMS = {
    "wait": "`wait TICKS`",
    "hold": "`hold KEYS TICKS`",
    "press": "`press KEYS TICKS`",
    "tap": "`tap KEYS`",
    "type": "`type TEXT`",
    "move": "`move X Y`",
    "click": "`click X Y` or `click X Y right`",
    "drag": "`drag X1 Y1 X2 Y2` or `drag X1 Y1 X2 Y2 right`",
}
MAX_LINES = 100_000
_LONGEST_MOVE = 1_000  # characters, but for those of a comment and of text to type

# They are for a line whose blanks are single spaces, so none repeats anything without a bound.
_POINT = r"\(? ?(-?[0-9]{1,5})(?: ?, ?| )(-?[0-9]{1,5}) ?\)?"
_TICKS = r"(?:for )?([0-9][0-9,_]{0,12})(?: ?(?:ticks?|frames?))?"
_AT = rf"(?: at {_POINT})?"
_BUTTON = r"(?: (left|middle|right))?"
_QUOTES = {'"': '"', "'": "'", "“": "”", "\u2018": "\u2019"}


class _WrongLine(Exception):
    """Its text says what is wrong with a line."""


def parse(text: str) -> list[Move]:
    """Raises `bad_request` with the number of the first wrong line."""
    moves: list[Move] = []
    ticks = 0
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))  # é is one key, however saved.
    lines = re.split(r"\r\n?|\n", text.rstrip(), maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise DebugError("bad_request", f"A plan may have {MAX_LINES:,} lines. Split it.")
    for number, line in enumerate(lines, 1):
        try:
            more = [*_moves_in(line.strip(), moves[-1].keys if moves else ())]
            if (ticks := ticks + length(more)) > MAX_PLAN_TICKS:
                raise _WrongLine(f"A plan may last {MAX_PLAN_TICKS:,} ticks. Split it.")
        except (_WrongLine, DebugError) as error:
            cause, facts = (
                (error.message, error.data) if isinstance(error, DebugError) else (error, {})
            )
            message = f"Line {number} of the plan, {shorten(line.strip())!r}: {cause}"
            raise DebugError("bad_request", message, facts | {"line": number}) from None
        moves += more
    if not ticks:
        raise DebugError("bad_request", "The plan has no moves. Write one a line: `hold right 30`.")
    return tidied(moves)


def _moves_in(line: str, down: tuple[str, ...]) -> Iterator[Move]:
    """`down` are the keys that the line before has left down."""
    if not line or line.startswith("#"):
        return
    word = re.split(r"[\s:#]", line, maxsplit=1)[0]
    rest = line[len(word) :].removeprefix(":").lstrip()
    if (verb := word.lower()) not in _FORMS:
        near = near_names(verb, _FORMS)
        advice = f"A line begins with one of {', '.join(_FORMS)}, as in `hold right 30`."
        message = f"There is no move {shorten(word)!r}.{did_you_mean(near)} {advice}"
        raise DebugError("bad_request", message, {"near": near})
    if verb == "type":
        yield from _typing(_text_in(rest), down)
        return
    rest = " ".join(rest.partition("#")[0].split())
    if len(rest) > _LONGEST_MOVE:
        raise _WrongLine(f"A move may have {_LONGEST_MOVE:,} characters. Write one on each line.")
    rest = re.sub(r"(?<=[^+ ]) ?\+ ?(?=\S)", "+", rest)

    def match(pattern: str) -> tuple[str, ...]:
        if (found := re.fullmatch(pattern, rest, re.IGNORECASE)) is None:
            unit = " A tick is one frame of the game." * ("TICKS" in _FORMS[verb])
            raise _WrongLine(
                f"Write {_FORMS[verb]}{', with whole numbers' * (verb != 'tap')}.{unit}"
            )
        return found.groups("")

    match verb:
        case "wait":
            ticks, *at = match(rf"(?:{_TICKS}{_AT})?")
            yield Move((), _count(ticks), _point(at))
        case "move":
            yield Move((), 1, _point(match(rf"(?:to )?{_POINT}")))
        case "hold" | "press" | "tap":
            keys, ticks, *at = match(rf"(.+?)(?: {_TICKS})?{_AT}")
            if verb == "hold" and not ticks:
                raise _WrongLine("Write `hold KEYS TICKS`, with a whole number of ticks.")
            if verb == "tap" and ticks:
                raise _WrongLine(
                    "To hold keys, write `hold KEYS TICKS`. To tap them again, repeat the line."
                )
            if ticks:
                yield Move(_keys(keys), _count(ticks), _point(at))
            else:
                yield from _tap(_keys(keys), down, _point(at))
        case "click":
            *at, button = match(rf"(?:at )?{_POINT}{_BUTTON}")
            yield from _tap((f"mouse-{button.lower() or 'left'}",), down, _point(at))
        case "drag":
            *ends, button = match(rf"(?:from )?{_POINT}(?: ?, ?| )(?:to )?{_POINT}{_BUTTON}")
            yield from _drag([*map(int, ends)], f"mouse-{button.lower() or 'left'}", down)


def _text_in(rest: str) -> str:
    """What follows `type`, without its quotes and its comment."""
    if closing := _QUOTES.get(rest[:1]):
        if (quoted := re.match(rf"(?s).(.*?){closing}\s*+(?:#|\Z)", rest)) is None:
            raise _WrongLine("Its quotes do not close at the end of the text.")
        return quoted[1]
    if (comment := re.search(r"(?<!\S)#", rest)) is None:
        return rest
    if rest[comment.end() : comment.end() + 1].strip():
        raise _WrongLine("To type the #, quote the text. For a comment, put a space after it.")
    return rest[: comment.start()].rstrip()


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]*|[1-9][0-9]{0,2}([,_][0-9]{3})+", text):
        raise _WrongLine(f"{text} is no whole number of ticks.")
    if not (ticks := int(re.sub("[,_]", "", text) or 1)):
        raise _WrongLine("A move lasts 1 tick or more.")
    return ticks


def _point(words: list[str] | tuple[str, ...]) -> tuple[int, int] | None:
    return (int(words[0]), int(words[1])) if words[0] else None


def _keys(text: str) -> tuple[str, ...]:
    """Unlike `keys_of`, it keeps their order: a game may mind which of two comes first."""
    names = re.split(r"(?<=[^+, ]) ?[+,] ?(?=\S)", text)
    return tuple(dict.fromkeys(key for name in names for key in _keys_named(name)))


@functools.lru_cache(maxsize=4_096)
def _keys_named(name: str) -> list[str]:
    if (button := re.sub(r"^mouse[-_ ]?", "mouse-", name.lower())) in BUTTONS:
        return [button]
    if len(words := name.split()) > 1:
        if all(map(_is_key, words)):  # `left shift` may be one key or two, and `u p` is not `up`.
            one = f", or {keys_of(name)[0]} for the one key" if _is_key(name) else ""
            raise _WrongLine(f"Write {shorten('+'.join(words))} for keys together{one}.")
        if not _is_key(name) and re.search(r" [-.]?[0-9]", name):
            raise _WrongLine("After the keys comes one whole number of ticks, as in `hold a+b 30`.")
    if len(name) == 1 and not name.isascii() and name.isprintable() and name not in "↑↓←→":
        return keys_to_type(name)
    return keys_of(name)


def _is_key(name: str) -> bool:
    try:
        return bool(keys_of(name))
    except DebugError:
        return False


def _tap(keys: tuple[str, ...], down: tuple[str, ...], at: tuple[int, int] | None) -> list[Move]:
    """One that is down already has to come up first."""
    return [Move()] * (not set(keys).isdisjoint(down)) + [Move(keys, 1, at), Move()]


def _drag(ends: list[int], button: str, down: tuple[str, ...]) -> Iterator[Move]:
    x1, y1, x2, y2 = ends
    yield from [Move()] * (button in down)
    for share in (step / DEFAULT_DRAG_TICKS for step in range(DEFAULT_DRAG_TICKS + 1)):
        yield Move((button,), 1, (round(x1 + (x2 - x1) * share), round(y1 + (y2 - y1) * share)))
    yield Move()


def _typing(text: str, down: tuple[str, ...]) -> Iterator[Move]:
    if not text or not text.isprintable() or len(text) > MAX_INPUT_TICKS:
        raise _WrongLine(f"Write `type TEXT`, with 1 to {MAX_INPUT_TICKS:,} printable characters.")
    for character in text:
        yield from _tap(tuple(keys_to_type(character)), down, None)
        down = ()


def write(plan: Plan) -> str:
    """Text that `parse` reads as the same input."""
    lines: list[str] = []
    moves, spent = tidied(plan), 0  # `spent` is the tick of a wait that a tap before it includes.
    for move, before, after in zip(moves, [Move(), *moves], [*moves[1:], None], strict=False):
        keys, at = "+".join(move.keys), " at {} {}".format(*move.at) if move.at else ""
        is_apart = set(move.keys).isdisjoint(before.keys) and after and after[::2] == ((), None)
        if not move.keys:
            if move.at and move.ticks == 1:
                lines.append("move {} {}".format(*move.at))
            elif move.ticks > spent:
                lines.append(f"wait {move.ticks - spent}{at}")
            spent = 0
        elif move.ticks == 1 and is_apart:
            button = f" {BUTTONS[keys]}".removesuffix(" left") if keys in BUTTONS else None
            is_click = move.at and button is not None
            lines.append(
                f"click{at.removeprefix(' at')}{button}" if is_click else f"tap {keys}{at}"
            )
            spent = 1
        else:
            lines.append(f"hold {keys} {move.ticks}{at}")
    return "".join(f"{line}\n" for line in lines)
