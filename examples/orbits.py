"""A simulation with no window: three bodies under gravity. It starts paused.

python examples/orbits.py
crafter-debug step 100000 --get drift
crafter-debug trace drift 'bodies[1].x' --ticks 5000 --plot orbits.png
"""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import dataclass

import crafter_debug as debug

DT = 0.002


@dataclass
class Body:
    mass: float
    x: float
    y: float
    vx: float
    vy: float


bodies = [Body(1, 0, 0, 0, 0), Body(0.001, 1, 0, 0, 1.15), Body(0.0003, 0, -2.6, 0.6, 0)]


def energy() -> float:
    moving = sum(body.mass * (body.vx**2 + body.vy**2) / 2 for body in bodies)
    pairs = itertools.combinations(bodies, 2)
    return moving - sum(a.mass * b.mass / math.hypot(a.x - b.x, a.y - b.y) for a, b in pairs)


def tick() -> None:
    for a, b in itertools.permutations(bodies, 2):
        pull = DT * b.mass / math.hypot(a.x - b.x, a.y - b.y) ** 3
        a.vx += pull * (b.x - a.x)
        a.vy += pull * (b.y - a.y)
    for body in bodies:
        body.x += DT * body.vx
        body.y += DT * body.vy


@debug.command
def kick(body: int, by: tuple[float, float]) -> Body:
    """Add to a body's velocity."""
    bodies[body].vx += by[0]
    bodies[body].vy += by[1]
    return bodies[body]


def main() -> None:
    at_start = energy()
    debug.watch("energy", energy)
    debug.watch("drift", lambda: energy() / at_start - 1)
    with debug.Session("orbits", start_paused=True):
        while not debug.quit_requested():
            debug.pump(wait=0.5)  # While paused, sleep here until there is something to do.
            while steps := debug.take_steps():
                for _ in range(steps):
                    tick()
            if not debug.paused() and debug.advance():
                tick()
                time.sleep(DT)


if __name__ == "__main__":
    main()
