"""Recording, and going back."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from measuring import HERE, Row, at_most, duration, each_of, interleaved, row

import crafter_debug as debug

FRAME = 1 / 60


def sprites(size: str, count: int, **how: object) -> debug.Client:
    return debug.launch(HERE / "sprites.py", args=[size, str(count)], **how)


@row
def recording() -> Iterator[Row]:
    """In real time, where the clock's readings take room and each frame finds the caches cold."""
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}

    def cost_of(game: debug.Client) -> float:
        game.resume()
        before = game.get("time.clock_gettime(time.CLOCK_PROCESS_CPUTIME_ID), n")
        time.sleep(2)
        after = game.get("time.clock_gettime(time.CLOCK_PROCESS_CPUTIME_ID), n")
        game.pause()
        return (after[0] - before[0]) / (after[1] - before[1])

    for size in ("800x600", "1920x1080"):
        with (
            sprites(size, 100, headless=False) as taped,
            sprites(size, 100, headless=False, record=False) as plain,
        ):
            ours, theirs = interleaved(lambda: cost_of(taped), lambda: cost_of(plain), rounds=7)
            status = taped.status()
            rate = Path(status["tape"]["path"]).stat().st_size / status["tick"] * 3600 / 1e6
        share = (ours - theirs) / FRAME
        work = f"processor time of a recorded frame, {size}, 100 sprites"
        figures = duration(ours), "`--no-record`", duration(theirs), f"+{share:.1%} of 16.7 ms"
        yield Row(work, *figures, "at most +3%", share <= 0.03)
        yield Row("its tape", f"{rate:.2f} MB a minute", "", "", "", "at most 1 MB", rate <= 1)


@row
def seeking() -> Iterator[Row]:
    def seek(ticks: int) -> tuple[float, int, float]:
        with sprites("320x240", 3, checkpoints=False) as game:
            game.step(ticks, hold="right")
            [seconds] = interleaved(each_of(1, lambda: game.seek(ticks)), rounds=5)
            memory = psutil.Process(game.status()["pid"]).memory_info().rss
            return seconds, memory, *interleaved(each_of(1, game.restart), rounds=5)

    (short, memory, restart), (long, long_memory, late_restart) = seek(3_000), seek(30_000)
    played = 3_000 * FRAME
    figures = duration(short), "playing there", f"{played:.0f} s", f"{played / short:.0f}x faster"
    yield Row(
        "`seek 3000` in a light game, with no checkpoints",
        *figures,
        "at least 30x",
        played / short >= 30,
    )
    yield at_most(10, "`seek 30000`", "`seek 3000`", [long, short])
    yield at_most(1.2, "`restart` after 30,000 ticks", "after 3,000", [late_restart, restart])
    ours, theirs = (f"{size / 2**20:.1f} MiB" for size in (long_memory, memory))
    ratio = long_memory / memory
    yield Row(
        "memory there", ours, "`seek 3000`", theirs, f"{ratio:.2f}x", "at most 1.05x", ratio <= 1.05
    )
