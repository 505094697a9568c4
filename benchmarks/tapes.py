"""Recording, and going back with no checkpoints, in a game whose tick takes about 5 ms."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from measuring import HERE, Row, at_most, duration, each_of, interleaved, row

import crafter_debug as debug

FRAME = 1 / 60
PROCESSOR_TIME = "__import__('time').clock_gettime(__import__('time').CLOCK_PROCESS_CPUTIME_ID)"


def busy(*args: object, **how: object) -> debug.Client:
    return debug.launch(HERE / "busy.py", args=[*map(str, args)], checkpoints=False, **how)


@row
def recording() -> Iterator[Row]:
    """In real time, where the clock's readings take room and each frame finds the caches cold."""
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}

    def cost_of(game: debug.Client) -> float:
        game.resume()
        before = game.get(f"{PROCESSOR_TIME}, n")
        time.sleep(0.5)
        after = game.get(f"{PROCESSOR_TIME}, n")
        game.pause()
        return (after[0] - before[0]) / (after[1] - before[1])

    for size in ((1280, 720), (1920, 1080)):
        with (
            busy(650, *size, headless=False) as taped,
            busy(650, *size, headless=False, record=False) as plain,
        ):
            ours, theirs = interleaved(lambda: cost_of(taped), lambda: cost_of(plain), rounds=25)
            status = taped.status()
            rate = Path(status["tape"]["path"]).stat().st_size / status["tick"] * 3600 / 1e6
        share = (ours - theirs) / FRAME
        work = f"processor time of a recorded frame at {size[0]}x{size[1]}"
        figures = duration(ours), "`--no-record`", duration(theirs), f"{share:+.1%} of 16.7 ms"
        yield Row(work, *figures, "at most +3%", share <= 0.03)
        yield Row("its tape", f"{rate:.2f} MB a minute", "", "", "", "at most 1 MB", rate <= 1)


@row
def frame_rate_when_recorded() -> Iterator[Row]:
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}

    def rate_of(game: debug.Client) -> float:
        game.resume()
        tick, began = game.status()["tick"], time.perf_counter()
        time.sleep(2)
        rate = (game.status()["tick"] - tick) / (time.perf_counter() - began)
        game.pause()
        return rate

    with busy(headless=False) as taped, busy(headless=False, record=False) as plain:
        ours, theirs = interleaved(lambda: rate_of(taped), lambda: rate_of(plain), rounds=5)
    figures = f"{ours:.1f} fps", "`--no-record`", f"{theirs:.1f} fps", f"{ours / theirs:.0%}"
    yield Row("frame rate of a recorded game", *figures, "at least 98%", ours >= 0.98 * theirs)


@row
def seeking() -> Iterator[Row]:
    with busy() as taped, busy(record=False) as plain:
        taped.step(600, hold="right")
        seek, step = each_of(1, lambda: taped.seek(600)), each_of(1, lambda: plain.step(600))
        times = interleaved(seek, step, rounds=5)
    work, baseline = "`seek 600` with no checkpoints", "600 ticks at full speed, `--no-record`"
    yield at_most(1.5, work, baseline, times)


@row
def seeking_far() -> Iterator[Row]:
    """In a game that does next to nothing, so that whatever grows with the tape shows."""

    def seek(ticks: int) -> tuple[float, int, float]:
        with debug.launch(HERE / "empty.py", checkpoints=False) as game:
            game.step(ticks, hold="right")
            [seconds] = interleaved(each_of(1, lambda: game.seek(ticks)), rounds=5)
            memory = psutil.Process(game.status()["pid"]).memory_info().rss
            return seconds, memory, *interleaved(each_of(1, game.restart), rounds=5)

    (short, memory, restart), (long, long_memory, late_restart) = seek(3_000), seek(30_000)
    yield at_most(10, "`seek 30000` in an empty game", "`seek 3000`", [long, short])
    ours, theirs = (f"{size / 2**20:.1f} MiB" for size in (long_memory, memory))
    ratio = long_memory / memory
    yield Row(
        "memory there", ours, "`seek 3000`", theirs, f"{ratio:.2f}x", "at most 1.05x", ratio <= 1.05
    )
    yield at_most(1.2, "`restart` after 30,000 ticks", "after 3,000", [late_restart, restart])


@row
def recording_with_no_engine() -> Iterator[Row]:
    script = HERE.parent / "examples/orbits.py"
    with debug.launch(script) as taped, debug.launch(script, record=False) as plain:
        steps = (each_of(1, lambda game=game: game.step(2_000)) for game in (taped, plain))
        ours, theirs = (seconds / 2_000 for seconds in interleaved(*steps, rounds=7))
    figures = duration(ours), "`--no-record`", duration(theirs), f"+{duration(ours - theirs)}"
    work = "a recorded tick of `examples/orbits.py`, which has no engine"
    yield Row(work, *figures, "at most +200 µs", ours - theirs <= 200e-6)


@row
def recorded_sets() -> Iterator[Row]:
    def look_up(game: debug.Client) -> float:
        began = time.perf_counter()
        game.get("sum(sum(map(school.spritedict.__contains__, fish)) for _ in range(300))")
        return (time.perf_counter() - began) / (300 * 650)

    with busy() as taped, busy(record=False) as plain:
        for game in (taped, plain):
            game.exec("fish = [*school]")
        ours, theirs = interleaved(lambda: look_up(taped), lambda: look_up(plain))
    figures = duration(ours), "`--no-record`", duration(theirs), f"+{duration(ours - theirs)}"
    work = "looking up one of a recorded game's objects in a set or dict"
    yield Row(work, *figures, "at most +1 µs", ours - theirs <= 1e-6)
