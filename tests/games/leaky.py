"""A game with bullets that come and go, and with many kinds of leak while `leaking` is set."""

import array
import functools
import random

import numpy as np
import pygame

pygame.init()
screen = pygame.display.set_mode((64, 48))
leaking = False
ran = []  # What a measurement has run of this game's code.


class Bullet(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__(bullets)
        self.image = pygame.Surface((32, 32), pygame.SRCALPHA)
        self.rect = self.image.get_rect()
        self.life = random.randint(3, 12)

    def update(self):
        self.life -= 1
        if not self.life:
            self.kill()


class Spark(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__(sparks)
        self.rect, self.trail = pygame.Rect(0, 0, 1, 1), [random.random()]


class Enemy:
    every = []  # noqa: RUF012

    def __init__(self):
        Enemy.every.append(self)

    @property
    def cost(self):
        ran.append("property")

    def __sizeof__(self):
        ran.append("sizeof")
        return 10**9

    def __len__(self):
        ran.append("len")
        return 1


@functools.lru_cache(maxsize=10_000)
def label(number):
    return bytes(2_000)


def make_log():
    lines = []
    return lambda text: lines.append(text)


bullets, sparks, log = pygame.sprite.Group(), pygame.sprite.Group(), make_log()
atlas, terrain = pygame.Surface((512, 512)), np.zeros(1_000_000)
shots, tiles, crops, views, cache, sounds = [], [], [], [], {}, []
samples, transcript = array.array("d"), ""


def main():
    global transcript
    clock, path, tick = pygame.time.Clock(), [], 0
    while True:
        pygame.event.get()
        tick += 1
        Bullet()
        bullets.update()
        if leaking:
            shots.append(pygame.Surface((100, 100), pygame.SRCALPHA))
            tiles.append(atlas.subsurface((0, 0, 256, 256)))
            crops.append(pygame.Surface((50, 50), pygame.SRCALPHA).subsurface((0, 0, 1, 1)))
            views.append(terrain[tick:])
            cache[tick, "height"] = np.zeros(1_000)[::2]
            sounds.append(pygame.mixer.Sound(buffer=bytes(4_000)))
            path.append((random.random(), random.random()))
            samples.extend([0.5] * 100)
            transcript += "x" * 100
            log(f"tick {tick}")
            label(tick)
            Spark()
            Enemy()
        screen.fill("black")
        bullets.draw(screen)
        pygame.display.flip()
        clock.tick(60)


main()
