"""What raylib needs beyond `test_conformance.py`: input that C reads, and files that C writes."""

import ctypes.util
import importlib.util
import os
import re
import shutil
import subprocess
import wave
from pathlib import Path

import pytest
from support import GAMES, cli, eventually, line, need, need_module, picture, refusal, replay

import crafter_debug as debug
from crafter_debug._engines.registry import C_FILE_FUNCTIONS

pytestmark = pytest.mark.raylib

WORLD = GAMES / "raylib_world.py"
FILES = {"score.txt": b"1", "first.txt": b"first", "junk.txt": b"junk"}
LISTING = ["saves/new.txt", "saves/old", "saves/red.png"]
SAVED = [0, True, 0, 0, 0, 0, 0, True, True, False, False, LISTING, "11", 120]
# This machine has no gamepad. raylib finds these before GLFW's own.
GAMEPAD = """
int glfwJoystickPresent(int pad) { return pad == 0; }
const char *glfwGetJoystickName(int pad) { return "Pad"; }
struct state { unsigned char buttons[15]; float axes[6]; };
int glfwGetGamepadState(int pad, struct state *state) { state->axes[0] = 0.9f; return 1; }
"""
# What GLFW does when a file manager drops a file, which no tool here can imitate.
DROP = """
import ctypes
library = ctypes.CDLL(raylib._raylib_cffi.__file__)
library.glfwGetCurrentContext.restype = ctypes.c_void_p
window = ctypes.c_void_p(library.glfwGetCurrentContext())
library._glfwInputDrop(window, 1, (ctypes.c_char_p * 1)(b"/levels/cave.txt"))
"""


@pytest.fixture(autouse=True)
def _raylib():
    need_module("raylib")
    need(ctypes.util.find_library("OSMesa"), "libOSMesa is not installed")


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "home").mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


def files_in(folder):
    return {
        str(x.relative_to(folder)): x.is_file() and (x.read_bytes(), x.stat().st_mtime_ns)
        for x in folder.rglob("*")
    }


def without_a_display():
    return {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}


def test_real_input_replays_on_a_machine_with_no_display_and_no_gamepad(screen, tmp_path, home):
    need(shutil.which("xdotool") and shutil.which("cc"), "xdotool or cc is not installed")
    pad, tape = tmp_path / "pad.so", tmp_path / "real.tape"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", pad], input=GAMEPAD.encode(), check=True)
    env = {"LD_PRELOAD": str(pad)}
    with debug.launch(WORLD, headless=False, record=tape, cwd=home, env=env) as game:
        window = game.get("ffi.cast('unsigned long *', get_window_handle())[0]")

        def play(keys, until):
            subprocess.run(["xdotool", *keys.format(window).split()], check=True)
            game.step(until=until)

        # The key goes down and up while the game is paused, and is pressed all the same.
        play("windowfocus --sync {} key space", "ball.x > 0")
        play("mousemove --window {} 10 10 click 1", "is_checked[0] and taps == 1")
        play("click 4", "wheel == 1")
        play("windowsize {} 140 90", "sizes == [[140, 90]]")
        game.get(f"exec({DROP!r}, dict(raylib=raylib))")
        game.step(until="dropped == ['/levels/cave.txt']")
        game.get("raylib.glfwSetClipboardString(ffi.NULL, b'hello')")
        play("key F3", "copied == 'hello'")
        assert game.get("camera.position.x") > 0 and game.get("get_gamepad_name(0)") == "Pad"

        tick = game.status()["tick"]
        subprocess.run(["xdotool", "key", "ctrl+F10"], check=True)
        eventually(lambda: game.status()["tick"] == tick + 1)
        game.step(until="not is_key_down(KEY_LEFT_CONTROL)")
        assert game.get("KEY_LEFT_CONTROL in keys, KEY_F10 in keys") == [True, False]
        assert "OpenGL" in str(game.status()["checkpoints"])

        # Nothing can give raygui the clipboard that it had, so the replay must stop here.
        play("keydown ctrl keydown v", "ffi.string(name).endswith(b'hello')")
        subprocess.run(["xdotool", "keyup", "v", "keyup", "ctrl"], check=True)
        pasted = game.status()["tick"]
        game.quit()
    said = replay(tape, WORLD, cwd=home, env=without_a_display(), status=1).stderr
    assert f"at tick {pasted}: a text box of raygui's pastes from a clipboard" in said


def test_going_back_changes_no_file_and_gives_the_same_game(launch_game, screen, home):
    game = launch_game(WORLD, cwd=home)
    game.step(2, hold="w")
    game.get("get_random_value(0, 9)")  # It must not use up one of the game's numbers.
    game.step(2, tap=["space", "f2", "f12"])
    seen = ["saves", "camera", "ball", "everything", "get_frame_time()", "get_fps()", "get_time()"]
    first = game.step(2, get=seen, screenshot=True)
    assert first.values["saves"] == [SAVED]
    assert first.values["camera"]["position"] == {"x": 0, "y": 2, "z": pytest.approx(3.784)}
    assert [*first.values.values()][-3:] == pytest.approx([0.02, 50, 0.12])
    before = files_in(home)
    assert {"b/b.txt", "second.txt", "x.h", "screenshot000.png"} < before.keys()
    assert before.keys().isdisjoint({"copies/a.txt", "first.txt", "junk.txt"})

    change = game.why("ball")
    assert (change.tick, change.line) == (3, line("moved", WORLD))
    assert (change.old, change.new) == ({"x": 0, "y": 0}, first.values["ball"])

    game.seek(1)
    again = game.step(5, get=seen, screenshot=True)
    assert (again.values, again.screenshot.png) == (first.values, first.screenshot.png)
    game.exec("set_window_size(60, 90)")
    game.step(2)
    saved = game.step(2, tap="f2", get="saves[1][-3:]")
    assert saved.values == {"saves[1][-3:]": [LISTING, "1111", 60]}
    assert picture(game.screenshot(tick=9).png).getpixel((25, 0)) == (0, 121, 241)
    with pytest.raises(debug.DebugError, match="--allow-side-effects"):
        game.exec("open_url('about:blank')")
    assert files_in(home) == before


OWN_LOOP = """
import random, crafter_debug as debug, pyray as ray
ray.set_trace_log_level(ray.LOG_ERROR)
ray.init_window(32, 32, "own")
ray.set_target_fps(60)
first, presses, frames, is_gated = ray.get_random_value(0, 2**30), [], 0, True
with debug.Session(engine="raylib"):
    while is_gated:
        debug.pump()
        if debug.advance():
            presses.append(ray.is_key_pressed(ray.KEY_A))
        ray.begin_drawing()
        ray.clear_background((len(presses), 0, 0, 255))
        ray.end_drawing()
ray.enable_event_waiting()
while not ray.window_should_close():
    frames += 1
    ray.begin_drawing()
    ray.end_drawing()
"""


SOUNDS = """
ray.init_audio_device()
ray.set_master_volume(0.5)
sound, music = ray.load_sound(beep), ray.load_music_stream(beep)
ray.set_sound_pitch(sound, 2)
ray.play_sound(sound)
ray.play_music_stream(music)
"""
# The first number after the first seed that `--seed 7` gives out.
SEEDED = """[
    ray.set_random_seed(random.Random(random.Random("seeds 7").getrandbits(64)).getrandbits(32)),
    raylib.GetRandomValue.__wrapped__(0, 2**30),
][1]"""


def test_own_loop_sound_waiting_for_events_and_physac(launch_game, tmp_path):
    need(ctypes.util.find_library("asound"), "libasound is not installed")
    (script := tmp_path / "own.py").write_text(OWN_LOOP)
    (card := tmp_path / "alsa.conf").write_text("pcm.default { type null }")
    with wave.open(str(beep := tmp_path / "beep.wav"), "wb") as file:
        file.setparams((1, 1, 8_000, 0, "NONE", ""))
        file.writeframes(bytes(8_000))
    env = {"DISPLAY": None, "ALSA_CONFIG_PATH": str(card), "PULSE_SERVER": f"unix:{tmp_path}/none"}
    game = launch_game(script, seed=7, env=env)
    first = game.get("first")
    game.step(2)
    presses = [False, False, True, False]
    assert game.step(2, tap="a", get="presses").values["presses"] == presses
    game.rewind(3)
    assert picture(game.screenshot().png).getpixel((0, 0))[0] == 1
    assert game.step(2, get="presses").values["presses"] == presses[:3]
    assert picture(game.screenshot().png).getpixel((0, 0))[0] == 3
    game.exec("is_gated = False")
    game.step(until="frames == 1")

    game.exec(f"beep = {str(beep)!r}" + SOUNDS)
    volumes = "ray.get_master_volume(), raylib.GetMasterVolume.__wrapped__()"
    assert game.get(volumes) == [0.5, 0]
    heard = ["ray.is_sound_playing(sound)", "ray.get_music_time_played(music)"]
    assert [*game.step(27, get=heard).values.values()] == [True, pytest.approx(0.45, abs=0.02)]
    assert [*game.step(45, get=heard).values.values()] == [False, pytest.approx(0.2, abs=0.02)]
    game.exec("ray.close_audio_device()")

    assert game.step(20, get="frames").values["frames"] == 1
    assert game.step(tap="a", get="frames").values["frames"] == 2
    assert first == game.get(SEEDED)
    game.exec("ray.init_physics()")
    assert "physac" in refusal("bad_request", game.seek, game.status()["tick"] + 5).message


def test_a_window_that_cannot_open_says_what_to_do(tmp_path):
    (script := tmp_path / "own.py").write_text(OWN_LOOP)
    for version in (6, 8):  # GLFW finds these first, and they have none of OSMesa's functions.
        (tmp_path / f"libOSMesa.so.{version}").symlink_to(
            importlib.util.find_spec("_cffi_backend").origin
        )
    env = without_a_display() | {"LD_LIBRARY_PATH": str(tmp_path)}
    said = cli("run", "--headless", "--no-record", script, env=env, status=1).stderr
    assert "apt install libosmesa6" in said and "xvfb-run" in said


def test_every_function_that_takes_a_path_is_followed():
    """A patch skips a name that is not there, and a new function could write unseen."""
    stubs = Path(importlib.util.find_spec("raylib").origin).with_suffix(".pyi").read_text()
    takes_path = re.compile(r"(?i)(file(re)?name|path)$")
    found = {}
    for name, parameters in re.findall(r"^def (\w+)\((.*)\) ->", stubs, re.MULTILINE):
        names = re.findall(r"(\w+):", parameters)
        if at := [at for at, x in enumerate(names) if takes_path.search(x)]:
            found[name] = at
    declared = C_FILE_FUNCTIONS["raylib"]
    assert {k: [at for at, x in enumerate(v) if x] for k, v in declared.items()}.items() <= (
        found.items()
    )
    in_python = "TakeScreenshot MakeDirectory LoadDirectoryFiles LoadDirectoryFilesEx"
    in_python += " GetDirectoryFileCount GetDirectoryFileCountEx"
    only_text = "IsFileExtension IsFileHidden IsFileNameValid IsPathAbsolute GetFileExtension"
    only_text += " GetFileName GetFileNameWithoutExt GetDirectoryPath GetPrevDirectoryPath"
    assert found.keys() - declared.keys() == {*in_python.split(), *only_text.split()}
