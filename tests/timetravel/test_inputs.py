"""Sets of objects, entropy and the time zone are the same in a replay."""

import os
import textwrap

from support import OFTEN, cli, python, replay, write_game

CLASSES = """
    import abc, dataclasses, typing, pygame
    class Cow:
        def __init__(self, k): self.k = k
    class Calf(Cow): pass
    class Slim:
        __slots__ = ("k",)
        def __init__(self, k): self.k = k
    class Beast(abc.ABC):
        def __init__(self, k): self.k = k
    class Alien(pygame.sprite.Sprite):
        def __init__(self, k): super().__init__(); self.k = k
    @dataclasses.dataclass(eq=False, slots=True)
    class Record: k: int
    class Animal(typing.Protocol): k: int
    class Goat(Animal):
        def __init__(self, k): self.k = k
    KINDS = Cow, Calf, Slim, Beast, Alien, Record, Goat
"""


def test_a_set_of_objects_has_the_same_order_whatever_a_client_has_hashed(launch_game, tmp_path):
    setup = (
        CLASSES
        + """
    spare, herd, order = [Cow(-k) for k in range(1, 40)], set(), []
    __padding = [bytearray(48) for _ in range(os.getpid() % 997)][::3]
    """
    )
    turn = """
        herd |= {kind(n * 100 + k) for k, kind in enumerate(KINDS * 4)} | {spare.pop()}
        order.append([herd.pop().k for _ in range(20)])
    """
    script, tape = write_game(tmp_path / "game.py", turn, setup), tmp_path / "run.tape"
    game = launch_game(script, record=tape, env=OFTEN)
    game.step(8)
    assert game.get("len({*spare[::2]})") == 16
    game.step(12)
    order = game.get("order")
    assert game.history("order[-1] if spare[0] not in herd else 0").values.popitem()[1] == order
    game.seek(18)
    assert game.get("order") == order[:18]
    game.quit()
    replay(tape, script)


def test_classes_hash_and_compare_as_under_python(tmp_path):
    source = (
        CLASSES
        + """
    import attrs, copy, enum, gc, pickle, typing, weakref
    class Mixin: __slots__ = ()
    class Pair(Mixin, tuple): pass
    class Row(Mixin, list): pass
    class Side(Mixin, enum.Enum): LEFT = 1
    class Equal(Cow):
        def __eq__(self, other): return True
    class Again(Equal): __hash__ = Cow.__hash__
    @dataclasses.dataclass(frozen=True)
    class Frozen(Mixin): k: int
    @attrs.frozen
    class Attrs: k: int
    class Late: k: int
    Late = dataclasses.dataclass(unsafe_hash=True)(Late)
    @dataclasses.dataclass
    class Mutable: k: int
    class Named(typing.NamedTuple): k: int
    class Tagged:
        def __init_subclass__(cls, tag, **more): super().__init_subclass__(**more); cls.tag = tag
    class Wolf(Tagged, tag="wolf"): pass
    class Leaving:
        def __del__(self): self.herd.remove(self); print("left")
    def patrol(owner, busy):
        try: yield
        finally: busy.remove(owner); print("off duty")
    guard = Cow(0); guard.task = patrol(guard, {guard}); next(guard.task); del guard; gc.collect()
    def count(make):
        try: return len({make(), make()})
        except TypeError as error: return "unhashable" in str(error)
    for kind in *KINDS, Equal, Again, Frozen, Attrs, Late, Mutable, Named:
        print(kind.__name__, count(lambda: kind(1)))
    print(count(lambda: Pair([1])), count(Row), count(lambda: Side(1)), Wolf.tag)
    cow = Cow(1); herd = {cow}
    print(vars(cow), copy.copy(cow) in herd, len(pickle.dumps(cow)), cow in herd)
    gone = weakref.ref(cow); del cow, herd; print(gone())
    leaving = Leaving(); leaving.herd = {leaving}; del leaving; gc.collect()
    try:
        class Wrong(unknown=1): pass
    except TypeError as error: print(error)
    """
    )
    (script := tmp_path / "game.py").write_text(textwrap.dedent(source))
    ours, plain = cli("run", "--headless", script), python(script.read_text())
    assert (ours.stdout, ours.stderr) == (plain.stdout, "")


def test_entropy_clocks_and_the_time_zone_are_on_the_tape(tmp_path):
    setup = "import datetime, resource, sched, secrets, uuid"
    turn = """
        print(os.urandom(4), secrets.token_hex(4), random.SystemRandom().random(), uuid.uuid1(1))
        print(sched.scheduler().enter(1, 1, print).time)
        print(os.times(), resource.getrusage(resource.RUSAGE_SELF).ru_utime)
        print(datetime.datetime.now().astimezone(), time.strftime("%H %Z"), time.timezone)
        print(datetime.datetime(2020, 7, 1).timestamp(), time.localtime(0).tm_hour)
    """
    script, tape = write_game(tmp_path / "game.py", turn, setup, ticks=2), tmp_path / "run.tape"
    for zone in ("CET-1CEST,M3.5.0,M10.5.0/3", "Asia/Kolkata"):
        taped = cli("run", "--headless", "--record", tape, script, env=os.environ | {"TZ": zone})
        assert replay(tape, script, env=os.environ | {"TZ": "JST-9"}).stdout == taped.stdout
