"""The kinds of query, by the name that a `QuerySpec` gives."""

from __future__ import annotations

from .filming import TakePictures
from .locating import LocateObject
from .looking import ReadAtTick
from .picking import FindDraws
from .profiling import RunTickAgain
from .replay_query import ReplayQuery
from .sampling import SampleHistory, TakeValues
from .searching import FindChangeTick, FindWritingLine

QUERIES: dict[str, type[ReplayQuery]] = {
    "history": SampleHistory,
    "values": TakeValues,
    "search": FindChangeTick,
    "blame": FindWritingLine,
    "read": ReadAtTick,
    "film": TakePictures,
    "pick": FindDraws,
    "locate": LocateObject,
    "profile": RunTickAgain,
}
