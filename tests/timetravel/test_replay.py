"""Recording a run, and playing it back."""

import os
import shutil
import signal
import subprocess

import pytest
from support import (
    CLI,
    PROBE,
    ROOT,
    UNTAPED,
    WALKER,
    cli,
    edit,
    eventually,
    need,
    refusal,
    replay,
    write_game,
)

import crafter_debug as debug

STATE = ["walker.x", "walker.jumps", "luck", "age", "seen"]
EXACT = "found no difference"


@pytest.fixture
def tape(tmp_path):
    return tmp_path / "run.tape"


def record(tape, *args, **options):
    return cli("run", "--headless", "--record", tape, *args, **options)


def test_a_replay_has_the_same_state_and_pixels_on_every_tick(launch_game, tape):
    with launch_game(WALKER, record=tape) as game:
        steps = [
            game.step(7, hold=key, get=STATE, screenshot=True) for key in ("right", "a", "left")
        ]
    again = launch_game(WALKER, replay=tape)
    for step in steps:
        found = again.step(7, get=STATE, screenshot=True)
        assert (found.reason, found.values) == ("count", step.values)
        assert found.screenshot.png == step.screenshot.png
    assert steps[-1].values["walker.jumps"] == 3


def test_real_keys_in_a_window_replay_headless(launch_game, screen, tape):
    need(shutil.which("xdotool"), "xdotool is not installed")
    game = launch_game(WALKER, headless=False, paused=False, record=tape)
    window = str(game.get("pygame.display.get_wm_info()['window']"))
    subprocess.run(["xdotool", "windowfocus", "--sync", window, "keydown", "Right"], check=True)
    try:
        game.wait("walker.x > 40")
    finally:
        subprocess.run(["xdotool", "keyup", "Right"], check=True)
    game.wait("not held")
    subprocess.run(["xdotool", "key", "q"], check=True)
    eventually(lambda: not debug.instances())
    ending = refusal("closed", game.wait, "False").data["output"]
    assert ending.startswith("end ") and "['right'" in ending
    done = replay(tape, WALKER)
    assert (done.stdout.strip(), EXACT in done.stderr) == (ending, True)
    assert cli("run", "--replay", tape, WALKER).stdout.strip() == ending


@pytest.mark.parametrize(
    "loop", ["limited", "unlimited", "sleeping", "asyncio", "waiting", "parts", "menu", "spinning"]
)
def test_every_kind_of_loop_replays_from_real_time(launch_game, tape, loop):
    seen = ["turn", "beats", "dts[-20:]", "events", "polls", "chance", "str(began)"]
    with launch_game(PROBE, args=[loop], headless=False, paused=False, record=tape) as game:
        game.press("space", ticks=1 if loop == "spinning" else 8)
        game.click(3, 4)
        first = game.step(2, get=seen)
    again = launch_game(PROBE, args=[loop], replay=tape)
    assert again.step(first.tick, get=seen).values == first.values
    assert first.values["events"]
    assert tape.stat().st_size < 8_000 + 200 * first.tick + 2_000 * first.tick * (
        loop == "spinning"
    )


def test_what_comes_before_pygame_starts_is_on_the_tape(tmp_path, tape):
    game = write_game(tmp_path / "game.py", ticks=3)
    early = "import datetime, random, time\nrandom.seed(time.time_ns())\n"
    shown = "input(), random.random(), {*'abcdefgh'}, datetime.datetime.now(), time.process_time()"
    game.write_text(f"{early}print({shown}, time.strftime('%S'))\n{game.read_text()}")
    first = record(tape, game, input="Ann\n").stdout
    assert first.startswith("Ann ")
    assert (
        replay(tape, game, input="Bob\n").stdout
        == first
        != record(tape, game, input="Ann\n").stdout
    )


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    """The folder of a game and its tape."""
    folder = tmp_path_factory.mktemp("unedited")
    turn = "if n > LIMIT: x += 2\nif n > 25: screen.fill('blue')\nif n == 28: pass"
    game = write_game(folder / "game.py", turn, "LIMIT = 20\nx = 0", ticks=30)
    own = {
        "CRAFTER_DEBUG_DIR": str(folder / "instances"),
        "CRAFTER_DEBUG_TAPES": str(folder / "tapes"),
    }
    record(folder / "run.tape", game, env=os.environ | own)
    return folder


@pytest.mark.parametrize(
    ("old", "new", "tick", "what"),
    [
        ("LIMIT = 20", "LIMIT = 12", 13, "x has changed, and had not"),
        ("x += 2", "x += 3", 21, "x is 3, not 2"),
        ("'blue'", "'green'", 26, "the picture differs"),
        ("pass", "random.random()", 28, "`random` is in another state"),
        ("pass", "sys.exit(3)", 28, "exited with status 3, where it had gone on"),
        ("pass", "1 / 0", 28, "crashed with ZeroDivisionError, where it had gone on"),
        ("n != 30", "n != 40", 31, "went on, where it had exited with status 0"),
    ],
)
def test_edited_code_fails_at_the_first_tick_that_differs(unedited, tmp_path, old, new, tick, what):
    game, tape = (shutil.copy(unedited / x, tmp_path / x) for x in ("game.py", "run.tape"))
    edit(game, old, new)
    done = subprocess.run([*CLI, "run", "--headless", "--replay", tape, game], capture_output=True)
    assert done.returncode != 0
    assert f"differs from the tape at tick {tick}: ".encode() in done.stderr
    assert what.encode() in done.stderr and b"Edited since: game.py" in done.stderr


def test_an_edit_that_changes_nothing_passes(launch_game, tmp_path, tape):
    game = shutil.copy(WALKER, tmp_path / "walker.py")
    with launch_game(game, headless=False, paused=False, record=tape) as live:
        live.press("right", ticks=20)
    edit(game, "luck", "fortune")
    edit(
        game, "        dt = ", "        stamp = pygame.time.get_ticks(), time.time()\n        dt = "
    )
    edit(game, "self.jumps = 0", "self.jumps = self.unused = 0")
    assert EXACT in replay(tape, game).stderr


@pytest.mark.parametrize(
    ("setup", "turn", "tick"),
    [
        ("x = 0", f"if n >= 9: x = {UNTAPED}(16).hex()", 9),
        (f"x = int.from_bytes({UNTAPED}(4))", "pass", 0),
    ],
)
def test_chance_that_is_not_on_the_tape_is_never_passed_off(
    launch_game, tmp_path, tape, setup, turn, tick
):
    script = write_game(tmp_path / "game.py", turn, setup)
    # A checkpoint holds what was drawn before the first frame, and so gives the true past of that.
    with launch_game(script, record=tape, checkpoints=bool(tick)) as game:
        game.step(20)
        assert refusal("diverged", game.history, "x").data["tick"] == tick
        assert refusal("diverged", game.why, "x").data["tick"] == tick
        assert "not the past" in refusal("diverged", game.rewind, 2).message
        assert game.status()["tape"]["diverged"]["tick"] == tick
    assert f"at tick {tick}: x " in replay(tape, script, status=1).stderr
    again = launch_game(script, replay=tape)
    assert refusal("diverged", again.step, 20).data["tick"] == tick
    assert again.status()["stop"]["reason"] == "diverged"


def test_a_replay_that_stays_up_stops_at_the_end_and_never_changes_its_tape(launch_game, tape):
    with launch_game(WALKER, record=tape) as game:
        game.step(10)
    before = tape.read_bytes()
    with launch_game(WALKER, replay=tape, record=False) as again:
        step = again.step(50)
        assert (step.ticks, step.stop["reason"]) == (10, "tape")
        assert again.step(5, tap="a", get="seen").values == {"seen": ["a"]}
        again.rewind(12)
        again.step(tap="b")
    assert tape.read_bytes() == before


def test_looks_use_up_neither_readings_nor_random_numbers(launch_game, tape):
    greedy = "time.perf_counter() + pygame.time.get_ticks() + random.random() < 0"
    with launch_game(WALKER, headless=False, paused=False, record=tape) as game:
        game.add_break(greedy)
        game.press("right", ticks=15)
        last = game.step(get=[*STATE, "pygame.time.get_ticks()"])
    again = launch_game(WALKER, replay=tape)
    again.add_break(f"{greedy} or {greedy}")
    assert again.step(last.tick, get=list(last.values)).values == last.values


def test_edits_are_shown_and_need_consent(launch_game, tape):
    with launch_game(WALKER, record=tape) as game:
        game.step(3)
        game.set("walker.x", 90)
        refusal("not_found", game.set, "wlaker.x", 1)
        refusal("failed", game.exec, "luck += random.randrange(9) # \x1b[2J\n1 / 0")
        game.set(f"{game.find('Walker')['instances'][0]['handle']}.jumps", 7)
        last = game.step(5, get=STATE)
    shown = replay(tape, WALKER, status=1).stderr
    assert "3 edits" in shown and "tick 3: set walker.x = 90" in shown and "--allow-edits" in shown
    assert "\x1b" not in shown
    refusal("unauthorized", launch_game, WALKER, replay=tape)
    again = launch_game(WALKER, replay=tape, allow_edits=True)
    assert again.step(8, get=STATE).values == last.values
    assert last.values["walker.jumps"] == 7


def test_a_command_that_spans_frames_is_replayed_turn_by_turn(launch_game, tmp_path):
    setup = """
        import crafter_debug
        marks = []
        @crafter_debug.command
        def mark(times: int):
            for _ in range(times):
                marks.append((n, random.random()))
                yield
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), paused=False)
    game.call("mark", 6)
    game.pause()
    game.call("mark", 3)
    marks = game.step(get="marks").values["marks"]
    assert len(marks) == 9 and len({n for n, _ in marks}) > 2
    game.rewind(0)
    assert game.get("marks") == marks


@pytest.mark.pygame_ce
def test_a_game_with_its_own_session_goes_back_too(launch_game, tape):
    cave, seen = ROOT / "examples/cave.py", ["player.pos", "len(world.enemies)"]
    with launch_game(cave, headless=False, paused=False, record=tape) as game:
        game.press("right", ticks=12)
        game.pause()
        game.call("spawn", "bat", 300, 100)
        middle = game.step(7, hold="left", get=seen)
        trace = game.trace(seen, ticks=9)
        assert game.history(seen, from_tick=middle.tick + 1).values == trace.values
        assert game.why("len(world.enemies)").edit.startswith("call name='spawn'")
        assert game.why("player.pos").file.endswith("cave_world.py")
        game.rewind(9)
        assert game.get(seen) == middle.values
        assert game.trace(seen, ticks=5).values == {k: v[:5] for k, v in trace.values.items()}
        moved = game.step(16, hold="right", get=seen).values
        assert moved["player.pos"][0] > middle.values["player.pos"][0]
        game.rewind(0)
        assert game.get(seen) == moved
    assert EXACT in replay(tape, "--allow-edits", cave).stderr


def test_a_joystick_need_not_be_there_for_the_replay(launch_game, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    setup = """
        import ctypes
        sdl = ctypes.CDLL(pygame.display.__file__)
        if os.path.exists("plugged"):
            sdl.SDL_JoystickAttachVirtual(1, 2, 2, 1)
        sticks = [pygame.joystick.Joystick(i) for i in range(pygame.joystick.get_count())]
        seen = []
    """
    turn = """
        if os.path.exists("plugged"):
            sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
            sdl.SDL_JoystickSetVirtualAxis(ctypes.c_void_p(sdl.SDL_JoystickOpen(0)), 0, 3000 * n)
        seen.append((sticks[0].get_axis(0), sticks[0].get_hat(0)))
        assert isinstance(sticks[0], pygame.joystick.JoystickType)
        assert not hasattr(sticks[0], "nope")
        sticks[0].rumble(0.5, 0.5, duration=1)
    """
    (tmp_path / "plugged").touch()
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path)
    seen = game.step(6, get="seen").values["seen"]
    assert len({axis for axis, _ in seen}) > 3
    (tmp_path / "plugged").unlink()
    game.rewind(0)
    assert game.get("seen") == seen


def test_sounds_end_on_the_ticks_on_which_they_did(launch_game, tmp_path):
    setup = "sound = pygame.mixer.Sound(buffer=bytes(12_000))\nplays = []\nchannel = sound.play()"
    turn = "if not channel.get_busy(): channel = sound.play(); plays.append(n)"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), headless=False, paused=False)
    game.wait("len(plays) > 2")
    plays = game.step(get="plays").values["plays"]
    game.rewind(0)
    assert game.get("plays") == plays


def test_a_window_that_its_user_resized_has_that_size_in_a_replay(launch_game, screen, tmp_path):
    need(shutil.which("xdotool"), "xdotool is not installed")
    setup = "screen = pygame.display.set_mode((50, 40), pygame.RESIZABLE)"
    script = write_game(tmp_path / "game.py", "size = screen.get_size(); screen.fill(n)", setup)
    game = launch_game(script, headless=False, paused=False)
    window = str(game.get("pygame.display.get_wm_info()['window']"))
    subprocess.run(["xdotool", "windowsize", "--sync", window, "90", "70"], check=True)
    game.wait("n and size == (90, 70)")
    game.step(2)
    change = game.why("size")
    assert (change.old, change.new) == ([50, 40], [90, 70])


def test_a_killed_run_replays_up_to_its_last_second(tape):
    with subprocess.Popen([*CLI, "run", "--headless", "--record", tape, WALKER]) as process:
        try:
            eventually(debug.instances)
            with debug.connect() as game:
                tick = game.wait("age > 1.5")["tick"]
        finally:
            process.send_signal(signal.SIGKILL)
    replayed = replay(tape, WALKER).stderr.partition("replayed ")[2]
    assert int(replayed.split()[0]) > tick - 60


def test_a_crash_prints_its_tape_and_happens_again(tmp_path):
    game = write_game(tmp_path / "game.py", "assert random.random() > 0.1, n")
    crash = cli("run", "--headless", game, status=1).stderr
    [tape] = (tmp_path / "tapes").iterdir()
    assert f"tape is {tape}" in crash
    assert (tape.stat().st_mode & 0o777, tape.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    again = replay(tape, game, status=1).stderr
    assert again.startswith(crash.partition("crafter-debug:")[0]) and EXACT in again
    assert list(tape.parent.iterdir()) == [tape]


@pytest.mark.parametrize("ending", ["sys.exit(7)", "os._exit(7)"])
def test_a_game_that_exits_as_it_did_passes(tmp_path, tape, ending):
    game = write_game(tmp_path / "game.py", f"if n == 5: {ending}")
    record(tape, game, status=7)
    assert "replayed 5 ticks" in replay(tape, game).stderr


def test_without_a_tape_the_verbs_say_why(launch_game, start, tmp_path):
    assert (
        "--no-record" in refusal("unsupported", launch_game(WALKER, record=False).restart).message
    )
    assert not (tmp_path / "tapes").exists()
    with debug.connect(start().instance) as embedded:
        assert "crafter-debug run" in refusal("unsupported", embedded.why, "1").message
        assert embedded.status()["tape"] is None


def test_recording_keeps_no_dropped_object_alive(launch_game, tmp_path):
    setup = """
        import weakref
        class Thing: pass
        def turn():
            thing = Thing()
            alive = weakref.ref(thing)
            pygame.display.flip()
            del thing
            assert alive() is None
    """
    assert launch_game(write_game(tmp_path / "game.py", "turn()", setup)).step(6).ticks == 6


def test_what_differs_between_runs_to_no_effect_is_no_difference(launch_game, tmp_path):
    setup = """
        import threading, uuid, numpy
        class Mob:
            def __init__(self): self.id, self.x = uuid.uuid4().hex, random.random()
        mobs = {Mob() for _ in range(50)}
        generators = numpy.random.RandomState(), numpy.random.Generator(numpy.random.PCG64())
        keys = 0
    """
    turn = """
        for mob in mobs: mob.x += 1
        newest, address, luck = Mob(), hash(Mob()), sum(x.random() for x in generators)
        press = pygame.event.Event(pygame.KEYDOWN, key=1)
        (thread := threading.Thread(target=pygame.event.post, args=[press])).start(), thread.join()
        keys += len(pygame.event.get(pygame.KEYDOWN))
    """
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    seen = game.step(9, get=["newest.id", "luck", "keys"]).values
    game.seek(2)
    assert game.step(6).ticks == 6 and game.status()["tape"]["following"]
    assert game.step(get=list(seen)).values == seen


def test_a_value_that_the_checks_miss_is_compared_with_the_live_game(launch_game, tmp_path):
    turn = f"deep[50] += int.from_bytes({UNTAPED}(4))"
    game = launch_game(write_game(tmp_path / "game.py", turn, "deep = [0] * 999"))
    game.step(5)
    assert game.history("deep[49]").values == {"deep[49]": [0] * 5}
    for verb in (game.history, game.why):
        assert "in the replay, and" in refusal("diverged", verb, "deep[50]").message


def test_an_interrupted_replay_does_not_pass(tmp_path, tape):
    turn = "if n == 3 and os.environ.get('STOP'): os.kill(os.getpid(), 15)"
    game = write_game(tmp_path / "game.py", turn, ticks=9)
    record(tape, game)
    assert "unchecked" in replay(tape, game, env=os.environ | {"STOP": "1"}, status=1).stderr


def test_odd_state_does_not_trouble_the_recording(launch_game, tmp_path):
    setup = """
        class Meta(type):
            def __eq__(cls, other): raise SystemError
        class Sly:
            __slots__ = ("a", "b")
            def __getattribute__(self, name): raise SystemError
        class Plain: pass
        sly, plain, wide, nan = Sly(), Plain(), range(10**30), float("nan")
        vars(plain)[3] = [pygame.Vector2(1e300, nan), 2**99, "\\udc80"]
    """
    turn = "nan = float('nan')\nif n == 3: odd = Meta('Odd', (), {})()"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    game.step(5)
    assert game.rewind(1)["diverged"] is None


def test_an_expression_leaves_all_of_random_as_it_was(launch_game, tmp_path):
    turn = "x, own = random.gauss(0, 1), random.Random().random()"
    game = launch_game(write_game(tmp_path / "game.py", turn))
    for _ in range(2):  # `gauss` keeps a number back on every other call.
        game.step()
        game.get("random.gauss(0, 1), random.Random()")
    seen = game.step(2, get=["x", "own"]).values
    game.rewind(0)
    assert game.get(list(seen)) == seen


def test_the_names_of_the_drivers_are_on_the_tape(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", setup="driver = pygame.display.get_driver()")
    game = launch_game(script, headless=False)
    assert game.why("driver").new == "dummy"  # A replay on the side uses another.
