"""A game under `run` finds the world as it is under `python`."""

import subprocess
import sys

import pytest
from support import GAMES, PROBE, cli, refusal, replay, write_game

OBSERVER = GAMES / "observer.py"


def under_python(*args):
    command = [sys.executable, OBSERVER, *args]
    return subprocess.check_output(command, encoding="utf-8", timeout=120)


@pytest.mark.parametrize(
    "subject", ["threads", "timers", "ticks", "clock_before_init", "stand_ins", "arguments"]
)
def test_a_game_finds_what_it_does_under_python_and_again_in_a_replay(tmp_path, subject):
    expected, tape = under_python(subject).splitlines(), tmp_path / "run.tape"
    live = cli("run", "--headless", "--record", tape, OBSERVER, subject)
    assert live.stdout.splitlines() == expected != []
    assert replay(tape, OBSERVER, subject).stdout.splitlines() == expected


def test_the_streams_are_pythons_own_and_each_line_reaches_the_timeline_once(
    launch_game, monkeypatch
):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    expected = under_python("streams")
    assert cli("run", "--headless", OBSERVER, "streams").stdout == expected
    game = launch_game(OBSERVER, args=["streams"])
    output = refusal("closed", game.step, 5).data["output"]
    assert output.splitlines() == expected.splitlines()


def test_stack_still_names_our_threads(launch_game):
    game = launch_game(PROBE)
    assert game.get("__import__('threading').active_count()") == 1
    assert game.get("len(__import__('threading').enumerate())") == 1
    assert "crafter-debug socket" in [x["name"] for x in game.stack()["threads"] if x["debugger"]]


def test_every_date_is_the_games_and_is_on_the_tape(launch_game, tmp_path):
    setup = "from datetime import UTC, date, datetime; import email.utils"
    tick = """
        now, cpu = time.time(), time.clock_gettime_ns(time.CLOCK_PROCESS_CPUTIME_ID) % 10**9
        dates = [
            time.clock_gettime(time.CLOCK_REALTIME),
            time.clock_gettime_ns(time.CLOCK_REALTIME) / 1e9,
            time.clock_gettime(time.CLOCK_MONOTONIC) - time.monotonic() + now,
            time.mktime(time.strptime(time.asctime())),
            time.mktime(time.strptime(time.ctime())),
            datetime.today().timestamp(),
            datetime.utcnow().replace(tzinfo=UTC).timestamp(),
            email.utils.parsedate_to_datetime(email.utils.formatdate()).timestamp(),
        ]
        is_today = date.today() == date.fromtimestamp(now)
        time.sleep(100_000)
    """
    game = launch_game(write_game(tmp_path / "game.py", tick, setup))
    seen = game.step(3, get=["now", "dates", "is_today", "cpu"]).values
    assert seen["dates"] == pytest.approx([seen["now"]] * 8, abs=1) and seen["is_today"]
    game.rewind(0)
    assert game.get(list(seen)) == seen


def test_a_call_that_raised_raises_again_in_a_seek(launch_game, tmp_path):
    tick = """
        try: pygame.display.update("all")
        except (TypeError, ValueError): errors += 1
        pygame.joystick.init(); pygame.joystick.get_count(); pygame.joystick.quit()
        try: pygame.joystick.get_count()
        except pygame.error: errors += 1
    """
    game = launch_game(write_game(tmp_path / "game.py", tick, "errors = 0"))
    assert game.step(6, get="errors").values["errors"] == 12
    game.rewind(0)
    assert game.get("errors") == 12


def test_another_threads_wait_for_an_event_leaves_game_time_alone(launch_game):
    code = """
import threading
before = pygame.time.get_ticks()
pygame.event.clear()
(thread := threading.Thread(target=pygame.event.wait, args=[50])).start(); thread.join()
"""
    game = launch_game(PROBE)
    game.set("sabotage", f"exec({code!r}, globals())")
    assert game.step(get="pygame.time.get_ticks() - before").values.popitem()[1] == 0


WINDOWS = """
import pygame
from pygame._sdl2.video import Renderer, Window
pygame.init()
{setup}
seen = []
while True:
    for event in pygame.event.get():
        if event.type in (pygame.KEYDOWN, pygame.TEXTINPUT, pygame.MOUSEBUTTONUP):
            seen.append(event.window is window)
        if event.type == pygame.WINDOWCLOSE and event.window is window:
            del present  # Plain pygame crashes at exit if a Renderer outlives it.
            raise SystemExit
    present()
"""


@pytest.mark.parametrize(
    "setup",
    [
        "window, present = None, pygame.display.flip\n"
        "pygame.display.set_mode((8, 8)); _ = Window()",
        "other, window = Window(), Window(size=(8, 8)); present = Renderer(window).present",
        pytest.param(
            "other, window = Window(), Window(); window.get_surface(); present = window.flip",
            marks=pytest.mark.pygame_ce,
        ),
    ],
    ids=["display", "renderer", "window"],
)
def test_input_and_quit_name_the_window_that_is_shown(launch_game, tmp_path, setup):
    (script := tmp_path / "game.py").write_text(WINDOWS.format(setup=setup))
    game = launch_game(script, record=(tape := tmp_path / "run.tape"))
    game.click(1, 1)
    assert game.step(3, tap="a", get="seen").values["seen"] == [True] * 3
    assert game.history("seen").values["seen"][-1] == [True] * 3
    game.quit()
    replay(tape, script)


@pytest.mark.pygame_ce
def test_a_tape_of_version_1_gives_the_game_what_it_got_then():
    done = replay(GAMES / "version_1.tape", GAMES / "version_1.py")
    seen, *times = done.stdout.split()
    assert seen.startswith("CBAAA(None)CBBBAAAAAAACBBBAAAAAAC")
    assert times == ["1530", "1700000001.53", "2023", "1630"]
