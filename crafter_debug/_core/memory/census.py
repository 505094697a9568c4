"""Counts the objects that the game can reach, and their bytes, by path and class.

The walk is breadth first, and an object counts once, on the first path that comes to it. Objects of
one class on one path are handled together as a *batch*, so most of the work is done by loops in C.
Nothing is hashed or compared but addresses and plain strings, so none of the game's code runs.
"""

from __future__ import annotations

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import add
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ..._platform.code_origin import is_ours
from ..._values.shapes import ancestry, full_name
from ..evaluation.object_walk import (
    Layout,
    globals_of,
    is_debuggers,
    is_games,
    is_shown,
    special_parts,
)
from .roots import Root, loaded_modules
from .sizes import Sizer, is_written_in_c

# The labels of the parts of which one object may have any number. Others are labelled by name.
ITEMS, KEYS, NATIVE = "[items]", "[keys]", "[native]"
_MANY = (ITEMS, KEYS, NATIVE)
_MOST_NESTED = 5  # containers in containers. Deeper ones share a path.
_FOREVER = (None, True, False, (), "", b"", *range(-5, 257))  # Python never frees these.


@dataclass(eq=False, slots=True)
class Path:
    """A way from a root to some objects, without indexes and keys. Censuses share the paths."""

    parent: Path | None = None
    #: The class whose part this is, or "" for a root and for the items of a container.
    owner: str = ""
    label: str = ""
    #: Whether one object on the parent path may have any number of objects on this one, as a list
    #: has of items, or the head of a linked list has of links.
    is_many: bool = False
    #: A longer path whose objects' parts are on this one too, as a tree's leaves' are.
    deeper: Path | None = None
    children: dict[tuple[str, str], Path] = field(default_factory=dict)

    def child(self, owner: str, label: str) -> Path:
        """A class that is on the line twice already leads back to its second place there.

        So do containers that are nested too deeply. A tree or a graph thus has few paths.
        """
        line = self.line()
        if owner:
            places = [at for at, step in enumerate(line) if step.owner == owner]
            loop = line[places[1] :] if len(places) > 1 else []
        else:
            is_deep = len(line) > _MOST_NESTED and not any(x.owner for x in line[-_MOST_NESTED:])
            loop = line[-1:] if is_deep else []
        parent = (loop and loop[0].parent) or self
        if (path := parent.children.get((owner, label))) is None:
            path = parent.children[owner, label] = Path(parent, owner, label)
        if label in _MANY or (loop and not any(step.label in _MANY for step in loop)):
            path.is_many = True
        elif loop:
            path.deeper = self
        return path

    def line(self) -> list[Path]:
        """From its root to itself."""
        line, path = [], self
        while path.parent is not None:
            line.append(path)
            path = path.parent
        return line[::-1]


@dataclass(eq=False, slots=True)
class Batch:
    """The objects of one class that a census came to on one path, in one number of steps."""

    path: Path
    reader: Reader
    objects: list[Any] = field(default_factory=list)
    #: The batches that hold them. None do for a root.
    sources: list[Batch] = field(default_factory=list)
    root: Root | None = None


@dataclass(slots=True)
class Tally:
    """The objects of one class on one path, as numbers only."""

    addresses: array[int] = field(default_factory=lambda: array("Q"))
    sizes: array[int] = field(default_factory=lambda: array("Q"))
    #: For containers only.
    lengths: array[int] = field(default_factory=lambda: array("Q"))
    bytes: int = 0


@dataclass(slots=True)
class Census:
    """The outcome of one walk. It keeps no object of the game's alive."""

    #: By path and the class's full name.
    tallies: dict[tuple[Path, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    #: How many references lead along each path, also to objects that count elsewhere, but None.
    references: dict[Path, int] = field(default_factory=lambda: defaultdict(int))
    #: A hash of the addresses that they lead to.
    digests: dict[Path, int] = field(default_factory=lambda: defaultdict(int))
    objects: int = 0
    bytes: int = 0


class Reader:
    """Reads the sizes and the parts of the objects of one class."""

    def __init__(self, cls: type) -> None:
        self.cls, self.name = cls, full_name(cls)
        self.layout, self._sizer = Layout(cls), Sizer(cls)
        self._is_namespace = issubclass(cls, type | ModuleType)
        self._is_native = not (self._is_namespace or cls is FunctionType) and any(
            base is not self.layout.container and is_written_in_c(base)
            for base in ancestry(cls)[:-1]
        )
        self._is_left_out = cls is CodeType or is_debuggers(cls)

    def wanted(self, objects: list[Any]) -> list[Any]:
        """Without what is the debugger's, and without libraries' modules and classes."""
        if self._is_namespace or self.cls is FunctionType:
            return [*filter(is_games, objects)]
        if self.cls is FrameType:  # As a traceback keeps them.
            return [frame for frame in objects if not is_ours(frame)]
        return [] if self._is_left_out else objects

    def dicts(self, objects: list[Any]) -> list[dict[Any, Any]]:
        """Their own `__dict__`s, each of which counts as a part of its object."""
        if self.layout.read_dict is None or self._is_namespace:
            return []
        return [x for x in map(self.layout.read_dict, objects) if type(x) is dict]

    def sizes(self, objects: list[Any]) -> list[int]:
        sizes = self._sizer.sizes(objects)
        if len(dicts := self.dicts(objects)) == len(objects):
            return [*map(add, sizes, map(sys.getsizeof, dicts))]
        return sizes

    def parts(self, objects: list[Any]) -> dict[str, list[Any]]:
        """By label. Each container is copied in one call, since another thread may change it."""
        parts: dict[str, list[Any]] = defaultdict(list)
        if self._is_namespace or self.layout.slots:
            pairs: Iterable[Any] = chain.from_iterable(map(self.layout.attributes, objects))
        else:
            pairs = chain.from_iterable(map(list, map(dict.items, self.dicts(objects))))
        for name, part in pairs:
            if type(name) is not str:
                parts[KEYS] += name, part
            elif not self._is_namespace or is_shown(name, part):
                parts[name].append(part)
        if (container := self.layout.container) is dict:
            parts[ITEMS] = [*chain.from_iterable(map(dict.values, objects))]
            parts[KEYS] += [*chain.from_iterable(map(dict.keys, objects))]
        elif container is not None:
            parts[ITEMS] = [*chain.from_iterable(map(container.__iter__, objects))]
        if self.cls is FunctionType:
            for label, part in chain.from_iterable(map(special_parts, objects)):
                parts[label].append(part)
        elif self._is_native and (native := self._sizer.native_parts(objects)):
            # Classes and modules are roots, where they have an expression.
            parts[NATIVE] = [x for x in native if not issubclass(type(x), (type, ModuleType))]
        return parts


class Walk:
    """One census in the making. It holds every object that it meets, until it is dropped."""

    def __init__(self, top: Path, note_progress: Callable[[], None]) -> None:
        self.census = Census()
        self.batches: dict[Path, list[Batch]] = defaultdict(list)
        self._top, self._note_progress = top, note_progress
        self._readers: dict[int, Reader] = {}
        self._paths: dict[tuple[Path, str, str], Path] = {}
        self._next: dict[tuple[Path, int], Batch] = {}
        # A module's globals are entered through the module, or not at all.
        self._kept: list[Any] = [
            *_FOREVER,
            sys.modules,
            *map(globals_of, loaded_modules().values()),
        ]
        self._seen = set(map(id, self._kept))

    def visit(self, roots: list[Root]) -> None:
        """Counts all that they reach, and that no earlier root does."""
        for root in roots:
            if id(root.value) not in self._seen:
                self._add(self._top.child("", root.name), [root.value], root)
        while batches := [*self._next.values()]:
            self._next = {}
            for batch in batches:
                self._count(batch)
            for batch in batches:
                self._enter(batch)
                self._note_progress()

    def _add(self, path: Path, objects: list[Any], source: Batch | Root) -> None:
        addresses, seen = [*map(id, objects)], self._seen
        self.census.references[path] += len(addresses) - addresses.count(id(None))
        self.census.digests[path] += hash(tuple(addresses))
        if seen.issuperset(addresses):
            return
        by_class: dict[int, list[Any]] = defaultdict(list)
        for address, value in zip(addresses, objects, strict=True):
            if address not in seen:
                seen.add(address)
                by_class[id(type(value))].append(value)
        for key, alike in by_class.items():
            self._kept.append(alike)  # An address must not be used again during the walk.
            if (reader := self._readers.get(key)) is None:
                reader = self._readers[key] = Reader(type(alike[0]))
            if wanted := reader.wanted(alike):
                if (batch := self._next.get((path, key))) is None:
                    batch = self._next[path, key] = Batch(path, reader)
                batch.objects += wanted
                if isinstance(source, Root):
                    batch.root = source
                else:
                    batch.sources.append(source)

    def _count(self, batch: Batch) -> None:
        reader, objects, census = batch.reader, batch.objects, self.census
        self.batches[batch.path].append(batch)
        self._seen.update(map(id, reader.dicts(objects)))
        tally, sizes = census.tallies[batch.path, reader.name], reader.sizes(objects)
        tally.addresses.extend(map(id, objects))
        tally.sizes.extend(sizes)
        if reader.layout.container is not None:
            tally.lengths.extend(map(reader.layout.container.__len__, objects))
        tally.bytes += (size := sum(sizes))
        census.bytes += size
        census.objects += len(objects)

    def _enter(self, batch: Batch) -> None:
        for label, parts in batch.reader.parts(batch.objects).items():
            if parts:
                key = batch.path, "" if label in (ITEMS, KEYS) else batch.reader.name, label
                if (path := self._paths.get(key)) is None:
                    path = self._paths[key] = batch.path.child(*key[1:])
                self._add(path, parts, batch)
