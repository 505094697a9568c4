"""A game whose tick takes about 5 ms: 650 sprites at 1280x720, with some arithmetic for each.

python busy.py [SPRITES [WIDTH HEIGHT]]
"""

import math
import random
import sys

import pygame

pygame.init()
width, height = map(int, sys.argv[2:] or (1280, 720))
screen, clock = pygame.display.set_mode((width, height)), pygame.time.Clock()
picture = pygame.Surface((48, 48), pygame.SRCALPHA)
pygame.draw.circle(picture, (250, 180, 40, 200), (24, 24), 24)


class Fish(pygame.sprite.Sprite):
    def __init__(self) -> None:
        super().__init__(school)
        self.image = picture
        self.rect = picture.get_rect()
        self.at = pygame.Vector2(random.uniform(0, width), random.uniform(0, height))
        self.heading = random.uniform(0, math.tau)

    def update(self) -> None:
        self.heading += random.uniform(-0.1, 0.1)
        self.at += 2 * math.cos(self.heading), 2 * math.sin(self.heading)
        self.rect.center = self.at.x % width, self.at.y % height
        if random.random() < 0.001:
            self.kill()
            Fish()


school = pygame.sprite.Group()
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 650):
    Fish()
n = waves = 0
while not pygame.event.get(pygame.QUIT):
    pygame.event.clear()
    if n % 600 == 300:
        waves += 1
    school.update()
    screen.fill((10, 30, 60))
    school.draw(screen)
    pygame.display.flip()
    clock.tick(60)
    n += 1
