"""The types of the dicts that `Client` and `AsyncClient` return, for annotations.

They are TypedDicts: at run time, a result is a plain dict.
"""

from ._protocol.results import *  # noqa: F403
from ._protocol.results import __all__ as __all__
