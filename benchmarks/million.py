"""A game that holds a million objects: particles, each with a rect, a list and three numbers."""

import pygame


class Particle:
    def __init__(self, number: int) -> None:
        self.x, self.y, self.rect = number * 0.5, number * 1.5, pygame.Rect(0, 0, 1, 1)
        self.tags = [number]


particles = [Particle(number) for number in range(1_000, 167_667)]
kept = []
pygame.display.set_mode((32, 32))
while True:
    pygame.event.get()
    kept.append(bytes(1_000))
    pygame.display.flip()
