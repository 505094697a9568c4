"""Each expression that the walk gives leads to its object, and no code of the game's runs."""

import collections
import functools

from crafter_debug._core.evaluation.expressions import Scope, compile_expression
from crafter_debug._core.evaluation.name_resolver import NameResolver
from crafter_debug._core.evaluation.object_walk import walk
from crafter_debug._core.registry import Registry

ran = []


class Prize:
    pass


class Slotted:
    __slots__ = ("unset", "value")


class Guarded:
    shared = Prize()

    @property
    def hidden(self):
        ran.append("property")

    @staticmethod
    def default(value=Prize()):  # noqa: B008
        pass


class Backwards(list):
    def __getitem__(self, at):
        ran.append("getitem")


def closure(value):
    return lambda: value


def names_with(**roots):
    (registry := Registry()).add_roots(roots)
    registry.add_watch("watched", lambda: ran.append("watch"), None)
    names = NameResolver(registry)
    names.frames = list  # Without this test's own variables.
    return names


def test_every_expression_gives_its_object():
    slotted, guarded = Slotted(), Guarded()
    slotted.value = Prize()
    vars(guarded).update({"hidden": Prize(), "two words": Prize()})
    ordered = collections.OrderedDict({Prize(): Prize(), Prize(): Prize()})
    ordered.move_to_end(next(iter(ordered)))
    world = {
        "objects": [slotted, guarded, Guarded],
        (1, "a"): collections.deque([Prize()]),
        float("nan"): {Prize(), Prize()},
        "ordered": ordered,
        "backwards": Backwards([Prize()]),
        "calls": (closure(Prize()), functools.partial(print, Prize())),
    }
    names = names_with(world=world)
    prizes = [place for place in walk(names, 10_000) if type(place.value) is Prize]
    assert len({id(place.value) for place in prizes}) == 15
    for place in prizes:
        code = compile_expression(place.expression(), names).code
        assert Scope(names).run(code) is place.value, place.expression()
    assert not ran


def test_the_nearest_place_comes_first_and_the_walk_ends():
    prize, ring = Prize(), []
    ring += [ring, [[prize]]]
    names = names_with(ring=ring, world={"prize": prize})
    found = [place.expression() for place in walk(names, 10_000) if place.value is prize]
    assert found == ["world['prize']", "ring[1][0][0]"]
    assert len([*walk(names_with(many=[0] * 1000), 500)]) == 500
