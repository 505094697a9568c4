"""The tools, in the order in which a model reads them. Each one's docstring is what it reads."""

from __future__ import annotations

from ..tool import Tool
from . import native, past, playing, seeing, session, values

TOOLS = {
    each.name: each
    for module in (session, values, playing, seeing, past, native)
    for each in vars(module).values()
    if isinstance(each, Tool)
}
