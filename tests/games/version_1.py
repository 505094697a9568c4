"""Uses all that tapes of version 1 treat in their own way. `version_1.tape` is a run of it.

It was recorded by release 0.1.0, with `launch(seed=1)`, `step(6, tap="a")` and `quit()`.
"""

import datetime
import time

import pygame

A, B = pygame.USEREVENT, pygame.USEREVENT + 1


class Clock(pygame.time.Clock):
    pass


pygame.time.wait(30)
pygame.init()
window, clock = pygame.Window(size=(8, 8)), Clock()
window.get_surface()
pygame.time.set_timer(B, 70.0)
pygame.time.set_timer(A, 30)
seen, is_running = "", True
while is_running:
    pygame.time.wait(100)
    pygame.event.post(pygame.event.Event(A + 2))
    pygame.event.clear(A)
    for event in pygame.event.get():
        seen += "ABC"[event.type - A] if event.type >= A else ""
        seen += f"({event.window})" if event.type == pygame.KEYDOWN else ""
        is_running &= event.type != pygame.QUIT
    time.clock_gettime(time.CLOCK_REALTIME), time.asctime(), datetime.datetime.utcnow()
    ticks, now, day = pygame.time.get_ticks(), time.time(), datetime.date.today().year
    window.flip()
    clock.tick(framerate=5)
pygame.quit()
print(seen, ticks, now, day, pygame.time.get_ticks())
