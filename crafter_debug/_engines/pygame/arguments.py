"""Makes the functions that we replace refuse the calls that pygame's own refuse.

A call that does not fit goes to pygame's function, which raises its own error.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from types import NoneType
from typing import Any

from ..._platform.patches import Patches


def _is_c_int(value: Any) -> bool:
    return hasattr(type(value), "__index__") and -(2**31) <= value.__index__() < 2**31


def fit_c_ints(
    pick: Callable[..., Iterable[Any]], args: tuple[Any, ...], named: dict[str, Any]
) -> bool:
    """Whether `pick` takes those arguments, and all that it gives are whole numbers for C."""
    try:
        return all(map(_is_c_int, pick(*args, **named)))
    except TypeError:
        return False


def _fits_wait(milliseconds: object, /) -> bool:
    return isinstance(milliseconds, int)


def _fits_set_timer(event: object, millis: object, loops: object = 0) -> bool:
    return _is_c_int(millis) and _is_c_int(loops)


def _fits_event_wait(timeout: object = 0) -> bool:
    return _is_c_int(timeout)


def _fits_post(event: object, /) -> bool:
    return True


_RULES: dict[tuple[str, str], Callable[..., bool]] = {
    ("time", "wait"): _fits_wait,
    ("time", "delay"): _fits_wait,
    ("time", "set_timer"): _fits_set_timer,
    ("event", "wait"): _fits_event_wait,
    ("event", "post"): _fits_post,
}


class ArgumentChecks:
    """The outermost patch on each replaced function, which checks its arguments.

    It is made before anything is patched, and installed after everything is.
    """

    def __init__(self, pygame: Any) -> None:
        self._pygame = pygame
        self._real = {key: getattr(getattr(pygame, key[0]), key[1]) for key in _RULES}

    def install(self, patches: Patches) -> None:
        for (module, name), fits in _RULES.items():
            check = functools.partial(_checked, fits, self._real[module, name])
            patches.wrap(getattr(self._pygame, module), name, check)


def _checked(fits: Any, real: Any, ours: Any, /, *args: Any, **kwargs: Any) -> Any:
    try:
        is_valid = fits(*args, **kwargs)
    except TypeError:
        is_valid = False
    return (ours if is_valid else real)(*args, **kwargs)


def is_plain_update(pygame: Any, show: Any, args: tuple[Any, ...]) -> bool:
    """Whether it is a call to `display.update` that is sure to be accepted."""
    if show.__name__ != "update" or len(args) != 1:
        return False
    areas = args[0] if type(args[0]) is list else args
    return {pygame.Rect, NoneType}.issuperset(map(type, areas))
