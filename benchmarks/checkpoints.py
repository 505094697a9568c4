"""Going back from checkpoints, in a game whose tick takes about 5 ms."""

from __future__ import annotations

import contextlib
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator

import psutil
from measuring import HERE, Row, duration, interleaved, row

import crafter_debug as debug

MINUTE = 3_600  # ticks
BUDGET = 512 * 2**20


def busy(**how: object) -> debug.Client:
    return debug.launch(HERE / "busy.py", seed=1, **how)


def timed(work: Callable[..., object], *args: object, **named: object) -> float:
    began = time.perf_counter()
    work(*args, **named)
    return time.perf_counter() - began


def within(limit: float, work: str, seconds: list[float], baseline: str, theirs: float) -> Row:
    middle = statistics.median(seconds)
    measured = f"{duration(middle)}; at worst {duration(max(seconds))}"
    ratio = f"{middle / theirs:.3g}x"
    return Row(
        work,
        measured,
        baseline,
        duration(theirs),
        ratio,
        f"at most {duration(limit)}",
        max(seconds) <= limit,
    )


def memory_of(game: debug.Client) -> Row:
    """Of a game that has not gone back, so that all its checkpoints are its children."""
    status = game.status()
    everyone = psutil.Process(status["pid"]).children(recursive=True)
    used = 0
    for process in everyone:
        with contextlib.suppress(psutil.Error):  # It has just been thinned out.
            used += process.memory_full_info().pss * (process.name() == "crafter-copy")
    count = status["checkpoints"]["count"]
    work = f"memory (PSS) of the {count} checkpoints at tick {status['tick']:,}"
    figures = f"{used >> 20} MiB", "the budget", f"{BUDGET >> 20} MiB", f"{used / BUDGET:.2f}x"
    return Row(work, *figures, "at most 1x", used <= BUDGET)


@row
def going_back() -> Iterator[Row]:
    chance, played = random.Random(1), 0.0
    with busy() as game:
        for minutes in (1, 10):
            played += timed(game.step, minutes * MINUTE - game.status()["tick"])
            after, whole = f"after {minutes} min", ("replaying from the start", played)
            # `waves` last changed five seconds ago. Each has its own text, so that none is cached.
            asked = [timed(game.why, f"waves + {extra}") for extra in range(3)]
            yield within(2, f"`why`, changed 5 s ago, {after}", asked, *whole)
            ticks = [-chance.randrange(start, start + 120) for start in range(1, 600, 120)]
            asked = [timed(game.get, "n", tick=tick) for tick in ticks]
            yield within(1, f"`get --tick` in the last 10 s, {after}", asked, *whole)
            if minutes == 10:
                asked = [
                    timed(game.get, "n", tick=ticks[-1] + x) for x in (1, 2, 3, -1, -2, -3, -4)
                ]
                yield within(
                    0.05,
                    "the tick next to one just visited",
                    asked,
                    "that visit",
                    timed(game.get, "n", tick=-333),
                )
                asked = [timed(game.get, "n", tick=chance.randrange(10 * MINUTE)) for _ in range(9)]
                yield within(played / 40, "any tick of those 10 min", asked, *whole)
            asked = [timed(game.rewind, 60) for _ in range(5)]
            yield within(1, f"`rewind 60`, {after}", asked, *whole)


@row
def cost_of_checkpoints() -> Iterator[Row]:
    def processor_time(game: debug.Client) -> float:
        """Of a frame at 60 Hz."""
        process, first = psutil.Process(game.status()["pid"]), game.status()["tick"]
        before = sum(process.cpu_times()[:2])
        game.resume()
        time.sleep(3)
        game.pause()
        return (sum(process.cpu_times()[:2]) - before) / (game.status()["tick"] - first)

    def at_full_speed(game: debug.Client) -> float:
        return timed(game.step, 400) / 400

    with busy() as taking, busy(checkpoints=False) as plain:
        ours, theirs = interleaved(
            lambda: processor_time(taking), lambda: processor_time(plain), rounds=7
        )
        share = (ours - theirs) * 60
        figures = duration(ours), "`--no-checkpoints`", duration(theirs), f"{share:+.1%} of 16.7 ms"
        yield Row(
            "processor time of a frame with checkpoints", *figures, "at most +3%", share <= 0.03
        )
        ours, theirs = interleaved(
            lambda: at_full_speed(taking), lambda: at_full_speed(plain), rounds=7
        )
        figures = (
            duration(ours),
            "`--no-checkpoints`",
            duration(theirs),
            f"{ours / theirs - 1:+.1%}",
        )
        yield Row("a tick at full speed", *figures, "at most +3%", ours <= 1.03 * theirs)
        longest, usual = (game.metrics()["frame_ms"]["max"] / 1000 for game in (taking, plain))
        figures = (
            duration(longest),
            "`--no-checkpoints`",
            duration(usual),
            f"{longest / usual:.1f}x",
        )
        yield Row(
            "the longest of its last ticks", *figures, "one frame at 60 Hz", longest <= 1 / 60
        )


@row
def memory_in_an_hour() -> Iterator[Row]:
    """With fewer sprites. It still takes minutes, so only `make bench ROWS=hour HOUR=1` runs it."""
    if os.environ.get("HOUR"):
        with busy(args=["100"]) as game:
            rows = [game.step(MINUTE) and memory_of(game) for _ in range(60)]
            most = max(rows, key=lambda each: each.ratio)
            yield most._replace(work=f"the most in an hour of a smaller game: {most.work}")
