"""An input plan as text, a line a move. docs/plans.md is its grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._protocol.errors import DebugError, did_you_mean, near_names, shorten
from .._protocol.limits import DEFAULT_DRAG_TICKS, MAX_INPUT_TICKS, MAX_PLAN_TICKS
from .keys import keys_of, keys_to_type
from .moves import BUTTONS, Move, Plan, length, tidied

_FORMS = {
    "wait": "wait TICKS",
    "hold": "hold KEYS TICKS",
    "press": "press KEYS TICKS",
    "tap": "tap KEYS",
    "type": "type TEXT",
    "move": "move X Y",
    "click": "click X Y, and perhaps right or middle",
    "drag": "drag X1 Y1 X2 Y2, and perhaps right or middle",
}
_POINT = r"\(?\s*([0-9]{1,5})\s*[,\s]\s*([0-9]{1,5})\s*\)?"
_TICKS = r"(?:for\s+|x\s*(?<=\sx))?([0-9][0-9,_]{0,12})(?:\s*(?:ticks?|frames?))?"
_AT = rf"(?:\s+at\s+{_POINT})?"
_BUTTON = r"(?:\s+(left|middle|right))?"
_QUOTED = re.compile(r"""(?:"(.*?)"|'(.*?)'|“(.*?)”)(?:\s+#.*)?""")


class _WrongLine(Exception):
    """Its text says what is wrong with a line."""


def parse(text: str) -> list[Move]:
    """Raises `bad_request` with the number of the first wrong line."""
    moves: list[Move] = []
    ticks = 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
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
    word, rest = re.fullmatch(r"(?s)([^\s:]*):?\s*(.*)", line).groups()  # type: ignore[union-attr]
    if (verb := word.lower()) not in _FORMS:
        near = near_names(verb, _FORMS)
        advice = f"A line begins with one of {', '.join(_FORMS)}, as in `hold right 30`."
        message = f"There is no move {shorten(word)!r}.{did_you_mean(near)} {advice}"
        raise DebugError("bad_request", message, {"near": near})
    if verb == "type" and (quoted := _QUOTED.fullmatch(rest)):
        rest = quoted[quoted.lastindex or 1]
    else:
        rest = re.sub(r"(?s)(?<!\S)#.*", "", rest).strip()

    def match(pattern: str) -> tuple[str, ...]:
        if (found := re.fullmatch(pattern, rest, re.IGNORECASE)) is None:
            raise _WrongLine(f"Write `{_FORMS[verb]}`, with whole numbers.")
        return found.groups("")

    match verb:
        case "wait":
            ticks, *at = match(rf"(?:{_TICKS})?{_AT}")
            yield Move((), _count(ticks), _point(at))
        case "move":
            yield Move((), 1, _point(match(rf"(?:to\s+)?{_POINT}")))
        case "hold" | "press" if verb == "hold" or re.search(rf"(?i)\s{_TICKS}$", rest):
            keys, ticks, *at = match(rf"(.+?)\s+{_TICKS}{_AT}")
            yield Move(_keys(keys), _count(ticks), _point(at))
        case "tap" | "press":
            keys, *at = match(rf"(.+?){_AT}")
            yield from _tap(_keys(keys), down, _point(at))
        case "click":
            *at, button = match(rf"(?:at\s+)?{_POINT}{_BUTTON}")
            yield from _tap((f"mouse-{button.lower() or 'left'}",), down, _point(at))
        case "drag":
            *ends, button = match(rf"(?:from\s+)?{_POINT}[\s,]+(?:to\s+)?{_POINT}{_BUTTON}")
            yield from _drag([*map(int, ends)], f"mouse-{button.lower() or 'left'}", down)
        case "type":
            yield from _typing(rest, down)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]*|[0-9]{1,3}([,_][0-9]{3})+", text):
        raise _WrongLine(f"{text} is no whole number of ticks.")
    return int(re.sub("[,_]", "", text) or 1)


def _point(words: list[str] | tuple[str, ...]) -> tuple[int, int] | None:
    return (int(words[0]), int(words[1])) if words[0] else None


def _keys(text: str) -> tuple[str, ...]:
    """Unlike `keys_of`, it keeps their order: a game may mind which of two comes first."""
    found = []
    for name in re.split(r"(?<=[^+,\s])\s*[+,]\s*(?=\S)", text):
        button = re.sub(r"^mouse[-_ ]?", "mouse-", name.lower())
        if button in BUTTONS:
            found.append(button)
        elif len(name.split()) > 1 and re.search(r"\s[0-9]+$", name):
            raise _WrongLine(
                "Join keys with +. To hold them for some ticks, write `hold KEYS TICKS`."
            )
        else:
            found += keys_of(name)
    return tuple(dict.fromkeys(found))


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
    """Text that `parse` reads as the same input. Its keys must have names."""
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
