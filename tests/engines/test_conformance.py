"""What every engine's adapter must do. Each test runs for each engine in the registry.

An engine brings one game, `games/<package>_game.py`, with no line of ours in it. Importing it opens
a window of 101x57, and running it plays at 60 frames a second until the window is closed. It draws
`CORNERS`, and at `CENTRE` a red of `frames % 256`. It has these globals:

    frames       how many frames it has drawn
    dts          the milliseconds of each update, by the engine's own clock
    held         in how many updates polling found the right arrow down
    keys         the engine's code for each key that went down
    typed        the text that it got
    clicks       [x, y from the top, whether it was the right button] for each
    window_id()  the X11 id of its window

Most tests share a running game, and so measure from where they find it.
"""

import ctypes.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import eventually, need, need_egl, need_module, picture, python, refusal

import crafter_debug as debug
from crafter_debug._engines.registry import BY_NAME, ENGINES
from crafter_debug._plans.keys import KEYS

CORNERS = {
    (0, 0): (255, 0, 0),
    (100, 0): (0, 255, 0),
    (0, 56): (0, 0, 255),
    (100, 56): (255, 255, 0),
}
CENTRE = 50, 28
FRAME = 1000 / 60
MARKS = {"pyglet": [pytest.mark.pyglet], "raylib": [pytest.mark.raylib]}


def need_osmesa():
    need(ctypes.util.find_library("OSMesa"), "libOSMesa is not installed")


def script_of(engine):
    return Path(__file__).with_name("games") / f"{engine.package}_game.py"


def case(engine, *more):
    name, marks = "-".join([engine.package, *more]), MARKS.get(engine.package, [])
    return pytest.param((engine, *more) if more else engine, id=name, marks=marks)


def places(engine):
    """An engine that has a headless driver uses it whether or not there is a display."""
    return ["window", "no display", *([] if engine.headless_environment else ["hidden"])]


@pytest.fixture(scope="module", params=[case(x, place) for x in ENGINES for place in places(x)])
def shared_game(request, tmp_path_factory):
    (engine, place), folder = request.param, tmp_path_factory.mktemp("conformance")
    need_module(engine.package)
    if place == "no display":
        need_osmesa() if engine.package == "raylib" else need_egl()
        env = {"DISPLAY": None}
    else:
        env = {"DISPLAY": request.getfixturevalue("xvfb"), "SDL_VIDEODRIVER": "x11"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRAFTER_DEBUG_DIR", str(folder / "instances"))
        patch.setenv("CRAFTER_DEBUG_TAPES", str(folder / "tapes"))
        game = debug.launch(script_of(engine), headless=place != "window", env=env, cwd=folder)
    with game:
        assert game.status()["engine"] == engine.package
        yield game


@pytest.fixture
def game(shared_game):
    """Paused, with no input under way and nothing noted."""
    shared_game.pause()
    shared_game.step(5)
    shared_game.exec("held, dts, keys, typed, clicks = 0, [], [], '', []")
    return shared_game


def test_a_tick_is_one_presented_frame(game):
    status, frames = game.status(), game.get("frames")
    step = game.step(7, get=["frames", "len(dts)"])
    assert (step.ticks, step.values) == (7, {"frames": frames + 7, "len(dts)": 7})
    assert game.status()["tick"] == status["tick"] + 7


def test_a_paused_game_serves_requests_and_runs_no_code_until_it_is_resumed(game):
    before, served = game.get(["frames", "dts"]), game.status()["frame"]
    eventually(lambda: game.status()["frame"] > served + 3)
    assert game.get(list(before)) == before
    game.resume()
    game.wait(f"frames > {before['frames'] + 3}")
    game.pause()
    assert game.get("frames") + 1 == game.step(get="frames").values["frames"]


def test_the_picture_is_that_of_its_tick(game):
    ahead = game.get("frames") - game.status()["tick"]
    shots = [game.screenshot(), game.step(3, screenshot=True).screenshot, game.screenshot()]
    game.resume()
    shots.append(game.screenshot())
    for shot in shots:
        image = picture(shot.png)
        assert (image.mode, image.size) == ("RGB", (101, 57))
        assert {place: image.getpixel(place) for place in CORNERS} == CORNERS
        assert image.getpixel(CENTRE)[0] == (shot.tick + ahead) % 256


def test_a_held_key_is_down_on_just_its_ticks(game):
    assert game.step(20, hold="right", get="held").values["held"] == 20
    assert game.step(3, get=["held", "len(keys)"]).values == {"held": 20, "len(keys)": 1}


def test_text_and_clicks_wait_for_the_next_tick(game):
    game.type("Hi")
    game.click(10, 0, button="right")
    assert game.get("typed, clicks") == ["", []]
    game.step(3)
    assert game.get("typed, clicks") == ["Hi", [[10, 0, True]]]


def test_every_key_arrives_as_a_key_of_its_own(game):
    for key in KEYS:
        assert game.step(tap=key).ticks == 1
    assert len(set(keys := game.get("keys"))) == len(keys) == len(KEYS)


def test_a_step_is_one_nominal_frame_on_the_engines_clock(game):
    dts = game.step(120, get="dts").values["dts"]
    # A clock that counts whole milliseconds must still add up.
    assert dts == pytest.approx([FRAME] * 120, abs=1 if type(dts[0]) is int else 1e-3)
    assert sum(dts) == pytest.approx(2000, abs=1)
    assert game.step(dt=250, get="dts[-1]").values["dts[-1]"] == pytest.approx(250)


def test_a_game_has_a_tape_only_if_its_engine_declares_replay(game):
    engine = BY_NAME[game.status()["engine"]]
    if engine.replay is not None:
        assert game.status()["tape"] is not None
        return
    for verb in (game.restart, lambda: game.history("1"), lambda: game.why("1")):
        assert f"this one uses {engine.package}" in refusal("unsupported", verb).message
    assert game.step(3).ticks == 3


@pytest.mark.parametrize("engine", [case(x) for x in ENGINES if x.replay is not None])
def test_a_rewind_brings_back_the_same_input_time_and_picture(engine, launch_game, screen):
    need_module(engine.package)
    game = launch_game(script_of(engine))
    seen = ["frames", "held", "dts", "keys", "typed", "clicks"]
    game.type("Hi")
    game.click(10, 0)
    first = game.step(10, hold="right", get=seen, screenshot=True)
    game.step(5, tap="space")
    game.rewind(5)
    assert game.get(seen) == first.values
    assert game.screenshot().png == first.screenshot.png


OPEN_AND_CLOSE = """
import runpy, sys, crafter_debug
from crafter_debug._platform.patches import in_place
script, package, *names = sys.argv[1:]

def state():
    modules = [x for name, x in [*sys.modules.items()] if name.partition(".")[0] == package]
    values = [x for module in modules for x in vars(module).values()]
    owners = [*modules, *(x for x in values if issubclass(type(x), type))]
    held = {(id(x), name): (id(y), type(y)) for x in owners for name, y in vars(x).items()}
    return held, sys.meta_path[:]

for is_imported in (False, True):
    game = runpy.run_path(script) if is_imported else None
    for name in names:
        before = state()
        with crafter_debug.Session(engine=name, listen=False):
            assert state() != before and in_place()
        assert state() == before and not in_place()
"""


@pytest.mark.parametrize("engine", [case(x) for x in ENGINES])
def test_closing_a_session_undoes_every_patch(engine, screen):
    need_module(engine.package)
    python(OPEN_AND_CLOSE, script_of(engine), engine.package, *engine.names, flags=())


@pytest.mark.parametrize("engine", [case(x) for x in ENGINES])
def test_a_paused_window_keeps_real_keys_for_later_and_can_be_closed(engine, launch_game, screen):
    need(shutil.which("xdotool"), "xdotool is not installed")
    need_module(engine.package)
    game = launch_game(script_of(engine), headless=False)
    window = game.get("window_id()")
    subprocess.run(["xdotool", "windowfocus", "--sync", str(window), "key", "x"], check=True)
    frame = game.status()["frame"]
    eventually(lambda: game.status()["frame"] > frame + 3)
    assert game.get("typed") == ""
    game.step(until="typed == 'x'")
    subprocess.run([sys.executable, "-c", CLOSE_WINDOW, str(window)], check=True)
    eventually(lambda: not debug.instances())


# What a window manager sends when its user clicks the close button.
CLOSE_WINDOW = """
import ctypes, struct, sys
x11, window = ctypes.CDLL("libX11.so.6"), int(sys.argv[1])
x11.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x11.XOpenDisplay(None))
protocols, delete = (x11.XInternAtom(display, x, 0) for x in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
event = struct.pack("iLiPLLil", 33, 0, 1, display.value, window, protocols, 32, delete)
x11.XSendEvent(display, ctypes.c_ulong(window), 0, ctypes.c_long(0), event.ljust(192, b"\\0"))
x11.XSync(display, 0)
"""
