"""Makes a tool's outcome small enough for a model to read."""

from __future__ import annotations

import io
import itertools
import json
from typing import Any, NamedTuple

from PIL import Image

from .._format.rendering import place
from .._protocol.errors import DebugError
from .._protocol.escapes import to_json

# A result is sent twice, as text and as structure, and dense JSON takes a token for every two or
# three characters. This keeps the two, and a picture, at about 8,000 tokens.
MAX_CHARACTERS = 8_000
PICTURE_SIDE, MAX_PICTURE_SIDE = 800, 1_400
_RESULTS_KEPT = 8


class Outcome(NamedTuple):
    """What a tool has to tell the model."""

    result: Any
    pictures: tuple[bytes, ...] = ()
    error: DebugError | None = None
    #: The snapshot of the game, or of the other debugger, that it came from.
    game: dict[str, Any] | None = None
    debugger: dict[str, Any] | None = None


def frame_line(frame: dict[str, Any]) -> str:
    return f"{place(frame)}: {frame['source']}"


def as_text(value: Any) -> str:
    """`value` is in JSON's form already."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def fit_picture(shot: dict[str, Any], side: int, zoom: float = 1) -> tuple[bytes, dict[str, Any]]:
    """The PNG to show, and what to say of it. The host has enlarged it by `zoom`."""
    png, image = shot["png"], Image.open(io.BytesIO(shot["png"]))
    if max(image.size) > side:
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        image.save(file := io.BytesIO(), "PNG")
        png = file.getvalue()
    scale = round(zoom * image.width / shot["width"], 4)
    facts = {"tick": shot["tick"], "width": image.width, "height": image.height, "scale": scale}
    if scale != 1:
        facts["note"] = f"Divide a position in this picture by {scale} to get the game's pixels."
    return png, facts


class ResultPager:
    """Keeps the latest results that were too long, since a call or a step cannot be repeated."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._numbers = itertools.count(1)

    def fit(self, body: dict[str, Any]) -> dict[str, Any]:
        """`body` in JSON's form, with its long parts cut if need be."""
        whole: dict[str, Any] = to_json(body)
        if len(text := as_text(whole)) <= MAX_CHARACTERS:
            return whole
        name = f"r{next(self._numbers)}"
        self._texts = dict([*self._texts.items(), (name, text)][-_RESULTS_KEPT:])
        rest = (
            f"Cut from {len(text):,} characters. Ask for a smaller part, "
            f'or read it all in pages with `rest` and cursor="{name}:0".'
        )
        for items, depth in itertools.chain(
            ((n, 8) for n in (256, 64, 24, 10)), ((6, n) for n in (4, 2, 1))
        ):
            cut = {
                key: part if key in ("game", "debugger") else _cut(part, items, depth)
                for key, part in whole.items()
            }
            if len(as_text(cut)) <= MAX_CHARACTERS - len(rest):
                break
        return cut | {"rest": rest}

    def page(self, where: str) -> dict[str, Any]:
        name, _, digits = where.partition(":")
        if name not in self._texts or not digits.isdecimal() or len(digits) > 12:
            message = (
                f"There is no kept result at {where[:40]!r}; only the last {_RESULTS_KEPT} are."
            )
            raise DebugError("not_found", f"{message} Use the cursor that a result names.")
        text, start = self._texts[name], int(digits)
        end = start + MAX_CHARACTERS // 2 - 400  # Quoting it may double it.
        return {"text": text[start:end], "next": f"{name}:{end}" if end < len(text) else None}


def _cut(value: Any, items: int, depth: int) -> Any:
    if isinstance(value, str):
        half = 12 * items  # A traceback's point is at its end.
        return value if len(value) <= 2 * half + 5 else f"{value[:half]} ... {value[-half:]}"
    if not isinstance(value, list | dict):
        return value
    kept = items if depth else 0
    head: Any
    if isinstance(value, list):
        head = [_cut(part, items, depth - 1) for part in value[:kept]]
    else:
        pairs = itertools.islice(value.items(), kept)
        head = {key[:200]: _cut(part, items, depth - 1) for key, part in pairs}
    if len(value) <= kept:
        return head
    return {"$": "cut", "type": type(value).__name__, "omitted": len(value) - kept, "head": head}
