"""The declarations of the engines, which every layer may read."""

import importlib
from pathlib import Path

import pytest
from support import python

import crafter_debug as debug
from crafter_debug._engines import registry


def test_importing_the_registry_loads_only_declarations():
    source = "import sys, crafter_debug; before = set(sys.modules)\n"
    source += "import crafter_debug._engines.registry; print(*set(sys.modules) - before)"
    loaded = python(source).stdout.split()
    assert not {name.partition(".")[0] for name in loaded} & registry.ENGINE_PACKAGES
    ours = {x.removeprefix("crafter_debug.") for x in loaded if x.startswith("crafter_debug.")}
    folders = {f"_engines.{engine.package}" for engine in registry.ENGINES}
    expected = {"_engines", "_engines.base", "_engines.registry", *folders}
    expected |= {f"{folder}.declaration" for folder in folders}
    # These two lie under every layer that reads the registry.
    assert {name for name in ours if not name.startswith(("_format", "_protocol"))} == expected


def test_every_folder_is_registered():
    folders = {path.parent.name for path in Path(registry.__file__).parent.glob("*/__init__.py")}
    assert folders == {engine.package for engine in registry.ENGINES}


def test_messages_list_each_engine_once():
    assert registry.ENGINES_IN_WORDS == "pygame, pyglet, arcade or raylib"


def test_an_unknown_engine_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="pygame, pygame-ce, pyglet, arcade, raylib"):
        debug.Session(engine="unity")


@pytest.mark.pygame_ce
def test_the_declared_file_functions_exist():
    """A patch skips a name that is not there, so a misspelt one would let a write through."""
    for table in (registry.FILE_READERS, registry.FILE_READING_CLASSES, registry.FILE_WRITERS):
        for module, names in table.items():
            assert set(names) <= set(vars(importlib.import_module(module))), module
