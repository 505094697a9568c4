"""What the debugger knows of pyglet and arcade without importing them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._format.rendering import count
from ..base import EngineCode, EngineSpec, InputReader, ReplaySpec, SpriteHolder

_AttributeReader = Callable[[Any], dict[Any, Any]]


def _input_reader(plan: Any) -> InputReader:
    from .taped_input import PygletInputReader

    return PygletInputReader(plan)


def _load() -> EngineCode:
    from .adapter import PygletAdapter

    return EngineCode(PygletAdapter)


def _checking(*checked: str) -> Callable[[type], frozenset[str]]:
    """Of the engine's own attributes, only these are checked. All of the game's are."""

    def unchecked(cls: type) -> frozenset[str]:
        from .state import engines_attributes

        return engines_attributes(cls).difference(checked)

    return unchecked


def _list_summary(base: Any, sprites: Any, attributes_of: _AttributeReader) -> str | None:
    held = attributes_of(sprites).get("sprite_list")
    return f"of {count(len(held), 'sprite')}" if type(held) is list else None


def _place_summary(base: Any, drawn: Any, attributes_of: _AttributeReader) -> str | None:
    fields = attributes_of(drawn)
    place = fields.get("_position", (fields.get("_x"), fields.get("_y")))
    numbers = [*tuple.__iter__(place)] if issubclass(type(place), tuple) else []
    if len(numbers) != 2 or not all(type(x) in (int, float) for x in numbers):
        return None
    return "at {:g}, {:g}".format(*numbers)


_DRAWN = ("_x", "_y", "_rotation", "_rgba", "_visible")

PYGLET = EngineSpec(
    package="pyglet",
    names=("pyglet", "arcade"),
    load=_load,
    built_on_it=("arcade",),
    missing_device_error=r"NoSuchDisplay|audio|alsa|dsp|video (device|driver)",
    sprite_holders={
        "arcade.sprite_list.sprite_list.SpriteList": SpriteHolder(
            ("sprite_list",), internal=("sprite_slot",)
        )
    },
    summaries={
        "arcade.sprite_list.sprite_list.SpriteList": _list_summary,
        "arcade.sprite.base.BasicSprite": _place_summary,
        "pyglet.sprite.Sprite": _place_summary,
        "pyglet.shapes.ShapeBase": _place_summary,
    },
    item_attributes={"arcade.sprite_list.sprite_list.SpriteList": ("sprite_list", "sprite_slot")},
    replay=ReplaySpec(
        input_reader=_input_reader,
        state_modules=frozenset({"arcade.scene"}),
        state_classes={
            "pyglet.window.BaseWindow": _checking("_current_view"),
            "pyglet.sprite.Sprite": _checking(*_DRAWN, "_scale", "_frame_index"),
            "pyglet.shapes.ShapeBase": _checking(*_DRAWN),
            "arcade.sprite.base.BasicSprite": _checking(
                "_position", "_velocity", "_angle", "_scale", "_color", "_visible"
            ),
            # The second is one array of all its sprites' places and angles.
            "arcade.sprite_list.sprite_list.SpriteList": _checking(
                "sprite_list", "_sprite_pos_angle_data"
            ),
        },
    ),
)
