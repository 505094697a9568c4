"""Paints outlines and their labels. Any thread may."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from .geometry import Affine, Box, Point
from .outlines import Outline

# Each stands out from most game art, and takes black text.
_COLOURS = ("#ff4fd8", "#00e5ff", "#ffe600", "#5dff5d", "#ff9f1c", "#b69cff")
_WARNING = "#ffb4ab"
_MOST_LABELS = 40  # of one expression
_MOST_ALIKE = 3  # labels with one text
_CROSS = 4
_WIDE = 600  # pixels of a picture in which a line of one is hard to see


@functools.lru_cache(maxsize=1024)
def _tag(text: str, colour: str) -> Image.Image:
    font = ImageFont.load_default(11)
    text = " ".join(text.split())[:120]
    tag = Image.new("RGBA", (int(font.getlength(text)) + 5, 14), colour)
    ImageDraw.Draw(tag).text((2, 0), text, "black", font)
    return tag


def paint(
    image: Image.Image,
    outlines: Sequence[Outline],
    warnings: Sequence[str],
    to_image: Affine,
) -> None:
    """`to_image` is how the image was cropped and scaled."""
    draw = ImageDraw.Draw(image)
    exprs = [*dict.fromkeys(each.expr for each in outlines)]
    colours = {expr: _COLOURS[at % len(_COLOURS)] for at, expr in enumerate(exprs)}
    placed = [(each, to_image.points(each.points)) for each in outlines]
    for each, points in placed:
        _stroke(draw, points, colours[each.expr], 1 + (image.width >= _WIDE))
    labels = _Labels(image)
    for at, warning in enumerate(warnings):
        labels.add(_tag(warning, _WARNING), [(0, 15 * at)])
    labelled, alike = Counter[str](), Counter[str]()
    for each, points in placed:
        box = Box.around(points)
        has_room = labelled[each.expr] < _MOST_LABELS and alike[each.label] < _MOST_ALIKE
        if has_room and box.touches(Box(0, 0, *image.size)):
            tag = _tag(each.label + " ?" * each.is_guess, colours[each.expr])
            gap = _CROSS + 1 if len(points) == 1 else 1
            above, below = box.y - tag.height - gap, box.y + box.height + gap
            places = [(box.x, above), (box.x, below), (box.x + box.width + gap, box.y)]
            if labels.add(tag, places):
                labelled[each.expr] += 1
                alike[each.label] += 1


def _stroke(draw: ImageDraw.ImageDraw, points: list[Point], colour: str, thickness: int) -> None:
    """With a dark edge, so that it shows on a background of its own colour."""
    x, y, width, height = (round(part) for part in Box.around(points))
    if len(points) == 1:
        for stroke, more in (("black", 2), (colour, 0)):
            draw.line([(x - _CROSS, y), (x + _CROSS, y)], stroke, 1 + more)
            draw.line([(x, y - _CROSS), (x, y + _CROSS)], stroke, 1 + more)
    elif set(points) == set(Box.around(points).corners()):
        # On the outermost pixels that are inside it.
        right, bottom = x + max(width - 1, 0), y + max(height - 1, 0)
        draw.rectangle((x - 1, y - 1, right + 1, bottom + 1), outline="black")
        draw.rectangle((x, y, right, bottom), outline=colour, width=thickness)
    else:
        draw.line([*points, points[0]], "black", thickness + 2)
        draw.line([*points, points[0]], colour, thickness)


class _Labels:
    """The labels on one image, of which none covers another."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self._taken: list[Box] = []

    def add(self, tag: Image.Image, places: list[Point]) -> bool:
        """At the first of `places` that is free. False if none is."""
        room = self._image.width - tag.width, self._image.height - tag.height
        for place in places:
            x, y = (max(min(round(at), most), 0) for at, most in zip(place, room, strict=True))
            box = Box(x, y, tag.width - 1, tag.height - 1)
            if not any(map(box.touches, self._taken)):
                self._taken.append(box)
                self._image.paste(tag, (x, y))
                return True
        return False
