"""A game that does next to nothing, so that all that a tick takes is the debugger's.

With a number of frames it has no limiter, and prints what a frame took.
"""

import sys
import time

import pygame


def main(limit: int) -> None:
    pygame.display.init()
    screen, clock, count = pygame.display.set_mode((64, 48)), pygame.time.Clock(), 0
    began = time.perf_counter()
    while (count := count + 1) != limit:
        pygame.event.get()
        screen.fill(count % 256)
        pygame.display.flip()
        if not limit:
            clock.tick(60)
    print((time.perf_counter() - began) / limit, flush=True)


main(int(sys.argv[1]) if sys.argv[1:] else 0)
