"""The `DrawLog` of a pyglet game. It follows arcade's sprites, by their hit boxes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..._core.drawing.draw_log import Call, Camera, Hit
from ..._core.drawing.geometry import Affine, Box, Point, is_inside, moving, scaling
from ..._core.pixels import Pixels
from ..._platform.patches import Patches
from ..._platform.references import reference_to

_ONLY_SPRITES = (
    "In arcade only sprites are listed, by their hit boxes. Shapes, text, and sprites that are "
    "drawn to a texture are not."
)


class _Drawn(NamedTuple):
    """One sprite, as it was drawn."""

    call: Call
    sprite: Callable[[], Any]
    camera: Affine
    hit_box: tuple[Point, ...]


class ArcadeDrawLog:
    """Notes the sprites of each frame, with the camera that was in use for each."""

    def __init__(self, size: Callable[[], tuple[int, int] | None]) -> None:
        self._size = size
        self._patches = Patches()
        self._drawn: list[_Drawn] = []
        self._last: list[_Drawn] = []
        self._by_sprite: dict[int, _Drawn] = {}
        self._patches.after_import("arcade", self._patch)

    def _patch(self, arcade: Any) -> None:
        self._patches.wrap(arcade.SpriteList, "draw", self._draw_list)
        for module in (arcade, arcade.draw):
            self._patches.wrap(module, "draw_sprite", self._draw_sprite)

    def close(self) -> None:
        self._patches.undo()

    def _draw_list(self, draw: Any, sprites: Any, /, **named: Any) -> Any:
        result = draw(sprites, **named)
        if sprites.visible and sprites.alpha:
            self._note("SpriteList.draw", sprites.sprite_list)
        return result

    def _draw_sprite(self, draw: Any, /, sprite: Any, **named: Any) -> Any:
        result = draw(sprite, **named)
        self._note("draw_sprite", [sprite])
        return result

    def _note(self, name: str, sprites: list[Any]) -> None:
        context = sys.modules["arcade"].get_window().ctx
        if context.active_framebuffer is context.screen:
            call, camera = Call.under(name, sys._getframe()), self._camera_of(context)
            self._drawn += [
                _Drawn(call, reference_to(x), camera, tuple(x.hit_box.get_adjusted_points()))
                for x in sprites
                if x.visible and x.alpha
            ]

    def _camera_of(self, context: Any) -> Affine:
        """The matrices lead to a square from -1 to 1, which the viewport puts in the window."""
        m = context.projection_matrix @ context.view_matrix
        ratio = sys.modules["arcade"].get_window().get_pixel_ratio()
        left, bottom, width, height = (part * ratio for part in context.viewport)
        to_square = Affine(m[0], m[4], m[1], m[5], m[12] + 1, m[13] + 1)
        to_window = scaling(width / 2, height / 2).then(moving(left, bottom))
        return to_square.then(to_window).then(self._upside_down())

    def _upside_down(self) -> Affine:
        return scaling(1, -1).then(moving(0, (self._size() or (0, 0))[1]))

    def end_frame(self) -> None:
        self._last, self._drawn = self._drawn, []
        self._by_sprite = {id(each.sprite()): each for each in reversed(self._last)}

    def obstacle(self) -> str | None:
        return (
            None if "arcade" in sys.modules else "`pick` knows arcade's sprites, but not pyglet's."
        )

    def caveat(self) -> str:
        return _ONLY_SPRITES

    def watch(self, x: int, y: int) -> None:
        pass

    def hits(self, x: int, y: int) -> Iterator[Hit]:
        for each in reversed(self._last):
            if is_inside(points := each.camera.points(each.hit_box), x + 0.5, y + 0.5):
                yield Hit(each.call, Box.around(points), each.sprite)

    def _drawn_as(self, owner: object) -> _Drawn | None:
        drawn = self._by_sprite.get(id(owner))
        return drawn if drawn and owner is not None and drawn.sprite() is owner else None

    def camera(self, owner: object) -> Camera:
        if (drawn := self._drawn_as(owner)) is not None:
            return Camera(drawn.camera)
        if not self._last:
            return Camera(self._upside_down(), is_guess=True)
        cameras = [each.camera for each in self._last]
        return Camera(max(set(cameras), key=cameras.count), is_guess=len(set(cameras)) > 1)

    def boxes(self, owner: object) -> list[Box]:
        drawn = self._drawn_as(owner)
        return [Box.around(drawn.camera.points(drawn.hit_box))] if drawn and drawn.hit_box else []

    def hit_box(self, value: Any) -> list[Point] | None:
        arcade = sys.modules.get("arcade")
        if arcade is None or not isinstance(value, arcade.BasicSprite):
            return None
        return [*value.hit_box.get_adjusted_points()] or [value.position]

    def owners(self) -> Iterator[object]:
        return (sprite for each in self._last if (sprite := each.sprite()) is not None)

    def show(self, layer: Pixels | None) -> bool:
        return False
