"""An object's fields as a person wants them: its position, the game's own, then the engine's.

Like `shapes`, this runs none of the app's code.
"""

from __future__ import annotations

import dis
import enum
import functools
import inspect
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType
from typing import Any, NamedTuple

from .._engines.registry import ENGINE_PACKAGES, SPRITE_HOLDERS
from .shapes import Shape, ancestry, class_dict, class_name, full_name

# In lower case, and without underscores.
_POSITIONS = frozenset(
    {"rect", "pos", "position", "location", "center", "topleft", "x", "y", "z"}
    | {"posx", "posy", "xpos", "ypos", "centerx", "centery"}
)


class Role(enum.IntEnum):
    """What a field is to a reader. Fields are shown in this order."""

    POSITION = enum.auto()
    GAMES = enum.auto()
    #: The sprites of a group, which its engine keeps in a way of its own.
    SPRITES = enum.auto()
    ENGINES = enum.auto()
    #: The engine's, and not meant for games.
    INTERNAL = enum.auto()


class Field(NamedTuple):
    """One of an object's fields."""

    #: What a game calls it: `rect`, where pygame stores `_Sprite__rect`.
    name: Any
    value: Any
    role: Role
    #: Its place among the object's attributes, for one whose name is no identifier.
    stored_at: int = 0


class _EngineClass(NamedTuple):
    """What one of an engine's classes adds to its instances."""

    stored: frozenset[str]
    #: By the name of a stored field: the property that does nothing but return it.
    properties: dict[str, str]


def fields_of(value: object, shape: Shape) -> list[Field]:
    """All the fields of an object or a record, in the order of their roles."""
    stored, cls = dict(shape.parts(value)), type(value)
    bases = [base for base in ancestry(cls) if _is_engines(base)]
    is_engines_own = bool(bases) and bases[0] is cls
    known = [_read_class(base) for base in bases]
    holder = next(filter(None, (SPRITE_HOLDERS.get(full_name(base)) for base in bases)), None)
    fields, internal = [], set[str]()
    if holder and "sprites" not in stored and (kept := [x for x in holder.kept_in if x in stored]):
        fields.append(Field("sprites", _as_list(stored[kept[0]]), Role.SPRITES))
        internal = {*holder.kept_in, *holder.internal}
    for at, (name, part) in enumerate(stored.items()):
        role = Role.GAMES
        if type(name) is str:
            is_private = name.startswith("_")
            if (is_private and is_engines_own) or any(name in each.stored for each in known):
                name = _public_name(cls, name, bases)
                role = Role.INTERNAL if name.startswith("_") or name in internal else Role.ENGINES
            is_position = name.replace("_", "").lower() in _POSITIONS and part is not None
            if is_position and role is not Role.INTERNAL:
                role = Role.POSITION
        fields.append(Field(name, part, role, at))
    return sorted(fields, key=lambda field: field.role)


def assigned_by(member: object) -> Iterator[str]:
    """The attributes that a method, or a property's setter, assigns to."""
    function = member.fset if type(member) is property else member
    # What a method wraps may be written in C, as under our own patches.
    if type(function) is FunctionType and type(inner := inspect.unwrap(function)) is FunctionType:
        steps = dis.get_instructions(inner)
        yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


def _as_list(sprites: Any) -> list[Any]:
    if type(sprites) is list or type(sprites) is dict:
        return list(sprites)
    return [] if sprites is None else [sprites]


def _is_engines(cls: type) -> bool:
    package, _, rest = full_name(cls).partition(".")
    return package in ENGINE_PACKAGES and not rest.startswith("examples.")


def _public_name(cls: type, stored: str, bases: list[type]) -> str:
    """A game that overrides the engine's property may give it another value."""
    for base in bases:
        if (name := _read_class(base).properties.get(stored)) is not None:
            definer = next(each for each in ancestry(cls) if name in class_dict(each))
            if definer is base:
                return name
    return stored


@functools.cache
def _read_class(cls: type) -> _EngineClass:
    """Its fields differ from one version of the engine to the next, so they come from its code."""
    stored, properties = {name for name in class_dict(cls) if name.startswith("_")}, {}
    for name, member in class_dict(cls).items():
        stored.update([name] if type(member) is MemberDescriptorType else assigned_by(member))
        field = _returned_by(member.fget) if type(member) is property else None
        if field is not None and field in (f"_{name}", f"_{class_name(cls)}__{name}"):
            properties[field] = name
    return _EngineClass(frozenset(stored), properties)


def _returned_by(getter: object) -> str | None:
    """`x`, if its whole body is `return self.x`."""
    if type(getter) is not FunctionType:
        return None
    steps = [x for x in dis.get_instructions(getter) if x.opname not in ("RESUME", "NOP")]
    match [step.opname.removesuffix("_BORROW") for step in steps]:
        case ["LOAD_FAST", "LOAD_ATTR", "RETURN_VALUE"]:
            return str(steps[1].argval)
    return None
