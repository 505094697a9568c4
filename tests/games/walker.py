"""A dt-based pygame game whose state depends on input, the clock, chance, timers and own events.

tests/tapes/version-1.tape was recorded on it, so it must go on behaving as it does.
"""

import random
import sys
import time

import pygame

SPEED = 0.1
BEAT, ECHO = 40_000, 40_001  # USEREVENT is another number in each version.


class Walker:
    def __init__(self):
        self.x = 20.0
        self.jumps = 0

    def walk(self, direction, dt):
        self.x += direction * SPEED * dt


def main():
    pygame.init()
    screen = pygame.display.set_mode((160, 40))
    clock = pygame.time.Clock()
    pygame.time.set_timer(BEAT, 50)
    walker, seen, luck, age, held = Walker(), [], 0, 0, set()
    began = time.perf_counter()
    pygame.display.flip()
    while True:
        dt = clock.tick(60)
        for event in pygame.event.get():
            if event.type == pygame.QUIT or getattr(event, "key", 0) == pygame.K_q:
                print("end", walker.x, walker.jumps, luck, age, seen)
                sys.exit()
            elif event.type == pygame.KEYDOWN:
                held.add(event.key)
                seen.append(pygame.key.name(event.key))
                pygame.event.post(pygame.event.Event(ECHO, walker=walker))
            elif event.type == pygame.KEYUP:
                held.discard(event.key)
            elif event.type == ECHO:
                event.walker.jumps += 1
            elif event.type == BEAT:
                luck += random.randrange(100)
        keys = pygame.key.get_pressed()
        walker.walk(keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], dt)
        age = round(time.perf_counter() - began, 6)
        screen.fill((luck % 256, 0, 0))
        screen.fill("white", (walker.x, 10, 8, 8))
        pygame.display.flip()


main()
