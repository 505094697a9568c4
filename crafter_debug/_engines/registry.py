"""The list of engines, and tables that join their declarations.

Any layer may import this. It loads only the declarations: no adapter, and no engine.
"""

from __future__ import annotations

from importlib import import_module

from .base import EngineSpec
from .base import FileUse as FileUse
from .base import NativeData as NativeData

#: Each has a `declaration.py`, in which the spec has the folder's name in capitals.
_FOLDERS = ("pygame", "pyglet", "raylib")

ENGINES: tuple[EngineSpec, ...] = tuple(
    getattr(import_module(f".{x}.declaration", __package__), x.upper()) for x in _FOLDERS
)
BY_NAME = {name: engine for engine in ENGINES for name in engine.names}
#: The top-level packages whose code is an engine's.
ENGINE_PACKAGES = frozenset(x for engine in ENGINES for x in (engine.package, *engine.built_on_it))
*_FIRST_LISTED, _LAST_LISTED = (name for name in BY_NAME if name in ENGINE_PACKAGES)
#: For messages, as in "pygame, pyglet or arcade".
ENGINES_IN_WORDS = f"{', '.join(_FIRST_LISTED)} or {_LAST_LISTED}"
FRAMEWORKS = tuple(framework for engine in ENGINES for framework in engine.frameworks)
HEADLESS_ENVIRONMENT = {k: v for x in ENGINES for k, v in x.headless_environment.items()}
VECTORS = frozenset(name for engine in ENGINES for name in engine.vectors)
SPRITE_HOLDERS = {name: held for x in ENGINES for name, held in x.sprite_holders.items()}
C_HANDLES = frozenset(name for engine in ENGINES for name in engine.c_handles)
SUMMARIES = {name: summary for engine in ENGINES for name, summary in engine.summaries.items()}
PIXEL_DIGESTS = {name: digest for x in ENGINES for name, digest in x.pixel_digests.items()}
NATIVE_DATA = {name: read for x in ENGINES for name, read in x.native_data.items()}
ITEM_ATTRIBUTES = {name: kept for x in ENGINES for name, kept in x.item_attributes.items()}

# Of the engines whose games can be recorded
RECORDED_PACKAGES = tuple(engine.package for engine in ENGINES if engine.replay is not None)
REPLAY_SPECS = tuple(engine.replay for engine in ENGINES if engine.replay is not None)
FILE_READERS = {k: v for spec in REPLAY_SPECS for k, v in spec.file_readers.items()}
FILE_READING_CLASSES = {k: v for spec in REPLAY_SPECS for k, v in spec.file_reading_classes.items()}
FILE_WRITERS = {k: v for spec in REPLAY_SPECS for k, v in spec.file_writers.items()}
C_FILE_FUNCTIONS = {k: v for spec in REPLAY_SPECS for k, v in spec.c_file_functions.items()}
MACHINE_PROBES = frozenset(name for spec in REPLAY_SPECS for name in spec.machine_probes)
STATE_MODULES = frozenset(name for spec in REPLAY_SPECS for name in spec.state_modules)
BOOKKEEPING = frozenset(name for spec in REPLAY_SPECS for name in spec.bookkeeping)
