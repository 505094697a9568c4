"""A step's film as a contact sheet or an animation."""

from __future__ import annotations

import io
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from .._protocol.limits import SHEET_PICTURES

_GAP, _LABEL, _SHEET_WIDTH = 8, 22, 1400
_SHORTEST_FRAME = 20  # milliseconds; viewers slow down anything shorter


def _open(shot: Mapping[str, Any]) -> Image.Image:
    return Image.open(io.BytesIO(shot["png"]), formats=["PNG"])


def contact_sheet(film: Sequence[Mapping[str, Any]]) -> bytes:
    """Up to a dozen of the pictures, evenly spaced and labelled by tick, as one PNG."""
    shots = film[:: -math.ceil(len(film) / SHEET_PICTURES)][::-1]
    columns = math.ceil(math.sqrt(len(shots)))
    width = min(max(shot["width"] for shot in shots), _SHEET_WIDTH // columns)
    height = max(round(shot["height"] * min(width / shot["width"], 1)) for shot in shots)
    across, down = max(width, 90) + _GAP, height + _LABEL + _GAP
    size = across * columns + _GAP, down * math.ceil(len(shots) / columns) + _GAP
    sheet = Image.new("RGB", size, "#e5e7eb")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for index, shot in enumerate(shots):
        x, y = _GAP + index % columns * across, _GAP + index // columns * down
        (image := _open(shot)).thumbnail((width, height), Image.Resampling.LANCZOS)
        sheet.paste(image, (x, y + _LABEL))
        draw.text((x, y), f"tick {shot['tick']}", "#111827", font)
    sheet.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def animation(film: Sequence[Mapping[str, Any]]) -> bytes:
    """A looping GIF at the game's own pace."""
    frames: dict[int, Mapping[str, Any]] = {}
    for shot in film:  # A later picture takes the place of one that would hardly be seen.
        elapsed = 1000 * (shot["time"] - film[0]["time"])
        frames[round(elapsed / _SHORTEST_FRAME) * _SHORTEST_FRAME] = shot
    durations = [min(end - start, 60_000) for start, end in itertools.pairwise(frames)]
    first, *rest = map(_open, frames.values())
    first.save(
        gif := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=[image.resize(first.size) for image in rest],
        duration=[*durations, 500] if durations else 500,
        loop=0,
    )
    return gif.getvalue()
