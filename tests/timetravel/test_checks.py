"""Which differences a replay finds. The variables are checked here without a game."""

import sys
import textwrap
from types import ModuleType

import msgspec
import pytest
from support import UNTAPED, cli, edit, refusal, replay, write_game

from crafter_debug._timetravel.checks.variables import Variables
from crafter_debug._timetravel.program_files import ProgramFiles
from crafter_debug._timetravel.tape.records import Check

IMPORTS = """
import array, collections, datetime, decimal, enum, fractions, pathlib, numpy, pygame
Mode = enum.Enum("Mode", "A B")
class Mob:
    def __init__(self, hp=0): self.hp = hp
"""


@pytest.fixture
def first_difference(tmp_path, monkeypatch):
    """Of two runs, each a list of the statements of its ticks: the tick, and what differs."""

    def checks(ticks, folder):
        monkeypatch.setitem(sys.modules, "rules", module := ModuleType("rules"))
        files = ProgramFiles(folder)
        files.modules, files.is_own = {"rules": None}, lambda file: False  # not this test's frames
        variables = Variables(files, lambda name, value: False)
        exec(IMPORTS + f"FOLDER = {str(folder)!r}", vars(module))
        for source in ticks:
            exec(textwrap.dedent(source), vars(module))
            variables.note_changes(check := Check(rng_digest=0))
            yield variables, check

    def compare(recorded, replayed, *, same_program=True):
        stored = [msgspec.msgpack.encode(check) for _, check in checks(recorded, tmp_path / "a")]
        for tick, (variables, ours) in enumerate(checks(replayed, tmp_path / "b" / "c")):
            taped = msgspec.msgpack.decode(stored[tick], type=Check)
            if found := variables.differences(ours, taped, "all" if same_program else "none"):
                return tick, "; ".join(found).replace("rules.", "")
        return None

    return compare


PAIRS = [
    ("True", "False"),
    ("None", "0"),
    ("None", "Mob()"),
    ("10**13", "10**13 + 1"),
    ("10**30", "10**30 + 65_521"),
    ("1e50", "1.001e50"),
    ("1e-50", "0.0"),
    ("float('nan')", "1.0"),
    ("1j", "2j"),
    ("'3/10'", "'4/10'"),
    ("'a' * 300", "'a' * 299 + 'b'"),
    ("b'a'", "'a'"),
    ("bytearray(b'a')", "bytearray(b'b')"),
    ("Mode.A", "Mode.B"),
    ("(1, 2)", "(1, 3)"),
    ("[0] * 99 + [1]", "[0] * 100"),
    ("[(1, 'a')] * 9", "[(1, 'a')] * 8 + [(1, 'b')]"),
    ("{1, 2}", "{1, 3}"),
    ("{(0, 1): 'wall'}", "{(0, 2): 'wall'}"),
    ("collections.deque('abcdef')", "collections.deque('abcdeg')"),
    ("array.array('i', [1] * 9)", "array.array('i', [1] * 8 + [2])"),
    ("numpy.zeros((4, 4)).T", "numpy.eye(4).T"),
    ("numpy.float32(1)", "numpy.float32(2)"),
    ("pygame.Rect(0, 0, 1, 1)", "pygame.Rect(0, 0, 1, 2)"),
    ("decimal.Decimal(1)", "decimal.Decimal(2)"),
    ("fractions.Fraction(1, 3)", "fractions.Fraction(1, 4)"),
    ("datetime.date(2000, 1, 1)", "datetime.date(2000, 1, 2)"),
    ("pathlib.Path('a')", "pathlib.Path('b')"),
    ("[numpy.int64(0)] * 8", "[numpy.int64(0)] * 7 + [numpy.int64(1)]"),
    ("[numpy.float64(0)] * 8", "[numpy.float64(0)] * 7 + [numpy.float64(1)]"),
    ("[decimal.Decimal(0)] * 8", "[decimal.Decimal(0)] * 7 + [decimal.Decimal(1)]"),
    ("[Mob()]", "[Mob(), Mob()]"),
]
CROWD = "for i in range(5_000): globals()[f'v{{i}}'] = Mob({0}) if i < 99 else {0}\n"


@pytest.mark.parametrize(("one", "other"), PAIRS)
def test_a_global_of_every_plain_type_is_compared(first_difference, one, other):
    recorded = ["x = print", f"x = {one}"]
    assert first_difference(recorded, recorded) is None
    tick, what = first_difference(recorded, ["x = print", f"x = {other}"])
    assert (tick, what.split()[0]) in ((1, "x"), (1, "len(x)"))
    assert first_difference([f"x = {one}"], [f"x = {other}"])[0] == 0


def test_it_is_compared_however_many_others_there_are_and_change(first_difference):
    def run(score):
        return [CROWD.format(0) + "score = 0", CROWD.format(1) + f"score = {score}"]

    assert first_difference(run(10), run(-999), same_program=False) == (1, "score is -999, not 10")


def test_a_change_in_place_and_one_that_fails_to_come_are_found(first_difference):
    start = "loot, hp = [0] * 10, 3"
    assert first_difference([start, "", "loot[7] = 1"], [start, "", "loot[7] = 2"])[0] == 2
    found = first_difference([start, "hp = 2"], [start, ""], same_program=False)
    assert found == (1, "hp is 3, not 2")


def test_a_variable_that_goes_and_comes_back_changed_counts_in_edited_code(first_difference):
    found = first_difference(*[["x = 1", "del x", f"x = {n}"] for n in (1, 2)], same_program=False)
    assert found == (2, "x is 2, not 1")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a = b = tuple([1, 2])", "a, b = tuple([1, 2]), tuple([1, 2])"),
        ("a = b = Mob(4)", "a, b = Mob(4), Mob(4)"),
        ("a = b = [[1], [2]]", "a, b = [[1], [2]], [[1], [2]]"),
        ("a = dict(x=1, y=2)", "a = dict(y=2, x=1)"),
        ("a = [0.1 + 0.2] * 9", "a = [0.3] * 9"),
        ("c = 1", "renamed = 2"),
        *[
            (same, same)
            for same in (
                "a = FOLDER + '/art/hero.png', [f'see {FOLDER}/x'] * 5, pathlib.Path(FOLDER)",
                "a = id(mob := Mob()), hash(mob), repr(mob); b = id(mob)",
                "a = float('nan'), [float('nan')] * 5; b = float('nan')",
            )
        ],
    ],
)
def test_what_is_no_difference(first_difference, one, other):
    start = "a = b = None"
    assert first_difference([start, one, one], [start, other, other]) is None


def test_a_constant_that_was_edited_counts_only_once_it_changes(first_difference):
    assert first_difference(["x = 1", ""], ["x = 2", ""], same_program=False) is None
    assert first_difference(["x = 1", "x += 1"], ["x = 2", "x += 1"], same_program=False)[0] == 1


@pytest.mark.parametrize(
    ("setup", "turn", "what"),
    [
        ("from settings import *", "if n == 2: SCORE += 10", "tick 2: SCORE is 11, not 10"),
        (
            "x = 0\ndef show(x): pygame.display.flip()",
            "x = n // 3 * 10; show(0)",
            "x is 11, not 10",
        ),
        (
            "[x for x in 'a']\nfor x in 'a': pass\nx = 0",
            "if n == 2: x = 10; pass",
            "x is 11, not 10",
        ),
        (
            "[x for x in 'a']\ndef put(to):\n    global x; x = to\nput(0)",
            "if n == 2: y = 10; put(y); del y",
            "x is 11, not 10",
        ),
        ("x = 0", "if n == 3: x = 10; break", "tick 3: x is 11, not 10"),
    ],
)
def test_a_global_counts_if_imported_hidden_or_changed_last(tmp_path, setup, turn, what):
    (tmp_path / "settings.py").write_text("SCORE = 0")
    script, tape = write_game(tmp_path / "game.py", turn, setup, ticks=4), tmp_path / "run.tape"
    cli("run", "--headless", "--record", tape, script)
    edit(script, " 10;" if ";" in turn else " 10\n", " 11;" if ";" in turn else " 11\n")
    assert what in replay(tape, script, status=1).stderr


def test_a_constant_that_differs_is_named_where_it_is_let_pass(launch_game, tmp_path):
    turn = "if n == 2: bonus = 10\npass"
    script = write_game(tmp_path / "game.py", turn, f"token = {UNTAPED}(8).hex()")
    with launch_game(script, record=(tape := tmp_path / "run.tape"), checkpoints=False) as game:
        game.step(4)
        assert game.why("n").tick == 4
        assert refusal("diverged", game.why, "token").data["what"].startswith("token is ")
        arrival = game.rewind(1)
        assert arrival["diverged"] is None and "token differs" in arrival["notice"]
        assert "token differs" in cli("rewind").stderr
        *_, warning = [
            x for x in game.log()["entries"] if x["kind"] == "seek" and "token" in x["message"]
        ]
        assert warning["severity"] == "warning"
    assert "token differs" in replay(tape, script, status=1).stderr
    edit(script, " 10\n", " -999\n")
    assert "bonus is -999, not 10" in replay(tape, script).stderr
