"""A pygame game that opens a session of its own, and runs on for a while after closing it."""

import sys

import pygame

import crafter_debug as debug

pygame.init()
pygame.display.set_mode((64, 48), pygame.OPENGL if "opengl" in sys.argv else 0)
clock = pygame.time.Clock()
ticks, held, presses, leave, afterwards = 0, 0, 0, False, 0

with debug.Session("own", engine="pygame", start_paused="paused" in sys.argv) as session:
    session.watch("mine", lambda: [session.id, session.port, session.token])
    while not leave and not debug.quit_requested():
        debug.pump()
        presses += sum(event.type == pygame.KEYDOWN for event in pygame.event.get())
        if debug.advance():
            ticks += 1
            held += pygame.key.get_pressed()[pygame.K_RIGHT]
        pygame.display.flip()
        clock.tick(60)

while leave and not pygame.event.get(pygame.QUIT):
    afterwards += 1
    pygame.display.flip()
    clock.tick(60)
