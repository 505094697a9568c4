"""Makes the standard library's ways to read the date agree with the game's `time.time()`."""

from __future__ import annotations

import datetime
import functools
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

from .._platform.patches import Patches

_UTCNOW_IS_DEPRECATED = (
    "datetime.datetime.utcnow() is deprecated and scheduled for removal in a future version. Use "
    "timezone-aware objects to represent datetimes in UTC: datetime.datetime.now(datetime.UTC)."
)


def patch_dates(
    patches: Patches, games_time: Callable[[], float | None], *, all_ways: bool
) -> None:
    """`games_time` gives None unless the function that calls it was called by the game.

    Without `all_ways`, only those are patched that a tape of version 1 has.
    """
    localtime, plain = time.localtime, datetime.datetime
    real_now, from_seconds = (vars(plain)[x] for x in ("now", "fromtimestamp"))
    real_today = vars(datetime.date)["today"]

    def now(cls: Any, /, tz: datetime.tzinfo | None = None) -> Any:
        seconds = games_time()
        return real_now(cls, tz) if seconds is None else from_seconds(cls, seconds, tz)

    def utcnow(cls: Any, /) -> Any:
        if sys.version_info >= (3, 12):
            warnings.warn(_UTCNOW_IS_DEPRECATED, DeprecationWarning, stacklevel=2)
        seconds, utc = games_time(), datetime.UTC
        moment = real_now(plain, utc) if seconds is None else from_seconds(plain, seconds, utc)
        return cls(*moment.timetuple()[:6], moment.microsecond, None)

    def today(cls: Any, /) -> Any:
        return real_today(cls) if (seconds := games_time()) is None else cls.fromtimestamp(seconds)

    def of_seconds(original: Any, seconds: float | None = None, /) -> Any:
        return original(games_time() if seconds is None else seconds)

    def strftime(original: Any, format: str, /, *moment: Any) -> Any:
        if not moment and (seconds := games_time()) is not None:
            moment = (localtime(seconds),)
        return original(format, *moment)

    def asctime(original: Any, /, *moment: Any) -> Any:
        if not moment and (seconds := games_time()) is not None:
            moment = (localtime(seconds),)
        return original(*moment)

    def format_date(
        original: Any, /, timeval: float | None = None, *more: Any, **named: Any
    ) -> Any:
        return original(games_time() if timeval is None else timeval, *more, **named)

    def replace(owner: type, method: Callable[..., Any]) -> None:
        functools.update_wrapper(method, vars(owner)[method.__name__], ("__qualname__", "__doc__"))
        del vars(method)["__wrapped__"]
        patches.set(owner, method.__name__, classmethod(method))

    replace(datetime.datetime, now)
    replace(datetime.date, today)
    for name in ("localtime", "gmtime", "ctime"):
        patches.wrap(time, name, of_seconds)
    patches.wrap(time, "strftime", strftime)
    if all_ways:
        replace(datetime.datetime, utcnow)
        patches.wrap(time, "asctime", asctime)
        patches.after_import("email.utils", lambda x: patches.wrap(x, "formatdate", format_date))
