"""The one function that such a library imports."""

from .._capi.bridge import connect

__all__ = ["connect"]
