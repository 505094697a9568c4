"""What a reload swaps, adds and refuses, on modules that are loaded in this process."""

import codecs
import linecache
import sys
import textwrap
import traceback
from types import ModuleType

import pytest
from support import refusal

from crafter_debug._platform import source_texts, stack_frames
from crafter_debug._session import calls
from crafter_debug._timetravel.program_files import ProgramFiles
from crafter_debug._timetravel.reloading.reloader import Reloader
from crafter_debug._timetravel.tape import consent, reloads
from crafter_debug._timetravel.tape.records import Start
from crafter_debug._timetravel.tape.reloads import Revision
from crafter_debug._timetravel.tape.summary import TapeSummary


class Game:
    """One module, `world`, in a session that can reload it."""

    def __init__(self, host, folder):
        self.host = host
        self.path = folder / "world.py"
        self.files = ProgramFiles(folder)
        Reloader(calls.current, self.files, None)

    def load(self, text):
        self.path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        self.world = ModuleType("world")
        self.world.__file__ = str(self.path)
        source = self.files.load("world", str(self.path))
        exec(compile(source, self.path, "exec"), vars(self.world))
        return self.world

    def edit(self, *changes):
        text = self.path.read_bytes()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old.encode() in text
            text = text.replace(old.encode(), new.encode())
        self.path.write_bytes(text)

    def reload(self, *changes):
        """The names that were reloaded, and the reasons by name, each without the module's."""
        self.edit(*changes)
        result = self.host.ask("reload")
        refused = {x["name"].removeprefix("world."): x["reason"] for x in result["refused"]}
        return [name.removeprefix("world.") for name in result["reloaded"]], refused


@pytest.fixture
def game(host, tmp_path, monkeypatch):
    monkeypatch.setattr(source_texts, "_texts", {})
    return Game(host, tmp_path)


def test_every_kind_of_function_gets_its_new_body(game):
    world = game.load("""
        import functools
        runs = []
        runs.append(1)
        def logged(fn):
            @functools.wraps(fn)
            def wrapper():
                return [fn()]
            return wrapper
        @logged
        def decorated(): return "old"
        def make(n):
            def inner(): return n, "old"
            return inner
        class Base:
            def bound(self): return "base"
        class Thing(Base):
            def bound(self): return super().bound(), "old"
            @property
            def size(self): return "old"
            @size.setter
            def size(self, value): self.set_by = "old"
            @staticmethod
            def static(): return "old"
            @classmethod
            def of_class(cls): return "old"
        keys = {"a": lambda: "same", "b": lambda: "old", "c": lambda: lambda: "old"}
    """)
    thing, closure, nested = world.Thing(), world.make(7), world.keys["c"]()
    held = [world.decorated, closure, thing.bound, thing.static, thing.of_class, nested]

    reloaded, refused = game.reload('"old"', '"new"')

    assert refused == {}
    assert reloaded == [
        *("decorated", "make.inner", "Thing.bound", "Thing.size", "Thing.static"),
        *("Thing.of_class", "<lambda>:27", "<lambda>.<lambda>:27"),
    ]
    assert [x() for x in held] == [["new"], (7, "new"), ("base", "new"), "new", "new", "new"]
    thing.size = 1
    assert (thing.size, thing.set_by, world.make(1)()) == ("new", "new", (1, "new"))
    assert (world.keys["a"](), world.keys["b"](), world.runs) == ("same", "new", [1])
    assert game.reload() == ([], {})
    assert len(game.host.timeline("reload")) == 1
    assert game.reload('"new"', '"old"')[0] == reloaded
    assert closure() == (7, "old")


def test_like_lambdas_on_one_line_are_never_mixed_up(game):
    world = game.load("pair = [lambda: 1, lambda: 1]")
    reloaded, refused = game.reload("1]", "2]")
    assert ([x() for x in world.pair], bool(refused)) == ([1, 1 + len(reloaded)], not reloaded)


def test_a_number_that_only_changes_its_type_is_an_edit(game):
    world = game.load("def f(): return 1")
    assert game.reload("1", "1.0") == (["f"], {})
    assert type(world.f()) is float


def test_defaults_are_kept_or_taken_from_literals(game):
    world = game.load("""
        def f(a, seen=[], step=1, *, unit: str = "m"):
            seen.append(a)
            return seen, step, unit
    """)
    world.f(1)
    changes = "step=1", "more=None, step=-2.5", '"m"', '"km"', "a,", "a: int,"
    assert game.reload(*changes) == (["f"], {})
    assert world.f(2) == ([1, 2], -2.5, "km")
    assert world.f.__annotations__ == {"a": "int", "unit": str}


def test_new_functions_and_methods_can_be_called_and_edited(game):
    world = game.load("""
        class Base:
            def name(self): return "base"
        class Thing(Base):
            def run(self): return 0
    """)
    thing = world.Thing()
    added = """return helper(), self.__secret(), self.name(), self.size
    def __secret(self): return "secret"
    def name(self): return super().name() + "!"
    @property
    def size(self): return 3
def helper(n=2): return n
"""
    names = ["Thing.run", "Thing.__secret", "Thing.name", "Thing.size", "helper"]
    assert game.reload("return 0", added) == (names, {})
    assert thing.run() == (2, "secret", "base!", 3)
    assert game.reload("return n", "return -n") == (["helper"], {})
    assert thing.run()[0] == -2


REFUSABLE = """
    import functools
    SPEED = 1
    print(end="")
    class Thing:
        size = 1
        def method(self): return 1
    def make(a, b):
        def inner(): return a
        return inner
    closure = make(1, 2)
    def plain(x=1): return x
    def count():
        yield 1
        yield 1
    counter = count()
    next(counter)
    if SPEED > 5:
        def unused(): return 1
    def state(): return SPEED, Thing.size, Thing().method(), closure(), plain(), next(counter)
"""


@pytest.mark.parametrize(
    ("old", "new", "reasons"),
    [
        ("SPEED = 1", "SPEED = 2", {"SPEED": "line 3 is outside any function"}),
        ("size = 1", "size = 2", {"Thing.size": "outside any function"}),
        ("class Thing:", "class Thing(dict):", {"Thing": "outside any function"}),
        ('print(end="")', 'print(end="!")', {"py:4": "outside any function"}),
        ('print(end="")', "", {"py:4": "gone"}),
        ("return a", "return b", {"make.inner": "have changed: a, b"}),
        ("(self): return 1", "(self): return super().x", {"Thing.method": "super()"}),
        ("x=1", "x=SPEED + 1", {"plain": "`x` is not a literal"}),
        ("def plain", "@functools.cache\ndef plain", {"plain": "decorators"}),
        ("return x", "yield x", {"plain": "generator"}),
        ("def plain(x=1): return x", "", {"plain": "no longer in the file"}),
        ("yield 1", "yield 2", {"count": "suspended"}),
        ("unused(): return 1", "unused(): return 2", {"unused": "holds no function"}),
        ("def plain", "@functools.cache\ndef extra(): 1\ndef plain", {"extra": "@functools.cache"}),
        ("def plain", "def closure(): 2\ndef plain", {"closure": "something else of that name"}),
        ("size = 1", "size = 1\n    def __eq__(a, b): 1", {"Thing.__eq__": "class is made"}),
        (
            "return x",
            "return helper()\ndef helper(): return LIMIT\nLIMIT = 3",
            {"plain": "uses `helper`", "helper": "uses `LIMIT`", "LIMIT": "outside any function"},
        ),
    ],
)
def test_what_cannot_be_brought_in_is_refused_until_it_is_taken_back(game, old, new, reasons):
    world = game.load(REFUSABLE)
    first = game.path.read_bytes()
    reloaded, refused = game.reload(old, new)
    assert (reloaded, refused.keys()) == ([], reasons.keys())
    for name, reason in reasons.items():
        assert reason in refused[name]
        assert "start the game again" in refused[name]
    assert game.reload() == ([], refused)
    assert len(game.host.timeline("reload")) == 1
    assert world.state() == (1,) * 6
    game.path.write_bytes(first)
    assert game.reload()[1] == {}


def test_a_body_comes_in_once_the_name_that_it_lacked_is_there(game):
    world = game.load("def f(): return 1")
    assert game.reload("1", "LIMIT\nLIMIT = 3")[0] == []
    world.LIMIT = 3
    assert (game.reload()[0], world.f()) == (["f"], 3)


def test_a_running_function_is_refused_but_not_the_closures_that_it_has_made(game):
    world = game.load("""
        def main(reload):
            def draw(): return "old draw"
            for _ in range(1):
                key = lambda: "old key"
                outcomes = [reload(), draw(), reload(), reload()]
            return outcomes
    """)
    asked = iter([("old draw", "new draw"), ("old key", "new key"), ("range(1)", "range(2)")])
    of_draw, drawn, of_key, of_main = world.main(lambda: game.reload(*next(asked)))
    assert (of_draw, drawn) == ((["main.draw"], {}), "new draw")
    assert "will define it as it was" in of_key[1]["main.<lambda>:5"]
    assert of_main[0] == []
    assert "is running, and keeps the old body" in of_main[1]["main"]


def test_lines_that_have_moved_are_named_where_they_are_now(game):
    world = game.load("""
        def fail():
            raise KeyError
        def main(reload):
            outcome = reload()
            try:
                fail()
            except KeyError as error:
                return outcome, error
    """)
    outcome, error = world.main(lambda: game.reload("def ", "# one\n# two\ndef "))
    assert outcome == ([], {})
    game.path.write_text("# and another edit, which is not reloaded")
    linecache.checkcache()
    for _ in range(2):
        stack_frames.renumber(error)
        places = [stack_frames.describe(*x) for x in stack_frames.of_traceback(error).items()]
        assert [(x["line"], x["source"]) for x in places] == [(5, "raise KeyError"), (11, "fail()")]
        entries = traceback.extract_tb(error.__traceback__)
        assert [(x.lineno, x.line) for x in entries] == [(11, "fail()"), (5, "raise KeyError")]


@pytest.mark.parametrize(
    ("broken", "line"), [(b"def g(:\n", 2), (b"return 1\n", 2), (b"\n\nx = '\xff'\n", 4)]
)
def test_a_file_that_does_not_compile_changes_nothing(game, broken, line):
    world = game.load("def f(): return 1\n")
    game.path.write_bytes(b"def f(): return 2\n" + broken)
    refused = game.host.refused("failed", "reload")
    assert f"world.py:{line} does not compile" in refused.message
    assert refused.data == {"file": str(game.path), "line": line}
    assert (world.f(), game.host.timeline("reload")) == (1, [])


def test_a_file_that_is_gone_is_named(game):
    game.load("def f(): return 1")
    game.path.unlink()
    [refused] = game.host.ask("reload")["refused"]
    assert refused["name"] == "world.py"
    assert game.files.is_edited([])


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + "def f():\r\n    return 'é1'\r\n".encode(),
        "# coding: latin-1\n\x0c\ndef f():\n    return 'é1'".encode("latin-1"),
    ],
)
def test_files_are_read_as_python_reads_them(game, saved):
    world = game.load(saved)
    assert game.reload("1'", "2'") == (["f"], {})
    assert world.f() == "é2"
    assert linecache.getline(str(game.path), world.f.__code__.co_firstlineno) == "def f():\n"


def test_the_disk_is_read_even_if_the_texts_are_frozen(game):
    game.files.freeze({str(game.path): b"def f(): return 1"})
    world = game.load("def f(): return 2")
    assert (world.f(), game.reload(), world.f()) == (1, (["f"], {}), 2)
    assert game.files.loaded == {str(game.path): b"def f(): return 1"}


def taped(*revisions):
    return [(5, "reload", reloads.as_params({"world": Revision(*x)})) for x in revisions]


A, B, C = (f"n = {n}\n".encode() for n in range(3))


@pytest.mark.parametrize(
    ("mutations", "on_disk", "loaded", "is_edited"),
    [
        (taped(), A, A, False),
        (taped((A, B, True), (B, C, True)), C, A, False),
        (taped((A, B, False), (B, C, True)), C.replace(b"\n", b"\r\n"), A, False),
        (taped((A, B, True), (B, C, True)), B, B, True),
        (taped((A, B, True)), A, A, True),
        (taped((A, B, False)), B, B, True),
        (taped((A, B, True), (C, C, True)), C, C, True),
        ([(5, "reload", {"modules": 3})], A, A, False),
    ],
)
def test_a_tapes_text_is_loaded_only_if_its_reloads_lead_to_the_file(
    tmp_path, monkeypatch, mutations, on_disk, loaded, is_edited
):
    monkeypatch.setattr(source_texts, "_texts", {})
    (path := tmp_path / "world.py").write_bytes(on_disk)
    files = ProgramFiles(tmp_path)
    files.expect_reloads(mutations)
    assert files.load("world", str(path)) == loaded
    assert files.is_edited(mutations) == is_edited


def test_consent_shows_every_line_that_is_not_the_users_own():
    own = "".join(f"x{n} = {n}\n" for n in range(50)).encode()
    before = b"# coding: utf-7\n#+AAo-hidden()\n" + own + b"y = '\x1b[2K' \x0c; " + b"z" * 500
    summary = TapeSummary(Start("1", 1, sys.version, "world.py", []), 2)
    summary.mutations += taped((before, own, True))
    shown = refusal("unauthorized", consent.require_no_edits, summary).message
    assert "1 edit" in shown
    assert "tick 5: reload world\n" in shown
    assert "\n    -hidden()\n" in shown
    assert "z" * 500 in shown
    assert "\x1b" not in shown
    assert "x25" not in shown
