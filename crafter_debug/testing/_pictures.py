"""Compares a screenshot with a stored one."""

from __future__ import annotations

import functools
import io
import re
from pathlib import Path

from PIL import Image, ImageChops

from .._client.results import Screenshot

_UPDATE = "If it is right, run pytest with --update-screenshots."


def expect_picture(
    shot: Screenshot,
    name: str,
    folder: Path,
    scratch: Path,
    update: bool,
    tolerance: float,
    threshold: int,
) -> None:
    __tracebackhide__ = True
    stem = name.removesuffix(".png")
    if not re.fullmatch(r"\w[\w .,+=\[\]-]*", stem):
        raise ValueError(f"{name!r} cannot be a file's name. Use letters, digits, - and _.")
    if not 0 <= tolerance < 1:
        raise ValueError("`tolerance` is the share of pixels that may differ: 0.01 is 1%.")
    stored = folder / f"{stem}.png"
    problem = _problem(shot, stored, scratch / f"{stem}-diff.png", tolerance, threshold)
    if problem is not None and update:
        folder.mkdir(exist_ok=True)
        shot.save(stored)
    elif problem is not None:
        actual = shot.save(scratch / f"{stem}-actual.png")
        raise AssertionError(
            f"Screenshot {stem!r} at tick {shot.tick}: {problem}\n"
            f"actual: {actual}\nstored: {stored}\n{_UPDATE}"
        )


def _problem(
    shot: Screenshot, stored: Path, diff: Path, tolerance: float, threshold: int
) -> str | None:
    try:
        with Image.open(stored) as file:
            expected = file.convert("RGB")
    except FileNotFoundError:
        return "none is stored yet."
    except OSError:
        return "the stored file is no picture."
    actual = Image.open(io.BytesIO(shot.png))
    if actual.size != expected.size:
        return "it is {}x{}, and the stored one {}x{}.".format(*actual.size, *expected.size)
    distance = functools.reduce(ImageChops.lighter, ImageChops.difference(actual, expected).split())
    changed = distance.point(lambda level: 255 * (level > threshold))
    pixels, total = changed.histogram()[255], actual.width * actual.height
    if pixels <= tolerance * total:
        return None
    faded = expected.convert("L").point(lambda level: 170 + level // 3).convert("RGB")
    faded.paste((220, 0, 60), mask=changed)
    faded.save(diff)
    return (
        f"{pixels:,} pixels differ ({pixels / total:.2%}; allowed {tolerance:.2%}).\ndiff: {diff}"
    )
