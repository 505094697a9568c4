"""Where the functions of `pygame.transform` put each pixel."""

from __future__ import annotations

from typing import Any

from ...._core.drawing.geometry import IDENTITY, Affine, Box, moving, scaling, turning

_SCALES = ("scale", "scale_by", "smoothscale", "smoothscale_by", "scale2x")
_IN_PLACE = ("grayscale", "invert", "hsl", "box_blur", "gaussian_blur", "solid_overlay", "pixelate")
TRANSFORMS = (*_SCALES, *_IN_PLACE, "flip", "rotate", "rotozoom")


def map_of(name: str, before: Box, after: Box, args: list[Any], named: dict[str, Any]) -> Affine:
    """From the given surface to the result. `args` are those after the surface."""

    def argument(at: int, key: str) -> Any:
        return args[at] if at < len(args) else named[key]

    if name in _SCALES:
        return scaling(after.width / before.width, after.height / before.height)
    if name == "flip":
        inner = scaling(-1 if argument(0, "flip_x") else 1, -1 if argument(1, "flip_y") else 1)
    elif name in ("rotate", "rotozoom"):
        zoom = max(argument(1, "scale"), 0.001) if name == "rotozoom" else 1
        inner = turning(argument(0, "angle")).then(scaling(zoom, zoom))
    else:
        return IDENTITY
    centred = moving(-before.width / 2, -before.height / 2)
    return centred.then(inner).then(moving(after.width / 2, after.height / 2))
