"""A game with a hitch of each kind, on known ticks. Tick N is the turn on which `n` is N."""

import gc
import json
import select

import pygame

import crafter_debug

pygame.init()
screen, clock, n = pygame.display.set_mode((32, 32)), pygame.time.Clock(), 0
junk = [[] for _ in range(100_000)]
select.select([], [], [], 0.7)  # Its start is slow.


def find_path():  # path
    return sum(range(4_000_000))


def think():
    if n == 5:
        find_path()
    elif n == 8:
        gc.collect()
    elif n == 11:  # A replay does not call it, as a disk is not cold twice.
        crafter_debug.recorded("disk", lambda: select.select([], [], [], 0.7) and None)
    elif n == 14:
        pygame.time.wait(700)
    elif n == 22:
        select.select([], [], [], 0.7)
    return json.dumps(n)  # think


def frame():
    clock.tick(200)
    pygame.event.get()
    think()
    pygame.display.flip()
    if n == 16:  # This is after the flip, and so in the next tick.
        sum(range(4_000_000))


pygame.display.flip()
while True:
    n += 1
    if n == 20:
        sum(range(4_000_000))
    frame()
