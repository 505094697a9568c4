"""A loop with no engine has a past, and `recorded` puts its own input on the tape."""

import collections
import dataclasses
import datetime
import decimal
import enum
import errno
import json
import pathlib
import textwrap
import time

import msgpack
import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import OFTEN, cli, edit, replay

import crafter_debug as debug
from crafter_debug._values import exact


def write_loop(path, tick, setup="", ticks=None):
    lines = [
        "import os, random, time, crafter_debug as debug",
        "n = 0",
        textwrap.dedent(setup).strip(),
        "with debug.Session():",
        f"    while n != {ticks} and not debug.quit_requested():",
        "        debug.pump(wait=0.05)",
        "        if debug.advance():",
        "            n += 1",
        textwrap.indent(textwrap.dedent(tick).strip(), " " * 12),
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_loop_with_no_engine_has_every_verb_of_the_past(launch_game, tmp_path):
    turn = "grass -= random.random(); now = time.monotonic(); sum(range(20_000))"
    script = write_loop(tmp_path / "sim.py", turn, "grass, now = 100.0, 0")
    game = launch_game(script, record=tmp_path / "sim.tape", env=OFTEN)
    live = game.trace("grass", "now", ticks=40)
    assert game.history("grass", "now").values == live.values
    assert game.get("[grass, now]", tick=12) == [live.values["grass"][11], live.values["now"][11]]
    change = game.why("grass", before=30)
    assert (change.tick, change.line) == (29, 9)
    assert game.rewind(20)["checkpoint"] >= 15
    assert game.get("[grass, now]") == [live.values["grass"][19], live.values["now"][19]]
    game.set("grass", 7.0)
    game.step(3)
    assert 4 < game.get("grass") < 7
    assert game.why("grass", before=21).edit is not None
    assert game.status()["checkpoints"]["reason"] is None
    game.quit()
    replay(tmp_path / "sim.tape", "--allow-edits", script)


def test_its_time_is_real_and_a_replay_skips_its_sleeps(launch_game, tmp_path):
    setup = "import timeit; real = timeit.Timer(lambda: time.sleep(0.01)).timeit"
    turn = """
        began = time.perf_counter()
        slept = debug.recorded("slept", lambda: real(1))
        time.sleep(0.02); took = time.perf_counter() - began
    """
    script = write_loop(tmp_path / "sim.py", turn, setup)
    game = launch_game(script, seed=1, checkpoints=False)
    game.step(3)
    took = game.get("took")
    assert game.get("slept") >= 0.01 and took >= 0.03
    edit(script, "time.sleep(0.02)", "time.sleep(3600)")
    game.seek(3)
    assert game.get("took") == took


def test_a_loop_on_another_thread_is_recorded(tmp_path):
    (script := tmp_path / "sim.py").write_text(
        textwrap.dedent("""
        import threading, time, crafter_debug as debug
        def loop():
            for _ in range(5):
                debug.pump(); debug.advance(); print(time.time_ns())
        session = debug.Session()
        threading.Thread(target=loop).start()
        """)
    )
    recorded = cli("run", "--record", tmp_path / "t", script)
    assert replay(tmp_path / "t", script).stdout == recorded.stdout != ""


def test_an_engine_may_come_after_the_loop_has_begun(launch_game, tmp_path):
    turn = """
        if n == 3: import pygame; pygame.init(); screen = pygame.display.set_mode((8, 8))
        if n >= 3: pygame.event.pump(); left = pygame.key.get_pressed()[pygame.K_LEFT]
        if n >= 3: screen.fill((n, 0, 0)); pygame.display.flip()
    """
    game = launch_game(write_loop(tmp_path / "sim.py", turn), env=OFTEN)
    game.step(6)
    game.step(6, hold="left")
    assert game.why("left").tick == 7
    game.seek(2)
    game.step(8)
    assert game.get("left") is True


def test_a_recorded_call_is_made_once_and_its_outcome_replays(launch_game, tmp_path):
    setup = """
        import socket
        seen = []
        def sense():
            with open("calls", "a") as file: file.write("x")
            with socket.socket() as probe: probe.bind(("127.0.0.1", 0))
            if n % 3 == 0: raise BlockingIOError(11, "nothing yet")
            return (os.getpid(), time.time(), {random.random()})
    """
    turn = """
        try: value = debug.recorded("sensor", sense); seen.append(repr(value)); value[2].clear()
        except BlockingIOError as error: seen.append(error.errno)
        roll = random.random()
    """
    script = write_loop(tmp_path / "sim.py", turn, setup)
    game = launch_game(script, cwd=tmp_path, record=tmp_path / "t")
    game.step(9)
    seen, roll = game.get("seen"), game.get("roll")
    assert game.get("debug.recorded('sensor', lambda: 5)") == 5
    assert game.get("[seen, roll]", tick=9) == [seen, roll] and seen[2] == 11
    game.seek(9)
    assert game.get("seen") == seen
    game.step(1)  # Live again, so it is called, and needs no consent.
    assert str(game.status()["pid"]) in game.get("seen[-1]")
    assert (tmp_path / "calls").read_text() == "x" * 9
    game.quit()
    edit(script, '"sensor"', '"other"')
    failed = replay(tmp_path / "t", script, cwd=tmp_path, status=1)
    assert "the game called recorded('other'), and the tape has no such call" in failed.stderr


def test_a_value_that_a_tape_cannot_hold_stops_the_recording_and_not_the_game(
    launch_game, tmp_path
):
    turn = "value = debug.recorded('thing', lambda: [object() if n == 3 else n])"
    game = launch_game(write_loop(tmp_path / "sim.py", turn))
    game.step(5)
    assert game.get("value") == [5]
    assert "recorded('thing') gave an instance of object" in game.status()["tape"]["stopped"]
    assert game.get("value", tick=2) == [2]
    assert (
        "lacks the end of its run"
        in replay(game.status()["tape"]["path"], tmp_path / "sim.py").stderr
    )


def test_a_question_about_the_past_changes_neither_the_game_nor_a_file(launch_game, tmp_path):
    setup = """
        bag = [1, 2, 3]
        def save():
            with open("save", "w") as file: return file.write("late")
    """
    (tmp_path / "save").write_text("precious")
    game = launch_game(write_loop(tmp_path / "sim.py", "pass", setup), cwd=tmp_path)
    game.step(3)
    assert game.get("[bag.pop(), save()]", tick=2) == [3, 4]
    assert game.history("save()").values == {"save()": [4] * 3}
    assert (game.get("bag"), (tmp_path / "save").read_text()) == ([1, 2, 3], "precious")


def test_where_nothing_records_the_function_is_only_called(host):
    marker = object()
    assert debug.recorded("x", lambda: marker) is marker
    host.session.close()
    assert debug.recorded("x", lambda: marker) is marker


def test_a_display_of_another_library_is_an_obstacle(launch_game, tmp_path, xvfb):
    setup = f"import ctypes; ctypes.CDLL('libX11.so.6').XOpenDisplay(b'{xvfb}')"
    game = launch_game(write_loop(tmp_path / "sim.py", "pass", setup))
    game.step(2)
    checkpoints = game.status()["checkpoints"]
    assert checkpoints["count"] == 0 and "uses the display" in checkpoints["reason"]
    assert game.get("n", tick=1) == 1


Point = collections.namedtuple("Point", "x y")


class Side(enum.Flag):
    LEFT, RIGHT = 1, 2


@dataclasses.dataclass(frozen=True, slots=True)
class Reading:
    at: Point
    side: Side


class LostError(OSError):
    def __init__(self, *, peer):
        super().__init__(errno.EPIPE, "lost")
        self.peer = peer


SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.binary()),
    *(st.text(st.characters()), st.dates(), st.datetimes(), st.timedeltas(), st.fractions()),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(SCALARS | st.tuples(SCALARS), inner)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_plain_data_comes_back_the_same(value):
    assert repr(exact.decode(exact.encode(value))) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        [{1}, frozenset({(2, 3)}), bytearray(b"a"), 2**200, -(2**63), 1j, "\ud800"],
        [Reading(Point(1, 2.0), Side.LEFT | Side.RIGHT), collections.deque([1], 4)],
        [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), decimal.Decimal("1.10")],
        [
            time.gmtime(0),
            pathlib.Path("a/b"),
            numpy.arange(4, dtype="i2").reshape(2, 2),
            numpy.float32(0.1),
        ],
    ],
)
def test_other_data_keeps_its_class(value):
    assert repr(exact.decode(exact.encode(value))) == repr(value)


def test_an_exception_keeps_its_class_and_its_fields():
    errors = [FileNotFoundError(2, "gone", "a.txt"), LostError(peer=[1]), KeyError("k")]
    errors.append(json.JSONDecodeError("bad", "{", 1))
    for error, again in zip(errors, exact.decode(exact.encode(errors)), strict=True):
        assert (type(again), str(again), vars(again)) == (type(error), str(error), vars(error))


def test_decoding_makes_nothing_but_data():
    data = msgpack.packb(msgpack.ExtType(0, msgpack.packb(["subprocess", "Popen", ["true"]])))
    with pytest.raises(ValueError, match=r"has not loaded a class subprocess\.Popen"):
        exact.decode(data)
    (loop := []).append(loop)
    with pytest.raises(ValueError, match="holds itself"):
        exact.encode(loop)
