"""From what a capture function returned to a PNG: `hold` on the owning thread, `encode` off it."""

from __future__ import annotations

import io
import sys
from typing import TYPE_CHECKING, Any

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_PICTURE_PIXELS
from .drawing.geometry import moving, scaling
from .drawing.overlay import Outlined
from .pixels import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

_PNG = b"\x89PNG\r\n\x1a\n"
_FORMATS = ("L", "RGB", "BGR", "RGBX", "BGRX", "XRGB", "XBGR")


def hold(captured: Any) -> bytes | Pixels | Image:
    """A copy that later drawing cannot change."""
    if isinstance(captured, Pixels):
        return _checked(captured._replace(data=_copy(captured.data)))
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(captured, pillow.Image):
        image: Image = captured.copy()
        return image
    if isinstance(captured, bytes | bytearray | memoryview) and captured[:8] == _PNG:
        return bytes(captured)
    raise _bad_capture(
        f"a {type(captured).__name__} that is no picture. "
        "Return PNG bytes, a Pillow image or Pixels(data, size, format)."
    )


def _copy(data: Any) -> bytes:
    return data if type(data) is bytes else memoryview(data).tobytes()


def _checked(pixels: Pixels) -> Pixels:
    layout = pixels.format.upper().replace("A", "X")
    if layout not in _FORMATS:
        raise _bad_capture(f"format {pixels.format!r}. Use RGB, BGR, RGBA, BGRA, ARGB, ABGR or L.")
    width, height = map(int, pixels.size)
    row = width * len(layout)
    stride = pixels.stride or row
    if width < 1 or height < 1 or stride < row:
        raise _bad_capture(f"{width}x{height} {pixels.format} with stride {stride}: check both.")
    needed = stride * (height - 1) + row
    if len(pixels.data) < needed or (not pixels.stride and len(pixels.data) > needed):
        raise _bad_capture(
            f"{len(pixels.data):,} bytes, but {width}x{height} {pixels.format} takes {needed:,}. "
            "Check the size, the format and the stride."
        )
    return Pixels(pixels.data, (width, height), layout, stride, pixels.bottom_up)


def _bad_capture(problem: str) -> DebugError:
    return DebugError("failed", f"The capture function returned {problem}")


def encode(
    held: bytes | Pixels | Image,
    scale: float,
    region: tuple[int, int, int, int] | None,
    longest_side: int | None = None,
    outlined: Outlined | None = None,
    is_quick: bool = False,
) -> dict[str, Any]:
    from PIL.Image import Resampling

    image = _opaque(held)
    if region is not None:
        x, y, width, height = region
        if x + width > image.width or y + height > image.height:
            raise DebugError(
                "bad_request",
                f"The region {x},{y},{width},{height} reaches outside the "
                f"{image.width}x{image.height} picture. Give x, y, width and height within it.",
            )
        image = image.crop((x, y, x + width, y + height))
    if longest_side is not None:
        scale = min(scale, longest_side / max(image.size))
    if scale != 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        if size[0] * size[1] > MAX_PICTURE_PIXELS:
            raise DebugError("too_large", f"{size[0]}x{size[1]} is too large. Lower the scale.")
        if scale > 1:  # Whoever enlarges a picture wants to see its pixels.
            image = image.resize(size, Resampling.NEAREST)
        elif is_quick:
            image = image.resize(size, Resampling.BOX, reducing_gap=1)
        else:
            image = image.resize(size, Resampling.LANCZOS)
    if outlined is not None:  # Last, so that its lines and labels are sharp at any scale.
        from .drawing.painting import paint

        left, top = region[:2] if region else (0, 0)
        paint(image, *outlined, moving(-left, -top).then(scaling(scale, scale)))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1 if is_quick else 3)
    return {"png": png.getvalue(), "width": image.width, "height": image.height}


def _opaque(held: bytes | Pixels | Image) -> Image:
    from PIL import Image

    if isinstance(held, Pixels):
        mode, direction = "L" if held.format == "L" else "RGB", -1 if held.bottom_up else 1
        data = held.data.ljust(held.stride * held.size[1], b"\0")
        held = Image.frombytes(mode, held.size, data, "raw", held.format, held.stride, direction)
    elif isinstance(held, bytes):
        held = Image.open(io.BytesIO(held), formats=["PNG"])
    return held if held.mode == "RGB" else held.convert("RGBA").convert("RGB")
