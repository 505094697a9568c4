"""After a rewind from a checkpoint, the game plays on with a window, keys, a mouse and sound."""

import subprocess

import pytest
from PIL import ImageGrab
from support import OFTEN, eventually, write_game

SETUP = """
    screen = pygame.display.set_mode((200, 100), {flags})
    pygame.mixer.Sound(buffer=b"\\x00\\x40" * 4410).play(-1)
    keys = clicks = 0
"""
TURN = """
    for event in pygame.event.get():
        keys += event.type == pygame.KEYDOWN
        clicks += event.type == pygame.MOUSEBUTTONDOWN
    screen.fill((n % 256, 50 * keys, 50 * clicks))
"""


@pytest.mark.parametrize("flags", ["0", "pygame.SCALED | pygame.RESIZABLE"])
def test_it_has_all_its_devices(launch_game, screen, xvfb, tmp_path, flags):
    script, heard = (
        write_game(tmp_path / "game.py", TURN, SETUP.format(flags=flags)),
        tmp_path / "pcm",
    )
    env = OFTEN | {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(heard)}
    game = launch_game(script, headless=False, env=env | {"SDL_VIDEO_WINDOW_POS": "0,0"})
    game.step(20)
    assert game.rewind(7)["checkpoint"] == 10

    def shown():
        return ImageGrab.grab(xdisplay=xvfb).getpixel((50, 50))

    eventually(lambda: shown() == (13, 0, 0))
    heard.write_bytes(b"")
    eventually(lambda: b"\x00\x40" * 100 in heard.read_bytes())
    game.resume()
    subprocess.run(["xdotool", "mousemove", "40", "40", "mousemove", "50", "50"], check=True)
    eventually(lambda: game.status()["tick"] > 25)
    subprocess.run(["xdotool", "key", "a", "click", "1"], check=True)
    eventually(lambda: shown()[1:] == (50, 50))
    game.pause()
    assert game.rewind(1)["checkpoint"] is not None
    game.exec("screen = pygame.display.set_mode((100, 100)); keys = 3")
    game.step()
    eventually(lambda: shown()[1] == 150)


def test_a_joystick_is_opened_again(launch_game, tmp_path):
    """SDL's virtual one stands in for the device. It is plugged in wherever joysticks start."""
    setup = """
        import ctypes
        sdl, start = ctypes.CDLL(pygame.joystick.__file__), pygame.joystick.init
        sdl.SDL_JoystickFromInstanceID.restype = ctypes.c_void_p
        def plug_in():
            start(); sdl.SDL_JoystickAttachVirtual(0, 2, 2, 0)
        def press():
            device = sdl.SDL_JoystickFromInstanceID(sdl.SDL_JoystickGetDeviceInstanceID(0))
            sdl.SDL_JoystickSetVirtualButton(ctypes.c_void_p(device), 1, 1)
        pygame.joystick.init = plug_in
        plug_in()
        stick = pygame.joystick.Joystick(0)
    """
    script = write_game(tmp_path / "game.py", "down = stick.get_button(1)", setup)
    game = launch_game(script, env=OFTEN | {"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1"})
    game.step(9)
    assert (game.rewind(2)["checkpoint"], game.get("down")) == (5, 0)
    game.exec("press()")
    assert game.step(2, get="down").values == {"down": 1}
