"""How soon `explore` finds planted bugs, and how many ticks it plays, beside random input."""

from __future__ import annotations

import contextlib
import math
import os
import select
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from measuring import HERE, Row, duration, row

import crafter_debug as debug

CORES = len(os.sched_getaffinity(0))
MOST_SECONDS = 60
#: Each with how many times as long as random input `explore` may take.
BUGS = {
    "menu": ("behind a menu", 2),
    "two-keys": ("of two keys in one frame", 2),
    "click": ("in a button of 16 by 16 pixels", 2),
    "deep-menu": ("behind five menus (deep)", 0.1),
    "hold": ("after a key is held for 300 ticks (deep)", 0.1),
}


def explore(bug: str, seed: int, seconds: float) -> debug.Findings:
    with tempfile.TemporaryDirectory() as out:
        how = {"seed": seed, "seconds": seconds, "most_findings": 1, "out": out}
        return debug.explore(HERE / "planted.py", args=[bug], **how)


@contextlib.contextmanager
def random_players(bug: str, seed: int, seconds: float) -> Iterator[list[subprocess.Popen[str]]]:
    """One on each core. They begin together, once all have loaded."""
    command = [sys.executable, HERE / "random_player.py", bug]
    env = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        players = []
        for _ in range(CORES):
            players.append(stack.enter_context(subprocess.Popen(command, env=env, **pipes)))
            stack.callback(players[-1].kill)
        for player in players:
            assert player.stdout.readline() == "loaded\n"
        for number, player in enumerate(players):
            print(seed * CORES + number, seconds, file=player.stdin, flush=True)
        yield players


def seconds_of_random_input(bug: str, seed: int, most: float) -> float:
    with random_players(bug, seed, most) as players:
        first, *_ = select.select([player.stdout for player in players], [], [])[0]
        return float(first.readline().split()[0])


@row
def exploring_for_planted_bugs() -> Iterator[Row]:
    for bug, (where, limit) in BUGS.items():
        seeds = range(1, 10 if limit > 1 else 6)
        searches = (explore(bug, seed, MOST_SECONDS) for seed in seeds)
        ours = [found[0].seconds if found else math.inf for found in searches]
        mine, theirs = statistics.median(ours), []
        # Random input plays only for as long as it takes to tell whether the target is met.
        most = max(1.1 * min(mine, MOST_SECONDS) / limit, 20)
        for seed in seeds:
            is_decided = theirs.count(math.inf) > len(seeds) / 2
            theirs.append(math.inf if is_decided else seconds_of_random_input(bug, seed, most))
        other = statistics.median(theirs)
        over, under = ("over ", "under ") if other == math.inf else ("", "")
        ratio = mine / min(other, most)
        yield Row(
            f"finding a bug {where}",
            f"{duration(mine)}; at worst {duration(max(ours))}",
            "random input",
            over + duration(min(other, most)),
            f"{under}{ratio:.2g}x",
            f"at most {limit:g}x",
            ratio <= limit,
        )


@row
def exploring_ticks_a_second() -> Iterator[Row]:
    ours, theirs, seconds = [], [], 10
    for seed in (1, 2, 3):
        found = explore("none", seed, seconds)
        ours.append(found.ticks / found.seconds)
        with random_players("none", seed, seconds) as players:
            theirs.append(sum(int(x.stdout.readline().split()[1]) for x in players) / seconds)
    mine, other = statistics.median(ours), statistics.median(theirs)
    figures = f"{mine:,.0f} a second", "the bare game on each core", f"{other:,.0f} a second"
    ratio = mine / other
    yield Row("ticks that `explore` plays", *figures, f"{ratio:.0%}", "at least 70%", ratio >= 0.7)
