"""A host for tests in other processes. Arguments: its name, then `paused` or `deaf`."""

import enum
import os
import sys
import threading
import time
from types import SimpleNamespace

import crafter_debug as debug


class Kind(enum.Enum):
    BAT = 1
    GIANT_SLIME = 2


class Enemy:
    def __init__(self, hp):
        self.hp = hp


world = SimpleNamespace(ticks=0, speed=1.5, label="cave", enemies=[Enemy(3), Enemy(4)], rate=1000)
debug.watch("ticks", lambda: world.ticks)
debug.watch("label", lambda: world.label)
debug.set_capture(lambda: debug.Pixels(bytes([world.ticks % 256, 0, 0]) * 8 * 6, (8, 6)))


@debug.command
def spawn(kind: Kind, at: tuple[int, float] = (0, 0), boss: bool = False, tag: str = ""):
    """Add an enemy."""
    return [kind, at, boss, tag]


@debug.command
def echo(value):
    return value


@debug.command
def boom():
    raise ValueError("it broke")


@debug.command
def hang():
    threading.Event().wait()


@debug.command
def die():
    os._exit(9)


name = sys.argv[1] if sys.argv[1:] else None
with debug.Session(name, start_paused="paused" in sys.argv, capture_stdio=True):
    while "deaf" in sys.argv or not debug.quit_requested():
        debug.pump()
        if debug.advance():
            world.ticks += 1
        time.sleep(1 / world.rate)
