"""Works out each object's camera, from where its rect is and where it was drawn.

pygame has no cameras. A game subtracts an offset for itself, or draws on a canvas that it scales.
"""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...._core.drawing.draw_log import Camera
from ...._core.drawing.geometry import IDENTITY, Affine, Box, moving, scaling
from ...._core.drawing.outlines import position_of, rect_of, rects_in
from .draws import Blit, Draw
from .frame import Frame

_MOST_VOTERS = 200
_MOST_TIMES_LARGER = 100  # an image's area, than its rect's


class _Sighting(NamedTuple):
    """Where an object says that it is, and where it was drawn in the window."""

    place: Box
    drawn: Box
    #: Around all that it drew, where `drawn` is the largest part.
    whole: Box
    #: From the surface that it was drawn on.
    to_window: Affine
    #: The camera that puts its rect right on its image, if the two are of one size.
    exact: Affine | None


class Cameras:
    """The cameras of one frame."""

    def __init__(self, frame: Frame, window: Any) -> None:
        self._frame = frame
        self._window = window
        self._draws: defaultdict[int, list[Draw]] = defaultdict(list)  # by the owner's id
        for draw in frame.draws:
            if (owner := draw.owner()) is not None:
                self._draws[id(owner)].append(draw)

    def owners(self) -> Iterator[object]:
        return (x for draws in self._draws.values() if (x := draws[0].owner()) is not None)

    def _shown(self, owner: object) -> list[tuple[Draw, Affine]]:
        draws = (x for x in self._draws.get(id(owner), ()) if x.owner() is owner)
        ways = ((draw, self._frame.to_window(self._window, draw)) for draw in draws)
        return [(draw, way) for draw, way in ways if way is not None]

    def boxes(self, owner: object) -> list[Box]:
        return [*dict.fromkeys(way.box(draw.extent()) for draw, way in self._shown(owner))]

    def _sighting(self, owner: object) -> _Sighting | None:
        rects, position = rects_in(owner), position_of(owner)
        place = rect_of(owner) or rects.get("rect") or (position and Box(*position, 0, 0))
        place = place or next(iter(rects.values()), None)
        if not place or not (shown := self._shown(owner)):
            return None
        parts = [(way.box(x.extent()), way, self._fitting(place, x, way)) for x, way in shown]
        found = [_Sighting(place, box, box, way, exact) for box, way, exact in reversed(parts)]
        # What an object draws over the whole window, such as a fade, is not its image.
        most = _MOST_TIMES_LARGER * (place.width * place.height or math.inf)
        found = [
            x
            for x in found
            if x.exact or x.drawn.width * x.drawn.height <= most * abs(x.to_window.determinant())
        ]
        if not found:
            return None
        image = max(found, key=lambda x: (x.exact is not None, x.drawn.width * x.drawn.height))
        return image._replace(whole=Box.around(at for x in found for at in x.drawn.corners()))

    def _fitting(self, place: Box, draw: Draw, to_window: Affine) -> Affine | None:
        """A camera that zooms has scaled the image in this frame."""
        box, sizes = draw.extent(), [draw.extent()]
        if isinstance(draw, Blit):
            made = [x for x in self._frame.onto(draw.source, draw.serial)[-1:] if type(x) is Draw]
            sizes += [x.to_target.inverse().box(x.box) for x in made if not x.to_target.xy]
        if not any(abs(x.width - place.width) < 1 > abs(x.height - place.height) for x in sizes):
            return None
        is_zoomed = min(place[2:]) >= 1 <= abs(box.width - place.width)
        zoom = (
            scaling(box.width / place.width, box.height / place.height) if is_zoomed else IDENTITY
        )
        return (
            moving(-int(place.x), -int(place.y)).then(zoom).then(moving(*box[:2])).then(to_window)
        )

    @functools.cached_property
    def _votes(self) -> Counter[Camera]:
        """How many objects have each camera."""
        owners = [*self.owners()]
        sightings = [*filter(None, map(self._sighting, owners[:: len(owners) // _MOST_VOTERS + 1]))]
        votes = Counter(Camera(x.exact) for x in sightings if x.exact is not None)
        return votes or Counter(self._nearest(x, []) for x in sightings)

    @functools.cached_property
    def _usual(self) -> Camera:
        """That of most objects. It is no guess if they all agree, and theirs is none."""
        if not self._votes:
            ways = (
                self._frame.to_window(self._window, x) for x in self._frame.draws[:_MOST_VOTERS]
            )
            return Camera(next(filter(None, ways), IDENTITY), is_guess=True)
        camera = self._votes.most_common(1)[0][0]
        return Camera(camera.to_picture, camera.is_guess or len(self._votes) > 1)

    def of(self, owner: object) -> Camera:
        if (sighting := self._sighting(owner)) is None:
            return self._usual
        if sighting.exact is not None:
            return Camera(sighting.exact)
        return self._nearest(sighting, [camera for camera, _ in self._votes.most_common(1)])

    @staticmethod
    def _nearest(sighting: _Sighting, known: list[Camera]) -> Camera:
        """Where a rect is not of its image's size, nothing says which corners belong together.

        So a known camera is taken if it puts the rect on the image, and so is no camera at all.
        """
        place, drawn, whole, to_window, _ = sighting
        for camera in sorted([*known, Camera(to_window)], key=lambda x: x.is_guess):
            if camera.to_picture.box(place).touches(whole):
                return camera
        there = to_window.box(place)
        return Camera(to_window.then(moving(drawn.x - there.x, drawn.y - there.y)), is_guess=True)
