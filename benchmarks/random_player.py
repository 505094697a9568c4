"""Plays planted.py with random input, in one process, with no limiter and no debugger.

python random_player.py BUG prints a line when it has loaded. It then reads a seed and a number of
seconds, plays, and prints the seconds until the bug came (or inf) and the ticks that it has played.
"""

import math
import sys
from collections import defaultdict
from random import Random
from time import perf_counter
from types import SimpleNamespace

import planted
import pygame

KEYS = [*map(pygame.key.key_code, ["up", "down", "left", "right", "return", "escape", *"qe "])]
# The chance that a key goes down or up in a tick, and of a click. No one chance suits all bugs.
CHANCES, TICKS_WITH_A_CHANCE = (0.5, 0.1, 0.02), 300


class Player:
    def __init__(self, seed: int, end_by: float) -> None:
        self.random, self.end_by = Random(seed), end_by
        self.down: dict[int, bool] = defaultdict(bool)
        self.ticks, self.chance = 0, 0.0

    def events(self) -> list[pygame.Event]:
        random, events = self.random, []
        if perf_counter() > self.end_by:
            raise TimeoutError
        if self.ticks % TICKS_WITH_A_CHANCE == 0:
            self.chance = random.choice(CHANCES)
        self.ticks += 1
        for key in KEYS:
            if random.random() < self.chance:
                self.down[key] = not self.down[key]
                kind = pygame.KEYDOWN if self.down[key] else pygame.KEYUP
                events.append(pygame.Event(kind, key=key))
        if random.random() < self.chance:
            point = random.randrange(640), random.randrange(480)
            events.append(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=point, button=1))
        random.shuffle(events)
        return events


def main() -> None:
    print("loaded", flush=True)
    seed, seconds = sys.stdin.readline().split()
    began = perf_counter()
    player = Player(int(seed), began + float(seconds))
    pygame.event.get, pygame.key.get_pressed = player.events, lambda: player.down
    pygame.display.flip = lambda: None
    planted.clock = SimpleNamespace(tick=lambda rate: 0)
    try:
        while True:  # After Quit it is back in the main menu at no cost.
            planted.main()
    except (AssertionError, TimeoutError) as end:
        print(perf_counter() - began if type(end) is AssertionError else math.inf, player.ticks)


main()
