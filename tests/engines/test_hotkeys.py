"""The hotkeys: in SDL's queue in this process, and pressed in a real window."""

import ctypes
import shutil
import struct
import subprocess
import textwrap

import pygame
import pytest
from support import eventually, line, need

from crafter_debug._engines.pygame.hotkeys import PygameHotkeys
from crafter_debug._engines.pygame.sdl_queue import SdlQueue
from crafter_debug._platform.patches import Patches

GAME = """
    import inspect, pygame
    pygame.init()
    screen, clock, n = pygame.display.set_mode((32, 32)), pygame.time.Clock(), 0
    seen, polled, way, fails = [], set(), "get", False
    has_focus = inspect.unwrap(pygame.key.get_focused)
    TABLES = [x for x in dir(pygame.key) if x.startswith(("get_pressed", "get_just"))]
    def take():
        if way == "get":
            return pygame.event.get()
        return [pygame.event.poll() if way == "poll" else pygame.event.wait(1)]
    pygame.display.flip()
    while True:
        n += 1  # count
        for event in take():
            if event.type == pygame.QUIT:
                raise SystemExit
            if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key != pygame.K_LCTRL:
                seen.append("-+"[event.type == pygame.KEYDOWN] + pygame.key.name(event.key))
        for table in [getattr(pygame.key, name)() for name in TABLES]:
            polled |= {key for key in range(pygame.K_F7, pygame.K_F11) if table[key]}
        assert not fails
        pygame.display.flip()
        clock.tick(200)
"""


@pytest.fixture
def presses():
    """The hotkeys that have been pressed in this process."""
    pygame.display.init()
    pygame.event.clear()
    patches, pressed = Patches(), []
    PygameHotkeys(patches, pygame, SdlQueue.of(pygame), pressed.append)
    yield pressed
    patches.undo()
    pygame.event.set_allowed(None)
    pygame.display.quit()


def strike(name, modifiers=0):
    """Down and up, as the keyboard's driver would report it."""
    scancode = getattr(pygame, f"KSCAN_{name}")
    for kind, held in ((pygame.KEYDOWN, modifiers), (pygame.KEYUP, 0)):
        event = struct.pack("I12xiiH30x", kind, scancode, 0, held)
        ctypes.CDLL(pygame.event.__file__).SDL_PushEvent(event)


def test_the_games_other_events_keep_their_order(presses):
    strike("A")
    pygame.event.post(pygame.event.Event(pygame.USEREVENT, scancode="own"))
    strike("F8", pygame.KMOD_RCTRL | pygame.KMOD_NUM)
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, scancode=66, mod=pygame.KMOD_CTRL))
    strike("F7")
    strike("F10", pygame.KMOD_LCTRL | pygame.KMOD_LALT)
    assert pygame.event.get(pygame.QUIT) == []
    assert presses == ["F8"]
    assert [x.scancode for x in pygame.event.get()] == [4, 4, "own", 66, 64, 64, 67, 67]


@pytest.mark.parametrize(
    "look",
    [
        lambda: pygame.event.get(pygame.KEYUP),
        lambda: pygame.event.get(None, False),
        lambda: pygame.event.peek(pygame.KEYDOWN),
        lambda: pygame.event.clear(),
        lambda: pygame.event.poll(),
        lambda: pygame.event.wait(1),
        lambda: pygame.event.pump(),
    ],
)
@pytest.mark.parametrize("blocked", [[], [pygame.KEYUP]])
def test_no_way_of_looking_for_events_sees_one_or_loses_it(presses, look, blocked):
    pygame.event.set_blocked(blocked)
    for _ in range(2):
        strike("F9", pygame.KMOD_LCTRL)
        if blocked:  # The driver does not report what is blocked.
            ctypes.CDLL(pygame.event.__file__).SDL_FlushEvent(pygame.KEYUP)
        assert not look()
    assert presses == ["F9", "F9"]


@pytest.fixture
def script(tmp_path, screen):
    need(shutil.which("xdotool"), "xdotool is not installed")
    (path := tmp_path / "keys.py").write_text(textwrap.dedent(GAME))
    return path


def xdotool(game, *words):
    window = str(game.get("pygame.display.get_wm_info()['window']"))
    subprocess.run(["xdotool", "windowfocus", "--sync", window], check=True)
    eventually(lambda: game.get("has_focus()"))
    subprocess.run(["xdotool", *words], check=True)


def comes_to(game, **wanted):
    eventually(lambda: wanted.items() <= game.status().items())


def has_said(game, text):
    return eventually(lambda: [x for x in game.log()["entries"] if text in x["message"]])


def test_they_pause_step_and_rewind_and_the_game_never_sees_them(launch_game, script):
    game = launch_game(script, headless=False, seed=1)
    game.step(300)
    xdotool(game, "key", "a", "ctrl+F10", "b")
    comes_to(game, tick=301, state="paused")
    for way in ("get", "poll", "wait"):
        game.exec(f"way = {way!r}")
        xdotool(game, "key", "ctrl+F9")
        comes_to(game, state="running")
        try:
            xdotool(game, "keydown", "ctrl", "keydown", "F9", "keyup", "ctrl")
            comes_to(game, state="paused")
            game.step(3)
        finally:
            subprocess.run(["xdotool", "keyup", "F9"], check=True)
    xdotool(game, "key", "c")
    eventually(lambda: game.step(get="'-c' in seen").values["'-c' in seen"])
    assert game.get("seen") == ["+a", "-a", "+b", "-b", "+c", "-c"]
    assert game.get("len(polled)") == 0

    game.seek(290)
    xdotool(game, "key", "ctrl+F10")
    comes_to(game, tick=291, state="paused")
    game.step(2)
    assert game.status()["tape"]["following"]
    xdotool(game, "key", "ctrl+F7")
    comes_to(game, generation=2, tick=93, state="paused")  # It runs at 200 ticks a second.

    xdotool(game, "key", "F9")
    eventually(lambda: game.step(get="seen").values["seen"] == ["+f9", "-f9"])


def test_they_work_at_a_line_and_at_a_crash_and_say_why_not(launch_game, script):
    game = launch_game(script, headless=False, record=False)
    stop = game.add_break(at=f"{script}:{line('count', script)}")
    game.step()
    game.remove_break(stop["id"])
    game.exec("fails = True")
    xdotool(game, "key", "ctrl+F9")
    comes_to(game, state="crashed")
    xdotool(game, "key", "ctrl+F7", "ctrl+F8", "ctrl+F10")
    assert "--no-record" in has_said(game, "Ctrl+F7: ")[0]["message"]
    assert "`mark`" in has_said(game, "Ctrl+F8: ")[0]["message"]
    has_said(game, "Ctrl+F10: The game crashed")


def test_they_can_be_left_to_the_game(launch_game, script):
    game = launch_game(script, headless=False, hotkeys=False)
    xdotool(game, "key", "ctrl+F9")
    eventually(lambda: game.step(get="seen").values["seen"] == ["+f9", "-f9"])
