"""Game time under `run`."""

import time

import pytest
from support import PROBE, cli, cli_here, eventually, late_refusal, refusal

import crafter_debug as debug

NOW = "pygame.time.get_ticks()"


@pytest.mark.parametrize(
    ("loop", "ticks", "milliseconds"),
    [
        ("limited", 50, 1000),
        ("unlimited", 60, 1000),
        ("sleeping", 50, 1000),
        ("asyncio", 50, 1000),
        ("parts", 50, 1000),
    ],
)
def test_a_step_is_one_nominal_frame_on_every_clock(launch_game, loop, ticks, milliseconds):
    game = launch_game(PROBE, args=[loop])
    clocks = [NOW, "time.time() * 1e3", "time.monotonic_ns() / 1e6", "time.perf_counter() * 1e3"]
    clocks.append("(datetime.datetime.now() - began).total_seconds() * 1e3")
    before = game.step(9, get=[*clocks, "beats"]).values
    after = game.step(ticks, get=[*clocks, "beats"]).values
    assert [after[x] - before[x] for x in clocks] == pytest.approx([milliseconds] * 5, abs=0.01)
    assert after["beats"] - before["beats"] == 10


@pytest.mark.parametrize("headless", [True, False])
def test_a_pause_leaves_no_long_dt_and_no_burst(launch_game, headless):
    game = launch_game(PROBE, headless=headless, paused=False)
    game.wait("turn > 5")
    game.pause()
    before = game.get([NOW, "beats", "turn", "time.time()"])
    refusal("unmet", game.wait, "False", timeout=5)
    assert game.get(list(before)) == before
    game.add_break(f"turn == {before['turn'] + 2}")
    game.resume()
    eventually(lambda: game.status()["paused"])
    # In a window a loaded machine may stretch a frame, but never to the length of the pause.
    assert max(game.get("dts[-2:]")) <= (20 if headless else 2_500)
    assert game.get("beats") - before["beats"] <= (1 if headless else 25)


def test_steps_in_a_window_are_nominal_too(launch_game):
    game = launch_game(PROBE, headless=False)
    assert game.step(6, get="dts[1:]").values["dts[1:]"] == [20] * 5


def test_a_busy_wait_gets_on_while_deadlines_follow_real_time(launch_game):
    game = launch_game(PROBE, args=["spinning"])
    before = game.step(get=NOW).values[NOW]
    assert game.step(4, get=NOW).values[NOW] - before == pytest.approx(2000, abs=10)
    began = time.monotonic()
    late_refusal("unmet", game.wait, "False", timeout=0.3)
    assert time.monotonic() - began >= 0.3


def test_the_standard_library_and_other_threads_keep_real_time(launch_game):
    game = launch_game(PROBE, seed=1)
    code = """
import queue, threading
try: queue.Queue().get(timeout=0.01)
except queue.Empty: pass
class Holder: clock = time.time
seen = []
(thread := threading.Thread(target=lambda: seen.append(time.time()))).start(); thread.join()
seen + [Holder().clock()]
"""
    theirs, games = game.exec(code)["value"]
    assert theirs == pytest.approx(time.time(), abs=60) and games == 1_700_000_000


@pytest.mark.parametrize("loop", ["limited", "unlimited", "asyncio"])
@pytest.mark.parametrize("speed", [1, 0.25])
def test_a_resumed_game_is_no_faster_than_its_pace(launch_game, loop, speed):
    game = launch_game(PROBE, args=[loop])
    assert game.speed(speed) == speed
    before, began = game.step(3, get=NOW).values[NOW], time.monotonic()
    game.resume()
    game.wait(f"{NOW} >= {before + 600 * speed}")
    assert time.monotonic() - began > 0.45


def test_steps_and_full_speed_do_not_wait_for_real_time(launch_game):
    """An hour of game time, which would outlast the timeouts."""
    game = launch_game(PROBE, args=["sleeping"])
    game.set("sabotage", "time.sleep(60)")
    game.step(30, timeout=30)
    assert cli("speed", "MAX").stdout == "speed max\n"
    game.resume()
    game.wait("turn > 60", timeout=30)
    assert cli_here("speed", "0.5x").stdout == cli_here("speed").stdout == "speed 0.5x\n"
    cli_here("speed", "0", status=1)


@pytest.mark.parametrize("loop", ["limited", "unlimited"])
def test_dt_forces_a_hitch(launch_game, loop):
    game = launch_game(PROBE, args=[loop])
    before = game.step(2, get=NOW).values[NOW]
    cli_here("step", "--dt", "250ms")
    assert game.step(2, dt=5, get=NOW).values[NOW] - before == 260
    assert game.step(get="dts[2:]").values["dts[2:]"] == [
        250,
        5,
        5,
        20 if loop == "limited" else 17,
    ]


def test_a_seed_settles_every_source_of_chance(launch_game):
    def rng_digest(seed):
        game = launch_game(PROBE, seed=seed)
        game.set(
            "sabotage",
            "random.seed(); import numpy, tempfile; chance.extend([random.random(), "
            "numpy.random.rand(), numpy.random.default_rng().random(), tempfile.mktemp()])",
        )
        return game.step(get="chance").values["chance"]

    first, again, other = rng_digest(1), rng_digest(1), rng_digest(2)
    assert first[:-1] == again[:-1] and first[-1] != again[-1]
    assert [a == b for a, b in zip(first, other, strict=True)] == [False] * 3 + [True] + [False] * 4


def test_a_host_with_its_own_time_says_how_to_get_ours(live):
    with debug.connect() as game:
        for ask in (lambda: game.speed(2), lambda: game.step(dt=5), lambda: game.press("a")):
            assert "crafter-debug run" in refusal("unsupported", ask).message
        assert not game.status()["paused"]


def test_a_step_does_not_race_through_a_wait_for_a_thread_or_a_peer(launch_game):
    game = launch_game(PROBE)
    waits = """
import asyncio, socket, threading
(worker := threading.Thread(target=time.sleep, args=[0.3])).start()
while worker.is_alive(): time.sleep(0.01)
async def hear():
    ours, theirs = socket.socketpair()
    threading.Timer(0.2, theirs.send, [b"hi"]).start()
    reader, writer = await asyncio.open_connection(sock=ours)
    events.append(await asyncio.wait_for(reader.read(2), 30))
"""
    game.set("sabotage", f"exec({waits!r}, globals()); asyncio.run(hear())")
    values = game.step(get=[NOW, "events"]).values
    assert values["events"] == [b"hi"] and values[NOW] < 30_000


def test_the_clocks_can_be_copied_and_pickled(launch_game):
    code = "import copy, pickle; all = [time.time, time.sleep, pygame.time.get_ticks]\n"
    code += "copy.deepcopy(all) == pickle.loads(pickle.dumps(all)) == all"
    assert launch_game(PROBE).exec(code)["value"] is True


def test_a_program_that_has_pygame_only_for_sound_keeps_real_time(tmp_path):
    source = "import pygame, threading, time; began = time.time(); threading.Event().wait(0.1)\n"
    (tmp_path / "sound.py").write_text(source + "print(time.time() - began >= 0.1)")
    assert cli("run", "--headless", "--seed", 1, tmp_path / "sound.py").stdout == "True\n"
