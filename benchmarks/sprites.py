"""A dt-based game that reads input and chance: python sprites.py WIDTHxHEIGHT SPRITES."""

import random
import sys
import time  # noqa: F401  (for the benchmark's expressions)

import pygame


class Mote(pygame.sprite.Sprite):
    def __init__(self, area: pygame.Rect) -> None:
        super().__init__()
        self.area = area
        self.image = pygame.Surface((8, 8))
        self.image.fill("white")
        self.pos = pygame.Vector2(area.center)
        self.velocity = pygame.Vector2(90, 0).rotate(random.uniform(0, 360))
        self.rect = self.image.get_rect(center=self.pos)

    def update(self, dt: float, wind: int) -> None:
        self.pos += (self.velocity + pygame.Vector2(wind, 0)) * dt
        self.rect.center = self.pos
        if not self.area.contains(self.rect):
            self.pos.update(self.area.center)
            self.velocity.rotate_ip(random.uniform(0, 360))


def main() -> None:
    pygame.init()
    screen = pygame.display.set_mode([*map(int, sys.argv[1].split("x"))])
    motes = pygame.sprite.Group(Mote(screen.get_rect()) for _ in range(int(sys.argv[2])))
    clock, n = pygame.time.Clock(), 0
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        n += 1
        motes.update(clock.tick(60) / 1000, 30 * pygame.key.get_pressed()[pygame.K_RIGHT])
        screen.fill("navy")
        motes.draw(screen)
        pygame.display.flip()


main()
