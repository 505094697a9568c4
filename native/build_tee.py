"""Tells cffi how to build the stdio tee. `setup.py` runs this from the project's root."""

from pathlib import Path

from cffi import FFI

builder = FFI()
builder.cdef(Path("native/tee.h").read_text() + "int fflush(void *stream);")
builder.set_source(
    "crafter_debug._session._tee",
    '#include <stdio.h>\n#include "tee.h"',
    sources=["native/tee.c"],
    depends=["native/tee.h"],
    include_dirs=["native"],
    extra_link_args=["-pthread"],
    py_limited_api=True,
    optional=True,  # With no compiler the package still installs, and captures less.
)
