"""Builds the C library for the Python environment that this runs in."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zlib
from pathlib import Path

from .._protocol.errors import DebugError

_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"
_FRONT, _BACK = f"libcrafter_debug{_SUFFIX}", f"libcrafter_debug_python{_SUFFIX}"
_HEADER = "crafter_debug.h"
_MODULE = "_crafter_debug_embedded"


def source(name: str) -> Path:
    package = Path(__file__).parent.parent
    installed = package / "_native" / name
    return installed if installed.exists() else package.parent / "native" / name  # in a clone


def interface() -> int:
    """Changes whenever a library that was built earlier may no longer fit the bridge."""
    return zlib.crc32(_declarations().encode())


def _declarations() -> str:
    """The two headers, without what cffi cannot read."""
    text = source(_HEADER).read_text(encoding="utf-8") + source("bridge.h").read_text()
    text = re.sub(r"(?s)/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text)
    return "\n".join(re.findall(r"(?ms)^typedef [^{;]*(?:\{.*?\}[^;]*)?;", text))


def default_folder() -> Path:
    import platformdirs

    which = zlib.crc32(os.fsencode(f"{sys.prefix} {sys.version}"))
    return platformdirs.user_cache_path("crafter-debug", appauthor=False) / f"native-{which:08x}"


def flags(folder: Path) -> tuple[list[str], list[str]]:
    """For compiling, and for linking."""
    if not (folder / _FRONT).exists():
        raise DebugError("not_found", f"{folder} has no library. Run `crafter-debug native build`.")
    return [f"-I{folder}"], [f"-L{folder}", "-lcrafter_debug", f"-Wl,-rpath,{folder}"]


def build(folder: Path) -> Path:
    """Returns the library that hosts link."""
    if sys.platform == "win32":
        raise DebugError("unsupported", "The C library needs Linux or macOS. On Windows, use WSL.")
    include = Path(sysconfig.get_path("include"))
    if not (include / "Python.h").exists():
        message = f"Python's headers are not in {include}. Install them (on Debian, python3-dev)."
        raise DebugError("not_found", message)
    python = _shared_python()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Renamed into place, since writing over a library would crash the hosts that run on it.
        with tempfile.TemporaryDirectory(dir=folder) as name:
            _emit_module(module := (draft := Path(name)) / "module.c")
            facts = _defines(CD_EXECUTABLE=sys.executable, CD_STANDARD_LIBRARY=os.__file__)
            linking = [str(python), f"-Wl,-rpath,{python.parent}"]
            _compile(draft / _BACK, module, f"-I{include}", *facts, *linking)
            _compile(draft / _FRONT, source("front.c"), *_defines(CD_PYTHON_LIBRARY=_BACK), "-ldl")
            shutil.copyfile(source(_HEADER), draft / _HEADER)
            for made in (_BACK, _FRONT, _HEADER):
                (draft / made).replace(folder / made)
    except OSError as error:
        message = f"Cannot write to {folder}: {error.strerror}. Choose another --folder."
        raise DebugError("failed", message) from None
    return folder / _FRONT


def _shared_python() -> Path:
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}{_SUFFIX}"
    folders = [sysconfig.get_config_var("LIBDIR"), f"{sys.base_prefix}/lib"]
    if found := next((x for folder in folders if (x := Path(folder or "", name)).exists()), None):
        return found
    raise DebugError(
        "unsupported",
        f"This Python has no shared library: {name} is not in {folders[0]}. Install it (on Debian, "
        "python3-dev; with conda, libpython), or use a Python built with --enable-shared.",
    )


def _emit_module(path: Path) -> None:
    from cffi import FFI

    ffi = FFI()
    ffi.cdef(_declarations())
    ffi.embedding_api("bool cd_connect(cd_bridge *);")
    ffi.set_source(_MODULE, '#include "start.c"')
    ffi.embedding_init_code(
        f"from {_MODULE} import ffi\n"
        "from crafter_debug._capi.bridge import connect\n"
        f"ffi.def_extern('cd_connect')(lambda table: connect(ffi, table, {interface()}))\n"
    )
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_c_code(str(path))


def _defines(**texts: str) -> list[str]:
    """In octal, so that no path can end the string."""
    octal = {name: "".join(f"\\{x:03o}" for x in os.fsencode(text)) for name, text in texts.items()}
    return [f'-D{name}="{text}"' for name, text in octal.items()]


def _compile(library: Path, file: Path, *more: str) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    named = "-install_name,@rpath/" if sys.platform == "darwin" else "-soname,"
    command = [*compiler, "-shared", "-fPIC", "-O2", "-pthread", f"-I{source(_HEADER).parent}"]
    command += [f"-Wl,{named}{library.name}", "-o", str(library), str(file), *more]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError:
        message = f"There is no C compiler {compiler[0]!r}. Install gcc or clang, or set CC."
        raise DebugError("not_found", message) from None
    if done.returncode:
        raise DebugError("failed", f"{compiler[0]} failed on {file.name}:\n{done.stderr[-4000:]}")
