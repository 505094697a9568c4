"""Walks the game's objects from the names that an expression sees, and gives each an expression.

None of the game's code runs: every part is read through a built-in type or descriptor.
"""

from __future__ import annotations

import contextlib
import functools
import keyword
import math
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from itertools import islice
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from ..._platform.code_origin import is_apps_module, is_our_class
from ..._protocol.errors import DebugError
from ..._values.shapes import ancestry, class_attributes, full_name
from ..registry import Watch
from .name_resolver import NameResolver

_SEQUENCES: tuple[Any, ...] = (list, tuple, deque)
_SETS: tuple[Any, ...] = (set, frozenset)
_CONTAINERS = (dict, *_SEQUENCES, *_SETS)
_PLAIN = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))
#: Read from a class, these give themselves, though they are descriptors.
_FUNCTIONS = (FunctionType, type(functools.cache(len)))
_LONGEST_KEY = 60


class Step(NamedTuple):
    """The way from an object to one of its parts: the text around the object's expression."""

    before: str
    after: str
    #: The part's name, if it is a variable or an attribute.
    name: str | None = None


class Place(NamedTuple):
    """An object, and how the walk came to it."""

    value: Any
    step: Step
    #: None for a variable.
    parent: Place | None = None

    def expression(self) -> str:
        steps = [self.step]
        place = self
        while place.parent is not None:
            place = place.parent
            steps.append(place.step)
        return "".join([*(x.before for x in steps), *(x.after for x in reversed(steps))])


class Layout:
    """Where the objects of one class keep their parts."""

    def __init__(self, cls: type) -> None:
        self.members = class_attributes(cls)
        #: The built-in container that it derives from, if any.
        self.container: Any = next((x for x in _CONTAINERS if issubclass(cls, x)), None)
        self.slots = {
            name: member
            for name, member in self.members.items()
            if type(member) is MemberDescriptorType and not name.startswith("__")
        }
        found = (type.__dict__["__dict__"].__get__(base).get("__dict__") for base in ancestry(cls))
        native = (
            x for x in found if issubclass(type(x), GetSetDescriptorType | MemberDescriptorType)
        )
        #: Gives an object's own `__dict__`. None if the objects have none.
        self.read_dict: Callable[[Any], Any] | None = next((x.__get__ for x in native), None)

    def attributes(self, value: object) -> list[tuple[Any, Any]]:
        found = []
        for name, slot in self.slots.items():
            with contextlib.suppress(AttributeError, TypeError):
                found.append((name, slot.__get__(value)))
        if self.read_dict is not None:
            own = self.read_dict(value)
            found += dict.items(own) if issubclass(type(own), dict) else own.items()
        return found

    def overrides(self, *methods: str) -> bool:
        return any(type(self.members.get(name)) is FunctionType for name in methods)


class Layouts(dict[int, tuple[type, Layout]]):
    """The layouts of the classes that one walk has met. Hashing a class would ask its metaclass."""

    def of(self, cls: type) -> Layout:
        if id(cls) not in self:
            self[id(cls)] = cls, Layout(cls)
        return self[id(cls)][1]


def walk(names: NameResolver, most: int) -> Iterator[Place]:
    """Every variable, attribute and item in reach, those with the fewest steps first.

    An object that several places hold comes once for each, and its parts come once. Libraries'
    modules and classes are not entered, nor are the debugger's objects. It ends after `most`.
    """
    queue = deque(Place(value, Step("", name, name)) for name, value in variables(names).items())
    left, layouts = most - len(queue), Layouts()
    entered: dict[int, object] = {}
    yield from islice(queue, most)
    while queue and left > 0:
        place = queue.popleft()
        if id(value := place.value) in entered or id(type(value)) in _PLAIN or not is_games(value):
            continue
        entered[id(value)] = value
        for step, part in islice(steps_from(value, layouts), left):
            left -= 1
            queue.append(Place(part, step, place))
            yield queue[-1]


def variables(names: NameResolver) -> dict[str, Any]:
    """What each name in sight means, shortest name first. No watch is read."""
    frames, found = names.frames(), {}
    known = names.known().union(*(frame.f_code.co_freevars for frame in frames))
    for name in sorted(known.difference(names.registry.names_of(Watch)), key=lambda x: (len(x), x)):
        if is_name(name) and not name.startswith("__"):
            # Without the debugger's own `vars` and the like, which stand in for built-ins.
            with contextlib.suppress(KeyError, DebugError):
                if not is_debuggers(value := names.read(name, lambda: frames)):
                    found[name] = value
    return found


def is_name(text: object) -> bool:
    return type(text) is str and text.isidentifier() and not keyword.iskeyword(text)


def is_shown(name: str, part: object) -> bool:
    """False for Python's own attributes, such as `__doc__`. A method such as `__init__` is not."""
    return type(part) is FunctionType or not (name.startswith("__") and name.endswith("__"))


def module_of(value: Any) -> str:
    """The module that defines a class or a function, or the class of any other object."""
    if type(value) is FunctionType:
        name = dict.get(value.__globals__, "__name__")
    elif issubclass(type(value), ModuleType):
        name = globals_of(value).get("__name__")
    elif issubclass(type(value), type):
        name = type.__dict__["__dict__"].__get__(value).get("__module__")
        name = name if type(name) is str else full_name(value).rpartition(".")[0]
    else:
        return module_of(type(value))
    return name if type(name) is str else ""


def globals_of(module: object) -> dict[str, Any]:
    found: dict[str, Any] = vars(ModuleType)["__dict__"].__get__(module)
    return found


def is_debuggers(value: object) -> bool:
    return is_our_class(module_of(value))


def is_games(value: object) -> bool:
    """False for the debugger's objects, and for a library's modules and classes."""
    if not issubclass(type(value), type | ModuleType):
        return not is_debuggers(value)
    name = module_of(value)
    module = value if issubclass(type(value), ModuleType) else sys.modules.get(name)
    if not issubclass(type(module), ModuleType):
        return not is_debuggers(value)
    file = globals_of(module).get("__file__")
    if type(file) is not str:  # A built-in module, or a folder with no `__init__.py`.
        return name.partition(".")[0] not in sys.stdlib_module_names and not is_our_class(name)
    return is_apps_module(name, file)


def steps_from(value: Any, layouts: Layouts) -> Iterator[tuple[Step, Any]]:
    """The parts of `value` that an expression can reach."""
    layout, is_class = layouts.of(type(value)), issubclass(type(value), type)
    for name, part in layout.attributes(value):
        if type(name) is str and is_shown(name, part):
            if is_class:
                is_plain = issubclass(type(part), _FUNCTIONS)
                is_plain = is_plain or "__get__" not in layouts.of(type(part)).members
            else:  # A property of the same name would be asked instead.
                member = layouts.of(type(layout.members.get(name)))
                is_plain = name in layout.slots or "__set__" not in member.members
            after = f".{name}" if is_plain and is_name(name) else f".__dict__[{name!r}]"
            yield Step("", after, name), part
    if layout.container is not None:
        yield from _items(value, layout)
    for after, part in special_parts(value):
        yield Step("", after), part


def special_parts(value: Any) -> Iterator[tuple[str, Any]]:
    """What a function or a method keeps, each with the text that follows its expression."""
    if type(value) is FunctionType:
        for at, cell in enumerate(value.__closure__ or ()):
            with contextlib.suppress(ValueError):  # The variable is not bound.
                yield f".__closure__[{at}].cell_contents", cell.cell_contents
        for at, default in enumerate(value.__defaults__ or ()):
            yield f".__defaults__[{at}]", default
        for name, default in list((value.__kwdefaults__ or {}).items()):
            yield f".__kwdefaults__[{name!r}]", default
    elif type(value) is MethodType:
        yield ".__self__", value.__self__
        yield ".__func__", value.__func__
    elif type(value) is staticmethod or type(value) is classmethod:
        yield ".__func__", value.__func__


def _items(value: Any, layout: Layout) -> Iterator[tuple[Step, Any]]:
    """Each container is copied in one call, since another thread may be changing it."""
    base = layout.container
    is_plain = not layout.overrides("__getitem__", "__iter__", "values")
    if base is dict:
        # An OrderedDict keeps an order of its own, which is not the one that is read here.
        is_in_order = is_plain and not issubclass(type(value), OrderedDict)
        keys = ("[*", "]") if is_in_order else ("[*dict.keys(", ")]")
        values = ("[*", ".values()]") if is_in_order else ("[*dict.values(", ")]")
        for at, (key, part) in enumerate(list(dict.items(value))):
            if is_plain and _is_literal(key) and len(text := repr(key)) <= _LONGEST_KEY:
                yield Step("", f"[{text}]"), part
            else:
                yield Step(values[0], f"{values[1]}[{at}]"), part
            yield Step(keys[0], f"{keys[1]}[{at}]"), key
        return
    before, after = ("", "") if base in _SEQUENCES else ("[*", "]")
    if not is_plain:
        before, after = f"[*{_spelled(base)}.__iter__(", ")]"
    for at, part in enumerate(list(base.__iter__(value))):
        yield Step(before, f"{after}[{at}]"), part


def _spelled(base: type) -> str:
    return "__import__('collections').deque" if base is deque else base.__name__


def _is_literal(key: Any, depth: int = 3) -> bool:
    """Whether its `repr` is short to make, and evaluates to an equal key."""
    if type(key) is tuple:
        return depth > 0 and len(key) <= 8 and all(_is_literal(x, depth - 1) for x in key)
    if type(key) is str or type(key) is bytes:
        return len(key) <= _LONGEST_KEY
    if type(key) is int:
        return key.bit_length() <= 128
    return math.isfinite(key) if type(key) is float else key is None or type(key) is bool
