"""Time travel's logic, with a small game on a fake engine in the test's own process."""

import contextlib
import itertools
import random
import sys
from types import ModuleType

import pytest
from support import Local, result

import crafter_debug as debug
from crafter_debug._core.loop.tape_hooks import MISSING
from crafter_debug._timetravel.game_tape import GameTape, TapeListener
from crafter_debug._timetravel.program_files import ProgramFiles
from crafter_debug._timetravel.recorder import Recorder
from crafter_debug._timetravel.replayer import Replayer
from crafter_debug._timetravel.tape.reader import TapeReader
from crafter_debug._timetravel.tape.records import VERSION, Start

GAME = """
import random
x = luck = 0

def update(engine):
    global x, luck
    x += engine.read_stick()
    luck = random.randrange(1000)
    engine.pixels = x
"""
START = Start("1", 0, "3", "game.py", [])


class FakeEngine:
    """An adapter and its `Recording`. Its one input is a stick, and its picture is a number."""

    version = "fake 1.0"

    def __init__(self, tape, stick):
        self._tape, self._stick = tape, iter(stick)
        self.pixels = self.tint = 0

    def read_stick(self):
        return self._tape.read("stick", lambda: next(self._stick))

    def fingerprint(self, tick):
        return 0, self.pixels + self.tint

    def is_constant(self, name, value):
        return False

    def begin_frame(self):
        pass


class Run(TapeListener):
    """One run of the game, and all that its tape has told a listener."""

    def __init__(self, session, path, source, replayed, stick, loop):
        self.path, self.heard, self.states = path, [], []
        self._loop, self._host, self._driver = loop, Local(session), session._runtime.driver
        reader = replayed and TapeReader(replayed.path)
        replayer = reader and Replayer(reader, reader.summarize())
        files = ProgramFiles(path.parent, lambda *loaded: self.tape.note_source(*loaded))
        # Neither pytest's globals nor this file's variables are the game's.
        files.modules.clear()
        files.is_own = lambda file: file.endswith("small_game.py")
        self.tape = GameTape(session._core, files, replayer, self._driver, lambda lines: None)
        self.tape.add_listener(self)
        self.tape.recorder.writer.add(START)
        self.tape.recorder.writer.begin(path, None)
        session._core.use_tape(self.tape)
        self.engine = FakeEngine(self.tape, stick)
        if loop == "frame hook":
            session._core.gate.expect_hook()
            self.tape.begin(self.engine)
        (file := path.with_name("small_game.py")).write_text(source)
        self.game = sys.modules["small_game"] = ModuleType("small_game")
        exec(compile(files.load("small_game", str(file)), file, "exec"), vars(self.game))
        session.expose(game=self.game, random=random)
        random.seed(1)

    def play(self, ticks):
        for _ in range(ticks):
            if self._loop == "frame hook":
                self._driver.present(self.engine, lambda: None)
            else:
                debug.pump()
                assert debug.advance()
            self.game.update(self.engine)
            self.states.append((self.game.x, self.game.luck))

    def ask(self, op, **params):
        """It is served at the sync point before the next tick, which is played too."""
        reply = self._host.send(op, **params)
        self.play(1)
        return result(reply)

    def end(self, ending, detail=""):
        self.tape.check_at_end()
        self.tape.finish(ending, detail)

    def diverged(self, divergence):
        self.heard.append(divergence)

    def mutated(self, text):
        self.heard.append(text)

    def ran_out(self):
        self.heard.append("ran out")

    def aborted(self, cause):
        self.heard.append(cause)

    def branched(self, cause, *, to_end):
        self.heard.append(f"branched: {cause}")
        return "A new branch."


@pytest.fixture(params=["frame hook", "own loop and no engine"])
def loop(request):
    return request.param


@pytest.fixture
def run(tmp_path, loop):
    numbers, state = itertools.count(), random.getstate()

    @contextlib.contextmanager
    def run(replayed=None, *, source=GAME, stick=()):
        """With no `stick`, reading the live one raises."""
        path = tmp_path / f"{next(numbers)}.tape"
        with debug.Session("test", listen=False) as session:
            made = Run(session, path, source, replayed, stick, loop)
            with contextlib.closing(made.tape.recorder.writer):
                yield made
                made.end("exit", "0")

    yield run
    sys.modules.pop("small_game", None)
    random.setstate(state)


@pytest.fixture
def recorded(run):
    with run(stick=[1, 1, 0, 5, -2]) as recorded:
        recorded.play(5)
    return recorded


def test_a_replay_gets_its_input_from_the_tape(run, recorded):
    with run(recorded) as replay:
        replay.play(5)
    assert [x for x, _ in replay.states] == [1, 2, 2, 7, 5]
    assert (replay.states, replay.heard) == (recorded.states, [])


def test_a_replay_records_the_same_tape_again(run, recorded):
    with run(recorded) as replay:
        replay.play(5)
    assert list(TapeReader(replay.path)) == list(TapeReader(recorded.path))


def test_edited_code_diverges_once_at_the_first_tick_that_differs(run, recorded):
    edited = GAME.replace("engine.read_stick()", "min(engine.read_stick(), 3)")
    with run(recorded, source=edited) as replay:
        replay.play(5)
    [(tick, what)] = replay.heard
    assert (tick, replay.tape.changed_modules) == (4, ["small_game"])
    assert "small_game.x" in what


def test_an_extra_random_number_is_a_divergence(run, recorded):
    with run(recorded) as replay:
        replay.play(2)
        random.random()
        replay.play(3)
    assert replay.heard == [(2, "`random` is in another state")]


@pytest.mark.parametrize("loop", ["frame hook"])
def test_another_picture_is_a_divergence(run, recorded):
    with run(recorded) as replay:
        replay.play(3)
        replay.engine.tint = 1
        replay.play(2)
    assert replay.heard == [(3, "the picture differs")]


def test_another_ending_is_a_divergence(run, recorded):
    with run(recorded) as replay:
        replay.play(5)
        replay.end("crash", "KeyError")
    assert replay.heard == [
        (5, "the game crashed with KeyError, where it had exited with status 0")
    ]


def test_going_on_past_the_exit_is_a_divergence(run, recorded):
    with run(recorded, stick=[0]) as replay:
        replay.play(6)
    assert replay.heard == [(5, "the game went on, where it had exited with status 0"), "ran out"]


def test_an_evaluation_leaves_no_trace(run, recorded):
    with run(recorded) as replay:
        replay.play(2)
        assert 0 <= replay.ask("get", expr="random.random()") < 1
        replay.play(2)
    assert (replay.states, replay.heard) == (recorded.states, [])


def test_a_mutation_is_made_again_with_its_random_numbers(run):
    with run(stick=[1] * 4) as recorded:
        recorded.play(2)
        recorded.ask("exec", code="game.x = random.randrange(100, 999)")
        recorded.play(1)
    with run(recorded) as replay:
        replay.play(4)
    assert replay.states == recorded.states and replay.game.x > 100
    assert replay.heard == ["exec game.x = random.randrange(100, 999)"]


def test_a_mutation_during_a_replay_begins_a_branch_that_replays_too(run, recorded):
    with run(recorded, stick=[10, 10]) as branch:
        branch.play(2)
        assert branch.ask("set", target="game.x", value=50)["notice"] == "A new branch."
        branch.play(1)
    assert [x for x, _ in branch.states] == [1, 2, 60, 70]
    assert branch.heard == ["branched: set game.x = 50"] and not branch.tape.replaying
    with run(branch) as replay:
        replay.play(4)
    assert (replay.states, replay.tape.divergence) == (branch.states, None)


def test_where_the_tape_runs_out_the_game_goes_on_live(run):
    with run(stick=[1, 2, 3]) as recorded:
        recorded.play(3)
        recorded.end("cut")
    with run(recorded, stick=[100]) as replay:
        replay.play(3)
        assert replay.tape.replaying
        replay.play(1)
    assert (replay.game.x, replay.heard) == (106, ["ran out"])


def test_a_value_that_a_tape_cannot_hold_ends_the_recording_and_not_the_game(run):
    with run(stick=[1, 2, 3]) as recorded:
        recorded.play(1)
        recorded.tape.read("odd", object)
        recorded.play(2)
    [cause] = recorded.heard
    assert "a tape cannot hold" in cause and recorded.game.x == 6


def test_a_recorder_and_a_replayer_need_no_session(tmp_path):
    recorder = Recorder(VERSION, lambda: 1, pytest.fail)
    recorder.writer.add(START)
    recorder.writer.begin(tmp_path / "run.tape", None)
    for value in (1, 1, True, "a"):
        recorder.note("source", value)
    recorder.seal(1, 16, None)
    assert recorder.finish("cut", "", None) and not recorder.finish("exit", "0", None)
    recorder.writer.close()
    replayer = Replayer(reader := TapeReader(tmp_path / "run.tape"), reader.summarize())
    assert repr([replayer.take("source") for _ in range(4)]) == "[1, 1, True, 'a']"
    assert replayer.take("source") is MISSING and not replayer.has_run_out()
    replayer.next_segment()
    assert replayer.has_run_out()
