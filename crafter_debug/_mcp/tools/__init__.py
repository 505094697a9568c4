"""The tools, in the order in which a model reads them. Each one's docstring is what it reads."""

from __future__ import annotations

from ..tool import Tool
from . import capture, control, finding, frame, native, past, session, values

TOOLS = {
    each.name: each
    for module in (session, values, control, capture, frame, past, finding, native)
    for each in vars(module).values()
    if isinstance(each, Tool)
}
