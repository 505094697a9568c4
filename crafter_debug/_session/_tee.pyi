"""Built by cffi from native/tee.h, which documents `lib`."""

from typing import Any

ffi: Any
lib: Any
