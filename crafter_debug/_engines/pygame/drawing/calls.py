"""Wraps each of pygame's functions that draw, and notes its calls as draws."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, GeneratorType
from typing import Any

from ...._core.drawing.draw_log import Call
from ...._core.drawing.geometry import Box, moving
from ...._core.drawing.owners import is_object, owner_of
from ...._core.user_code import is_from_handler
from ...._platform.code_origin import is_our_package
from ...._platform.patches import Patches
from ...._platform.references import reference_to
from ...._protocol.errors import shorten
from . import batches
from .aliases import Aliases
from .draws import Blit, Draw, Figure, PixelAccess
from .frame import Frame
from .pixel_watch import PixelWatch
from .transforms import TRANSFORMS, map_of

#: Gets the caller's frame, the call's name, the real function and the arguments. It makes the call.
_Handler = Callable[..., Any]

_SHAPES = "rect polygon circle aacircle ellipse arc line lines aaline aalines flood_fill"


def _nobody() -> None:
    pass


class DrawingCalls:
    """The wrappers. They pass calls on untouched while `frame` is None."""

    def __init__(self, pygame: Any, watch: PixelWatch) -> None:
        self._pygame = pygame
        self._surface = pygame.surface.Surface
        self._watch = watch
        self.frame: Frame | None = None

    def install(self, patches: Patches) -> None:
        pygame, cls = self._pygame, self._surface
        methods: dict[str, _Handler] = {"blit": self._blit, "scroll": self._scroll}
        methods |= dict.fromkeys(["blits", "fblits"], self._blits)
        methods |= dict.fromkeys(["copy", "convert", "convert_alpha"], self._transform)
        methods |= dict.fromkeys(["get_view", "get_buffer"], self._access)
        methods |= {"fill": self._figures(1), "set_at": self._figures(0)}
        functions: dict[Any, dict[str, _Handler]] = {
            pygame.draw: dict.fromkeys(_SHAPES.split(), self._figures(2)),
            pygame.transform: dict.fromkeys(TRANSFORMS, self._transform),
            pygame.pixelcopy: {"array_to_surface": self._replace_all},
        }
        aliases = Aliases(cls, methods, functions)
        for owner, handlers in ({cls: methods} | functions).items():
            self._wrap(patches, owner, handlers)
        patches.after_import("pygame.gfxdraw", functools.partial(self._wrap_gfxdraw, patches))
        patches.after_import("pygame._freetype", functools.partial(self._wrap_freetype, patches))
        patches.set(pygame, "PixelArray", self._pixel_array())
        aliases.lead_to_wrappers(patches)

    def _wrap_gfxdraw(self, patches: Patches, module: Any) -> None:
        names = [name for name in vars(module) if not name.startswith("_")]
        self._wrap(patches, module, dict.fromkeys(names, self._figures(1)))

    def _wrap_freetype(self, patches: Patches, module: Any) -> None:
        def render_to(caller: FrameType, name: str, real: Any, font: Any, *a: Any, **k: Any) -> Any:
            return self._figures(1)(caller, name, functools.partial(real, font), *a, **k)

        self._wrap(patches, module.Font, {"render_to": render_to})

    def _wrap(self, patches: Patches, owner: Any, handlers: dict[str, _Handler]) -> None:
        for name, handler in handlers.items():
            if name not in vars(owner):
                continue
            if isinstance(owner, type):
                patches.set(owner, name, self._method(name, handler, vars(owner)[name]))
            else:
                full_name = f"{owner.__name__.rpartition('.')[2]}.{name}"
                patches.wrap(owner, name, functools.partial(self._function, full_name, handler))

    def _method(self, name: str, handler: _Handler, real: Any) -> Callable[..., Any]:
        @functools.wraps(real)
        def method(*args: Any, **named: Any) -> Any:
            if self.frame is None or is_our_package(caller := sys._getframe(1)):
                return real(*args, **named)
            return self._follow(handler, caller, name, real, args, named)

        return method

    def _function(
        self, name: str, handler: _Handler, real: Any, /, *args: Any, **named: Any
    ) -> Any:
        if self.frame is None or is_our_package(caller := sys._getframe(1)):
            return real(*args, **named)
        return self._follow(handler, caller, name, real, args, named)

    def _follow(
        self, handler: _Handler, caller: FrameType, name: str, real: Any, args: Any, named: Any
    ) -> Any:
        """Once pygame has drawn, the game gets its result even if the draw cannot be noted."""
        results = []

        def draw(*args: Any, **named: Any) -> Any:
            results.append(result := real(*args, **named))
            return result

        try:
            return handler(caller, name, draw, *args, **named)
        except Exception as error:
            if not results:
                raise
            self._note_fault(error)
            return results[0]
        finally:
            results.clear()  # A draw may keep `draw`, and the result may lock a surface.

    def _note_fault(self, error: Exception) -> None:
        if is_from_handler(error):
            raise error
        if self.frame is not None:
            self.frame.fault = shorten(f"{type(error).__name__}: {error}", 200)

    def _pixel_array(self) -> type:
        calls, real = self, self._pygame.PixelArray

        class PixelArray(real):  # type: ignore[misc,valid-type]
            def __new__(cls, surface: Any) -> Any:
                if calls.frame is None:
                    return real(surface)
                return calls._follow(
                    calls._access, sys._getframe(1), "PixelArray", real, [surface], {}
                )

        return PixelArray

    # Surfaces

    def _root(self, surface: Any) -> Any:
        return self._surface.get_abs_parent(surface)

    def _area(self, surface: Any) -> Box:
        """As a part of its root."""
        return Box(*self._surface.get_abs_offset(surface), *self._surface.get_size(surface))

    def _clip(self, surface: Any) -> Box:
        cls = self._surface
        return Box(*cls.get_clip(surface).move(cls.get_abs_offset(surface)))

    def _change(self, target: Any, draw: Callable[[], Any]) -> Any:
        """Makes the real call, which also refuses bad arguments in pygame's own words."""
        if self.frame is None or not isinstance(target, self._surface):
            return draw()
        self._watch.before_draw(root := self._root(target), self.frame)
        self.frame.before_change(root)
        result = draw()
        self._watch.after_draw(root)
        return result

    def _add(self, draw: Draw) -> None:
        if self.frame is not None:
            self.frame.add(draw)

    # Blits

    def _blit(self, caller: FrameType, name: str, real: Any, target: Any, *a: Any, **k: Any) -> Any:
        result = self._change(target, lambda: real(target, *a, **k))
        image = a[0] if a else k["source"]
        self._note_blit(Call.under(name, caller), target, owner_of(caller, image, 1), *a, **k)
        return result

    def _note_blit(
        self,
        call: Call,
        target: Any,
        owner: object,
        /,
        source: Any,
        dest: Any = (0, 0),
        area: Any = None,
        special_flags: int = 0,
    ) -> None:
        if self.frame is None:
            return
        cls, rect = self._surface, self._pygame.Rect
        try:
            left, top = int(dest[0]), int(dest[1])
        except TypeError:  # It is a pair of pairs, or a sprite.
            left, top = rect(dest).topleft
        shown = whole = rect((0, 0), cls.get_size(source))
        if area is not None:
            shown = whole.clip(area := rect(area))
            left, top = left - area.x, top - area.y
        (to_x, to_y), (from_x, from_y) = cls.get_abs_offset(target), cls.get_abs_offset(source)
        origin, root = (left + to_x, top + to_y), self._root(source)
        blit = Blit(
            call,
            reference_to(owner),
            self._root(target),
            Box(*shown.move(origin)),
            self._clip(target),
            root,
            moving(origin[0] - from_x, origin[1] - from_y),
            image=self.frame.keep(source, root),
            origin=origin,
            flags=special_flags,
            alpha=cls.get_alpha(source),
            colour_key=cls.get_colorkey(source),
        )
        self.frame.add(blit)

    def _blits(
        self, caller: FrameType, name: str, real: Any, target: Any, *a: Any, **k: Any
    ) -> Any:
        if not isinstance(items := a[0] if a else k.get("blit_sequence"), Iterable):
            return real(target, *a, **k)
        flags = [None, *a[1:2]] if name == "fblits" else []
        noted = self._noting(Call.under(name, caller), caller, target, items, flags)
        k.pop("blit_sequence", None)
        return self._change(target, lambda: real(target, noted, *a[1:], **k))

    def _noting(
        self, call: Call, caller: FrameType, target: Any, items: Any, more: list[Any]
    ) -> Iterator[Any]:
        """Each item is noted once pygame has taken it and comes for the next."""
        if type(items) is GeneratorType:
            owners: Iterator[object] = iter(lambda: _looped_object(items), NotImplemented)
        else:
            owners = self._owners_of(items := [*items], caller)
        for item in items:
            owner = next(owners, None)
            yield item
            try:
                self._note_blit(call, target, owner, *item, *more)
            except Exception as error:
                self._note_fault(error)

    def _owners_of(self, items: list[Any], caller: FrameType) -> Iterator[object]:
        try:
            return iter(batches.owners_of(items, caller, self._pygame))
        except Exception as error:
            self._note_fault(error)
            return iter(())

    # The rest

    def _figures(self, first_position: int) -> _Handler:
        return functools.partial(self._figure, first_position)

    def _figure(
        self, first_position: int, caller: FrameType, name: str, real: Any, /, *a: Any, **k: Any
    ) -> Any:
        target = a[0] if a else k.get("surface", k.get("surf"))
        result = self._change(target, lambda: real(*a, **k))
        args = self._frozen(a[1:])
        named = {key: self._frozen(value) for key, value in k.items() if value is not target}
        drawn = self._pygame.Rect(args[0], (1, 1)) if name == "set_at" else result
        area, clip = self._area(target), self._clip(target)
        is_measured = isinstance(drawn, self._pygame.Rect)
        figure = Figure(
            Call.under(name, caller),
            reference_to(owner_of(caller, None, first_position)),
            self._root(target),
            Box(*drawn.move(area[:2])) if is_measured else area,
            clip,
            repeat=lambda surface: real(surface, *args, **named),
            area=area,
            is_measured=is_measured,
        )
        self._add(figure)
        return result

    def _frozen(self, value: Any) -> Any:
        """A copy of an argument, which the game may change after the call."""
        if isinstance(value, str | bytes | self._surface):
            return value
        if isinstance(value, Iterable):
            return tuple(map(self._frozen, value))
        return self._frozen(value.rect) if is_object(value) and hasattr(value, "rect") else value

    def _transform(self, caller: FrameType, name: str, real: Any, /, *a: Any, **k: Any) -> Any:
        source = a[0] if a else k.get("surface")
        given = [x for x in (*a[1:], k.get("dest_surface")) if isinstance(x, self._surface)]
        dest = given[0] if given and name != "convert" else None
        made = self._change(dest, lambda: real(*a, **k))
        before, after = self._area(source), self._area(made)
        if min(*before[2:], *after[2:]) > 0:
            inner = map_of(name.rpartition(".")[2], before, after, [*a[1:]], k)
            way = moving(-before.x, -before.y).then(inner).then(moving(after.x, after.y))
            call = Call.under(name, caller)
            self._add(Draw(call, _nobody, self._root(made), after, after, self._root(source), way))
        return made

    def _scroll(
        self, caller: FrameType, name: str, real: Any, target: Any, *a: Any, **k: Any
    ) -> Any:
        result = self._change(target, lambda: real(target, *a, **k))
        dx, dy, *_ = *a, *(k.get(key, 0) for key in ("dx", "dy")[len(a) :])
        root, clip, way = self._root(target), self._clip(target), moving(dx, dy)
        self._add(Draw(Call.under(name, caller), _nobody, root, way.box(clip), clip, root, way))
        return result

    def _replace_all(self, caller: FrameType, name: str, real: Any, target: Any, *a: Any) -> Any:
        result = self._change(target, lambda: real(target, *a))
        area = self._area(target)
        self._add(Draw(Call.under(name, caller), _nobody, self._root(target), area, area))
        return result

    def _access(self, caller: FrameType, name: str, real: Any, target: Any, *a: Any) -> Any:
        result = real(target, *a)
        call, root, area = Call.under("pixels", caller), self._root(target), self._area(target)
        if self.frame is not None and not self._watch.note_access(root, call, self.frame):
            self.frame.before_change(root)
            before, after = self._surface.copy(root), self.frame.keep(root, root)
            owner = reference_to(owner_of(caller, None, 0))
            self._add(PixelAccess(call, owner, root, area, area, before=before, after=after))
        return result


def _looped_object(items: GeneratorType[Any, Any, Any]) -> object:
    """The sprite that a generator of blits is at."""
    code, frame = items.gi_code, items.gi_frame
    variables = frame.f_locals if frame else {}
    values = (variables.get(name) for name in code.co_varnames[::-1])
    return next(filter(is_object, values), None)
