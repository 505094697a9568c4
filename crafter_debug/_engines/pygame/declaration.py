"""What the debugger knows of pygame, pygame-ce and Pygame Zero without importing them."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from typing import Any

from ..._format.rendering import count
from ..base import EngineCode, EngineSpec, Framework, InputReader, ReplaySpec, SpriteHolder

_AttributeReader = Callable[[Any], dict[Any, Any]]


def _input_reader(plan: Any) -> InputReader:
    from .taped_input import PygameInputReader

    return PygameInputReader(plan)


def _load() -> EngineCode:
    from . import adapter, capture

    return EngineCode(adapter.PygameAdapter, capture.display_capture, capture.as_picture)


def _group_summary(base: Any, group: Any, attributes_of: _AttributeReader) -> str | None:
    """`GroupSingle` keeps its sprite apart from the others' table."""
    fields = attributes_of(group)
    if "_GroupSingle__sprite" in fields:
        return f"of {count(fields['_GroupSingle__sprite'] is not None, 'sprite')}"
    sprites = fields.get("spritedict")
    return f"of {count(len(sprites), 'sprite')}" if type(sprites) is dict else None


def _surface_summary(base: Any, surface: Any, attributes_of: _AttributeReader) -> str:
    return "{}x{}".format(*base.get_size(surface))


def _surface_digest(base: Any, surface: Any, most: float) -> int | None:
    if base.get_width(surface) * base.get_height(surface) > most:
        return None
    # A subsurface's buffer also holds what lies beside it.
    own = surface if base.get_parent(surface) is None else base.copy(surface)
    blending = repr((base.get_alpha(surface), base.get_colorkey(surface)))
    return zlib.crc32(base.get_buffer(own), zlib.crc32(blending.encode()))


def _surface_data(base: Any, surface: Any) -> tuple[int, list[Any]]:
    """A subsurface has no pixels of its own."""
    if (parent := base.get_parent(surface)) is not None:
        return 0, [parent]
    return base.get_pitch(surface) * base.get_height(surface), []


def _mask_data(base: Any, mask: Any) -> tuple[int, list[Any]]:
    width, height = base.get_size(mask)
    return -(-width // 64) * 8 * height, []  # A bit a pixel, in whole words.


def _sound_data(base: Any, sound: Any) -> tuple[int, list[Any]]:
    with memoryview(sound) as samples:
        return samples.nbytes, []


_PYGAME_ZERO = Framework(
    package="pgzero",
    command="pgzrun",
    runner="pgzero.runner",
    # A game's own classes claim to be of the first, whose `__name__` is copied into its globals.
    state_modules=("pgzero.builtins", "pgzero.actor", "pgzero.rect"),
)

_IMAGE_READERS = ("load", "load_basic", "load_extended", "load_sized_svg", "load_animation")

PYGAME = EngineSpec(
    package="pygame",
    names=("pygame", "pygame-ce"),
    load=_load,
    frameworks=(_PYGAME_ZERO,),
    headless_environment={
        # Unlike `dummy`, `offscreen` has OpenGL. It must not use it for plain surfaces. pygame's
        # builds for Windows lack it.
        "SDL_VIDEODRIVER": "dummy" if sys.platform == "win32" else "offscreen",
        "SDL_FRAMEBUFFER_ACCELERATION": "0",
        "SDL_AUDIODRIVER": "dummy",
    },
    missing_device_error=r"mixer not init|audio|alsa|dsp|video (device|driver)",
    vectors=frozenset(
        {"pygame.math.Vector2", "pygame.math.Vector3", "pygame.rect.Rect", "pygame.rect.FRect"}
        | {"pygame.color.Color", "pygame.Color", "pygame.Rect"}
    ),
    sprite_holders={
        "pygame.sprite.AbstractGroup": SpriteHolder(
            ("_GroupSingle__sprite", "_spritelist", "spritedict"), internal=("lostsprites",)
        )
    },
    summaries={
        "pygame.sprite.AbstractGroup": _group_summary,
        "pygame.surface.Surface": _surface_summary,
    },
    pixel_digests={"pygame.surface.Surface": _surface_digest},
    native_data={
        "pygame.surface.Surface": _surface_data,
        "pygame.mask.Mask": _mask_data,
        "pygame.mixer.Sound": _sound_data,
    },
    item_attributes={
        "pygame.sprite.AbstractGroup": ("spritedict", "_spritelist", "_spritelayers"),
    },
    replay=ReplaySpec(
        input_reader=_input_reader,
        file_readers={
            "pygame.image": _IMAGE_READERS,
            "pygame.imageext": ("load_extended",),
            "pygame.mixer_music": ("load", "queue"),
        },
        file_reading_classes={
            "pygame.mixer": ("Sound",),
            "pygame.font": ("Font",),
            "pygame._freetype": ("Font",),
        },
        file_writers={
            "pygame.image": ("save", "save_extended"),
            "pygame.imageext": ("save_extended",),
        },
        machine_probes=frozenset({"pygame.sysfont"}),
        state_modules=frozenset({"pygame.sprite"}),
        bookkeeping=frozenset({"_Sprite__g", "lostsprites"}),
    ),
)
